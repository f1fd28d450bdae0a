"""Messages: adding them, and reading them back by id, folder, sender or thread."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from mailassist.errors import UserError
from mailassist.mail.digest import Digest
from mailassist.mail.message import Message
from mailassist.records import Flags, Summary
from mailassist.store import search
from mailassist.store.library import Library, id_array, id_list
from mailassist.store.packing import pack, unpack
from mailassist.store.search import indexed_text

if TYPE_CHECKING:
    import numpy as np

_PREVIEW_LENGTH = 140
# For other queries: the user has chosen to leave this message in the inbox, and that has not run out.
IS_KEPT = "EXISTS (SELECT 1 FROM kept WHERE kept.message = {message} AND coalesce(until > unixepoch(), 1))"

_NEWEST = 2000  # of a sender's messages, so that the busiest is as quick as any

_YEAR = 366 * 86400


class Rows(NamedTuple):
    fingerprint: bytes
    problem: str | None
    summary: tuple[object, ...]
    packed: bytes
    digest: tuple[str, ...]
    indexed: tuple[str, str, str]


def add_rows(library: Library, account: int, rows: Rows) -> tuple[int, bool]:
    """Its id, and whether it is new. The caller's transaction must also place it in a folder."""
    if known := known_id(library, account, rows.fingerprint):
        return known, False
    # RETURNING would open a savepoint, and each of those makes the search index flush.
    added = library.db.execute(
        """INSERT INTO messages (account, fingerprint, message_id, date, sender, sender_name, subject,
               preview, has_attachments, problem) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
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
        f"""SELECT m.id, account, message_id, date, sender, sender_name, subject, preview, has_attachments,
               problem, unread, flagged, answered, {IS_KEPT.format(message="m.id")},
               (SELECT json_group_array(folder) FROM placements WHERE message = m.id)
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


def set_flags(library: Library, flags: Mapping[int, Flags]) -> None:
    """Changes only the library, by message. A flag given as None stays as it is."""
    library.db.executemany(
        """UPDATE messages SET unread = coalesce(?, unread), flagged = coalesce(?, flagged),
           answered = coalesce(?, answered) WHERE id = ?""",
        ((*own, message) for message, own in flags.items()),
    )


def set_kept(library: Library, ids: Iterable[int], until: int | None) -> None:
    library.db.execute("REPLACE INTO kept SELECT value, ? FROM json_each(?)", (until, id_list(ids)))


def clear_kept(library: Library, ids: Iterable[int]) -> None:
    library.db.execute("DELETE FROM kept WHERE message IN (SELECT value FROM json_each(?))", (id_list(ids),))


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
    return UserError(f"There is no message {message}.", command="`mailassist list` shows each message's id.")


def rows_of(raw: bytes, message: Message, digest: Digest) -> Rows:
    preview = " ".join(message.body[: _PREVIEW_LENGTH * 4].split())[:_PREVIEW_LENGTH]
    name, address = message.sender
    return Rows(
        message.fingerprint,
        message.problem,
        (message.message_id, message.date, address, name, message.subject, preview, message.has_attachments),
        pack(raw),
        (digest.recipients, digest.thread, digest.list_id, digest.subject, digest.body),
        indexed_text(message),
    )


def folder_ids(library: Library, folder: int, limit: int = -1) -> "np.ndarray":
    """Newest first."""
    query = "SELECT message AS id FROM placements WHERE folder = ? ORDER BY date DESC, message DESC LIMIT ?"
    return id_array(library, query, folder, limit)


def ids_within(library: Library, ids: list[int], folders: list[int]) -> list[int]:
    """Those of the messages that are in any of the folders."""
    return library.column(
        """SELECT message FROM placements WHERE message IN (SELECT value FROM json_each(?))
           AND +folder IN (SELECT value FROM json_each(?))""",
        id_list(ids),
        id_list(folders),
    )


def name_and_count(library: Library, address: str) -> tuple[str, int]:
    """The name on their latest message, and how many they sent."""
    name = library.value(
        "SELECT sender_name FROM messages WHERE sender = ? ORDER BY id DESC LIMIT 1", address
    )
    return name or "", library.value("SELECT count(*) FROM messages WHERE sender = ?", address)


def folder_counts(library: Library, address: str, newest: int = _NEWEST) -> list[tuple[int, int]]:
    """The ordinary folders that hold their mail, each with how much, fullest first."""
    return library.db.execute(
        """SELECT folder, count(*)
           FROM (SELECT id FROM messages WHERE sender = ? ORDER BY id DESC LIMIT ?) AS m
           CROSS JOIN placements ON message = m.id JOIN folders ON folders.id = folder
           WHERE role IS NULL GROUP BY folder ORDER BY 2 DESC, folder""",
        (address, newest),
    ).fetchall()


class Link(NamedTuple):
    id: int
    message_id: str | None
    references: str
    subject: str
    sender: str
    recipients: str


def links_near(library: Library, message: int, folder: int, limit: int) -> list[Link]:
    """The folder's messages within a year of this one, nearest in time first."""
    rows = library.db.execute(
        """WITH own AS (SELECT date FROM messages WHERE id = ?1), near AS (
               SELECT message FROM own CROSS JOIN placements AS p
               WHERE folder = ?2 AND p.date BETWEEN own.date - ?3 AND own.date + ?3
               ORDER BY abs(p.date - own.date) LIMIT ?4)
           SELECT m.id, message_id, thread, m.subject, sender, recipients
           FROM (SELECT message FROM near UNION SELECT ?1) AS wanted
           CROSS JOIN messages AS m ON m.id = wanted.message CROSS JOIN digests AS d ON d.message = m.id""",
        (message, folder, _YEAR, limit),
    )
    return [Link(*row) for row in rows]
