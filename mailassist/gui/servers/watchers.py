"""Keeps one watcher running for each account on a server, and turns what they say into signals."""

from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from mailassist.errors import UserError
from mailassist.gui.servers.prompts import Prompts
from mailassist.gui.session import Session
from mailassist.gui.work.calls import failure_of
from mailassist.services.library import settings_of
from mailassist.services.servers import Credentials, Server
from mailassist.services.sync.events import Event, State

if TYPE_CHECKING:
    from mailassist.services.sync.watcher import Watcher

_CLOSING_SECONDS = 2
_MOST_NOTES = 50


class Watchers(QObject):
    changed = Signal()  # an account's state
    reported = Signal(object)  # the SyncReport of a sync that had news
    _heard = Signal(object)

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session = session
        self.prompts = Prompts(window)
        self.states: dict[int, Event] = {}
        self.credentials: dict[int, Credentials] = {}  # so that a password is asked for once
        self.notes: deque[tuple[int, str]] = deque(maxlen=_MOST_NOTES)  # each with its account
        self._running: dict[int, Watcher] = {}
        self._stopped: list[Watcher] = []
        self._leaving: set[int] = set()
        self._holds = 0
        self._heard.connect(self._hear, Qt.ConnectionType.QueuedConnection)
        session.changed.connect(self.follow_accounts)
        session.removing.connect(self._let_go)
        session.jobs.ended.connect(self._take_back)
        session.closing.connect(self._close)

    def sync_now(self) -> None:
        for watcher in self._running.values():
            watcher.wake()

    def hold(self, account: int | None) -> None:
        """While an account is being saved, no watcher starts, and its own is stopped."""
        self._holds += 1
        if account in self._running:
            self._stop(account)

    def release(self, account: int | None = None, credentials: Credentials | None = None) -> None:
        self._holds -= 1
        if account and credentials:
            credentials.ask = self.prompts.ask
            self.credentials[account] = credentials
        self._session.check()
        self.follow_accounts()

    def follow_accounts(self) -> None:
        """The command line may have added, edited or removed one."""
        if self._holds:
            return
        servers = {}
        for account in self._session.accounts.values():
            if account.remote and account.id not in self._leaving:
                with suppress(UserError):  # it has just been removed
                    servers[account.id] = Server(**settings_of(self._session.library, account.id))
        for each in [each for each, held in self.credentials.items() if held.server != servers.get(each)]:
            del self.credentials[each]
            self._stop(each)
        for each in servers.keys() - self._running.keys():
            self._start(each, servers[each])

    def _start(self, account: int, server: Server) -> None:
        from mailassist.services.sync.watcher import Watcher

        def tell(event: Event) -> None:
            with suppress(RuntimeError):  # the window has gone
                self._heard.emit(event)

        credentials = self.credentials.setdefault(account, Credentials(server, self.prompts.ask))
        self._running[account] = Watcher(self._session.library.folder, account, credentials, tell)
        self._running[account].start()
        self._hear(Event(account, State.SYNCING, "Connecting"))

    def _stop(self, account: int) -> None:
        if watcher := self._running.pop(account, None):
            watcher.stop()
            self._stopped = [each for each in (*self._stopped, watcher) if each.is_alive()]
            del self.states[account]
            self.changed.emit()

    def _hear(self, event: Event) -> None:
        if event.account not in self._running:
            return
        self.states[event.account] = event
        if event.fault:
            self._session.failed.emit(failure_of(event.fault))
        if event.report and event.report.has_news:
            notes = [(event.account, note) for note in event.report.notes]
            self.notes.extend([note for note in notes if note not in self.notes])
            self._session.check()
            self.reported.emit(event.report)
        self.changed.emit()

    def _let_go(self, accounts: list[int]) -> None:
        self._leaving.update(accounts)
        self.follow_accounts()

    def _take_back(self) -> None:
        """Should a removal have failed."""
        if self._leaving and not self._session.jobs.busy:
            self._leaving.clear()
            self.follow_accounts()

    def _close(self) -> None:
        self._holds += 1
        for account in list(self._running):
            self._stop(account)
        self.prompts.close()
        for watcher in self._stopped:
            watcher.join(_CLOSING_SECONDS)
