"""Sends the user's changes to folders, and follows those that other clients create, rename and delete."""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from mailassist.mail.parsing import fingerprint_of
from mailassist.records import Change, Role
from mailassist.services.sync.reading import SyncRun
from mailassist.sources.imap.mailboxes import Layout, Listed
from mailassist.sources.imap.server import Refused
from mailassist.store import folders, outbox, remote
from mailassist.store.accounts import set_delimiter
from mailassist.store.mail import known_id
from mailassist.store.remote import Mailbox

_SAMPLE = 5


class _Rename(NamedTuple):
    old: Mailbox
    uids_hold: bool


class FolderKeeper:
    """Keeps the folders in step during one sync."""

    def __init__(self, run: SyncRun) -> None:
        self._run, self._library = run, run.library
        self._layout: Layout | None = None
        self._names: set[str] = set()
        self._is_put_off = False

    def follow(self) -> None:
        """Lists the server's folders. The user's renames go first, as one may be done but unrecorded."""
        run, library = self._run, self._library
        self._list()
        for folder, name in remote.uncertain_mailboxes(library, run.account).items():
            with library.transaction():
                if name in self._names:
                    remote.save_mailbox(library, folder, name)
                else:
                    remote.delete_mailbox(library, folder)
        if self.send_changes():
            self._list()
        layout = self._listing()
        set_delimiter(library, run.account, layout.delimiter)
        remote.set_why_folders_stay(library, run.account, run.backend.why_folders_stay)
        known = {each.name: each for each in remote.mailboxes_of(library, run.account).values()}
        vanished = {
            each.folder: each for name, each in known.items() if name not in self._names and not each.gone
        }
        appeared = [each for each in layout.mailboxes if each.name not in known or known[each.name].gone]
        new = [each for each in appeared if each.name not in known]
        renames = self._moved_along(new, vanished)
        spellings = {name.casefold() for name in (*self._names, *layout.left_out)}
        vanished = {
            folder: old
            for folder, old in vanished.items()
            if old.name.casefold() in spellings or self._is_gone(old)
        }
        renames |= self._renames([each for each in new if each.name not in renames], vanished)
        if appeared or vanished:
            with library.transaction():
                self._adopt(appeared, known, renames)
                for folder in vanished:
                    remote.set_mailbox_gone(library, folder, True)
        self._follow_roles(layout)

    def create(self, folder: int) -> Mailbox:
        """Makes a folder on the server, for the first mail that is filed in it."""
        run, library = self._run, self._library
        if folder in run.in_doubt:
            raise Refused("The server does not list the folder at present.")
        if remote.mailbox_of(library, folder):
            raise Refused("The folder has been deleted on the server. Choose another.", is_final=True)
        path = outbox.path_to_create(library, folder)
        if path is None:
            raise Refused("An earlier change to the folders has yet to reach the server.")
        name = self._listing().name_for(path)
        if name in self._names or remote.is_name_taken(library, run.account, name):
            raise Refused(
                "The server takes this name for that of another folder. Choose another name.", is_final=True
            )
        with library.transaction():
            remote.save_mailbox(library, folder, name, uncertain=True)
        try:
            run.backend.create(name)
        except Refused:
            if not self._is_unlisted_folder(name):
                with library.transaction():
                    remote.delete_mailbox(library, folder)
                raise
        self._names.add(name)
        with library.transaction():
            remote.save_mailbox(library, folder, name)
        mailbox = run.mailbox(folder)
        assert mailbox
        return mailbox

    def send_changes(self) -> bool:
        """Renames and deletes in the journal's order, as far as it can. Says whether there was any."""
        run, library, any_sent = self._run, self._library, False
        while not self._is_put_off and (change := outbox.start_next_folder_change(library, run.account)):
            run.progress("Changing folders", 0, 0)
            any_sent, mailbox = True, remote.mailbox_of(library, change.folder)
            try:
                if mailbox and change.kind is Change.RENAME:
                    self._rename(mailbox, change.new_path)
                elif mailbox:
                    self._delete(mailbox)
                with library.transaction():
                    outbox.finish_folder_change(library, change)
            except Refused as error:
                if error.is_final:
                    below = [
                        each.folder
                        for each in run.mailboxes()
                        if mailbox and self._is_below(each.name, mailbox)
                    ]
                    with run.reporting_failures():
                        outbox.fail_folder_change(library, change, str(error), below)
                else:
                    with library.transaction():
                        outbox.postpone_folder_change(library, change)
                    self._is_put_off = True
                    run.report.postponed += 1
                    run.report.note(f"The change to {change.old_path} is kept for the next sync. {error}")
        return any_sent

    def _rename(self, mailbox: Mailbox, path: str) -> None:
        name = self._listing().name_for(path)
        if name == mailbox.name:
            return
        # It may have its new name already, after an interruption or through its parent.
        if mailbox.name in self._names or name not in self._names:
            if name in self._names:
                raise Refused("The server already has a folder of that name.", is_final=True)
            self._run.backend.rename(mailbox.name, name)
            self._names.discard(mailbox.name)
            self._names.add(name)
            if any(self._is_below(other, mailbox) for other in self._names):
                self._list()
        elif remote.is_name_taken(self._library, self._run.account, name):
            raise Refused("The folder no longer exists on the server.", is_final=True)
        with self._library.transaction():
            remote.save_mailbox(self._library, mailbox.folder, name)

    def _delete(self, mailbox: Mailbox) -> None:
        if mailbox.name in self._names or (not mailbox.gone and not self._is_gone(mailbox)):
            if any(self._is_below(other, mailbox) for other in self._names):
                raise Refused("It has subfolders on the server, so it stays.", is_final=True)
            if not self._run.backend.delete_if_empty(mailbox.name):
                raise Refused(
                    "It is not empty on the server, so it stays. Mail flagged for deletion counts too.",
                    is_final=True,
                )
            self._names.discard(mailbox.name)
        with self._library.transaction():
            remote.delete_mailbox(self._library, mailbox.folder)
            folders.remove_folder(self._library, mailbox.folder)

    def _list(self) -> None:
        self._layout = self._run.backend.layout()
        self._names = {each.name for each in self._layout.mailboxes}

    def _listing(self) -> Layout:
        assert self._layout
        return self._layout

    def _is_below(self, name: str, parent: Mailbox) -> bool:
        delimiter = self._listing().delimiter
        return bool(delimiter) and name.startswith(parent.name + delimiter)

    def _is_unlisted_folder(self, name: str) -> bool:
        """Another client may just have made it. A heading, or another spelling of a name, does not count."""
        if name.casefold() in {other.casefold() for other in (*self._names, *self._listing().left_out)}:
            return False
        with suppress(Refused):
            self._run.backend.look(name)
            return True
        return False

    def _is_gone(self, unlisted: Mailbox) -> bool:
        """A mailbox that can still be opened was only left out of the list."""
        self._run.progress("Looking for changes", 0, 0)
        try:
            self._run.backend.look(unlisted.name)
        except Refused as error:
            if not error.is_final:
                self._run.in_doubt.add(unlisted.folder)
            return True
        return False

    def _moved_along(self, appeared: list[Listed], vanished: dict[int, Mailbox]) -> dict[str, _Rename]:
        """Finds those whose parent alone has changed, as `_renames` would, without opening any of them."""
        alike = defaultdict(list)
        for old in vanished.values():
            alike[_leaf(old.path), old.status].append(old)
        leaves = {leaf for leaf, _ in alike}
        names = {new.name: new.path for new in appeared if _leaf(new.path) in leaves}
        renames = {}
        for name, status in self._run.backend.survey(names).items() if names else ():
            if len(olds := alike.pop((_leaf(names[name]), status), [])) == 1:
                renames[name] = _Rename(vanished.pop(olds[0].folder), uids_hold=True)
        return renames

    def _renames(self, appeared: list[Listed], vanished: dict[int, Mailbox]) -> dict[str, _Rename]:
        """Takes those that have only been renamed out of `vanished`, and returns them by their new names."""
        empty: dict[int | None, list[Mailbox]] = defaultdict(list)
        for old in vanished.values():
            if not remote.uids_in(self._library, old.folder):
                empty[old.validity].append(old)
        renames = {}
        for done, new in enumerate(appeared):
            if vanished:
                self._run.progress("Following renamed folders", done, len(appeared))
                with suppress(Refused):
                    if rename := self._former_self(new, vanished, empty):
                        renames[new.name] = rename
                        del vanished[rename.old.folder]
        return renames

    def _former_self(
        self, new: Listed, vanished: dict[int, Mailbox], empty: dict[int | None, list[Mailbox]]
    ) -> _Rename | None:
        """Goes by its oldest mail, since some servers change UIDVALIDITY on a rename and others share one."""
        run = self._run
        status = run.backend.look(new.name)
        oldest = sorted(run.backend.contents(status, set(), None).uids)[:_SAMPLE]
        box = run.backend.box(new.name, status.validity, lambda uid, reason: None)
        seen_at = {}
        for uid, fetched in box.messages(box.outlines(oldest)).items():
            message = known_id(run.library, run.account, fingerprint_of(fetched.raw))
            seen_at[uid] = remote.locations_of(run.library, message) if message else []
        votes = Counter(
            folder for places in seen_at.values() for folder in dict(places) if folder in vanished
        )
        for folder, agreeing in votes.most_common(1):
            same_validity = vanished[folder].validity == status.validity
            same_uids = all(
                (folder, uid) in places for uid, places in seen_at.items() if folder in dict(places)
            )
            if (same_validity and same_uids) or agreeing * 2 > len(seen_at):
                return _Rename(vanished[folder], same_validity and same_uids)
        alike = [old for old in empty[status.validity] if old.folder in vanished]
        if len(alike) > 1:
            alike = [old for old in alike if _leaf(old.path) == _leaf(new.path)]
        return _Rename(alike[0], uids_hold=False) if len(alike) == 1 else None

    def _adopt(self, appeared: list[Listed], known: dict[str, Mailbox], renames: dict[str, _Rename]) -> None:
        library, account = self._library, self._run.account
        taken = {each.path for each in known.values()}
        made_here = {each.path for each in folders.all_folders(library) if each.account == account} - taken
        for new in appeared:
            if new.name in known:
                remote.set_mailbox_gone(library, known[new.name].folder, False)
                folders.show_folder(library, known[new.name].folder)
                continue
            # Two names can give one path: "a/b" and "a.b", or names that differ in spacing.
            paths = (new.path if number == 1 else f"{new.path} ({number})" for number in count(1))
            path = next(path for path in paths if path not in taken)
            taken.add(path)
            rename = renames.get(new.name)
            if rename and path not in made_here:
                folder = rename.old.folder
                folders.set_path(library, folder, path)
                if rename.old.listed_role is None:
                    remote.save_listed_role(library, folder, rename.old.role)
                if not rename.uids_hold:
                    remote.renumber(library, folder, None)
            else:
                folder = folders.ensure_folder(library, account, path)
                if new.role or path not in made_here:
                    folders.set_role(library, folder, new.role)
                if rename:
                    remote.set_mailbox_gone(library, rename.old.folder, True)
            remote.save_mailbox(library, folder, new.name)

    def _follow_roles(self, layout: Layout) -> None:
        """Applies a role when the server's word on it changes, so that the user's own choice lasts."""
        library, is_gmail = self._library, self._run.backend.is_gmail
        known = {each.name: each for each in self._run.mailboxes()}
        changed = [
            (known[new.name], new)
            for new in layout.mailboxes
            if known[new.name].listed_role != (new.role or "")
        ]
        if not changed:
            return
        with library.transaction():
            for old, new in changed:
                role = old.role
                if old.listed_role is not None or (new.role is Role.ARCHIVE and not old.role):
                    folders.set_role(library, old.folder, role := new.role)
                is_view = role is Role.ALL and not is_gmail
                folders.set_kind(library, old.folder, is_label=new.is_label, is_view=is_view)
                remote.save_listed_role(library, old.folder, new.role)


def _leaf(path: str) -> str:
    return path.rpartition("/")[2]
