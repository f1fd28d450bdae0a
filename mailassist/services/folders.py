"""Finds, creates, renames, merges and deletes folders, and says which may be suggested."""

import unicodedata
from difflib import get_close_matches
from itertools import accumulate

from mailassist.errors import UserError
from mailassist.mail.addresses import parse_sender
from mailassist.mail.headers import one_line
from mailassist.progress import Progress, silent
from mailassist.records import Batch, Change, Chooser, Folder, FolderChange, Limits, Move, Role
from mailassist.store import folders as stored
from mailassist.store import journal
from mailassist.store.accounts import account_id, all_accounts, delimiter_of
from mailassist.store.folders import all_folders
from mailassist.store.folders import folder_paths as folder_paths
from mailassist.store.folders import set_role as set_role
from mailassist.store.library import Library
from mailassist.store.mail import ids_in_folder
from mailassist.store.remote import mailbox_of, why_folders_stay

MAX_PATH_LENGTH = 500


def folders_named(library: Library, path: str, account: int | None = None) -> list[Folder]:
    """One for each account that has it. Case matters only where it tells two folders apart."""
    folders = [folder for folder in all_folders(library) if account in (None, folder.account)]
    found = _matching(folders, path)
    if not found:
        close = get_close_matches(path, [folder.path for folder in folders], n=1)
        if close:
            raise UserError(f"There is no folder called {path!r}. Did you mean {close[0]!r}?")
        raise UserError(f"There is no folder called {path!r}.", command="`mailassist folders` lists them.")
    return found


def one_folder(library: Library, path: str, account_name: str | None = None) -> Folder:
    return only(folders_named(library, path, account_id(library, account_name)))


def only(namesakes: list[Folder]) -> Folder:
    first, *others = namesakes
    if any(other.account != first.account for other in others):
        raise UserError(
            f"Several accounts have a folder called {first.path!r}.", command="Choose one with --account."
        )
    if others:
        raise UserError(f"That could be {first.path!r} or {others[0].path!r}. Give its exact name.")
    return first


def branch_at(library: Library, path: str, account_name: str | None = None) -> tuple[int, str]:
    """Returns the account and exact path of the folder, or of the mere heading, that a user has named."""
    account = account_id(library, account_name)
    folders = [folder for folder in all_folders(library) if account in (None, folder.account)]
    heading = _tidied(path)
    below = {folder.account: folder._replace(path=heading) for folder in folders if folder.is_within(heading)}
    is_heading = below and not _matching(folders, path)
    found = only(list(below.values())) if is_heading else one_folder(library, path, account_name)
    return found.account, found.path


def topmost(folders: list[Folder], account: int, path: str) -> list[Folder]:
    """Returns the folder at this path or, if the path is only a heading, the topmost folders below it."""
    below = [folder for folder in folders if folder.account == account and folder.is_within(path)]
    paths = {folder.path for folder in below}
    return [folder for folder in below if paths.isdisjoint(_with_parents(folder.path)[:-1])]


def inboxes(library: Library, account: int | None = None) -> list[Folder]:
    return [
        each for each in all_folders(library) if each.role is Role.INBOX and account in (None, each.account)
    ]


def suggestible(folders: list[Folder]) -> list[Folder]:
    excluded = [folder for folder in folders if folder.excluded]
    discarded = [folder for folder in folders if folder.role in (Role.TRASH, Role.JUNK)]
    return [
        folder
        for folder in folders
        if folder.role is None
        and not any(
            folder.account == top.account and folder.is_within(top.path) for top in excluded + discarded
        )
    ]


def set_excluded(library: Library, folders: list[Folder], excluded: bool) -> None:
    """Keeps these folders and their subfolders out of the suggestions, or lets them back in."""
    with library.transaction():
        for folder in folders:
            stored.set_excluded(library, folder.id, excluded)


def pinnable(folders: list[Folder]) -> list[Folder]:
    return suggestible(folders) + [each for each in folders if each.role in (Role.ARCHIVE, Role.TRASH)]


def pin_sender(library: Library, sender: str, folder: Folder) -> str:
    """Pins an address, which may be written as `Name <address>`, and returns it as it is kept."""
    address = _address(sender)
    with library.transaction():
        if folder.id not in {each.id for each in pinnable(all_folders(library))}:
            raise UserError(f"{folder.path} is never suggested. Pin the sender to another folder.")
        stored.pin(library, address, folder)
    return address


