"""Adds messages, and reads them back for display."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.store import search
from mailassist.store.library import Library, id_list
from mailassist.store.packing import unpack
from mailassist.store.rows import Rows


class Summary(NamedTuple):
    id: int
    account: int
    message_id: str | None
    date: int | None
    sender: str
    sender_name: str
    subject: str
    preview: str
    has_attachments: bool
    problem: str | None
    folders: list[int]


def add_rows(library: Library, account: int, rows: Rows) -> tuple[int, bool]:
    """Its id, and whether it is new. The caller's transaction must also place it in a folder."""
    if known := known_id(library, account, rows.fingerprint):
        return known, False
    # RETURNING would open a savepoint, and each of those makes the search index flush.
    added = library.db.execute(
        "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (account, rows.fingerprint, *rows.summary, rows.problem),
    ).lastrowid
    assert added is not None
    library.db.execute("INSERT INTO packed_originals VALUES (?, ?)", (added, rows.packed))
    library.db.execute("INSERT INTO digests VALUES (?, ?, ?, ?, ?, ?)", (added, *rows.digest))
    search.index_text(library, added, rows.indexed)
    return added, True


def known_id(library: Library, account: int, fingerprint: bytes) -> int | None:
    query = "SELECT id FROM messages WHERE account = ? AND fingerprint = ?"
    message: int | None = library.value(query, account, fingerprint)
    return message


def original(library: Library, message: int) -> bytes:
    packed = library.value("SELECT packed FROM packed_originals WHERE message = ?", message)
    if packed is None:
        raise _missing(message)
    return unpack(packed)


def summaries(library: Library, ids: Iterable[int]) -> list[Summary]:
    """In the order asked for, without those that no longer exist."""
    rows = library.db.execute(
        """SELECT m.id, account, message_id, date, sender, sender_name, subject, preview, has_attachments,
               problem, (SELECT json_group_array(folder) FROM placements WHERE message = m.id)
           FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value ORDER BY wanted.key""",
        (id_list(ids),),
    )
    return [Summary._make((*row[:-1], json.loads(row[-1]))) for row in rows]


def require(library: Library, ids: Iterable[int]) -> list[Summary]:
    wanted = list(dict.fromkeys(ids))
    found = summaries(library, wanted)
    if len(found) < len(wanted):
        raise _missing(min(set(wanted) - {summary.id for summary in found}))
    return found


def ids_in_folder(library: Library, folder: int) -> list[int]:
    """Newest first."""
    return library.column(
        "SELECT message FROM placements WHERE folder = ? ORDER BY date DESC, message DESC", folder
    )


def ids_in_folders(library: Library, folders: Iterable[int]) -> list[int]:
    """Newest first, and each once."""
    return library.column(
        """SELECT message FROM placements WHERE folder IN (SELECT value FROM json_each(?))
           GROUP BY message ORDER BY date DESC, message DESC""",
        id_list(folders),
    )


def all_ids(library: Library) -> list[int]:
    """Newest first."""
    return library.column("SELECT id FROM messages ORDER BY date DESC, id DESC")


def message_count(library: Library) -> int:
    return int(library.value("SELECT count(*) FROM messages"))


def _missing(message: int) -> UserError:
    return UserError(f"There is no message {message}. `mailassist list` shows each message's id.")
