"""Finds what is new, gone or marked in a folder, and downloads it. It may be stopped anywhere."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from mailassist.parallel import batches
from mailassist.progress import Progress
from mailassist.records import Flags, Role
from mailassist.services.preparing import Unparsed, prepare_all
from mailassist.services.sync.events import SyncReport
from mailassist.sources.backend import Backend, Box, Fetched, OnSkip, Outline
from mailassist.sources.imap.server import Refused, Throttled, Unreachable
from mailassist.sources.imap.session import MAX_UIDS, Status
from mailassist.sources.imap.skeleton import LARGE_BYTES
from mailassist.store import automatic, damage, outbox, remote
from mailassist.store.flags import save_copy_flags
from mailassist.store.library import Library
from mailassist.store.mail import Rows, add_rows, known_id, replace_rows
from mailassist.store.parsing import rows_of
from mailassist.store.remote import Mailbox

_log = logging.getLogger(__name__)

_TYPICAL_BYTES = 4_000
# A batch is stored under the write lock, so it is kept short enough that a filing never notices.
_BATCH_MESSAGES = 250
_SHORT_TURN = 30  # While the user is filing, this many are fetched and stored at a time.
_BATCH_BYTES = 2_000_000
# More than this in one sync is no fault of the messages.
_MAX_NEW_SKIPS = 25


@dataclass
class SyncRun:
    """What the steps of one sync share."""

    library: Library
    account: int
    backend: Backend
    progress: Progress
    report: SyncReport = field(default_factory=SyncReport)
    in_doubt: set[int] = field(default_factory=set)  # folders that have only just left the server's list

    def mailboxes(self) -> list[Mailbox]:
        """Returns those that the server has."""
        return [each for each in remote.mailboxes_of(self.library, self.account).values() if not each.gone]

    def mailbox(self, folder: int) -> Mailbox | None:
        """Returns a folder's mailbox, if the server has it."""
        found = remote.mailbox_of(self.library, folder)
        return found if found and not found.gone else None

    def box(self, mailbox: Mailbox, on_skip: OnSkip = lambda uid, reason: None) -> Box:
        return self.backend.box(mailbox.name, mailbox.validity or 0, on_skip)

    @contextmanager
    def reporting_failures(self) -> Iterator[None]:
        """Opens a transaction, and adds to the report whatever fails in it."""
        with self.library.transaction():
            last = outbox.last_failure(self.library)
            yield
            for each in outbox.failed_moves(self.library, after=last):
                what = f"move {each.subject!r} from {each.source} to {each.target}"
                if not each.message:
                    what = (
                        f"rename {each.source} to {each.target}" if each.target else f"delete {each.source}"
                    )
                self.report.failures.append(f"Could not {what}. {each.reason}")


class Backlog(NamedTuple):
    mailbox: Mailbox
    status: Status
    uids: list[int]  # still to download, newest first
    lost: int = 0  # messages that have left the folder
    is_last: bool = True  # with these, the folder has been read to the end

    def split(self, count: int) -> list["Backlog"]:
        """Returns the newest `count`, and the rest if there is any."""
        if len(self.uids) <= count:
            return [self]
        return [self._replace(uids=self.uids[:count], is_last=False), self._replace(uids=self.uids[count:])]


class _Delivery(NamedTuple):
    mailbox: Mailbox
    outlines: list[Outline]
    fetched: dict[int, Fetched]  # by UID; without those skipped, or known by their Gmail id
    final_status: Status | None = None  # set once the folder has been read to the end


