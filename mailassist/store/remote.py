"""What sync knows of a server: its mailboxes, where each message is, and what is half done."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mailassist.records import Flags, Role
from mailassist.store.flags import show_server_flags
from mailassist.store.folders import place, placements_of, unplace
from mailassist.store.gone import restore_message
from mailassist.store.library import Library, id_list

_GIVEN = "IN (SELECT value FROM json_each(?))"
_MAILBOXES = """SELECT folder, path, role, name, validity, status, gone, listed_role
    FROM mailboxes JOIN folders ON id = folder"""
# Mail with an open move is shown where the user put it, whatever the server says meanwhile.
_UNSETTLED = """FROM unsettled CROSS JOIN messages ON messages.id = unsettled.message WHERE account = ?
    AND unsettled.message NOT IN (SELECT message FROM moves WHERE state IN ('pending', 'started'))"""
_LOCATED = "EXISTS (SELECT 1 FROM live_locations WHERE live_locations.message = unsettled.message)"


class Mailbox(NamedTuple):
    """A folder as the server has it."""

    folder: int
    path: str
    role: Role | None
    name: str
    validity: int | None  # None until it is first opened
    status: tuple[int, ...] | None  # None until it has been read to the end
    gone: bool
    listed_role: str | None  # the role that the server last gave it: "" for none, and None if unknown


class Removal(NamedTuple):
    """Copies that are being taken off the server, because others of the same messages stay."""

    folder: int
    copy_folder: int
    copy_validity: int
    copies: dict[int, int]  # the UID that stays, by the UID that goes


def mailboxes_of(library: Library, account: int) -> dict[int, Mailbox]:
    """Returns an account's mailboxes by folder, with those that are gone."""
    rows = library.db.execute(f"{_MAILBOXES} WHERE account = ?", (account,))
    return {row[0]: _mailbox(row) for row in rows}


def mailbox_of(library: Library, folder: int) -> Mailbox | None:
    row = library.db.execute(f"{_MAILBOXES} WHERE folder = ?", (folder,)).fetchone()
    return _mailbox(row) if row else None


def _mailbox(row: Sequence[Any]) -> Mailbox:
    folder, path, role, name, validity, status, gone, listed_role = row
    status = status and tuple(json.loads(status))
    return Mailbox(folder, path, role and Role(role), name, validity, status, bool(gone), listed_role)


def save_mailbox(library: Library, folder: int, name: str, *, uncertain: bool = False) -> None:
    """Records the name by which the server has a folder. A mailbox that is gone gives the name up."""
    library.db.execute(
        """UPDATE mailboxes SET name = name || ' (gone ' || folder || ')' WHERE name = ?2 AND gone
           AND (SELECT count(DISTINCT account) FROM folders WHERE id IN (folder, ?1)) = 1""",
        (folder, name),
    )
    library.db.execute(
        """INSERT INTO mailboxes (folder, name, uncertain) VALUES (?1, ?2, ?3)
           ON CONFLICT (folder) DO UPDATE SET name = ?2, gone = 0, uncertain = ?3""",
        (folder, name, uncertain),
    )


def uncertain_mailboxes(library: Library, account: int) -> dict[int, str]:
    """Returns, by folder, the names of those whose creation or deletion was interrupted."""
    query = "SELECT folder, name FROM mailboxes JOIN folders ON id = folder WHERE uncertain AND account = ?"
    return dict(library.db.execute(query, (account,)))


def is_name_taken(library: Library, account: int, name: str) -> bool:
    query = "SELECT 1 FROM mailboxes JOIN folders ON id = folder WHERE name = ? AND account = ? AND NOT gone"
    return bool(library.value(query, name, account))


def delete_mailbox(library: Library, folder: int) -> None:
    set_mailbox_gone(library, folder, True)
    library.db.execute("DELETE FROM mailboxes WHERE folder = ?", (folder,))


def set_mailbox_gone(library: Library, folder: int, gone: bool) -> None:
    """Has its mail looked for elsewhere, or shown there again."""
    library.db.execute("UPDATE mailboxes SET gone = ? WHERE folder = ?", (gone, folder))
    unsettle(library, library.column("SELECT message FROM locations WHERE folder = ?", folder))


def why_folders_stay(library: Library, account: int) -> str | None:
    """Says why none of an account's folders may be renamed or deleted, if that is so."""
    reason: str | None = library.value("SELECT why_folders_stay FROM servers WHERE account = ?", account)
    return reason


def set_why_folders_stay(library: Library, account: int, reason: str | None) -> None:
    if reason != why_folders_stay(library, account):
        with library.transaction():
            library.db.execute("UPDATE servers SET why_folders_stay = ? WHERE account = ?", (reason, account))


