"""Proves which message a UID is, and removes a copy only while the same message is seen to outlive it."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress

from mailassist.errors import UserError
from mailassist.mail.parsing import fingerprint_of
from mailassist.parallel import batches
from mailassist.services.sync.reading import Reader, SyncRun
from mailassist.sources.backend import DELETED, Copy, flags_from, header_fingerprint
from mailassist.sources.imap.server import Refused
from mailassist.sources.imap.session import Renumbered
from mailassist.store import remote
from mailassist.store.flags import save_copy_flags
from mailassist.store.mail import known_id, original
from mailassist.store.remote import Mailbox, Removal

_log = logging.getLogger(__name__)

# Copies that arrived further apart than this each have a date of their own to keep.
_SAME_DATE_SECONDS = 60
_COMPARED_MESSAGES, _COMPARED_BYTES = 250, 8_000_000


def confirmed_copies(run: SyncRun, reader: Reader, folder: int, messages: Collection[int]) -> dict[int, Copy]:
    """Returns the copies that a folder holds of these messages right now, each read back, by UID."""
    for is_last_try in (False, True):
        mailbox = run.mailbox(folder)
        if mailbox is None:
            break
        at = remote.messages_at(run.library, folder, messages)
        with suppress(Renumbered):
            found = run.box(mailbox).copies(at)
            sound = {
                uid: copy for uid, copy in found.items() if _is_message(run, mailbox, uid, copy, at[uid])
            }
            flags = {uid: flags_from(copy.flags) for uid, copy in sound.items()}
            save_copy_flags(run.library, folder, flags, shared=run.backend.has_labels)
            if len(sound) < len(found):
                _log.warning("A UID in folder %d is not the message that it was, so it is read anew", folder)
                remote.renumber(run.library, folder, mailbox.validity)
                mailbox = mailbox._replace(status=None)
            elif is_last_try or (len(sound) == len(at) and set(at.values()) == set(messages)):
                return sound
        if is_last_try:
            raise Refused("The folder keeps changing on the server.")
        reader.read(mailbox)
    return {}


def _is_message(run: SyncRun, mailbox: Mailbox, uid: int, copy: Copy, message: int) -> bool:
    if isinstance(copy.identity, str):
        return remote.with_gmail_id(run.library, run.account, copy.identity) == message
    with suppress(UserError):  # The library's original may be damaged.
        if copy.identity == header_fingerprint(original(run.library, message)):
            return True
    # A server may mend a malformed header when asked for it alone, so the whole message decides.
    box = run.box(mailbox)
    fetched = box.messages(box.outlines([uid])).get(uid)
    return bool(fetched and known_id(run.library, run.account, fingerprint_of(fetched.raw)) == message)


def identical_copies(
    run: SyncRun, here: Mailbox, these: Mapping[int, int], there: Mailbox, those: Mapping[int, int]
) -> dict[int, int]:
    """Pairs UIDs here with UIDs there that have the same bytes and date. Both give each UID's message.

    A fingerprint is no proof, since it leaves out most headers and the content of large attachments.
    """
    if not set(these.values()) & set(those.values()):
        return {}
    mine, theirs = run.box(here), run.box(there)
    my_copies, their_copies = mine.copies(these), theirs.copies(those)
    others_of = defaultdict(list)
    for other in their_copies:
        others_of[those[other]].append(other)
    candidates = [
        (uid, other)
        for uid, copy in my_copies.items()
        for other in others_of[these[uid]]
        if abs((copy.received or 0) - (their_copies[other].received or 0)) <= _SAME_DATE_SECONDS
    ]
    taken: set[int] = set()
    pairs: dict[int, int] = {}
    for some in batches(
        candidates, _COMPARED_MESSAGES, _COMPARED_BYTES, lambda pair: my_copies[pair[0]].size
    ):
        run.progress("Comparing copies", 0, 0)
        first = mine.whole(sorted({uid for uid, _ in some}))
        second = theirs.whole(sorted({other for _, other in some}))
        for uid, other in some:
            is_free = uid not in pairs and other not in taken
            if is_free and uid in first and other in second and first[uid].raw == second[other].raw:
                pairs[uid] = other
                taken.add(other)
    return pairs


def remove_copies(run: SyncRun, here: Mailbox, there: Mailbox, pairs: Mapping[int, int]) -> set[int]:
    """Removes each UID here in favour of its pair there, which first gains its flags and keywords.

    It returns the UIDs that it kept because their pairs had vanished.
    """
    if not pairs:
        return set()
    mine, theirs = run.box(here), run.box(there)
    going, staying = mine.copies(pairs), theirs.copies(pairs.values())
    vanished = {uid for uid in going if pairs[uid] not in staying}

    def lacking(uid: int) -> frozenset[str]:
        held = {flag.lower() for flag in staying[pairs[uid]].flags}
        return frozenset(flag for flag in going[uid].flags if flag.lower() not in held)

    needs: dict[frozenset[str], list[int]] = defaultdict(list)
    for uid in going.keys() - vanished:
        if flags := lacking(uid):
            needs[flags].append(pairs[uid])
    for flags, uids in needs.items():
        theirs.set_flags(uids, flags, True)
    if needs:
        staying = theirs.copies(pairs.values())
        saved = {uid: flags_from(copy.flags) for uid, copy in staying.items()}
        save_copy_flags(run.library, there.folder, saved, shared=False)
    safe = {uid: pairs[uid] for uid in going if pairs[uid] in staying and not lacking(uid)}
    if not safe:
        return vanished
    mine.require_removable()
    removal = Removal(here.folder, there.folder, there.validity or 0, safe)
    remote.record_removal(run.library, removal)
    mine.set_flags(list(safe), [DELETED], True)
    return vanished | _finish(run, here, removal, was_interrupted=False)


def finish_removals(run: SyncRun) -> None:
    """Takes up the removals that were interrupted or refused."""
    for removal in remote.unfinished_removals(run.library, run.account):
        here = run.mailbox(removal.folder)
        if here and removal.copy_folder not in run.in_doubt:
            try:
                _finish(run, here, removal, was_interrupted=True)
            except Refused as error:
                if error.is_final:
                    with run.library.transaction():
                        remote.close_removal(run.library, removal)


def _finish(run: SyncRun, here: Mailbox, removal: Removal, was_interrupted: bool) -> set[int]:
    """Expunges the flagged copies whose pairs still stand, and returns those that it has unflagged."""
    mine, there = run.box(here), run.mailbox(removal.copy_folder)
    alive = None
    if there and there.validity == removal.copy_validity:
        with suppress(Renumbered):
            alive = run.box(there).existing(removal.copies.values())
    safe = [uid for uid, copy in removal.copies.items() if copy in (alive or ())]
    # After an interruption, a copy that has left a sound folder was moved or deleted by the user, and the
    # original must not come back. At any other time the server may have lost it.
    spared = set() if was_interrupted and alive is not None else removal.copies.keys() - safe
    mine.set_flags(sorted(spared), [DELETED], False)
    try:
        mine.expunge(safe)
        is_finished = True
    except Refused as error:  # Flagged is as good as gone, meanwhile.
        is_finished = error.is_final
    gone = removal.copies.keys() - mine.existing(removal.copies)
    with run.library.transaction():
        remote.forget_locations(run.library, here.folder, gone)
        remote.outdate_status(run.library, here.folder)
        if is_finished:
            remote.close_removal(run.library, removal)
    return spared