class Reader:
    def __init__(self, run: SyncRun) -> None:
        self._run = run
        self._new_skips = 0
        self._requested: set[str] = set()  # Gmail ids downloaded but perhaps not yet stored
        self.done = self.total = 0

    def backlog(self, mailbox: Mailbox, *, retry_skipped: bool = False) -> Backlog:
        """Lists what is still to download. It also follows the flags, and forgets the UIDs that have gone."""
        library, backend, folder = self._run.library, self._run.backend, mailbox.folder
        status = backend.look(mailbox.name)
        if status.validity != mailbox.validity:
            remote.renumber(library, folder, status.validity)
            mailbox = mailbox._replace(validity=status.validity, status=None)
        skipped = remote.skipped_uids(library, folder)
        retried = skipped if retry_skipped else set()
        if status == mailbox.status:
            return Backlog(mailbox, status, sorted(retried))
        known = remote.uids_in(library, folder)
        then = Status(*mailbox.status) if mailbox.status else None
        live, flags, is_complete = backend.contents(status, known | skipped, then)
        if (known | skipped) - live:
            with library.transaction():
                remote.forget_locations(library, folder, known - live)
                remote.unskip_uids(library, folder, skipped - live)
                remote.outdate_status(library, folder)
        marked = save_copy_flags(library, folder, flags, shared=backend.has_labels)
        self._run.report.marked += marked if then else 0
        wanted = sorted(live - known - skipped, reverse=True) + sorted(retried & live)
        return Backlog(mailbox, status, wanted, len(known - live), is_complete)

    def read(self, mailbox: Mailbox, at_most: int | None = None) -> Backlog:
        """Reads a folder to the end, unless more than `at_most` is new. Returns what is left."""
        backlog = self.backlog(mailbox, retry_skipped=at_most is None)
        if at_most is not None and len(backlog.uids) > at_most:
            return backlog
        self.download(deque([backlog]))
        return backlog._replace(uids=[])

    def replace_damaged(self) -> None:
        """Looks for damage in a part of the library, and downloads again whatever is known to be damaged."""
        run, library = self._run, self._run.library
        damage.check_some(library, run.account)
        ids = damage.damaged_ids(library, run.account)
        for done, message in enumerate(ids):
            run.progress("Replacing damaged mail", done, len(ids))
            with suppress(Refused):  # The next sync tries again.
                if any(self._replace(message, *place) for place in remote.locations_of(library, message)):
                    run.report.note(f"Message {message} was damaged, and is replaced.")

    def _replace(self, message: int, folder: int, uid: int) -> bool:
        library, mailbox = self._run.library, self._run.mailbox(folder)
        box = mailbox and self._run.box(mailbox)
        outlines = box.outlines([uid]) if box else []
        if not box or not (fetched := box.messages(outlines).get(uid)):
            return False
        rows = rows_of(fetched.raw, fetched.received)
        if known_id(library, self._run.account, rows.fingerprint) != message:
            return False
        with library.transaction():
            replace_rows(library, message, rows)
            if not fetched.is_whole:
                remote.mark_trimmed(library, message, outlines[0].size)
        return True

    def changed_mailboxes(self, mailboxes: list[Mailbox]) -> list[Mailbox]:
        statuses = self._run.backend.survey([each.name for each in mailboxes])
        return [each for each in mailboxes if each.status is None or statuses.get(each.name) != each.status]

    def download(self, queue: deque[Backlog], pause: Callable[[], bool] = lambda: False) -> None:
        """Empties the queue, unless `pause` comes to hold. If it raises, the first left is at fault."""
        self._requested.clear()
        size = sum(len(each.uids) for each in queue) * _TYPICAL_BYTES
        trouble: list[Exception] = []

        def until_trouble() -> Iterator[tuple[_Delivery, Unparsed]]:
            try:
                yield from self._deliveries(queue, pause)
            except (Refused, Unreachable, Throttled) as error:
                trouble.append(error)  # What has already arrived is worth storing first.

        library = self._run.library
        with library.bulk_writes(), closing(prepare_all(library, until_trouble(), size)) as results:
            for delivery, prepared in results:
                parsed = dict(zip(delivery.fetched, prepared, strict=True))
                for outlines in list(batches(delivery.outlines, self._turn)) or [[]]:
                    self._store(delivery._replace(outlines=outlines), parsed)
                self.done += len(delivery.outlines)
                if delivery.outlines:
                    self._run.progress("Fetching mail", self.done, max(self.done, self.total))
        if trouble:
            raise trouble[0]

    @property
    def _turn(self) -> int:
        return _SHORT_TURN if self._run.library.is_shared() else _BATCH_MESSAGES

    def _deliveries(
        self, queue: deque[Backlog], pause: Callable[[], bool]
    ) -> Iterator[tuple[_Delivery, Unparsed]]:
        while queue:
            mailbox, status, uids, _, is_last = backlog = queue[0]
            box = self._run.box(mailbox, partial(self._skip, mailbox))
            for start in range(0, len(uids), MAX_UIDS):
                some = uids[start : start + MAX_UIDS]
                # A move made during a pause may have had some of them read.
                known = remote.uids_in(self._run.library, mailbox.folder, min(some), max(some))
                outlines = box.outlines([uid for uid in some if uid not in known])
                for batch in batches(outlines, self._turn, _BATCH_BYTES, _bytes_to_fetch):
                    fetched = box.messages([each for each in batch if self._is_wanted(each)])
                    self._requested.update(o.gmail_id for o in batch if o.gmail_id and o.uid in fetched)
                    unparsed = [(each.raw, each.received) for each in fetched.values()]
                    yield _Delivery(mailbox, batch, fetched), unparsed
                    if pause():
                        queue[0] = backlog._replace(uids=uids[start + some.index(batch[-1].uid) + 1 :])
                        return
            queue.popleft()
            if is_last and status != mailbox.status:
                yield _Delivery(mailbox, [], {}, final_status=status), []

    def _is_wanted(self, outline: Outline) -> bool:
        """Gmail shows one message under each of its labels, and one download is enough."""
        known_as = outline.gmail_id
        return not known_as or not (
            known_as in self._requested
            or remote.with_gmail_id(self._run.library, self._run.account, known_as)
        )

    def _skip(self, mailbox: Mailbox, uid: int, reason: str) -> None:
        _log.warning("Skipped UID %d in folder %d", uid, mailbox.folder)
        self._run.report.skipped += 1
        self._run.report.note(f"Skipped the message with UID {uid} in {mailbox.path}. {reason}")
        self._new_skips += remote.skip_uid(self._run.library, mailbox.folder, uid)
        if self._new_skips > _MAX_NEW_SKIPS:
            raise Unreachable(f"The server has stopped delivering mail. {reason} Try again later.")

    def _store(self, delivery: _Delivery, parsed: dict[int, Rows]) -> None:
        """Stores a batch of mail, with where it was found, in one transaction."""
        library, account, folder = self._run.library, self._run.account, delivery.mailbox.folder
        new: dict[int, tuple[int, Flags]] = {}
        known: dict[int, tuple[int, Flags]] = {}
        with library.transaction():
            for uid, size, gmail_id, flags in delivery.outlines:
                if fetched := delivery.fetched.get(uid):
                    message, is_new = add_rows(library, account, parsed[uid])
                    (new if is_new else known)[uid] = message, flags
                    if is_new and not fetched.is_whole:
                        remote.mark_trimmed(library, message, size)
                    if gmail_id:
                        remote.set_gmail_id(library, account, gmail_id, message)
                elif gmail_id and (same := remote.with_gmail_id(library, account, gmail_id)):
                    known[uid] = same, flags
            remote.add_locations(library, folder, new, are_new=True)
            remote.add_locations(library, folder, known)
            remote.unskip_uids(library, folder, new | known)
            # Gmail may show new mail in All Mail before the inbox is read again.
            if new and delivery.mailbox.role in (Role.INBOX, Role.ALL):
                now = int(time.time())
                dates = {message: delivery.fetched[uid].received or now for uid, (message, _) in new.items()}
                automatic.add_arrivals(library, account, dates)
            if delivery.final_status:
                remote.save_status(library, folder, delivery.final_status)
            self._run.report.moved += remote.settle(library, account) if known else 0
        self._run.report.added += len(new)


def _bytes_to_fetch(outline: Outline) -> int:
    return min(outline.size, LARGE_BYTES)
