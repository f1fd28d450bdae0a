"""The state of the servers, in the status bar."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from mailassist.gui.look.widgets import Button, literal, row, tip
from mailassist.gui.servers.watchers import Watchers
from mailassist.gui.session import Session
from mailassist.gui.text import tr, trn
from mailassist.services.library import counts
from mailassist.services.sync.events import Event, State

# Most syncs are over sooner, and showing each would make the bar flicker.
_PATIENCE_MS = 600
_WORST_FIRST = [State.SIGNED_OUT, State.OFFLINE, State.SYNCING, State.WAITING]
ICONS = dict(zip(_WORST_FIRST, ("lock", "warning", "refresh", "check"), strict=True))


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
        self.state.set_icon(ICONS[worst.state])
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
