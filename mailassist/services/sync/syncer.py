"""One sync of an account: it sends what the user has done, and fetches what has changed elsewhere."""

import time
from collections import deque
from collections.abc import Iterable

from mailassist.progress import Progress, silent
from mailassist.records import Role
from mailassist.services.accounts import account_lock, server_of
from mailassist.services.automatic import AutomaticFiler, Suggest
from mailassist.services.sync.events import SyncReport
from mailassist.services.sync.folders import FolderKeeper
from mailassist.services.sync.reading import Backlog, Reader, SyncRun
from mailassist.services.sync.sending import Sender
from mailassist.sources.backend import Backend
from mailassist.sources.imap.backend import ImapBackend
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.mailboxes import INBOX_NAME
from mailassist.sources.imap.server import Refused, SignInFailed
from mailassist.sources.live_maildir import Maildir
from mailassist.store import gone, remote, search
from mailassist.store.accounts import erase_copies, mark_synced
from mailassist.store.library import Library
from mailassist.store.remote import Mailbox

_MAX_PASSES = 4
# Missing mail may be in a folder that cannot be read. It stays in view for this many syncs.
_PATIENCE = 2
_RETRY_SKIPPED_SECONDS = 3600
_INBOX_FIRST = 300
# Every folder's newest mail comes before any folder's oldest.
_ROUNDS = (50, 450)
_READ_FIRST = (None, Role.INBOX, Role.ARCHIVE)
# A long download makes way for moves, and for new mail, this often.
_MOVES_SECONDS, _INBOX_SECONDS = 2, 60


def backend_for(credentials: Credentials) -> Backend:
    return Maildir(credentials.server) if credentials.server.maildir else ImapBackend(credentials)


class Syncer:
    """Belongs to the thread of its library and backend. Without `suggest`, it loads a model if need be."""

    def __init__(
        self, library: Library, account: int, backend: Backend, suggest: Suggest | None = None
    ) -> None:
        self._library, self._account, self._backend = library, account, backend
        self._filer = AutomaticFiler(library, account, suggest)
        self._retry_at = 0.0

    def sync(self, progress: Progress = silent, *, inbox_only: bool = False) -> SyncReport:
        """Syncs once. If that is stopped in any way, running it again goes on from there.

        With `inbox_only`, other folders are read only when a move needs them or mail has left the inbox.
        """
        library, account = self._library, self._account
        progress("Connecting", 0, 0)
        self._backend.connect()  # This may wait for a password, so it is outside the lock.
        run = SyncRun(library, account, self._backend, progress)
        with account_lock(library, account, progress):
            if server_of(library, account) != self._backend.server:
                raise SignInFailed("The account's settings have changed. Start the sync again.")
            sweep = _Sweep(run)
            if not inbox_only and time.monotonic() >= self._retry_at:
                sweep.retried = remote.folders_with_skipped(library)
                self._retry_at = time.monotonic() + _RETRY_SKIPPED_SECONDS
            sweep.until_calm(inbox_only)
            if not inbox_only:
                Reader(run).replace_damaged()
            run.report.filed = self._filer.file_arrivals(progress)
            sweep.sender.send_all()
            with library.transaction():
                gone.hide_gone_folders(library, account)
                mark_synced(library, account)
                if erased := gone.erase_expired(library, account):
                    erase_copies(library)  # After the commit, a crash would leave no way to ask again.
            search.purge(library, progress)
            if erased:
                gone.flush_log(library)
        return run.report


