"""Folders, the messages shown in each, and the senders pinned to them."""

import time
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from mailassist.errors import UserError
from mailassist.mail.roles import role_of
from mailassist.records import Folder, Role
from mailassist.store.library import Library

_FOLDERS = "SELECT id, account, path, role, excluded, size, is_label, is_view FROM folders"


def all_folders(library: Library) -> list[Folder]:
    rows = library.db.execute(f"{_FOLDERS} WHERE removed_at IS NULL ORDER BY account, path COLLATE NOCASE")
    return list(map(_folder, rows))


def folder_by_id(library: Library, folder: int, *, even_removed: bool = False) -> Folder:
    query = f"{_FOLDERS} WHERE id = ? AND (removed_at IS NULL OR ?)"
    if row := library.db.execute(query, (folder, even_removed)).fetchone():
        return _folder(row)
    raise UserError("That folder no longer exists. Choose another.")


def _folder(row: Sequence[Any]) -> Folder:
    folder, account, path, role, excluded, size, is_label, is_view = row
    return Folder(
        folder, account, path, role and Role(role), bool(excluded), size, bool(is_label), bool(is_view)
    )


def folder_paths(library: Library) -> dict[int, str]:
    """Returns every folder's path by id, with the deleted ones that the journal still names."""
    return dict(library.db.execute("SELECT id, path FROM folders"))


def ensure_folder(library: Library, account: int, path: str, *, for_filing: bool = False) -> int:
    """Finds or makes a folder. One that is made for a filing goes again when that filing is undone."""
    with library.transaction():
        query = "SELECT id, removed_at FROM folders WHERE account = ? AND path = ?"
        folder, removed_at = library.db.execute(query, (account, path)).fetchone() or (None, None)
        if folder is None:
            insert = (
                "INSERT INTO folders (account, path, role, made_for_filing) VALUES (?, ?, ?, ?) RETURNING id"
            )
            return int(library.value(insert, account, path, role_of(path), for_filing))
        if removed_at:
            show_folder(library, folder)
            # If the server has deleted it, it is to be made there afresh.
            library.db.execute("DELETE FROM mailboxes WHERE folder = ? AND gone", (folder,))
        if removed_at or not for_filing:
            library.db.execute("UPDATE folders SET made_for_filing = ? WHERE id = ?", (for_filing, folder))
        return int(folder)


def imported_folder(library: Library, account: int, path: str) -> int:
    """Returns the folder that imported files know by this path, through any renames and merges."""
    with library.transaction():
        folder = library.value("SELECT id FROM folders WHERE account = ? AND imported_as = ?", account, path)
        if folder is None:
            folder = ensure_folder(library, account, path)
            library.db.execute(
                "UPDATE folders SET imported_as = coalesce(imported_as, ?) WHERE id = ?", (path, folder)
            )
        while heir := library.value("SELECT merged_into FROM folders WHERE id = ?", folder):
            folder = heir
        return int(folder)


def set_path(library: Library, folder: int, path: str) -> None:
    """Renames a folder. A deleted one that had this path makes way."""
    with library.transaction():
        library.db.execute(
            """UPDATE folders SET path = path || ' (deleted ' || id || ')' WHERE removed_at NOT NULL
               AND account = (SELECT account FROM folders WHERE id = ?1) AND path = ?2 AND id != ?1""",
            (folder, path),
        )
        library.db.execute("UPDATE folders SET path = ? WHERE id = ?", (path, folder))


def free_path(library: Library, account: int, path: str) -> str:
    """Returns the path itself or, if a folder has taken it, the path with a number."""
    taken = "SELECT 1 FROM folders WHERE account = ? AND path = ? AND removed_at IS NULL"
    paths = (path if number == 1 else f"{path} ({number})" for number in count(1))
    return next(each for each in paths if not library.value(taken, account, each))


def remove_folder(library: Library, folder: int, merged_into: int | None = None) -> None:
    """Hides a folder if it is empty. Its pins, settings and history stay, in case it comes back."""
    library.db.execute(
        "UPDATE folders SET removed_at = ?, merged_into = ? WHERE id = ? AND size = 0 AND removed_at IS NULL",
        (int(time.time()), merged_into, folder),
    )