def save_listed_role(library: Library, folder: int, role: Role | None) -> None:
    library.db.execute("UPDATE mailboxes SET listed_role = ? WHERE folder = ?", (role or "", folder))


def save_status(library: Library, folder: int, status: Sequence[int]) -> None:
    library.db.execute(
        "UPDATE mailboxes SET status = ? WHERE folder = ? AND validity = ?",
        (json.dumps(status), folder, status[0]),
    )


def outdate_status(library: Library, folder: int) -> None:
    """Has the next sync look into a mailbox, even if another client puts it back just as it was."""
    update = "UPDATE mailboxes SET status = json_set(status, '$[#-1]', -1) WHERE folder = ?"
    library.db.execute(update, (folder,))


def count_refusals(library: Library, account: int, refused: Iterable[int]) -> list[int]:
    """Notes which folders a sync could not read, and returns how many syncs in a row each has failed."""
    counted = library.column(
        """SELECT folder FROM mailboxes JOIN folders ON id = folder
           WHERE account = ?1 AND (refusals OR folder IN (SELECT value FROM json_each(?2)))""",
        account,
        given := id_list(refused),
    )
    if not counted:
        return []
    with library.transaction():
        update = f"""UPDATE mailboxes SET refusals = iif(folder {_GIVEN}, refusals + 1, 0)
            WHERE folder {_GIVEN} RETURNING refusals"""
        return [count for count in library.column(update, given, id_list(counted)) if count]


def renumber(library: Library, folder: int, validity: int | None) -> None:
    """Forgets a mailbox's UIDs. Its mail stays in view, and is recognised when it is read again."""
    with library.transaction():
        library.db.execute(
            """REPLACE INTO unsettled SELECT message, 1 FROM locations
               WHERE folder = ? AND message NOT IN (SELECT message FROM gone)""",
            (folder,),
        )
        for table in ("locations", "skipped", "removals"):
            library.db.execute(f"DELETE FROM {table} WHERE folder = ?", (folder,))
        library.db.execute(
            """UPDATE moves INDEXED BY open_moves SET copies = NULL
               WHERE state IN ('pending', 'started') AND target = ?""",
            (folder,),
        )
        update = "UPDATE mailboxes SET validity = ?, status = NULL WHERE folder = ?"
        library.db.execute(update, (validity, folder))


def skipped_uids(library: Library, folder: int) -> set[int]:
    return set(library.column("SELECT uid FROM skipped WHERE folder = ?", folder))


def folders_with_skipped(library: Library) -> set[int]:
    return set(library.column("SELECT DISTINCT folder FROM skipped"))


def skip_uid(library: Library, folder: int, uid: int) -> bool:
    """Records that the server could not deliver a message, and says whether this is the first time."""
    with library.transaction():
        return library.db.execute("INSERT OR IGNORE INTO skipped VALUES (?, ?)", (folder, uid)).rowcount > 0


def unskip_uids(library: Library, folder: int, uids: Iterable[int]) -> None:
    library.db.execute(f"DELETE FROM skipped WHERE folder = ? AND uid {_GIVEN}", (folder, id_list(uids)))


def uids_in(library: Library, folder: int, lowest: int = 0, highest: int = 2**63 - 1) -> set[int]:
    query = "SELECT uid FROM locations WHERE folder = ? AND uid BETWEEN ? AND ?"
    return set(library.column(query, folder, lowest, highest))


def messages_at(library: Library, folder: int, messages: Iterable[int]) -> dict[int, int]:
    """Returns those that the server has in this folder, by UID. It may hold a message more than once."""
    rows = library.db.execute(
        """SELECT uid, message FROM json_each(?) CROSS JOIN locations INDEXED BY locations_by_message
           ON message = value JOIN mailboxes USING (folder) WHERE folder = ? AND NOT gone ORDER BY uid""",
        (id_list(messages), folder),
    )
    return dict(rows)


def locations_of(library: Library, message: int) -> list[tuple[int, int]]:
    """Returns each (folder, UID) at which the server has a message."""
    query = "SELECT folder, uid FROM live_locations WHERE message = ?"
    return library.db.execute(query, (message,)).fetchall()


def add_locations(
    library: Library, folder: int, copies: Mapping[int, tuple[int, Flags]], *, are_new: bool = False
) -> None:
    """Records the message and flags at each UID. New mail shows at once, and other mail once it settles."""
    library.db.executemany(
        "REPLACE INTO locations VALUES (?, ?, ?, ?, ?, ?)",
        ((folder, uid, message, *flags) for uid, (message, flags) in copies.items()),
    )
    messages = [message for message, _ in copies.values()]
    if are_new:
        for message in messages:
            place(library, message, folder)
    else:
        unsettle(library, messages)
    show_server_flags(library, messages)


