"""Where the server holds each message, and how the folders shown follow that."""

from collections.abc import Iterable, Mapping

from mailassist.store.library import Library, id_list
from mailassist.store.placements import place, placements_of, unplace

# Mail with an open move is shown where the user put it, whatever the server says meanwhile.
_UNSETTLED = """FROM unsettled CROSS JOIN messages ON messages.id = unsettled.message WHERE account = ?
    AND unsettled.message NOT IN (SELECT message FROM moves WHERE state IN ('pending', 'started'))"""
_LOCATED = "EXISTS (SELECT 1 FROM locations WHERE locations.message = unsettled.message)"


def uids_in(library: Library, folder: int, lowest: int = 0, highest: int = 2**32) -> set[int]:
    query = "SELECT uid FROM locations WHERE folder = ? AND uid BETWEEN ? AND ?"
    return set(library.column(query, folder, lowest, highest))


def messages_at(library: Library, folder: int, messages: Iterable[int]) -> dict[int, int]:
    """Those that the server has in this folder, by UID. It may hold a message more than once."""
    rows = library.db.execute(
        """SELECT uid, message FROM json_each(?) CROSS JOIN locations INDEXED BY locations_by_message
           ON message = value WHERE folder = ? ORDER BY uid""",
        (id_list(messages), folder),
    )
    return dict(rows)


def locations_of(library: Library, message: int) -> list[tuple[int, int]]:
    """Each (folder, UID)."""
    return library.db.execute("SELECT folder, uid FROM locations WHERE message = ?", (message,)).fetchall()


def locate_new(library: Library, folder: int, messages: Mapping[int, int]) -> None:
    """For messages just added, by UID: they are shown there at once."""
    library.db.executemany(
        "REPLACE INTO locations VALUES (?, ?, ?)", ((folder, *each) for each in messages.items())
    )
    for message in messages.values():
        place(library, message, folder)


def locate(library: Library, folder: int, messages: Mapping[int, int]) -> None:
    """For messages already known, by UID. `settle` shows them there."""
    library.db.executemany(
        "REPLACE INTO locations VALUES (?, ?, ?)", ((folder, *each) for each in messages.items())
    )
    unsettle(library, messages.values())


def forget(library: Library, folder: int, uids: Iterable[int]) -> None:
    delete = (
        "DELETE FROM locations WHERE folder = ? AND uid IN (SELECT value FROM json_each(?)) RETURNING message"
    )
    unsettle(library, library.column(delete, folder, id_list(uids)))


def unsettle(library: Library, messages: Iterable[int]) -> None:
    library.db.execute(
        "INSERT OR IGNORE INTO unsettled (message) SELECT value FROM json_each(?)", (id_list(messages),)
    )


def is_only_local(library: Library, message: int) -> bool:
    """It was kept when a rebuilt folder came back without it."""
    missing = library.value("SELECT 1 FROM unsettled WHERE message = ?", message)
    return not missing and not locations_of(library, message)


def settle(library: Library, account: int, *, everything_read: bool = False) -> int:
    """Shows messages where the server has them, and says how many left a folder.

    One that is nowhere stays where it was last seen, since it may turn up in a folder yet to be read.
    """
    query = f"SELECT unsettled.message {_UNSETTLED} AND {_LOCATED} AND (? OR NOT renumbered)"
    if not library.value(f"{query} LIMIT 1", account, everything_read):
        return 0
    moved = 0
    with library.transaction():
        for message in library.column(query, account, everything_read):
            held, shown = (
                {folder for folder, _ in locations_of(library, message)},
                placements_of(library, message),
            )
            for folder in held - shown.keys():
                place(library, message, folder)
            for folder in shown.keys() - held:
                unplace(library, message, folder)
            moved += bool(shown.keys() - held)
            library.db.execute("DELETE FROM unsettled WHERE message = ?", (message,))
    return moved


def any_unsettled(library: Library, account: int) -> bool:
    return bool(library.value(f"SELECT 1 {_UNSETTLED} LIMIT 1", account))


def missing(library: Library, account: int) -> dict[int, bool]:
    """Messages that the server has not shown again, and whether each was lost to a renumbering."""
    return dict(
        library.db.execute(
            f"SELECT unsettled.message, renumbered {_UNSETTLED} AND NOT {_LOCATED}", (account,)
        )
    )


def keep_locally(library: Library, messages: Iterable[int]) -> None:
    library.db.execute(
        "DELETE FROM unsettled WHERE message IN (SELECT value FROM json_each(?))", (id_list(messages),)
    )
