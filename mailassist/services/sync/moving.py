"""Moves a group of messages on a server. Each step looks at the server first, so any may be repeated."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import combinations

from mailassist.records import Role
from mailassist.services.sync.copies import confirmed_copies, finish_removals, identical_copies, remove_copies
from mailassist.services.sync.folders import FolderKeeper
from mailassist.services.sync.reading import Backlog, Reader, SyncRun
from mailassist.sources.backend import Copy, flags_from
from mailassist.sources.imap.server import Refused
from mailassist.store import outbox, remote
from mailassist.store.folders import folder_by_id
from mailassist.store.mail import summaries
from mailassist.store.outbox import MoveGroup
from mailassist.store.remote import Mailbox

# During a first sync, a move does not wait for more of its folder than this to be read.
_WORTH_WAITING_FOR = 1000
_MAX_INTERRUPTIONS = 8
# After so many refusals, a move no longer holds up the message's later moves.
MAX_REFUSALS_IN_THE_WAY = 3
UNCONFIRMED = "The server did not confirm the move, so the original was kept. Look in both folders."
HIDDEN = "The server does not show it at present."
_MARKED = "It was flagged before the move reached the server, so it stays."
_BREAKS = "The connection broke every time that this move was sent. Try it in your mail client."


class MoveAttempt:
    """One try at a group of moves. What it achieves shows in the messages' locations."""

    def __init__(self, run: SyncRun, reader: Reader, folders: FolderKeeper, group: MoveGroup) -> None:
        self._run, self._library, self._reader, self._folders = run, run.library, reader, folders
        self._group = group
        self.messages = {each for each in group.moves if not remote.is_only_local(run.library, each)}
        self.resumed = {each for each in self.messages if group.moves[each].was_started}
        self.touched = set(self.resumed)  # The server may have done something with these.
        self.doubled: set[int] = set()  # The target held these already.
        self._at_first: dict[int, set[tuple[int, int]]] = {}
        self.troubles: dict[int, Refused] = {}  # These concern one message alone.

    def held_in(self, folder: int) -> set[int]:
        return set(self._at(folder).values())

    def carry_out(self) -> None:
        run, group = self._run, self._group
        if not self.messages:
            return
        run.progress("Sending moves", 0, 0)
        if self.resumed and (source := run.mailbox(group.source)):
            self._reader.read(source, at_most=_WORTH_WAITING_FOR)
        originals = self._movable(confirmed_copies(run, self._reader, group.source, self.messages))
        source, target = run.mailbox(group.source), run.mailbox(group.target)
        if not target and not originals:
            return
        target = target or self._folders.create(group.target)
        if target.role is Role.ALL and not run.backend.is_gmail:
            raise Refused(
                f"{target.path} only shows mail that is kept elsewhere. Use Archive.", is_final=True
            )
        before = self._reader.read(target, at_most=None if self.resumed else _WORTH_WAITING_FOR)
        self._at_first = outbox.record_copies(self._library, group)
        twins = {
            uid for places in self._at_first.values() for folder, uid in places if folder == group.target
        }
        if group.leaves_source and not run.backend.has_labels:
            self.doubled = {message for uid, message in self._at(target.folder).items() if uid in twins}
            self._remove_surplus(twins)
            at = self._at(group.source)
            originals = {
                uid: copy for uid, copy in originals.items() if uid in at and at[uid] not in self.troubles
            }
        if source and originals:
            if not group.leaves_source:
                self._add(source, originals, before)
            elif run.backend.can_move or run.backend.has_labels:
                originals = self._without_mere_labels(source, target, originals)
                self._transfer(source, originals, before, move=True)
            else:
                self._copy_and_remove(source, originals, before, twins)
        if self.doubled:
            self._remove_twins(before.mailbox, twins)
            # If one folder is only another name for the other, the message is now in both again.
            if source := run.mailbox(group.source):
                self._reader.read(source, at_most=_WORTH_WAITING_FOR)

    def _at(self, folder: int, messages: Iterable[int] | None = None) -> dict[int, int]:
        return remote.messages_at(self._library, folder, self.messages if messages is None else messages)

    def _movable(self, originals: dict[int, Copy]) -> dict[int, Copy]:
        """Leaves out the messages that must not be sent, and notes why."""
        at, moves = self._at(self._group.source), self._group.moves
        automatic = [each for each in self.messages - self.resumed if moves[each].is_automatic]
        for summary in summaries(self._library, automatic):
            if summary.flagged:
                self.troubles[summary.id] = Refused(_MARKED, is_final=True)
        for uid, message in at.items():
            if moves[message].interruptions >= _MAX_INTERRUPTIONS:
                self.troubles[message] = Refused(_BREAKS, is_final=True)
            elif uid not in originals:
                self.troubles[message] = Refused(HIDDEN)
        return {uid: copy for uid, copy in originals.items() if at[uid] not in self.troubles}

    def _add(self, source: Mailbox, originals: dict[int, Copy], before: Backlog) -> None:
        """Has the target hold each message too. A copy that a filing put beside its twin goes back."""
        at, held = self._at(source.folder), self.held_in(self._group.target)
        wanted = {uid: copy for uid, copy in originals.items() if at[uid] not in held}
        uids_of = defaultdict(list)
        for uid in sorted(wanted):
            uids_of[at[uid]].append(uid)
        brought = {
            uid: wanted[uid] for message, uids in uids_of.items() for uid in self._brought(message, uids)
        }
        going_back = {at[uid] for uid in brought}
        copied = {uid: copy for uid, copy in wanted.items() if at[uid] not in going_back}
        self._transfer(source, copied, before, move=False)
        if self._run.backend.can_move:
            self._transfer(source, brought, before, move=True)
        elif brought:
            self._copy_and_remove(source, brought, before, set())

    def _brought(self, message: int, uids: list[int]) -> list[int]:
        """Picks the copies that an undo moves back. With none, one copy stands for two, and is copied."""
        undone = outbox.undone_move(self._library, self._group.moves[message].row)
        if undone is None or self._run.backend.has_labels:
            return []
        if len(uids) == 1:
            is_last = len(remote.locations_of(self._library, message)) == 1
            return [] if undone.replaced_twin or (is_last and undone.twins) else uids
        others = [uid for uid in uids if uid not in undone.twins]
        return others if 0 < len(others) < len(uids) else uids[-1:]

    def _without_mere_labels(
        self, source: Mailbox, target: Mailbox, originals: dict[int, Copy]
    ) -> dict[int, Copy]:
        """Takes Proton's label off the messages that the target holds already, and returns the others."""
        if not folder_by_id(self._library, source.folder, even_removed=True).is_label:
            return originals
        at = {uid: message for uid, message in self._at(source.folder).items() if uid in originals}
        pairs = identical_copies(self._run, source, at, target, self._at(target.folder))
        self.touched |= {at[uid] for uid in pairs}
        remove_copies(self._run, source, target, pairs)
        return {uid: copy for uid, copy in originals.items() if uid not in pairs}

    def _transfer(
        self, source: Mailbox, originals: dict[int, Copy], before: Backlog, *, move: bool
    ) -> dict[int, Copy]:
        """Moves or copies, and then reads both folders back. Returns the new copies that it recognised."""
        if not originals:
            return {}
        at = self._at(source.folder)
        sent = {at[uid] for uid in originals}
        was_touched, self.touched = self.touched, self.touched | sent
        held_before = self._at(self._group.target)
        try:
            self._run.box(source).transfer(list(originals), before.mailbox.name, move=move)
        except Refused:
            with suppress(Refused):  # A server may refuse half-way.
                self._read_back(source, originals, at, before, move)
                now = self._at(source.folder)
                changed = {at[uid] for uid in originals if uid not in now}
                changed |= {
                    each for uid, each in self._at(self._group.target).items() if uid not in held_before
                }
                self.touched = was_touched | changed
            raise
        arrived = self._read_back(source, originals, at, before, move)
        if not sent <= self.held_in(self._group.target):
            self._reader.read(self._run.mailbox(self._group.target) or before.mailbox)
        return arrived

    def _read_back(
        self, source: Mailbox, originals: dict[int, Copy], at: dict[int, int], before: Backlog, move: bool
    ) -> dict[int, Copy]:
        """Tells the new UIDs apart by header and size, and downloads any that this leaves in doubt."""
        library, target = self._library, before.mailbox
        box = self._run.box(target)
        known = remote.uids_in(library, target.folder, before.status.next_uid)
        new = box.uids_since(before.status) - known - set(before.uids)
        copies = box.copies(new)
        expected: dict[tuple[bytes | str, int], list[int]] = defaultdict(list)
        for uid, copy in originals.items():
            expected[copy[:2]].append(at[uid])
        counts = Counter(copy[:2] for copy in copies.values())
        recognised = {
            uid: copy
            for uid, copy in copies.items()
            if len(set(expected[copy[:2]])) == 1 and counts[copy[:2]] <= len(expected[copy[:2]])
        }
        with library.transaction():
            located = {uid: (expected[c[:2]][0], flags_from(c.flags)) for uid, c in recognised.items()}
            remote.add_locations(library, target.folder, located)
            remote.outdate_status(library, target.folder)
        if doubtful := sorted(new - recognised.keys(), reverse=True):
            self._reader.download(deque([before._replace(uids=doubtful, is_last=False)]))
        if move:
            gone = originals.keys() - self._run.box(source).existing(originals)
            with library.transaction():
                remote.forget_locations(library, source.folder, gone)
                remote.outdate_status(library, source.folder)
        return recognised

    def _copy_and_remove(
        self, source: Mailbox, originals: dict[int, Copy], before: Backlog, twins: set[int]
    ) -> None:
        run, target = self._run, before.mailbox
        run.box(source).require_removable()  # This finds out before a copy is made.
        at = {uid: each for uid, each in self._at(source.folder).items() if uid in originals}
        pairs = _paired_by_looks(originals, self._transfer(source, originals, before, move=False))
        if doubtful := {uid: at[uid] for uid in at.keys() - pairs.keys()}:
            others = self._new_in_target(doubtful.values(), twins | set(pairs.values()))
            pairs |= identical_copies(run, source, doubtful, target, others)
        try:
            spared = remove_copies(run, source, target, pairs)
        except Refused as error:
            if error.is_final:
                self._take_back(source, target, pairs)
            raise
        for uid in spared:
            self.troubles[at[uid]] = Refused("The copy vanished at once, so the original was kept.")
        self._take_back(source, target, {uid: copy for uid, copy in pairs.items() if uid not in spared})

    def _new_in_target(self, messages: Iterable[int], old: Collection[int]) -> dict[int, int]:
        at = self._at(self._group.target, set(messages))
        return {uid: message for uid, message in at.items() if uid not in old}

    def _remove_surplus(self, twins: set[int]) -> None:
        """Leaves one copy of each message whose move was interrupted: the one that has come furthest."""
        run, (source, target) = self._run, self._group[:2]
        places = self._moved_on() if self.resumed and not run.backend.can_move else defaultdict(list)
        for folder, at in (
            (target, self._new_in_target(self.resumed, twins)),
            (source, self._at(source, self.resumed)),
        ):
            for uid, message in at.items():
                places[message].append((folder, uid))
        # Each round compares one copy of each message with a better one, for many messages at once.
        rounds: dict[tuple[int, ...], dict[int, tuple[int, int]]] = defaultdict(dict)
        for message, copies in places.items():
            for (i, (there, better)), (j, (here, uid)) in combinations(enumerate(copies), 2):
                rounds[i, j, here, there][message] = uid, better
        for (_, _, here, there), found in sorted(rounds.items()):
            going, staying = run.mailbox(here), run.mailbox(there)
            # Copies that the user has put in two other folders are both wanted there.
            if going and staying and here in (source, target, there):
                these = {uid: message for message, (uid, _) in found.items()}
                those = {better: message for message, (_, better) in found.items()}
                pairs = identical_copies(run, going, these, staying, those)
                spared = remove_copies(run, going, staying, pairs)
                for uid in pairs.keys() & self._at(here).keys():
                    self.troubles[these[uid]] = Refused(UNCONFIRMED, is_final=uid not in spared)

    def _moved_on(self) -> dict[int, list[tuple[int, int]]]:
        """Finds the copies that another client has taken to other folders since the interruption."""
        run, library = self._run, self._library
        others = {each.folder: each for each in run.mailboxes() if each.folder not in self._group[:2]}
        for mailbox in self._reader.changed_mailboxes(list(others.values())):
            try:
                self._reader.read(mailbox, at_most=_WORTH_WAITING_FOR)
            except Refused as error:  # The copy may be in there, which is worth waiting for a little.
                refusals = max(self._group.moves[message].refusals for message in self.resumed)
                if not error.is_final and refusals < MAX_REFUSALS_IN_THE_WAY:
                    raise
        # A copy in the trash may have been thrown away for being a double, so it replaces no other.
        lasting = {
            each.folder for each in others.values() if each.role not in (Role.ALL, Role.TRASH, Role.JUNK)
        }
        found = defaultdict(list)
        for message in self.resumed:
            now, at_first = remote.locations_of(library, message), self._at_first[message]
            if len(now) > len(at_first):
                found[message] = [place for place in now if place not in at_first and place[0] in lasting]
        return found

    def _take_back(self, source: Mailbox, target: Mailbox, pairs: dict[int, int]) -> None:
        """Removes the new copies of originals that would not go."""
        with suppress(Refused):
            finish_removals(self._run)
            staying = self._at(source.folder)
            remove_copies(
                self._run, target, source, {copy: uid for uid, copy in pairs.items() if uid in staying}
            )

    def _remove_twins(self, target: Mailbox, twins: set[int]) -> None:
        """Lets the copy that was filed replace an identical one that the folder held already."""
        old = {uid: message for uid, message in self._at(target.folder).items() if uid in twins}
        new = self._new_in_target(self.doubled - self.held_in(self._group.source), twins)
        pairs = identical_copies(self._run, target, old, target, new)
        outbox.record_replaced_twins(self._library, (self._group.moves[old[uid]] for uid in pairs))
        remove_copies(self._run, target, target, pairs)


def _paired_by_looks(originals: dict[int, Copy], copies: dict[int, Copy]) -> dict[int, int]:
    """Pairs originals with the copies just made of them, where header and size leave only one choice."""
    counts = Counter(copy[:2] for copy in originals.values())
    made = {copy[:2]: uid for uid, copy in copies.items()}
    return {
        uid: made[copy[:2]] for uid, copy in originals.items() if counts[copy[:2]] == 1 and copy[:2] in made
    }
