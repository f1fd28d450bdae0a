"""Follows the folders that other clients create, rename and delete."""

from collections import Counter
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from mailassist.mail.parsing import fingerprint_of
from mailassist.services.sync.run import Run
from mailassist.sources.imap.fetching import Fetcher
from mailassist.sources.imap.mailboxes import Layout, Listed, read_layout
from mailassist.sources.imap.server import Refused
from mailassist.store import folders, remote
from mailassist.store.accounts import set_delimiter
from mailassist.store.mail import known_id
from mailassist.store.remote import Mailbox, locations_of, mailboxes_of, uids_in

_SAMPLE = 5


class _Rename(NamedTuple):
    old: Mailbox
    uids_hold: bool


def follow_folders(run: Run) -> Layout:
    library, layout = run.library, read_layout(run.session)
    set_delimiter(library, run.account, layout.delimiter)
    known = {each.name: each for each in mailboxes_of(library, run.account).values()}
    listed = {each.name: each for each in layout.mailboxes}
    vanished = {each.folder: each for name, each in known.items() if name not in listed and not each.gone}
    appeared = [each for name, each in listed.items() if name not in known or known[name].gone]
    renames = {}
    for new in appeared:
        if vanished and new.name not in known:
            run.progress("Following renamed folders", 0, 0)
            with suppress(Refused):
                if rename := _former_self(run, new, vanished):
                    renames[new.name] = rename
                    del vanished[rename.old.folder]
    if appeared or vanished:
        with library.transaction():
            for old in vanished.values():
                remote.mark_gone(library, old.folder)
            for new in appeared:
                if new.name in known:
                    remote.attach(library, known[new.name].folder, new.name)
                else:
                    _adopt(run, new, renames.get(new.name))
    return layout


def _former_self(run: Run, new: Listed, vanished: dict[int, Mailbox]) -> _Rename | None:
    """Told by its oldest mail, since some servers change UIDVALIDITY on a rename and others all share one."""
    status = run.session.open(new.name)
    oldest = sorted(run.session.search_all(status.size, "UNDELETED"))[:_SAMPLE]
    fetcher = Fetcher(run.session, new.name, status.validity, on_skip=lambda uid, reason: None)
    seen_at = {}
    for uid, fetched in fetcher.messages(fetcher.outlines(oldest)).items():
        message = known_id(run.library, run.account, fingerprint_of(fetched.raw))
        seen_at[uid] = locations_of(run.library, message) if message else []
    votes = Counter(folder for places in seen_at.values() for folder in vanished.keys() & dict(places))
    for folder, agreeing in votes.most_common(1):
        same_validity = vanished[folder].validity == status.validity
        same_uids = all((folder, uid) in places for uid, places in seen_at.items() if folder in dict(places))
        if (same_validity and same_uids) or agreeing * 2 > len(seen_at):
            return _Rename(vanished[folder], same_validity and same_uids)
    empty = [
        old
        for old in vanished.values()
        if old.validity == status.validity and not uids_in(run.library, old.folder)
    ]
    return _Rename(empty[0], uids_hold=False) if len(empty) == 1 else None


def _adopt(run: Run, new: Listed, rename: _Rename | None) -> None:
    library = run.library
    taken = {each.path for each in mailboxes_of(library, run.account).values()}
    # Two names can give one path: "a/b" and "a.b", or names that differ in spacing.
    paths = (new.path if number == 1 else f"{new.path} ({number})" for number in count(1))
    path = next(path for path in paths if path not in taken)
    made_here = (
        any((f.account, f.path) == (run.account, path) for f in folders.all_folders(library))
        if rename
        else False
    )
    if rename and not made_here:
        folder = rename.old.folder
        folders.set_path(library, folder, path)
        if not rename.uids_hold:
            remote.renumber(library, folder, None)
    else:
        folder = folders.ensure_folder(library, run.account, path)
        if rename:
            remote.mark_gone(library, rename.old.folder)
    remote.attach(library, folder, new.name)
    # Clients delete a folder by renaming it into the trash.
    if new.role or (rename and rename.old.role):
        folders.set_role(library, folder, new.role)
