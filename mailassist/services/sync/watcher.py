"""Keeps an account in step with its server, on a thread of its own."""

import logging
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mailassist.errors import UserError
from mailassist.progress import Cancelled
from mailassist.services.automatic import Suggest
from mailassist.services.sync.events import Event, State, SyncReport
from mailassist.services.sync.syncer import Syncer, backend_for
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.mailboxes import INBOX_NAME
from mailassist.sources.imap.server import Refused, SignInFailed, Throttled, Unreachable
from mailassist.sources.imap.session import TICK_SECONDS
from mailassist.store import outbox
from mailassist.store.library import Library
from mailassist.store.remote import mailboxes_of

_log = logging.getLogger(__name__)

INBOX_SECONDS = 30  # The inbox is looked at this often. That also renews IDLE, and finds a dead line.
ALL_FOLDERS_SECONDS = 120
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2.0, 300.0
_LONGEST_ASKED_SECONDS = 3600  # A server may ask for a pause of up to this long.
_MOST_LOST_IDLES = 3  # A server that hangs up this often in a row while idling is polled instead.


class Watcher(threading.Thread):
    """Notices filings by itself, whichever process made them. `tell` is called on the watcher's thread."""

    def __init__(
        self,
        folder: Path,
        account: int,
        credentials: Credentials,
        tell: Callable[[Event], None],
        suggest: Suggest | None = None,
        explain: Callable[[UserError], str] = str,
    ) -> None:
        super().__init__(name=f"watcher-{account}", daemon=True)
        self._folder, self._account, self._tell = folder, account, tell
        self._suggest, self._explain = suggest, explain
        self._backend = backend_for(credentials)
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._delay = FIRST_RETRY_SECONDS
        self._lost_idles = 0

    def wake(self) -> None:
        """Syncs every folder now."""
        self._lost_idles = 0
        self._woken.set()

    def stop(self) -> None:
        """Stops at once, which is safe: the journal takes up an interrupted move next time."""
        self._stopped.set()
        self._woken.set()
        self._backend.interrupt()

    def run(self) -> None:
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                with Library(self._folder) as library, self._backend:
                    self._watch(library)
            except Cancelled:
                return
            except SignInFailed as error:
                self._report_and_wait(State.SIGNED_OUT, self._explain(error), None)
            except UserError as error:
                asked = min(error.seconds, _LONGEST_ASKED_SECONDS) if isinstance(error, Throttled) else 0
                delay = max(asked, self._delay * random.uniform(0.8, 1.2))
                self._delay = min(2 * self._delay, LAST_RETRY_SECONDS)
                _log.info("Account %d: %s. It waits %.0f s.", self._account, type(error).__name__, delay)
                self._report_and_wait(State.OFFLINE, self._explain(error), delay)
            except Exception as error:
                _log.exception("Account %d: sync stopped on a fault", self._account)
                self._report_and_wait(State.SIGNED_OUT, "Sync stopped on a fault.", None, error)

    def _watch(self, library: Library) -> None:
        syncer, all_due = Syncer(library, self._account, self._backend, self._suggest), 0.0
        rest, retry, was_roused = TICK_SECONDS, 0.0, False
        while not self._stopped.is_set():
            everything = self._woken.is_set() or time.monotonic() >= all_due
            self._woken.clear()
            report = syncer.sync(self._progress, inbox_only=not everything)
            if everything:
                all_due = time.monotonic() + ALL_FOLDERS_SECONDS
            self._tell(Event(self._account, State.WAITING, report=report))
            # A server that keeps announcing nothing is listened to less and less, so nothing spins.
            rest = min(2 * rest, INBOX_SECONDS) if was_roused and not _has_effect(report) else TICK_SECONDS
            # What could not be sent is tried again ever more slowly.
            unsent = outbox.newest_open(library, self._account)
            first_retry = FIRST_RETRY_SECONDS if report.postponed else TICK_SECONDS
            retry = min(max(2 * retry, first_retry), INBOX_SECONDS) if unsent else 0.0
            was_roused = self._wait(library, unsent, rest, retry or INBOX_SECONDS)
            self._delay = FIRST_RETRY_SECONDS

    def _wait(self, library: Library, unsent: int, rest: float, seconds: float) -> bool:
        """Waits for the user, or after `rest` also for the server. Says whether the server ended the wait."""

        def is_asked() -> bool:
            return self._woken.is_set() or outbox.newest_open(library, self._account) > unsent

        def sleep(until: float) -> None:
            while not is_asked() and time.monotonic() < until:
                self._woken.wait(TICK_SECONDS)

        start = time.monotonic()
        self._woken.wait(TICK_SECONDS)  # This lets a burst of changes end.
        sleep(start + rest)
        with suppress(Refused):
            if not is_asked() and self._lost_idles < _MOST_LOST_IDLES and self._backend.can_listen:
                self._listen(library, start + seconds - time.monotonic(), is_asked)
                return not is_asked() and time.monotonic() < start + seconds
        sleep(start + seconds)
        return False

    def _listen(self, library: Library, seconds: float, is_asked: Callable[[], bool]) -> None:
        known = (m.status for m in mailboxes_of(library, self._account).values() if m.name == INBOX_NAME)
        try:
            self._backend.listen(next(known, None), seconds, is_asked)
        except Unreachable:
            self._lost_idles += 1
            raise
        self._lost_idles = 0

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


def _has_effect(report: SyncReport) -> bool:
    return any((report.added, report.moved, report.removed, report.sent, report.filed, report.marked))
