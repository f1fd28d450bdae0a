"""Removes originals from a server, and only ever while a copy is seen to outlive them."""

from contextlib import suppress

from mailassist.services.sync.run import Run
from mailassist.sources.imap import changing
from mailassist.sources.imap.server import Refused
from mailassist.store import remote
from mailassist.store import remote as stored
from mailassist.store.remote import Leftovers, Mailbox


def open_for_removal(run: Run, mailbox: Mailbox) -> None:
    run.session.enter(mailbox.name, mailbox.validity or 0, writable=True)
    if not run.session.may_delete:
        raise Refused(f"The server lets nothing be taken out of {mailbox.path}. Ask its owner for access.")


def remove_originals(run: Run, source: Mailbox, target: Mailbox, messages: set[int]) -> None:
    """Of those messages that are in both folders."""
    copy_of = {
        message: uid for uid, message in remote.messages_at(run.library, target.folder, messages).items()
    }
    originals = remote.messages_at(run.library, source.folder, copy_of)
    if not originals:
        return
    open_for_removal(run, source)
    copies = {uid: copy_of[message] for uid, message in originals.items()}
    leftovers = Leftovers(source.folder, target.folder, target.validity or 0, copies)
    stored.record(run.library, leftovers)
    changing.flag_deleted(run.session, list(copies))
    _finish(run, leftovers)


def finish_interrupted(run: Run) -> None:
    for leftovers in stored.recorded(run.library, run.account):
        with suppress(Refused):
            _finish(run, leftovers)
        with run.library.transaction():
            stored.clear(run.library, leftovers)


def _finish(run: Run, leftovers: Leftovers) -> None:
    session, known = run.session, run.mailboxes()
    source, target = known[leftovers.folder], known.get(leftovers.copy_folder)
    # In a virtual folder or an alias, the "copy" is the original itself, and is now flagged along with it.
    alive: set[int] = set()
    with suppress(Refused):
        if target and session.open(target.name).validity == leftovers.copy_validity:
            alive = session.existing(sorted(set(leftovers.copies.values())))
    safe = [uid for uid, copy in leftovers.copies.items() if copy in alive]
    session.enter(source.name, source.validity or 0, writable=True)
    changing.unflag_deleted(session, [uid for uid, copy in leftovers.copies.items() if copy not in alive])
    with suppress(Refused):  # flagged is as good as gone
        changing.expunge(session, safe)
    gone = set(safe) - session.existing(safe)
    with run.library.transaction():
        remote.forget(run.library, source.folder, gone)
        stored.clear(run.library, leftovers)
