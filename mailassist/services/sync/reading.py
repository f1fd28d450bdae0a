"""Finds what is new or gone in a folder, and downloads it. It may be stopped anywhere."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from mailassist.records import Role
from mailassist.services.preparing import Unparsed, prepare_all
from mailassist.services.sync.run import Run
from mailassist.services.sync.storing import Delivery, store
from mailassist.sources.imap.fetching import Fetcher, Outline, in_batches
from mailassist.sources.imap.mailboxes import live_uids, look
from mailassist.sources.imap.server import Refused, Unreachable
from mailassist.sources.imap.session import MAX_UIDS, Status
from mailassist.store import remote
from mailassist.store.remote import Mailbox, with_gmail_id

_TYPICAL_BYTES = 4_000
# More than this in one sync is no fault of the messages.
_MAX_NEW_SKIPS = 25


class Backlog(NamedTuple):
    mailbox: Mailbox
    status: Status
    uids: list[int]  # still to download, newest first
    lost: int = 0  # messages that have left the folder
    is_last: bool = True  # with these, the folder has been read to the end

    def split(self, count: int) -> list["Backlog"]:
        """The newest `count`, and the rest if there is any."""
        if len(self.uids) <= count:
            return [self]
        return [self._replace(uids=self.uids[:count], is_last=False), self._replace(uids=self.uids[count:])]


class Reader:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._new_skips = 0
        self._requested: set[str] = set()  # Gmail ids downloaded but perhaps not yet stored
        self.done = self.total = 0

    def backlog(self, mailbox: Mailbox, *, retry_skipped: bool = False) -> Backlog:
        """Also forgets the UIDs that have gone."""
        library, folder = self._run.library, mailbox.folder
        status = look(self._run.session, mailbox.name)
        if status.validity != mailbox.validity:
            remote.renumber(library, folder, status.validity)
            mailbox = mailbox._replace(validity=status.validity, status=None)
        skipped = remote.skipped_uids(library, folder)
        retried = sorted(skipped) if retry_skipped else []
        if status == mailbox.status:
            return Backlog(mailbox, status, retried)
        known = remote.uids_in(library, folder)
        then = Status(*mailbox.status) if mailbox.status else None
        live = live_uids(self._run.session, status, known | skipped, then)
        if (known | skipped) - live:
            with library.transaction():
                remote.forget(library, folder, known - live)
                remote.unskip(library, folder, skipped - live)
        return Backlog(
            mailbox, status, sorted(live - known - skipped, reverse=True) + retried, len(known - live)
        )

    def download(self, queue: deque[Backlog], pause: Callable[[], bool] = lambda: False) -> None:
        """Empties the queue, unless `pause` comes to hold. If it raises, the first left is at fault."""
        self._requested.clear()
        size = sum(len(each.uids) for each in queue) * _TYPICAL_BYTES
        trouble: list[Exception] = []

        def until_trouble() -> Iterator[tuple[Delivery, Unparsed]]:
            try:
                yield from self._deliveries(queue, pause)
            except (Refused, Unreachable) as error:
                trouble.append(error)  # what has already arrived is worth storing first

        with self._run.library.bulk_writes(), closing(prepare_all(until_trouble(), size)) as results:
            for delivery, prepared in results:
                store(self._run, delivery, prepared)
                self.done += len(delivery.outlines)
                if delivery.outlines:
                    self._run.progress("Fetching mail", self.done, max(self.done, self.total))
        if trouble:
            raise trouble[0]

    def _deliveries(
        self, queue: deque[Backlog], pause: Callable[[], bool]
    ) -> Iterator[tuple[Delivery, Unparsed]]:
        while queue:
            mailbox, status, uids, _, is_last = backlog = queue[0]
            fetcher = Fetcher(self._run.session, mailbox.name, status.validity, partial(self._skip, mailbox))
            is_arrival = mailbox.role is Role.INBOX and mailbox.status is not None
            for start in range(0, len(uids), MAX_UIDS):
                some = uids[start : start + MAX_UIDS]
                # A move made during a pause may have had some of them read.
                known = remote.uids_in(self._run.library, mailbox.folder, min(some), max(some))
                for batch in in_batches(fetcher.outlines([uid for uid in some if uid not in known])):
                    fetched = fetcher.messages([each for each in batch if self._is_wanted(each)])
                    self._requested.update(o.gmail_id for o in batch if o.gmail_id and o.uid in fetched)
                    unparsed = [(each.raw, each.received) for each in fetched.values()]
                    yield Delivery(mailbox.folder, batch, fetched, is_arrival), unparsed
                    if pause():
                        queue[0] = backlog._replace(uids=uids[start + some.index(batch[-1].uid) + 1 :])
                        return
            queue.popleft()
            if is_last and status != mailbox.status:
                yield Delivery(mailbox.folder, [], {}, final_status=status), []

    def _is_wanted(self, outline: Outline) -> bool:
        """Gmail shows one message under each of its labels."""
        known_as = outline.gmail_id
        return not known_as or not (
            known_as in self._requested or with_gmail_id(self._run.library, self._run.account, known_as)
        )

    def _skip(self, mailbox: Mailbox, uid: int, reason: str) -> None:
        self._run.report.skipped += 1
        self._run.report.note(f"Skipped the message with UID {uid} in {mailbox.path}. {reason}")
        self._new_skips += remote.skip(self._run.library, mailbox.folder, uid)
        if self._new_skips > _MAX_NEW_SKIPS:
            raise Unreachable(f"The server has stopped delivering mail. {reason} Try again later.")
