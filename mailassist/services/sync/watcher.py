"""Keeps an account in step with its server, on a thread of its own."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mailassist.errors import UserError
from mailassist.progress import Cancelled
from mailassist.services.sync.events import Event, State
from mailassist.services.sync.syncer import Syncer
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.mailboxes import INBOX_NAME, look
from mailassist.sources.imap.server import Refused, SignInFailed
from mailassist.sources.imap.session import TICK_SECONDS, Session
from mailassist.store import outbox
from mailassist.store.library import Library
from mailassist.store.remote import mailboxes_of

INBOX_SECONDS = 30  # between looks at the inbox; IDLE is renewed as often, which also finds a dead line
ALL_FOLDERS_SECONDS = 120
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2.0, 300.0


class Watcher(threading.Thread):
    """Notices filings by itself, whichever process made them. `tell` is called on the watcher's thread."""

    def __init__(
        self, folder: Path, account: int, credentials: Credentials, tell: Callable[[Event], None]
    ) -> None:
        super().__init__(name=f"watcher-{account}", daemon=True)
        self._folder, self._account, self._tell = folder, account, tell
        self._session = Session(credentials)
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._delay = FIRST_RETRY_SECONDS

    def wake(self) -> None:
        """Syncs every folder now."""
        self._woken.set()

    def stop(self) -> None:
        """Safe at any moment: the journal takes up an interrupted move next time."""
        self._stopped.set()
        self._woken.set()
        self._session.interrupt()

    def run(self) -> None:
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                with Library(self._folder) as library, self._session:
                    self._watch(library)
            except Cancelled:
                return
            except SignInFailed as error:
                self._report_and_wait(State.SIGNED_OUT, str(error), None)
            except UserError as error:
                delay, self._delay = self._delay, min(2 * self._delay, LAST_RETRY_SECONDS)
                self._report_and_wait(State.OFFLINE, str(error), delay * random.uniform(0.8, 1.2))
            except Exception as error:
                self._report_and_wait(State.SIGNED_OUT, "Sync stopped on a fault.", None, error)

    def _watch(self, library: Library) -> None:
        syncer, all_due = Syncer(library, self._account, self._session), 0.0
        while not self._stopped.is_set():
            everything = self._woken.is_set() or time.monotonic() >= all_due
            self._woken.clear()
            report = syncer.sync(self._progress, inbox_only=not everything)
            if everything:
                all_due = time.monotonic() + ALL_FOLDERS_SECONDS
            self._delay = FIRST_RETRY_SECONDS
            self._tell(Event(self._account, State.WAITING, report=report))
            self._wait(library)

    def _wait(self, library: Library) -> None:
        def has_work() -> bool:
            return self._woken.is_set() or outbox.has_open(library, self._account)

        deadline = time.monotonic() + INBOX_SECONDS
        self._woken.wait(
            TICK_SECONDS
        )  # lets a burst of changes end, and keeps any server from making this spin
        with suppress(Refused):
            if self._session.offers("IDLE") and not self._stopped.is_set():
                inbox = next(m for m in mailboxes_of(library, self._account).values() if m.name == INBOX_NAME)
                if look(self._session, INBOX_NAME) == inbox.status:
                    self._session.idle(INBOX_SECONDS, has_work)
                return
        while not has_work() and time.monotonic() < deadline:
            self._woken.wait(TICK_SECONDS)

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self._stopped.is_set():
            raise Cancelled
        self._tell(Event(self._account, State.SYNCING, stage, done, total))

    def _report_and_wait(
        self, state: State, text: str, seconds: float | None, fault: Exception | None = None
    ) -> None:
        if not self._stopped.is_set():
            self._tell(Event(self._account, state, text, fault=fault))
            self._woken.wait(seconds)