def unpin_sender(library: Library, sender: str, folder: Folder) -> None:
    with library.transaction():
        pins = stored.pins(library)
        # A pin may have been kept as it was typed, and must still be removable.
        address = sender if (folder.account, sender) in pins else _address(sender)
        if pins.get((folder.account, address)) != folder.id:
            raise UserError(f"{address} is not pinned there.", command="`mailassist folders` shows the pins.")
        stored.unpin(library, folder.account, address)


def _address(sender: str) -> str:
    if address := parse_sender(sender).address:
        return address
    raise UserError(f"{sender!r} is not an address. Give a whole one, like ana@example.org.")


def limits_of(library: Library, folder: Folder) -> Limits:
    """Says what cannot be done with a folder, and why, so that it need not be offered."""
    others = [each for each in _folders_of(library, folder.account) if each.id != folder.id]
    is_remote = _is_remote(library, folder.account)
    mailbox = mailbox_of(library, folder.id)
    fixed = _why_fixed(folder, others) or (why_folders_stay(library, folder.account) if mailbox else None)
    delete = fixed
    if not fixed and folder.size:
        delete = f"{folder.path} is not empty. Move its mail, or merge it into another folder."
    elif not fixed and mailbox and not mailbox.gone and not mailbox.status:
        delete = f"{folder.path} has not been read from the server yet. Sync first."
    elif not fixed and any(each.is_within(folder.path) for each in others):
        delete = f"{folder.path} has subfolders. Move or delete them first."
    receive = (
        f"{folder.path} only shows mail that is kept elsewhere. Use Archive." if folder.is_view else None
    )
    automatic = None
    if not is_remote:
        automatic = "Automatic filing needs an account that syncs."
    elif folder.id not in {each.id for each in suggestible([folder, *others])}:
        automatic = f"{folder.path} is never suggested. Choose a folder that is."
    return Limits(fixed if is_remote else None, fixed, delete, receive, automatic)


def path_problem(library: Library, account: int, path: str) -> str | None:
    """Says why no folder of this account could have this path, if there is a reason."""
    tidy, delimiter = _tidied(path), delimiter_of(library, account)
    # Not str.isprintable, which refuses the joiners in emoji and Persian.
    if not tidy or len(tidy) > MAX_PATH_LENGTH or one_line(tidy) != tidy:
        return f"A folder's name needs 1 to {MAX_PATH_LENGTH} printable characters."
    if delimiter not in ("", "/") and delimiter in tidy:
        return f"This account allows no {delimiter!r} in a folder's name. Choose another name."
    return None


def create_folder(library: Library, account: int, path: str, *, keep: bool = False) -> Folder:
    """Makes a folder, or returns it if it exists. A server gets the folder when mail is first filed there.

    Without `keep`, undoing that first filing removes the folder again.
    """
    with library.transaction():
        if found := _matching(_folders_of(library, account), _tidied(path)):
            return only(found)
        path = _checked(library, account, path)
        return stored.folder_by_id(library, stored.ensure_folder(library, account, path, for_filing=not keep))


def rename_folder(library: Library, folder: Folder, path: str) -> Batch | None:
    """Renames or moves a folder with its subfolders. What was learned stays, as models know folders by id."""
    return rename_branch(library, folder.account, stored.folder_by_id(library, folder.id).path, path)


def rename_branch(library: Library, account: int, old_path: str, new_path: str) -> Batch | None:
    """Renames all at and below a path, which may be only a heading, as one step of undo."""
    with library.transaction():
        new_path = _checked(library, account, new_path)
        folders = _folders_of(library, account)
        branch = [each for each in folders if each.is_within(old_path)]
        if not branch:
            raise UserError("That folder no longer exists. Choose another.")
        if new_path == old_path:
            return None
        new_paths = {each.id: new_path + each.path[len(old_path) :] for each in branch}
        if _is_remote(library, account):
            if any(mailbox_of(library, each.id) for each in branch):
                _require(why_folders_stay(library, account))
            for top in topmost(folders, account, old_path):
                _require(_why_fixed(top, folders))
            if new_path.startswith(f"{old_path}/"):
                raise UserError("A server cannot move a folder into itself. Choose another place.")
            # Undo would have the server take the heading's other folders along.
            headings = {parent for each in folders for parent in _with_parents(each.path)[:-1]}
            if taken := headings & set(new_paths.values()):
                raise UserError(f"There are already folders under {min(taken)!r}. Choose another name.")
        return _rename(library, account, new_paths)