def forget_locations(library: Library, folder: int, uids: Iterable[int]) -> None:
    delete = f"DELETE FROM locations WHERE folder = ? AND uid {_GIVEN} RETURNING message"
    messages = library.column(delete, folder, id_list(uids))
    unsettle(library, messages)
    show_server_flags(library, messages)
    # Mail that has left a folder was handled by someone. Should it come back, it was put back.
    library.db.execute(f"DELETE FROM arrivals WHERE message {_GIVEN}", (id_list(messages),))


def unsettle(library: Library, messages: Iterable[int]) -> None:
    """Notes that these messages may be shown in other folders than the server has them in."""
    library.db.execute(
        "INSERT OR IGNORE INTO unsettled (message) SELECT value FROM json_each(?)", (id_list(messages),)
    )


def settle(library: Library, account: int, *, everything_read: bool = False) -> int:
    """Shows messages where the server has them, and says how many left a folder.

    One that is nowhere stays where it was last seen, since it may turn up in a folder yet to be read.
    """
    query = f"SELECT unsettled.message {_UNSETTLED} AND {_LOCATED} AND (? OR NOT renumbered)"
    if not library.value(f"{query} LIMIT 1", account, everything_read):
        return 0
    moved = 0
    with library.transaction():
        messages = library.column(query, account, everything_read)
        for message in messages:
            held = {folder for folder, _ in locations_of(library, message)}
            shown = placements_of(library, message).keys()
            automatic_in = None if shown else restore_message(library, message)
            for folder in held - shown:
                place(library, message, folder, automatic=folder == automatic_in)
            for folder in shown - held:
                unplace(library, message, folder)
            moved += bool(shown - held)
        show_server_flags(library, messages)
        mark_settled(library, messages)
    return moved


def mark_settled(library: Library, messages: Iterable[int]) -> None:
    library.db.execute(f"DELETE FROM unsettled WHERE message {_GIVEN}", (id_list(messages),))


def any_unsettled(library: Library, account: int) -> bool:
    return bool(library.value(f"SELECT 1 {_UNSETTLED} LIMIT 1", account))


def missing_messages(library: Library, account: int) -> dict[int, bool]:
    """Returns those that the server has not shown again, and whether each was lost to a renumbering."""
    query = f"SELECT unsettled.message, renumbered {_UNSETTLED} AND NOT {_LOCATED}"
    return dict(library.db.execute(query, (account,)))


def is_only_local(library: Library, message: int) -> bool:
    """Says whether a message is known to be on the server no more, as after a folder was rebuilt."""
    missing = library.value("SELECT 1 FROM unsettled WHERE message = ?", message)
    return not missing and not locations_of(library, message)


def record_removal(library: Library, removal: Removal) -> None:
    folder, copy_folder, validity, copies = removal
    with library.transaction():
        library.db.executemany(
            "REPLACE INTO removals VALUES (?, ?, ?, ?, ?)",
            ((folder, uid, copy_folder, validity, copy) for uid, copy in copies.items()),
        )


def unfinished_removals(library: Library, account: int) -> list[Removal]:
    rows = library.db.execute(
        """SELECT folder, copy_folder, copy_validity, json_group_array(json_array(uid, copy_uid))
           FROM removals JOIN folders ON id = folder WHERE account = ? GROUP BY 1, 2, 3""",
        (account,),
    )
    return [
        Removal(folder, other, validity, dict(json.loads(pairs))) for folder, other, validity, pairs in rows
    ]


def close_removal(library: Library, removal: Removal) -> None:
    delete = f"DELETE FROM removals WHERE folder = ? AND uid {_GIVEN}"
    library.db.execute(delete, (removal.folder, id_list(removal.copies)))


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
    """Returns the whole size of each of these messages whose large attachments are still on the server."""
    query = f"SELECT message, whole_size FROM trimmed WHERE message {_GIVEN}"
    return dict(library.db.execute(query, (id_list(ids),)))


def any_trimmed(library: Library) -> bool:
    return bool(
        library.value("SELECT 1 FROM trimmed WHERE message NOT IN (SELECT message FROM gone) LIMIT 1")
    )


def make_whole(library: Library, message: int, raw: bytes) -> None:
    """Stores a whole original. The fingerprint stays that of the trimmed form, by which sync knows it."""
    with library.transaction():
        library.db.execute("UPDATE originals SET raw = ? WHERE message = ?", (raw, message))
        library.db.execute("DELETE FROM trimmed WHERE message = ?", (message,))
