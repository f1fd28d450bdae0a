"""Finds, creates and renames folders, and says which may be suggested."""

import unicodedata
from difflib import get_close_matches

from mailassist.errors import UserError
from mailassist.mail.addresses import parse_sender
from mailassist.mail.headers import one_line
from mailassist.records import Folder, Role
from mailassist.store import folders as stored
from mailassist.store.accounts import account_id, all_accounts, delimiter_of
from mailassist.store.folders import all_folders
from mailassist.store.folders import set_role as set_role
from mailassist.store.library import Library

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


def branch_named(library: Library, path: str, account_name: str | None = None) -> dict[Folder, str]:
    """The folder or, if the path is only a heading, the topmost below it. Each with the rest of its path."""
    account = account_id(library, account_name)
    folders = [folder for folder in all_folders(library) if account in (None, folder.account)]
    heading = _tidied(path)
    below = [folder for folder in folders if folder.is_within(heading)]
    if _matching(folders, path) or not below:
        return {one_folder(library, path, account_name): ""}
    only(list({folder.account: folder._replace(path=heading) for folder in below}.values()))
    return {folder: folder.path.removeprefix(heading) for folder in topmost(below, below[0].account, heading)}


def topmost(folders: list[Folder], account: int, path: str) -> list[Folder]:
    """The folder at this path or, if the path is only a heading, the topmost folders below it."""
    below = [folder for folder in folders if folder.account == account and folder.is_within(path)]
    return [
        folder
        for folder in below
        if not any(other != folder and folder.is_within(other.path) for other in below)
    ]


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


def create_folder(library: Library, account: int, path: str) -> Folder:
    """Or returns it, if it exists. A server gets the folder when mail is first filed there."""
    path = _checked(path)
    with library.transaction():
        if found := _matching([each for each in all_folders(library) if each.account == account], path):
            return only(found)
        delimiter = delimiter_of(library, account)
        if delimiter not in ("", "/") and delimiter in path:
            raise UserError(f"This server allows no {delimiter!r} in a folder's name. Choose another name.")
        return stored.folder_by_id(library, stored.ensure_folder(library, account, path))


def rename_folder(library: Library, folder: Folder, path: str) -> None:
    """Its subfolders follow. What was learned stays, since models know folders by id."""
    path = _checked(path)
    if any(account.remote and account.id == folder.account for account in all_accounts(library)):
        raise UserError("Rename a server's folder in your mail client; the next sync follows it.")
    with library.transaction():
        siblings = [other for other in all_folders(library) if other.account == folder.account]
        renamed = {
            other.id: path + other.path[len(folder.path) :]
            for other in siblings
            if other.is_within(folder.path)
        }
        for other in siblings:
            if other.path in renamed.values() and renamed.get(other.id) != other.path:
                raise UserError(f"There is already a folder called {other.path!r}. Choose another name.")
        for each, new_path in renamed.items():
            stored.set_path(library, each, new_path)


def _matching(folders: list[Folder], path: str) -> list[Folder]:
    loosely = _tidied(path).casefold()
    return [folder for folder in folders if folder.path == path] or [
        folder for folder in folders if _tidied(folder.path).casefold() == loosely
    ]


def _tidied(path: str) -> str:
    parts = (" ".join(part.split()) for part in unicodedata.normalize("NFC", path).split("/"))
    return "/".join(filter(None, parts))


def _checked(path: str) -> str:
    tidy = _tidied(path)
    # Not str.isprintable, which refuses the joiners in emoji and Persian.
    if not tidy or len(tidy) > MAX_PATH_LENGTH or one_line(tidy) != tidy:
        raise UserError(f"A folder's name needs 1 to {MAX_PATH_LENGTH} printable characters.")
    return tidy