def merge_folder(library: Library, folder: Folder, into: Folder, progress: Progress = silent) -> Batch:
    """Moves a folder's mail, pins and subfolders into another and deletes it, as one step of undo."""
    with library.transaction():
        folder, into = stored.folder_by_id(library, folder.id), stored.folder_by_id(library, into.id)
        if folder.account != into.account:
            raise UserError(f"{into.path} belongs to another account. Choose one of this account's.")
        _require(limits_of(library, folder).merge or limits_of(library, into).receive)
        if folder.is_label != into.is_label:
            raise UserError("A label and a folder cannot be merged. Choose two of a kind.")
        folders = _folders_of(library, folder.account)
        occupied = {path for each in folders for path in _with_parents(each.path)}
        moves: list[Move] = []
        renames, deletions = [], []
        for each in sorted((f for f in folders if f.is_within(folder.path)), key=lambda f: f.path):
            path = into.path + each.path[len(folder.path) :]
            if folder.path in _with_parents(path):
                raise UserError(f"That would merge {folder.path} into itself. Choose another folder.")
            if path not in occupied:
                renames.append(FolderChange(each.id, Change.RENAME, each.path, path))
                continue
            heir = stored.ensure_folder(library, folder.account, path, for_filing=True)
            for message in ids_in_folder(library, each.id):
                held_by = stored.placements_of(library, message)
                moves.append(Move(message, each.id, heir, True, heir not in held_by, held_by[each.id]))
            deletions.append(FolderChange(each.id, Change.DELETE, each.path, path, heir))
        return journal.record(library, moves, Chooser.GROUP, renames + deletions[::-1], progress)


def delete_folder(library: Library, folder: Folder) -> Batch:
    """Deletes an empty folder. A server follows only if it is empty there too, at that moment."""
    with library.transaction():
        folder = stored.folder_by_id(library, folder.id)
        _require(limits_of(library, folder).delete)
        change = FolderChange(folder.id, Change.DELETE, folder.path, folder.path)
        return journal.record(library, [], Chooser.USER, [change])


def redo_changes(library: Library, changes: list[FolderChange], progress: Progress) -> Batch:
    """Renames, merges or deletes again what undo has brought back."""
    deletions = [change for change in changes if change.kind is Change.DELETE]
    with library.transaction():
        first = min(deletions or changes, key=lambda change: len(change.old_path))
        folder = stored.folder_by_id(library, first.folder)
        if first.merged_into:
            return merge_folder(library, folder, stored.folder_by_id(library, first.merged_into), progress)
        if deletions:
            return delete_folder(library, folder)
        return _rename(library, folder.account, {change.folder: change.new_path for change in changes})


def _rename(library: Library, account: int, new_paths: dict[int, str]) -> Batch:
    folders = sorted(_folders_of(library, account), key=lambda each: each.path)  # Parents go first.
    wanted = {path: folder for folder, path in new_paths.items()}
    for other in folders:
        if wanted.get(other.path, other.id) != other.id:
            raise UserError(f"There is already a folder called {other.path!r}. Choose another name.")
    changes = [
        FolderChange(f.id, Change.RENAME, f.path, new_paths[f.id]) for f in folders if f.id in new_paths
    ]
    return journal.record(library, [], Chooser.USER, changes)


def _why_fixed(folder: Folder, others: list[Folder]) -> str | None:
    """A folder inside Trash shares its role, but is the user's own."""
    if folder.role in (None, Role.ARCHIVE) or any(
        each.role is folder.role and each.id != folder.id and folder.is_within(each.path) for each in others
    ):
        return None
    return f"{folder.path} is one of the account's own folders, which mail programs rely on."


def _require(obstacle: str | None) -> None:
    if obstacle:
        raise UserError(obstacle)


def _folders_of(library: Library, account: int) -> list[Folder]:
    return [each for each in all_folders(library) if each.account == account]


def _is_remote(library: Library, account: int) -> bool:
    return any(each.remote and each.id == account for each in all_accounts(library))


def _with_parents(path: str) -> list[str]:
    return list(accumulate(path.split("/"), lambda parent, name: f"{parent}/{name}"))


def _matching(folders: list[Folder], path: str) -> list[Folder]:
    loosely = _tidied(path).casefold()
    return [folder for folder in folders if folder.path == path] or [
        folder for folder in folders if _tidied(folder.path).casefold() == loosely
    ]


def _tidied(path: str) -> str:
    parts = (" ".join(part.split()) for part in unicodedata.normalize("NFC", path).split("/"))
    return "/".join(filter(None, parts))


def _checked(library: Library, account: int, path: str) -> str:
    _require(path_problem(library, account, path))
    return _tidied(path)
