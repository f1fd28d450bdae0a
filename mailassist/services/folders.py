"""Finds, creates and renames folders, and says which may be suggested."""

from difflib import get_close_matches

from mailassist.errors import UserError
from mailassist.mail.roles import Role
from mailassist.store import folders as stored
from mailassist.store.accounts import account_named, all_accounts
from mailassist.store.folders import Folder, all_folders
from mailassist.store.library import Library
from mailassist.store.servers import delimiter_of

MAX_PATH_LENGTH = 500


def folders_named(library: Library, path: str, account: int | None = None) -> list[Folder]:
    """One for each account that has it. Case matters only where it tells two folders apart."""
    folders = [folder for folder in all_folders(library) if account in (None, folder.account)]
    found = [folder for folder in folders if folder.path == path] or [
        folder for folder in folders if folder.path.casefold() == path.casefold()
    ]
    if not found:
        close = get_close_matches(path, [folder.path for folder in folders], n=1)
        remedy = f"Did you mean {close[0]!r}?" if close else "`mailassist folders` lists them."
        raise UserError(f"There is no folder called {path!r}. {remedy}")
    return found


def one_folder(library: Library, path: str, account_name: str | None = None) -> Folder:
    account = account_named(library, account_name).id if account_name else None
    first, *others = folders_named(library, path, account)
    if others:
        raise UserError(f"Several folders are called {path!r}. Give its exact name, and --account.")
    return first


def inboxes(library: Library) -> list[Folder]:
    return [folder for folder in all_folders(library) if folder.role is Role.INBOX]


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


def create_folder(library: Library, account: int, path: str) -> Folder:
    """Or returns it, if it exists. A server gets the folder when mail is first filed there."""
    path = _tidy(path)
    with library.transaction():
        try:
            return folders_named(library, path, account)[0]
        except UserError:
            delimiter = delimiter_of(library, account)
        if delimiter not in ("", "/") and delimiter in path:
            raise UserError(f"This server allows no {delimiter!r} in a folder's name. Choose another name.")
        return stored.folder_by_id(library, stored.ensure_folder(library, account, path))


def rename_folder(library: Library, folder: Folder, path: str) -> None:
    """Its subfolders follow. What was learned stays, since models know folders by id."""
    path = _tidy(path)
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


def _tidy(path: str) -> str:
    parts = [" ".join(part.split()) for part in path.split("/")]
    tidy = "/".join(part for part in parts if part)
    if not tidy or len(tidy) > MAX_PATH_LENGTH or not tidy.isprintable():
        raise UserError(f"A folder's name needs 1 to {MAX_PATH_LENGTH} printable characters.")
    return tidy
