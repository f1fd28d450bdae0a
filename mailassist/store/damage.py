"""Finds damage in a library, and notes the messages that an import or a sync should replace."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from mailassist.errors import Damaged
from mailassist.progress import Progress, reported
from mailassist.records import Chooser, Role
from mailassist.store.library import Library, id_list
from mailassist.store.mail import update_rows
from mailassist.store.packing import unpack
from mailassist.store.parsing import rows_of

DAMAGED = "the library's copy of it is damaged"  # This is such a message's `problem`.
# A routine look covers this much, and the next one goes on from there.
_ROUTINE_MESSAGES, _ROUTINE_BYTES = 2000, 8_000_000
_IS_MISSHAPEN = """typeof(subject) || typeof(sender) || typeof(preview) != 'texttexttext'
    OR typeof(date) NOT IN ('integer', 'null') OR date NOT BETWEEN -1e11 AND 3e11
    OR max(coalesce(unread, 0), coalesce(flagged, 0), coalesce(answered, 0)) > 1"""
_LISTED_TEXT = "CAST(subject || ' ' || preview || ' ' || sender || ' ' || sender_name AS BLOB)"


def is_damaged(library: Library) -> bool:
    """Reads the whole file, so it is for explaining a failure and not for every start."""
    try:
        library.value("SELECT 1 FROM search WHERE search MATCH 'a' LIMIT 1")
        return (
            library.column("PRAGMA integrity_check(1)") != ["ok"]
            or bool(library.column("PRAGMA foreign_key_check"))
            or not {*library.column("SELECT DISTINCT role FROM folders")} <= {None, *Role}
            or not {*library.column("SELECT DISTINCT chooser FROM batches")} <= {*Chooser}
            or bool(library.value("SELECT 1 FROM settings WHERE NOT json_valid(value)"))
            or bool(library.value("SELECT 1 FROM servers WHERE NOT json_valid(settings)"))
            or bool(library.value(f"SELECT 1 FROM messages WHERE {_IS_MISSHAPEN}"))
        )
    except sqlite3.DatabaseError:
        return True


def damaged_ids(library: Library, account: int) -> list[int]:
    """Returns those that are known to be damaged."""
    return library.column("SELECT id FROM messages WHERE problem = ? AND +account = ?", DAMAGED, account)


def mark_damaged(library: Library, ids: Iterable[int]) -> None:
    if ids := list(ids):
        with library.transaction():
            update = "UPDATE messages SET problem = ? WHERE id IN (SELECT value FROM json_each(?))"
            library.db.execute(update, (DAMAGED, id_list(ids)))


def name_of(library: Library, message: int) -> str:
    """Describes a message well enough to find it in another mail program."""
    with suppress(Damaged), library.explained():
        for subject, sender, day, folders in library.db.execute(
            """SELECT subject, sender, date(date, 'unixepoch'), (SELECT group_concat(path, ', ')
                   FROM placements JOIN folders ON folders.id = folder WHERE message = ?1)
               FROM messages WHERE id = ?1""",
            (message,),
        ).fetchall():
            facts = (
                subject and f'"{subject}"',
                sender and f"from {sender}",
                day,
                folders and f"in {folders}",
            )
            return ", ".join(map(str, filter(None, (f"Message {message}", *facts))))
    return f"Message {message}"


def check_all(library: Library, ids: list[int], progress: Progress) -> None:
    _check(library, reported(ids, "Checking the mail already there", len(ids), progress))


def check_some(library: Library, account: int) -> None:
    """Checks the next part of an account's mail, so that all of it is covered in time."""
    after = library.setting(key := f"checked_until_{account}", 0)
    query = "SELECT id FROM messages WHERE id > ? AND +account = ? ORDER BY id LIMIT ?"
    ids = library.column(query, after, account, _ROUTINE_MESSAGES)
    last = _check(library, ids, _ROUTINE_BYTES)
    reached = 0 if len(ids) < _ROUTINE_MESSAGES and last == max(ids, default=0) else last
    if reached != after:
        library.set_setting(key, reached)


def _check(library: Library, ids: Iterable[int], most_bytes: float = float("inf")) -> int:
    """Marks damaged originals, mends listings from sound ones, and returns the last id that it reached."""
    query = f"SELECT packed, date, {_LISTED_TEXT} FROM messages JOIN packed_originals ON message = id"
    damaged, message = [], 0
    for message in ids:
        found = []
        with suppress(Damaged), library.explained():  # Only a repair mends a broken page.
            found = library.db.execute(f"{query} WHERE id = ?", (message,)).fetchall()
        for packed, date, listed in found:
            try:
                raw = unpack(packed)
                most_bytes -= len(raw)
                (listed or b"").decode()
            except Damaged:
                damaged.append(message)
            except UnicodeDecodeError:
                with library.transaction():
                    update_rows(library, {message: rows_of(raw, date)})
        if most_bytes < 0:
            break
    mark_damaged(library, damaged)
    return message
