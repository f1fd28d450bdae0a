"""The flags of each copy on a server, and the user's marks until the server has confirmed them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mailassist.records import Flags
from mailassist.store.library import Library, id_list

_MARKS = "flag_changes CROSS JOIN messages ON messages.id = message WHERE account = ?"


class Mark(NamedTuple):
    id: int
    message: int
    flag: str  # "unread" or "flagged"
    wanted: bool


def record_mark(library: Library, ids: Iterable[int], flag: str, wanted: bool) -> None:
    """Queues a mark for those of the messages that are on a server."""
    library.db.execute(
        """REPLACE INTO flag_changes (message, flag, wanted)
           SELECT m.id, ?, ? FROM json_each(?) CROSS JOIN messages AS m ON m.id = value
           JOIN accounts ON accounts.id = account WHERE remote""",
        (flag, wanted, id_list(ids)),
    )


def unsent_marks(library: Library, account: int) -> list[Mark]:
    rows = library.db.execute(f"SELECT flag_changes.id, message, flag, wanted FROM {_MARKS}", (account,))
    return [Mark(row, message, flag, bool(wanted)) for row, message, flag, wanted in rows]


def newest_mark(library: Library, account: int) -> int:
    return int(library.value(f"SELECT coalesce(max(flag_changes.id), 0) FROM {_MARKS}", account))


def close_marks(library: Library, marks: list[Mark]) -> None:
    """Has their messages show the server's flags again. A mark made since then is another row, and stays."""
    delete = "DELETE FROM flag_changes WHERE id IN (SELECT value FROM json_each(?))"
    library.db.execute(delete, (id_list(mark.id for mark in marks),))
    show_server_flags(library, (mark.message for mark in marks))


def save_copy_flags(library: Library, folder: int, flags: Mapping[int, Flags], *, shared: bool) -> int:
    """Saves flags by UID, and says how many differed. With `shared`, a message's copies all have the same."""
    rows = library.db.execute(
        """SELECT uid, message, unread, flagged, answered FROM json_each(?) CROSS JOIN locations
           ON uid = value AND folder = ?""",
        (id_list(flags), folder),
    )
    changed = [(*flags[row[0]], row[1], row[0], folder) for row in rows if row[2:] != flags[row[0]]]
    if changed:
        update = "UPDATE locations SET unread = ?, flagged = ?, answered = ? WHERE message = ?"
        with library.transaction():
            library.db.executemany(f"{update} AND (uid = ? AND folder = ? OR {int(shared)})", changed)
            show_server_flags(library, (message for *_, message, _, _ in changed))
    return len(changed)


def show_server_flags(library: Library, messages: Iterable[int]) -> None:
    """Gives a message each flag that any of its copies has, except where a mark of the user's is unsent."""
    unsent = "(SELECT wanted FROM flag_changes WHERE message = messages.id AND flag = '{}')"
    library.db.execute(
        f"""UPDATE messages SET unread = coalesce({unsent.format("unread")}, copies.unread),
               flagged = coalesce({unsent.format("flagged")}, copies.flagged), answered = copies.answered
           FROM (SELECT message, max(unread) AS unread, max(flagged) AS flagged, max(answered) AS answered
                 FROM live_locations WHERE message IN (SELECT value FROM json_each(?)) AND unread NOT NULL
                 GROUP BY message) AS copies
           WHERE messages.id = copies.message""",
        (id_list(messages),),
    )
