"""The folders that file by themselves, the mail waiting for that, and the log."""

from collections.abc import Iterable
from typing import NamedTuple

from mailassist.store.library import Library, id_list


class Entry(NamedTuple):
    batch: int
    made_at: int
    message: int
    subject: str
    sender: str
    folder: int
    path: str
    state: str  # filed, confirmed, undone, moved on or failed

    @property
    def can_undo(self) -> bool:
        return self.state in ("filed", "confirmed")


def automatic_folders(library: Library, account: int) -> set[int]:
    query = "SELECT folder FROM automatic_folders JOIN folders ON id = folder WHERE account = ?"
    return set(library.column(query, account))


def set_automatic(library: Library, folder: int, on: bool) -> None:
    add, remove = (
        "INSERT OR IGNORE INTO automatic_folders VALUES (?)",
        "DELETE FROM automatic_folders WHERE folder = ?",
    )
    with library.transaction():
        library.db.execute(add if on else remove, (folder,))


def add_arrivals(library: Library, messages: Iterable[int]) -> None:
    library.db.execute("INSERT OR IGNORE INTO arrivals SELECT value FROM json_each(?)", (id_list(messages),))


def arrivals(library: Library, account: int) -> list[int]:
    return library.column(
        "SELECT id FROM arrivals CROSS JOIN messages ON id = message WHERE account = ?", account
    )


def take_arrivals(library: Library, messages: Iterable[int]) -> list[int]:
    """Each is handed out once, and only if it is in the inbox and nobody has filed it anywhere."""
    taken = library.column(
        "DELETE FROM arrivals WHERE message IN (SELECT value FROM json_each(?)) RETURNING message",
        id_list(messages),
    )
    return library.column(
        """SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM moves WHERE message = value)
           AND (SELECT group_concat(coalesce(role, 'filed')) FROM placements
                JOIN folders ON folders.id = folder WHERE message = value AND role IS NOT 'all') = 'inbox'""",
        id_list(taken),
    )


def log(library: Library, limit: int = -1) -> list[Entry]:
    """Newest first."""
    rows = library.db.execute(
        """SELECT batch, made_at, moves.message, subject, sender, target, path, CASE
               WHEN state = 'failed' THEN 'failed' WHEN undone THEN 'undone'
               WHEN placements.automatic IS NULL THEN 'moved on'
               WHEN placements.automatic THEN 'filed' ELSE 'confirmed' END
           FROM batches CROSS JOIN moves ON batch = batches.id JOIN messages ON messages.id = moves.message
           JOIN folders ON folders.id = target
           LEFT JOIN placements ON placements.message = moves.message AND folder = target
           WHERE batches.automatic ORDER BY batches.id DESC LIMIT ?""",
        (limit,),
    )
    return [Entry(*row) for row in rows]
