"""Sends the open moves and marks in order, and decides which are done, kept for later or failed."""

import logging
from collections import defaultdict

from mailassist.parallel import batches
from mailassist.services.sync.copies import confirmed_copies, finish_removals
from mailassist.services.sync.folders import FolderKeeper
from mailassist.services.sync.moving import HIDDEN, MAX_REFUSALS_IN_THE_WAY, UNCONFIRMED, MoveAttempt
from mailassist.services.sync.reading import Reader, SyncRun
from mailassist.sources.backend import FLAGGED, SEEN
from mailassist.sources.imap.server import Refused, Throttled
from mailassist.sources.imap.session import Status
from mailassist.store import flags, outbox, remote
from mailassist.store.flags import Mark
from mailassist.store.folders import folder_by_id
from mailassist.store.outbox import MoveGroup, OpenMove

_log = logging.getLogger(__name__)

_GONE = "Another program has moved or deleted it. It is shown where the server has it."


class Sender:
    """Sends what is open during one sync. What the server puts off is not tried again in that sync."""

    def __init__(self, run: SyncRun, reader: Reader, folders: FolderKeeper) -> None:
        self._run, self._library, self._reader, self._folders = run, run.library, reader, folders
        self._put_off: set[int] = set()
        self._marks_put_off: set[int] = set()
        self._seen_open = 0
        # These are in neither folder of their move, and may turn up when the other folders are read.
        self.missing: set[int] = set()

    def has_new_work(self) -> bool:
        return outbox.newest_open(self._library, self._run.account) > self._seen_open

    def send_all(self, *, everything_read: bool = False) -> None:
        library, account = self._library, self._run.account
        finish_removals(self._run)
        if everything_read:
            self.missing.clear()
        self._send_marks()
        while group := outbox.start_next_group(
            library, account, self._put_off | self.missing, self._run.backend.at_once
        ):
            self._send(group, everything_read)
            self._folders.send_changes()  # A deletion may have been waiting for these moves.
        self._folders.send_changes()
        self._seen_open = outbox.newest_open(library, account)

    def _send(self, group: MoveGroup, everything_read: bool) -> None:
        attempt = MoveAttempt(self._run, self._reader, self._folders, group)
        refusal = None
        try:
            attempt.carry_out()
        except Refused as error:
            refusal = error
        except Throttled:  # A pause that the server asks for does not count as an interruption.
            with self._library.transaction():
                for message, move in group.moves.items():
                    untouched = message not in attempt.touched
                    outbox.postpone_move(self._library, move, is_untouched=untouched, was_refused=False)
            raise
        with self._run.reporting_failures():
            self._conclude(group, attempt, refusal, everything_read)
            remote.settle(self._library, self._run.account)

    def _conclude(
        self, group: MoveGroup, attempt: MoveAttempt, refusal: Refused | None, everything_read: bool
    ) -> None:
        library = self._library
        left, arrived = attempt.held_in(group.source), attempt.held_in(group.target)
        done: dict[int, OpenMove] = {}
        for message, move in group.moves.items():
            untouched = message not in attempt.touched
            is_across = message in arrived and not (group.leaves_source and message in left)
            may_be_double = message in attempt.doubled or message in attempt.resumed
            trouble = attempt.troubles.get(message) or refusal
            if message not in attempt.messages or (is_across and not (trouble and may_be_double)):
                done[message] = move
            elif trouble and not trouble.is_final:
                self._postpone(message, move, trouble, untouched)
            elif is_across:
                done[message] = move
            elif trouble or message in left:
                outbox.fail_move(library, move.row, str(trouble or UNCONFIRMED))
            elif not everything_read:
                self.missing.add(message)
                outbox.postpone_move(library, move, is_untouched=untouched, was_refused=False)
            elif not untouched and remote.locations_of(library, message):
                done[message] = move  # It was sent, and has been moved on since.
            elif not move.refusals and self._may_only_be_hidden(message, group.source):
                self._postpone(message, move, Refused(HIDDEN), untouched)
            else:
                outbox.fail_move(library, move.row, _GONE)
        outbox.finish_moves(library, done.values())
        remote.unsettle(library, done.keys() & attempt.messages)
        self._run.report.sent += len(done.keys() & attempt.messages)
        _log.info("Of %d moves from folder %d to %d, %d are done", len(group.moves), *group[:2], len(done))

    def _may_only_be_hidden(self, message: int, source: int) -> bool:
        """A folder that is unlisted or wholly empty may be back at the next sync."""
        mailbox = self._run.mailbox(source)
        is_blank = mailbox is None or mailbox.status is None or not Status(*mailbox.status).size
        return is_blank and not remote.locations_of(self._library, message)

    def _postpone(self, message: int, move: OpenMove, refusal: Refused, is_untouched: bool) -> None:
        is_stuck = is_untouched and move.refusals >= MAX_REFUSALS_IN_THE_WAY
        if is_stuck and outbox.onward_move(self._library, move.row):
            outbox.fail_move(self._library, move.row, str(refusal))
            return
        outbox.postpone_move(self._library, move, is_untouched=is_untouched, was_refused=True)
        self._put_off.add(message)
        self._run.report.postponed += 1
        self._run.report.note(f"A move is kept for the next sync. {refusal}")

    def _send_marks(self) -> None:
        kinds: dict[tuple[str, bool], list[Mark]] = defaultdict(list)
        for mark in flags.unsent_marks(self._library, self._run.account):
            if mark.id not in self._marks_put_off:
                kinds[mark.flag, mark.wanted].append(mark)
        for marks in kinds.values():
            for some in batches(marks, self._run.backend.at_once):
                self._run.progress("Sending marks", 0, 0)
                self._send_alike(some)

    def _send_alike(self, marks: list[Mark]) -> None:
        """Marks every copy. A message that another client has moved keeps its mark until it is found."""
        library, report = self._library, self._run.report
        by_folder: dict[int, set[int]] = defaultdict(set)
        for mark in marks:
            for folder, _ in remote.locations_of(library, mark.message):
                by_folder[folder].add(mark.message)
        taken, refused, waiting = set[int](), set[int](), set[int]()
        for folder, messages in by_folder.items():
            try:
                found = self._mark_in(folder, messages, marks[0])
                taken |= found
                waiting |= messages - found
            except Refused as error:
                (refused if error.is_final else waiting).update(messages)
                if not error.is_final:
                    self._marks_put_off.update(mark.id for mark in marks if mark.message in messages)
                    report.postponed += len(messages)
                    report.note(f"A mark is kept for the next sync. {error}")
                elif not messages <= taken:
                    report.note(f"Could not mark mail in {folder_by_id(library, folder).path}. {error}")
        over = (taken | refused) - waiting
        closed = [m for m in marks if m.message in over or remote.is_only_local(library, m.message)]
        if closed:
            with library.transaction():
                flags.close_marks(library, closed)

    def _mark_in(self, folder: int, messages: set[int], mark: Mark) -> set[int]:
        run = self._run
        flag, on = (SEEN, not mark.wanted) if mark.flag == "unread" else (FLAGGED, mark.wanted)
        copies = confirmed_copies(run, self._reader, folder, messages)
        mailbox = run.mailbox(folder)
        if mailbox and (wanting := [uid for uid, copy in copies.items() if (flag in copy.flags) != on]):
            with self._library.transaction():
                remote.outdate_status(self._library, folder)
            box = run.box(mailbox)
            box.set_flags(wanting, [flag], on)
            now = {each.uid: each.flags for each in box.outlines(wanting)}
            flags.save_copy_flags(self._library, folder, now, shared=run.backend.has_labels)
            if any(getattr(each, mark.flag) != mark.wanted for each in now.values()):
                raise Refused("The server did not keep the mark.", is_final=True)
        at = remote.messages_at(self._library, folder, messages)
        return {at[uid] for uid in copies if uid in at}
