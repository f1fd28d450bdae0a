"""What sync knows of a server: its mailboxes, where each message is, and what is half done."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mailassist.records import Role
from mailassist.store.folders import place, placements_of, unplace
from mailassist.store.library import Library, id_list

# Mail with an open move is shown where the user put it, whatever the server says meanwhile.
_UNSETTLED = """FROM unsettled CROSS JOIN messages ON messages.id = unsettled.message WHERE account = ?
    AND unsettled.message NOT IN (SELECT message FROM moves WHERE state IN ('pending', 'started'))"""
_LOCATED = "EXISTS (SELECT 1 FROM locations WHERE locations.message = unsettled.message)"


class Mailbox(NamedTuple):
    folder: int
    path: str
    role: Role | None
    name: str
    validity: int | None  # None until it is first opened
    status: tuple[int, ...] | None  # None until it has been read to the end
    gone: bool


def mailboxes_of(library: Library, account: int) -> dict[int, Mailbox]:
    """By folder."""
    rows = library.db.execute(
        """SELECT folder, path, role, name, validity, status, gone
           FROM mailboxes JOIN folders ON id = folder WHERE account = ?""",
        (account,),
    )
    return {
        folder: Mailbox(
            folder, path, role and Role(role), name, validity, status and tuple(json.loads(status)), gone
        )
        for folder, path, role, name, validity, status, gone in rows
    }


def attach(library: Library, folder: int, name: str) -> None:
    library.db.execute(
        """INSERT INTO mailboxes (folder, name) VALUES (?1, ?2)
           ON CONFLICT (folder) DO UPDATE SET name = ?2, gone = 0""",
        (folder, name),
    )


def save_status(library: Library, folder: int, status: Sequence[int]) -> None:
    library.db.execute(
        "UPDATE mailboxes SET status = ? WHERE folder = ? AND validity = ?",
        (json.dumps(status), folder, status[0]),
    )


def renumber(library: Library, folder: int, validity: int | None) -> None:
    """Forgets its UIDs. Its mail stays in view, and is recognised when it is read again."""
    with library.transaction():
        library.db.execute(
            "REPLACE INTO unsettled SELECT message, 1 FROM locations WHERE folder = ?", (folder,)
        )
        _forget_uids(library, folder, validity, gone=False)


def mark_gone(library: Library, folder: int) -> None:
    with library.transaction():
        library.db.execute(
            "INSERT OR IGNORE INTO unsettled SELECT message, 0 FROM locations WHERE folder = ?", (folder,)
        )
        _forget_uids(library, folder, None, gone=True)


def delete_gone(library: Library, account: int) -> None:
    """The folders that the server no longer has, once they are empty and no move needs them."""
    library.db.execute(
        """DELETE FROM folders WHERE account = ? AND size = 0
           AND id IN (SELECT folder FROM mailboxes WHERE gone)
           AND NOT EXISTS (SELECT 1 FROM moves WHERE state IN ('pending', 'started')
                           AND folders.id IN (source, target))""",
        (account,),
    )


def skipped_uids(library: Library, folder: int) -> set[int]:
    return set(library.column("SELECT uid FROM skipped WHERE folder = ?", folder))


def folders_with_skipped(library: Library) -> set[int]:
    return set(library.column("SELECT DISTINCT folder FROM skipped"))


def skip(library: Library, folder: int, uid: int) -> bool:
    """Whether this is the first time."""
    with library.transaction():
        return library.db.execute("INSERT OR IGNORE INTO skipped VALUES (?, ?)", (folder, uid)).rowcount > 0


def unskip(library: Library, folder: int, uids: Iterable[int]) -> None:
    library.db.execute(
        "DELETE FROM skipped WHERE folder = ? AND uid IN (SELECT value FROM json_each(?))",
        (folder, id_list(uids)),
    )


def _forget_uids(library: Library, folder: int, validity: int | None, gone: bool) -> None:
    for table in ("locations", "skipped", "leftovers"):
        library.db.execute(f"DELETE FROM {table} WHERE folder = ?", (folder,))
    library.db.execute(
        "UPDATE mailboxes SET validity = ?, status = NULL, gone = ? WHERE folder = ?",
        (validity, gone, folder),
    )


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


class Leftovers(NamedTuple):
    folder: int
    copy_folder: int
    copy_validity: int
    copies: dict[int, int]  # the copy's UID for each original's


def record(library: Library, leftovers: Leftovers) -> None:
    folder, copy_folder, validity, copies = leftovers
    with library.transaction():
        library.db.executemany(
            "REPLACE INTO leftovers VALUES (?, ?, ?, ?, ?)",
            ((folder, uid, copy_folder, validity, copy) for uid, copy in copies.items()),
        )


def recorded(library: Library, account: int) -> list[Leftovers]:
    rows = library.db.execute(
        """SELECT folder, copy_folder, copy_validity, json_group_array(json_array(uid, copy_uid))
           FROM leftovers JOIN folders ON id = folder WHERE account = ? GROUP BY 1, 2, 3""",
        (account,),
    )
    return [
        Leftovers(folder, other, validity, dict(json.loads(pairs))) for folder, other, validity, pairs in rows
    ]


def clear(library: Library, leftovers: Leftovers) -> None:
    library.db.execute("DELETE FROM leftovers WHERE folder = ? AND copy_folder = ?", leftovers[:2])


def with_gmail_id(library: Library, account: int, gmail_id: str) -> int | None:
    message: int | None = library.value(
        "SELECT message FROM gmail_ids WHERE account = ? AND gmail_id = ?", account, gmail_id
    )
    return message


def set_gmail_id(library: Library, account: int, gmail_id: str, message: int) -> None:
    library.db.execute("REPLACE INTO gmail_ids VALUES (?, ?, ?)", (account, gmail_id, message))


def forget_gmail_ids(library: Library, account: int) -> None:
    library.db.execute("DELETE FROM gmail_ids WHERE account = ?", (account,))


def mark_trimmed(library: Library, message: int, whole_size: int) -> None:
    library.db.execute("REPLACE INTO trimmed VALUES (?, ?)", (message, whole_size))


def trimmed_sizes(library: Library, ids: Iterable[int]) -> dict[int, int]:
    """The whole size of each of these messages whose large attachments are still on the server."""
    query = "SELECT message, whole_size FROM trimmed WHERE message IN (SELECT value FROM json_each(?))"
    return dict(library.db.execute(query, (id_list(ids),)))


def any_trimmed(library: Library) -> bool:
    return bool(library.value("SELECT 1 FROM trimmed LIMIT 1"))


def make_whole(library: Library, message: int, raw: bytes) -> None:
    """Its fingerprint stays that of the trimmed form, by which sync recognises it."""
    with library.transaction():
        library.db.execute("UPDATE originals SET raw = ? WHERE message = ?", (raw, message))
        library.db.execute("DELETE FROM trimmed WHERE message = ?", (message,))


def delete_messages(library: Library, ids: Iterable[int]) -> None:
    library.db.execute("DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?))", (id_list(ids),))
