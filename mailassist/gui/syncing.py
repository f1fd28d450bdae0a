"""Shows the state of the servers, and the moves that are waiting or were refused."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import Dialog
from mailassist.gui.look.lists import Entry, ListPage
from mailassist.gui.look.widgets import Button, Line, column, empty_out, label, literal, panel, row, tip
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr, trn
from mailassist.gui.watchers import Watchers
from mailassist.records import Account, ListedMove
from mailassist.services.library import counts, dismiss, failed_moves, last_failure, pending_moves
from mailassist.services.sync.events import Event, State, SyncReport

# Most syncs are over sooner, and showing each would make the bar flicker.
_PATIENCE_MS = 600
_WORST_FIRST = [State.SIGNED_OUT, State.OFFLINE, State.SYNCING, State.WAITING]
_ICONS = dict(zip(_WORST_FIRST, ("lock", "warning", "refresh", "check"), strict=True))

_MOST_SHOWN = 2000
_MOST_NOTES = 3


def describe(event: Event) -> str:
    if event.state is State.SYNCING and event.total:
        return tr("Fetching mail: {done:,} of {total:,}", done=event.done, total=event.total)
    return {
        State.SIGNED_OUT: tr("Not signed in"),
        State.OFFLINE: tr("Offline"),
        State.SYNCING: tr("Syncing…"),
        State.WAITING: tr("Up to date"),
    }[event.state]


class SyncStatus(QWidget):
    def __init__(self, session: Session, watchers: Watchers, show_details: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._watchers = session, watchers
        self.moves, self.state = Button("", show_details, "link"), Button("", show_details, "link")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(120)
        self.bar.setAccessibleName(tr("Fetching mail"))
        self.setLayout(row(self.moves, self.state, self.bar, spacing=4))
        self._soon = QTimer(self, interval=_PATIENCE_MS, singleShot=True)
        self._soon.timeout.connect(self.refresh)
        watchers.changed.connect(self._follow)
        session.changed.connect(self._follow)
        session.closing.connect(self._soon.stop)

    def refresh(self) -> None:
        self._soon.stop()
        worst = min(self._watchers.states.values(), key=lambda e: _WORST_FIRST.index(e.state), default=None)
        self.setVisible(worst is not None)
        if worst is None:
            return
        text, account = describe(worst), self._session.accounts.get(worst.account)
        if account and len(self._watchers.states) > 1 and worst.state is not State.WAITING:
            text = tr("{account}: {state}", account=account.name[:30], state=text)
        self.state.setText(literal(text))
        self.state.set_icon(_ICONS[worst.state])
        self.state.setToolTip(tip(worst.text))
        self.bar.setVisible(bool(worst.total))
        self.bar.setRange(0, worst.total or 1)
        self.bar.setValue(worst.done)
        pending, failed = counts(self._session.library)
        notes = [trn("{n} move failed", "{n} moves failed", failed)] * bool(failed)
        notes += [trn("{n} move waiting", "{n} moves waiting", pending)] * bool(pending)
        self.moves.setText(", ".join(notes))
        self.moves.set_icon("warning" if failed else "history")
        self.moves.setVisible(bool(notes))

    def _follow(self) -> None:
        if not self._soon.isActive() and self._watchers.states:
            self._soon.start()
        elif not self._watchers.states:
            self.refresh()


class ActivityDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, tr("Servers"), 640)
        self._context, self._session, self._watchers = context, context.session, context.watchers
        self._cards = column()
        self._described: object = None
        explanation = tr("Filing shows at once, and waits here until the server has done it too.")
        self.moves = ListPage(tr("Moves"), explanation, "check", tr("The server has every move"))
        self.moves.list.moved.connect(self._explain)
        self.reason = label(kind="danger", wrap=True)
        self.dismiss = Button(tr("Dismiss Failures"), self._dismiss)
        self.moves.buttons.insertWidget(0, self.dismiss)
        self.moves.add_row_button(tr("Show Message"), self._show_message)
        self.moves.note.addWidget(self.reason)
        self.add_buttons(tr("Done"), can_cancel=False)
        self.lay_out(self._cards, 8, self.moves)
        self.resize(680, 600)
        self._watchers.changed.connect(self._show_accounts)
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
            titles,
            Button(again, self._watchers.sync_now),
            Button(tr("Edit…"), lambda: self._context.edit_account.emit(account)),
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


class SyncNotices(QObject):
    """Says when mail was filed automatically, could not be fetched, or was refused a move."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._session, self._commands = context.session, context.commands
        self._last_failure = last_failure(self._session.library)
        context.watchers.reported.connect(self._announce_filings)
        self._session.changed.connect(self._announce_failures)

    def _announce_filings(self, report: SyncReport) -> None:
        if report.filed and not report.failures:
            text = tr("Filed {messages} automatically", messages=messages(report.filed))
            self._session.notify(text, tr("Show"), self._commands.filed_for_you.trigger)
        elif report.skipped:
            text = trn(
                "The server could not deliver {n} message",
                "The server could not deliver {n} messages",
                report.skipped,
            )
            self._session.notify(text, tr("Details"), self._commands.activity.trigger)

    def _announce_failures(self) -> None:
        """Tells of refused moves, whichever process sent them."""
        if failed := failed_moves(self._session.library, after=self._last_failure):
            self._last_failure = failed[-1].id
            text = trn(
                "{n} message moved back. {why}",
                "{n} messages moved back. {why}",
                len(failed),
                why=failed[0].reason,
            )
            self._session.notify(text, tr("Details"), self._commands.activity.trigger)