def is_removed(library: Library, folder: int) -> bool:
    return bool(library.value("SELECT removed_at FROM folders WHERE id = ?", folder))


def show_folder(library: Library, folder: int) -> None:
    """Brings a removed folder back, and cancels its deletion on the server if that is still open."""
    library.db.execute("UPDATE folders SET removed_at = NULL, merged_into = NULL WHERE id = ?", (folder,))
    library.db.execute(
        """UPDATE mailboxes SET uncertain = 1 WHERE folder = ?1 AND EXISTS (
               SELECT 1 FROM folder_changes WHERE folder = ?1 AND kind = 'delete' AND state = 'started')""",
        (folder,),
    )
    library.db.execute(
        """UPDATE folder_changes SET state = 'cancelled'
           WHERE folder = ? AND kind = 'delete' AND state IN ('pending', 'started')""",
        (folder,),
    )


def set_kind(library: Library, folder: int, *, is_label: bool, is_view: bool) -> None:
    library.db.execute(
        "UPDATE folders SET is_label = ?, is_view = ? WHERE id = ?", (is_label, is_view, folder)
    )


def set_role(library: Library, folder: int, role: Role | None) -> None:
    with library.transaction():
        library.db.execute(
            "UPDATE folders SET role = ?1, is_view = is_view AND ?1 IS 'all' WHERE id = ?2", (role, folder)
        )
        # Its mail has just become, or ceased to be, something to learn from.
        library.db.execute(
            "INSERT INTO placement_changes (message) SELECT message FROM placements WHERE folder = ?",
            (folder,),
        )


def set_excluded(library: Library, folder: int, excluded: bool) -> None:
    with library.transaction():
        library.db.execute("UPDATE folders SET excluded = ? WHERE id = ?", (excluded, folder))


def pins(library: Library) -> dict[tuple[int, str], int]:
    """Returns the folder for each pinned (account, sender)."""
    rows = library.db.execute(
        """SELECT pins.account, sender, folder FROM pins JOIN folders ON id = folder
           WHERE removed_at IS NULL ORDER BY sender"""
    )
    return {(account, sender): folder for account, sender, folder in rows}


def pin(library: Library, sender: str, folder: Folder) -> None:
    with library.transaction():
        library.db.execute("REPLACE INTO pins VALUES (?, ?, ?)", (folder.account, sender.lower(), folder.id))


def unpin(library: Library, account: int, sender: str) -> None:
    with library.transaction():
        library.db.execute("DELETE FROM pins WHERE account = ? AND sender = ?", (account, sender.lower()))


def senders_pinned_to(library: Library, folder: int) -> list[str]:
    return library.column("SELECT sender FROM pins WHERE folder = ?", folder)


def move_pins(library: Library, senders: Iterable[str], source: int, target: int) -> None:
    update = "UPDATE pins SET folder = ? WHERE folder = ? AND sender = ?"
    library.db.executemany(update, ((target, source, sender) for sender in senders))


def place(library: Library, message: int, folder: int, *, automatic: bool = False) -> None:
    library.db.execute(
        "INSERT OR IGNORE INTO placements VALUES (?1, ?2, (SELECT date FROM messages WHERE id = ?1), ?3)",
        (message, folder, automatic),
    )


def unplace(library: Library, message: int, folder: int) -> None:
    library.db.execute("DELETE FROM placements WHERE message = ? AND folder = ?", (message, folder))


def placements_of(library: Library, message: int) -> dict[int, bool]:
    """Returns each folder that holds a message, and whether the model put it there."""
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


def senders_by_folder(library: Library, account: int) -> list[tuple[int, str, int]]:
    """Gives (folder, list or sender, messages) for the user's own folders."""
    return library.db.execute(
        """SELECT folder, coalesce(bulk, sender) AS source, count(*) FROM folders
           CROSS JOIN placements ON folder = folders.id CROSS JOIN messages ON messages.id = message
           WHERE folders.account = ? AND role IS NULL AND source != '' GROUP BY folder, source""",
        (account,),
    ).fetchall()
