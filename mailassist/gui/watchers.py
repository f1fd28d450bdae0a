"""Keeps one watcher running for each account on a server, and asks for the passwords that they need."""

from collections import deque
from concurrent.futures import Future
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mailassist.errors import UserError
from mailassist.gui.calls import failure_of, suggest
from mailassist.gui.look.dialogs import Dialog
from mailassist.gui.look.widgets import label
from mailassist.gui.runner import MODEL
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.progress import Cancelled
from mailassist.records import Verdict
from mailassist.services.library import settings_of
from mailassist.services.servers import Credentials, Server, SignInFailed
from mailassist.services.sync.events import Event, State
from mailassist.services.sync.watcher import Watcher

_CLOSING_SECONDS = 2
_MOST_NOTES = 50


class PasswordDialog(Dialog):
    def __init__(self, parent: QWidget, question: str) -> None:
        super().__init__(parent, tr("Sign in"))
        self.field = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.field.setAccessibleName(question)
        accept = self.add_buttons(tr("Sign In"))
        accept.setEnabled(False)
        self.field.textChanged.connect(lambda typed: accept.setEnabled(bool(typed)))
        where = tr("It is kept in your system’s keyring or, without one, until this window closes.")
        self.lay_out(label(question, wrap=True), self.field, label(where, "muted", wrap=True))
        self.field.setFocus()


class Prompts(QObject):
    _wanted = Signal(str, object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._waiting: set[Future[str]] = set()
        self._wanted.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def ask(self, question: str) -> str:
        """Waits for the answer, so never on the window's thread."""
        answer: Future[str] = Future()
        self._waiting.add(answer)
        self._wanted.emit(question, answer)
        if not answer.result():
            raise SignInFailed(tr("No password was given. Sign in to sync this account."))
        return answer.result()

    def close(self) -> None:
        for answer in list(self._waiting):
            self._settle(answer, "")

    def _show(self, question: str, answer: Future[str]) -> None:
        if not answer.done():
            dialog = PasswordDialog(self._window, question)
            dialog.finished.connect(
                lambda agreed: self._settle(answer, dialog.field.text() if agreed else "")
            )
            dialog.open()

    def _settle(self, answer: Future[str], secret: str) -> None:
        self._waiting.discard(answer)
        if not answer.done():
            answer.set_result(secret)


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
        session.runner.ended.connect(self._take_back)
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
        def tell(event: Event) -> None:
            with suppress(RuntimeError):  # the window has gone
                self._heard.emit(event)

        credentials = self.credentials.setdefault(account, Credentials(server, self.prompts.ask))
        self._running[account] = Watcher(
            self._session.library.folder,
            account,
            credentials,
            tell,
            self._suggest,
            explain=lambda error: error.in_window,
        )
        self._running[account].start()
        self._hear(Event(account, State.SYNCING, "Connecting"))

    def _suggest(self, ids: list[int]) -> dict[int, Verdict]:
        """Asks the window's model process on a watcher's behalf, so that no second model is loaded."""
        outcome = self._session.runner.call(MODEL, suggest, ids)
        if outcome.cancelled:
            raise Cancelled
        if outcome.failure and outcome.failure.is_bug:
            self._session.failed.emit(outcome.failure)
            raise UserError(tr("Automatic filing stopped on a fault."))
        if outcome.failure:
            raise UserError(outcome.failure.text)
        return outcome.value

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
        """Watches the accounts again if their removal has failed."""
        if self._leaving and not self._session.runner.busy:
            self._leaving.clear()
            self.follow_accounts()

    def _close(self) -> None:
        self._holds += 1
        for account in list(self._running):
            self._stop(account)
        self.prompts.close()
        for watcher in self._stopped:
            watcher.join(_CLOSING_SECONDS)
