"""Folders, the messages shown in each, and the senders pinned to them."""

from mailassist.errors import UserError
from mailassist.mail.roles import role_of
from mailassist.records import Folder, Role
from mailassist.store.library import Library


def all_folders(library: Library) -> list[Folder]:
    rows = library.db.execute(
        "SELECT id, account, path, role, excluded, size FROM folders ORDER BY account, path COLLATE NOCASE"
    )
    return [
        Folder(folder, account, path, Role(role) if role else None, bool(excluded), size)
        for folder, account, path, role, excluded, size in rows
    ]


def folder_by_id(library: Library, folder: int) -> Folder:
    for candidate in all_folders(library):
        if candidate.id == folder:
            return candidate
    raise UserError("That folder no longer exists. Choose another.")


def ensure_folder(library: Library, account: int, path: str) -> int:
    with library.transaction():
        found = library.value("SELECT id FROM folders WHERE account = ? AND path = ?", account, path)
        insert = "INSERT INTO folders (account, path, role) VALUES (?, ?, ?) RETURNING id"
        return found or library.value(insert, account, path, role_of(path))


def imported_folder(library: Library, account: int, path: str) -> int:
    """The folder that imported files know by this path, whatever the user has renamed it to."""
    with library.transaction():
        folder = library.value("SELECT id FROM folders WHERE account = ? AND imported_as = ?", account, path)
        if folder is None:
            folder = ensure_folder(library, account, path)
            library.db.execute(
                "UPDATE folders SET imported_as = coalesce(imported_as, ?) WHERE id = ?", (path, folder)
            )
        return folder


def set_path(library: Library, folder: int, path: str) -> None:
    with library.transaction():
        library.db.execute("UPDATE folders SET path = ? WHERE id = ?", (path, folder))


def set_role(library: Library, folder: int, role: Role | None) -> None:
    with library.transaction():
        library.db.execute("UPDATE folders SET role = ? WHERE id = ?", (role, folder))
        # Its mail has just become, or ceased to be, something to learn from.
        library.db.execute(
            "INSERT INTO placement_changes (message) SELECT message FROM placements WHERE folder = ?",
            (folder,),
        )


def set_excluded(library: Library, folder: int, excluded: bool) -> None:
    with library.transaction():
        library.db.execute("UPDATE folders SET excluded = ? WHERE id = ?", (excluded, folder))


def pins(library: Library) -> dict[tuple[int, str], int]:
    """The folder for each pinned (account, sender)."""
    rows = library.db.execute("SELECT account, sender, folder FROM pins ORDER BY sender")
    return {(account, sender): folder for account, sender, folder in rows}


def pin(library: Library, sender: str, folder: Folder) -> None:
    with library.transaction():
        library.db.execute("REPLACE INTO pins VALUES (?, ?, ?)", (folder.account, sender.lower(), folder.id))


def unpin(library: Library, account: int, sender: str) -> None:
    with library.transaction():
        library.db.execute("DELETE FROM pins WHERE account = ? AND sender = ?", (account, sender.lower()))


def place(library: Library, message: int, folder: int, *, automatic: bool = False) -> None:
    library.db.execute(
        "INSERT OR IGNORE INTO placements VALUES (?1, ?2, (SELECT date FROM messages WHERE id = ?1), ?3)",
        (message, folder, automatic),
    )


def unplace(library: Library, message: int, folder: int) -> None:
    library.db.execute("DELETE FROM placements WHERE message = ? AND folder = ?", (message, folder))


def placements_of(library: Library, message: int) -> dict[int, bool]:
    """Each folder that holds it, and whether the model put it there."""
    rows = library.db.execute("SELECT folder, automatic FROM placements WHERE message = ?", (message,))
    return {folder: bool(automatic) for folder, automatic in rows}


def confirm(library: Library, message: int, folder: int) -> None:
    """Makes an automatic filing the user's own, and so a lesson."""
    library.db.execute(
        "UPDATE placements SET automatic = 0 WHERE message = ? AND folder = ? AND automatic",
        (message, folder),
    )


def last_change(library: Library) -> int:
    """Grows whenever any message arrives, moves or goes, in any process."""
    return int(library.value("SELECT coalesce(max(id), 0) FROM placement_changes"))
