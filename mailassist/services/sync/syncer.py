"""Sends an account's moves to its server and fetches what has changed there."""

import time

from mailassist.progress import Progress, silent
from mailassist.services.accounts import account_lock, server_of
from mailassist.services.automatic import AutomaticFiler
from mailassist.services.sync.events import SyncReport
from mailassist.services.sync.run import Run
from mailassist.services.sync.sweep import Sweep
from mailassist.sources.imap.server import SignInFailed
from mailassist.sources.imap.session import Session
from mailassist.store import remote
from mailassist.store.accounts import mark_synced
from mailassist.store.library import Library
from mailassist.store.remote import delete_messages

_MAX_PASSES = 4
_RETRY_SKIPPED_SECONDS = 3600


class Syncer:
    """Belongs to the thread of its library and its session."""

    def __init__(self, library: Library, account: int, session: Session) -> None:
        self._library, self._account, self._session = library, account, session
        self._filer = AutomaticFiler(library, account)
        self._retry_at = 0.0

    def sync(self, progress: Progress = silent, *, inbox_only: bool = False) -> SyncReport:
        """If it is stopped in any way, running it again goes on from there.

        With `inbox_only`, other folders are read only when a move needs them or mail has left the inbox.
        """
        library, account = self._library, self._account
        run = Run(library, account, self._session, progress)
        progress("Connecting", 0, 0)
        self._session.connect()  # outside the lock, since it may wait for a password
        with account_lock(library, account, progress):
            if server_of(library, account) != self._session.credentials.server:
                raise SignInFailed("The account's settings have changed. Start the sync again.")
            retry = not inbox_only and time.monotonic() >= self._retry_at
            for _ in range(_MAX_PASSES):
                sweep = Sweep(run, retry_skipped=retry)
                found_changes = sweep.run(inbox_only)
                if retry:
                    self._retry_at = time.monotonic() + _RETRY_SKIPPED_SECONDS
                run.report.moved += remote.settle(library, account)
                if not found_changes and not inbox_only:
                    _conclude(run)
                    break
                if not remote.any_unsettled(library, account):
                    break
                # Mail that is nowhere may have slipped into a folder already read. Only a calm pass tells.
                inbox_only = retry = False
            run.report.filed = self._filer.file_arrivals(progress)
            sweep.mover.send_all()
            with library.transaction():
                remote.delete_gone(library, account)
                mark_synced(library, account)
        return run.report


def _conclude(run: Run) -> None:
    """Every folder has been read and none has changed since, so what is still missing is really gone."""
    library, account = run.library, run.account
    if not remote.any_unsettled(library, account):
        return
    with library.transaction():
        run.report.moved += remote.settle(library, account, everything_read=True)
        missing = remote.missing(library, account)
        kept = [message for message, renumbered in missing.items() if renumbered]
        remote.keep_locally(library, kept)
        delete_messages(library, missing.keys() - kept)
    run.report.removed += len(missing) - len(kept)
    if kept:
        run.report.note(
            f"The server rebuilt a folder without {len(kept):,} of its messages. The library keeps them."
        )
