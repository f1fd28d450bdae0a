"""Goes once over an account's folders, in the order that makes suggestions useful soonest."""

import time
from collections import deque
from collections.abc import Iterable

from mailassist.records import Role
from mailassist.services.sync.folders import follow_folders
from mailassist.services.sync.moving import Mover
from mailassist.services.sync.reading import Backlog, Reader
from mailassist.services.sync.run import Run
from mailassist.sources.imap.mailboxes import INBOX_NAME, survey
from mailassist.sources.imap.server import Refused
from mailassist.store import outbox
from mailassist.store.remote import Mailbox, folders_with_skipped

_INBOX_FIRST = 300
# Every folder's newest mail comes before any folder's oldest.
_ROUNDS = (50, 450)
# A long download makes way for moves, and for new mail, this often.
_MOVES_SECONDS, _INBOX_SECONDS = 2, 60


class Sweep:
    def __init__(self, run: Run, *, retry_skipped: bool) -> None:
        self._run, self._reader = run, Reader(run)
        self._retried = folders_with_skipped(run.library) if retry_skipped else set()
        self._found_changes = False
        self._resumed_at = self._inbox_read_at = time.monotonic()
        self.mover = Mover(run, self._reader, follow_folders(run))

    def run(self, inbox_only: bool) -> bool:
        """Whether any message had come or gone."""
        self.mover.send_all()
        backlogs = self._read_newest_in_inbox()
        if not inbox_only:
            backlogs += self._backlogs(self._changed())
        self._reader.total = self._reader.done + sum(len(each.uids) for each in backlogs)
        queue = deque(_in_order(backlogs))
        while queue:
            self._resumed_at = time.monotonic()
            self._download(queue)
            if queue:
                self.mover.send_all()
                if time.monotonic() - self._inbox_read_at > _INBOX_SECONDS:
                    self._read_newest_in_inbox()
        return self._found_changes

    def _read_newest_in_inbox(self) -> list[Backlog]:
        """Returns the rest."""
        self._inbox_read_at = time.monotonic()
        inbox = self._backlogs(each for each in self._run.mailboxes().values() if each.name == INBOX_NAME)
        parts = [part for backlog in inbox for part in backlog.split(_INBOX_FIRST)]
        return parts[1:] if self._download(deque(parts[:1]), may_pause=False) else []

    def _changed(self) -> list[Mailbox]:
        self._run.progress("Looking for changes", 0, 0)
        others = [each for each in self._run.mailboxes().values() if each.name != INBOX_NAME]
        statuses = survey(self._run.session, [each.name for each in others])
        return [
            each
            for each in others
            if each.status is None or statuses.get(each.name) != each.status or each.folder in self._retried
        ]

    def _backlogs(self, changed: Iterable[Mailbox]) -> list[Backlog]:
        backlogs = []
        for mailbox in changed:
            self._run.progress("Looking for changes", 0, 0)
            try:
                backlogs.append(self._reader.backlog(mailbox, retry_skipped=mailbox.folder in self._retried))
            except Refused as error:
                self._run.report.note(f"Could not read {mailbox.path}. {error}")
            self._retried.discard(mailbox.folder)
        self._found_changes |= any(each.uids or each.lost for each in backlogs)
        return backlogs

    def _download(self, queue: deque[Backlog], may_pause: bool = True) -> bool:
        """False if a folder had to be given up."""
        try:
            self._reader.download(queue, lambda: may_pause and self._should_pause())
        except Refused as error:
            mailbox = queue[0].mailbox
            self._run.report.note(f"Could not read {mailbox.path}. {error}")
            for backlog in [each for each in queue if each.mailbox.folder == mailbox.folder]:
                queue.remove(backlog)
            return False
        return True

    def _should_pause(self) -> bool:
        now = time.monotonic()
        return now - self._inbox_read_at > _INBOX_SECONDS or (
            now - self._resumed_at > _MOVES_SECONDS and outbox.has_open(self._run.library, self._run.account)
        )


def _in_order(backlogs: list[Backlog]) -> list[Backlog]:
    """Sent mail, the trash and the like teach nothing, so they come last."""
    rest = [each for each in backlogs if each.mailbox.role in (None, Role.INBOX)]
    ordered = []
    for count in _ROUNDS:
        parts = [each.split(count) for each in rest]
        ordered += [first for first, *_ in parts]
        rest = [each for _, *others in parts for each in others]
    return ordered + rest + [each for each in backlogs if each.mailbox.role not in (None, Role.INBOX)]
