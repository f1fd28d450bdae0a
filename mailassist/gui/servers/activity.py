"""Each account's state, and the moves that are waiting or were refused."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mailassist.gui.context import Context
from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.rows import Entry
from mailassist.gui.look.widgets import Button, Line, column, empty_out, label, panel, row
from mailassist.gui.servers.status import describe
from mailassist.gui.servers.watchers import Watchers
from mailassist.gui.settings.listing import ListPage
from mailassist.gui.text import tr
from mailassist.records import Account, ListedMove
from mailassist.services.library import dismiss, failed_moves, pending_moves
from mailassist.services.sync.events import Event, State

_MOST_SHOWN = 2000
_MOST_NOTES = 3


class ActivityDialog(Dialog):
    def __init__(
        self, parent: QWidget, context: Context, watchers: Watchers, edit: Callable[[Account], object]
    ) -> None:
        super().__init__(parent, tr("Servers"), 640)
        self._context, self._session, self._watchers, self._edit = context, context.session, watchers, edit
        self._cards = column()
        self._described: object = None
        explanation = tr("Filing shows at once, and waits here until the server has done it too.")
        self.moves = ListPage(tr("Moves"), explanation, "check", tr("The server has every move"))
        self.moves.list.moved.connect(self._explain)
        self.reason = label(kind="danger", wrap=True)
        self.dismiss = Button(tr("Dismiss Failures"), self._dismiss)
        self.moves.buttons.insertWidget(0, self.dismiss)
        self.moves.add_row_button(tr("Show Message"), self._show_message)
        self.moves.layout().insertWidget(self.moves.layout().count() - 1, self.reason)  # type: ignore[union-attr]
        self.add_buttons(tr("Done"), can_cancel=False)
        self.lay_out(self._cards, 8, self.moves)
        self.resize(680, 600)
        watchers.changed.connect(self._show_accounts)
        self._session.changed.connect(self._show_moves)
        self._show_accounts()
        self._show_moves()
        self.moves.list.setFocus()

    def _show_accounts(self) -> None:
        accounts, watchers = self._session.accounts, self._watchers
        events = [event for each, event in sorted(watchers.states.items()) if each in accounts]
        described = [
            (each.account, describe(each), each.state is State.SYNCING or each.text) for each in events
        ]
        if (described, list(watchers.notes)) != self._described:
            self._described = described, list(watchers.notes)
            empty_out(self._cards)
            for event in events:
                self._cards.addWidget(self._card(accounts[event.account], event))

    def _card(self, account: Account, event: Event) -> QWidget:
        again = tr("Sign In") if event.state is State.SIGNED_OUT else tr("Sync Now")
        titles = column(Line(account.name, bold=True), Line(describe(event), "muted", 0.92), spacing=1)
        top = row(
            titles, Button(again, self._watchers.sync_now), Button(tr("Edit…"), lambda: self._edit(account))
        )
        top.setStretchFactor(titles, 1)
        notes = [note for each, note in self._watchers.notes if each == account.id]
        lines = [label(note, "muted", wrap=True) for note in notes[-_MOST_NOTES:]]
        if event.state in (State.OFFLINE, State.SIGNED_OUT):
            lines.insert(0, label(event.text, "danger", wrap=True))
        for line in lines:
            line.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return panel(column(top, *lines, spacing=6, margins=(14, 10, 12, 10)), "card")

    def _show_moves(self) -> None:
        library = self._session.library
        self._failed = failed_moves(library)
        entries = list(map(_entry, [*reversed(self._failed), *pending_moves(library)][:_MOST_SHOWN]))
        if entries != self.moves.list.entries or not entries:
            self.moves.show_entries(entries)
        self.dismiss.setEnabled(bool(self._failed))
        self._explain(self.moves.list.value)

    def _explain(self, move: ListedMove | None) -> None:
        self.reason.setText(move.reason or "" if move else "")
        self.reason.setVisible(bool(self.reason.text()))

    def _dismiss(self) -> None:
        self._session.write(dismiss, [move.id for move in self._failed])

    def _show_message(self, move: ListedMove) -> None:
        self._context.show_message.emit(move.message)
        self.accept()


def _entry(move: ListedMove) -> Entry:
    icon, state = ("warning", tr("Moved back")) if move.reason else ("history", tr("Waiting"))
    return Entry(move, move.subject or tr("(No subject)"), icon, state, f"{move.source}  →  {move.target}")