class _Sweep:
    """Goes over an account's folders, in the order that makes suggestions useful soonest."""

    def __init__(self, run: SyncRun) -> None:
        self._run, self._reader, self._folders = run, Reader(run), FolderKeeper(run)
        self.sender = Sender(run, self._reader, self._folders)
        self.retried: set[int] = set()  # The messages skipped in these folders are tried again.
        self._found_changes = False
        self._refused: set[int] = set()  # The server would not let these folders be read for now.
        self._resumed_at = self._inbox_read_at = time.monotonic()

    def until_calm(self, inbox_only: bool) -> None:
        """Mail that is nowhere may have slipped into a folder already read. Only a calm pass tells."""
        run, library = self._run, self._run.library
        for _ in range(_MAX_PASSES):
            self._go_once(inbox_only)
            run.report.moved += remote.settle(library, run.account)
            if not self._found_changes and not inbox_only:
                refusals = remote.count_refusals(library, run.account, self._refused)
                if run.in_doubt or any(count <= _PATIENCE for count in refusals):
                    return
                if self.sender.missing:
                    self.sender.send_all(everything_read=True)
                self._conclude()
                return
            if not self.sender.missing and not remote.any_unsettled(library, run.account):
                return
            inbox_only = False

    def _go_once(self, inbox_only: bool) -> None:
        self._found_changes, self._refused = False, set()
        read_before = self._reader.done
        self._folders.follow()
        self.sender.send_all()
        backlogs = self._read_newest_in_inbox()
        if not inbox_only:
            self._run.progress("Looking for changes", 0, 0)
            others = [each for each in self._run.mailboxes() if each.name != INBOX_NAME]
            retried = [each for each in others if each.folder in self.retried]
            backlogs += self._backlogs(dict.fromkeys(self._reader.changed_mailboxes(others) + retried))
        self._reader.total = self._reader.done + sum(len(each.uids) for each in backlogs)
        queue = deque(_in_order(backlogs))
        while queue:
            self._resumed_at = time.monotonic()
            self._download(queue)
            if queue:
                self.sender.send_all()
                if time.monotonic() - self._inbox_read_at > _INBOX_SECONDS:
                    self._read_newest_in_inbox()
        self._found_changes |= self._reader.done > read_before

    def _conclude(self) -> None:
        """Hides what is still missing, now that every folder has been read and none has changed since."""
        library, account, report = self._run.library, self._run.account, self._run.report
        if not remote.any_unsettled(library, account):
            return
        with library.transaction():
            report.moved += remote.settle(library, account, everything_read=True)
            missing = remote.missing_messages(library, account)
            kept = [message for message, renumbered in missing.items() if renumbered]
            remote.mark_settled(library, kept)
            report.removed += gone.hide_messages(library, missing.keys() - kept)
        if kept:
            report.note(
                f"The server rebuilt a folder without {len(kept):,} of its messages. The library keeps them."
            )

    def _read_newest_in_inbox(self) -> list[Backlog]:
        """Reads the inbox's newest mail, and returns the rest."""
        self._inbox_read_at = time.monotonic()
        inbox = self._backlogs(each for each in self._run.mailboxes() if each.name == INBOX_NAME)
        parts = [part for backlog in inbox for part in backlog.split(_INBOX_FIRST)]
        return parts[1:] if self._download(deque(parts[:1]), may_pause=False) else []

    def _backlogs(self, changed: Iterable[Mailbox]) -> list[Backlog]:
        backlogs = []
        for mailbox in changed:
            self._run.progress("Looking for changes", 0, 0)
            try:
                backlogs.append(self._reader.backlog(mailbox, retry_skipped=mailbox.folder in self.retried))
            except Refused as error:
                self._give_up(mailbox, error)
            self.retried.discard(mailbox.folder)
        self._found_changes |= any(each.lost for each in backlogs)
        return backlogs

    def _download(self, queue: deque[Backlog], may_pause: bool = True) -> bool:
        """Says whether it could go on without giving a folder up."""
        try:
            self._reader.download(queue, lambda: may_pause and self._should_pause())
        except Refused as error:
            mailbox = queue[0].mailbox
            self._give_up(mailbox, error)
            for backlog in [each for each in queue if each.mailbox.folder == mailbox.folder]:
                queue.remove(backlog)
            return False
        return True

    def _give_up(self, mailbox: Mailbox, error: Refused) -> None:
        self._run.report.note(f"Could not read {mailbox.path}. {error}")
        if not error.is_final:
            self._refused.add(mailbox.folder)

    def _should_pause(self) -> bool:
        now = time.monotonic()
        return now - self._inbox_read_at > _INBOX_SECONDS or (
            now - self._resumed_at > _MOVES_SECONDS and self.sender.has_new_work()
        )


def _in_order(backlogs: list[Backlog]) -> list[Backlog]:
    """Puts sent mail, the trash and the like last, since they teach least."""
    rest = [each for each in backlogs if each.mailbox.role in _READ_FIRST]
    ordered = []
    for count in _ROUNDS:
        parts = [each.split(count) for each in rest]
        ordered += [first for first, *_ in parts]
        rest = [each for _, *others in parts for each in others]
    return ordered + rest + [each for each in backlogs if each.mailbox.role not in _READ_FIRST]
