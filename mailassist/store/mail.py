"""Messages: adding them, and reading them back by id, folder, sender or thread."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mailassist.errors import UserError
from mailassist.records import Flags, Summary
from mailassist.store.library import Library, id_array, id_list
from mailassist.store.packing import unpack
from mailassist.store.search import Indexed, index_text

if TYPE_CHECKING:
    import numpy as np

_NO_FLAGS = Flags()
# Mail that its server no longer shows is kept for a while, unseen.
_IS_SHOWN = "m.id NOT IN (SELECT message FROM gone)"
# For other queries: the user has chosen to leave this message in the inbox, and that has not run out.
IS_KEPT = "EXISTS (SELECT 1 FROM kept WHERE kept.message = {message} AND coalesce(until > unixepoch(), 1))"

_NEWEST = 2000  # of a sender's messages, so that the busiest is as quick as any

_YEAR = 366 * 86400


class MessageRow(NamedTuple):
    """The columns of `messages` that parsing gives."""

    message_id: str | None
    date: int | None
    sender: str
    sender_name: str
    subject: str
    preview: str
    has_attachments: bool
    bulk: str | None
    problem: str | None


class Rows(NamedTuple):
    """All that is stored of a message. It is made ahead of the write, often in another process."""

    fingerprint: bytes
    listed: MessageRow
    packed: bytes
    digest: tuple[str, ...]
    indexed: Indexed


_LISTED = ", ".join(MessageRow._fields)
_INSERT = f"""INSERT INTO messages (account, fingerprint, unread, flagged, answered, {_LISTED})
    VALUES (?, ?, ?, ?, ?{", ?" * len(MessageRow._fields)})"""
_UPDATE = f"UPDATE messages SET {', '.join(f'{name} = ?' for name in MessageRow._fields)} WHERE id = ?"


def add_rows(library: Library, account: int, rows: Rows, flags: Flags = _NO_FLAGS) -> tuple[int, bool]:
    """Gives its id, and whether it is new. The caller's transaction must also place it in a folder."""
    if known := known_id(library, account, rows.fingerprint):
        return known, False
    return insert_rows(library, account, rows, flags), True


def insert_rows(library: Library, account: int, rows: Rows, flags: Flags) -> int:
    # RETURNING would open a savepoint, and each of those makes the search index flush.
    added = library.db.execute(_INSERT, (account, rows.fingerprint, *flags, *rows.listed)).lastrowid
    assert added is not None
    library.db.execute("INSERT INTO packed_originals VALUES (?, ?)", (added, rows.packed))
    library.db.execute("INSERT INTO digests VALUES (?, ?, ?, ?, ?, ?)", (added, *rows.digest))
    index_text(library, added, rows.indexed)
    return added


def replace_rows(library: Library, message: int, rows: Rows, *, new_fingerprint: bool = False) -> None:
    """Replaces a message's original and all that comes from it. Its id, folders, flags and tag edits stay."""
    library.db.execute("REPLACE INTO packed_originals VALUES (?, ?)", (message, rows.packed))
    library.db.execute("DELETE FROM tagged WHERE message = ?", (message,))
    if new_fingerprint:
        library.db.execute("UPDATE messages SET fingerprint = ? WHERE id = ?", (rows.fingerprint, message))
    update_rows(library, {message: rows})


def update_rows(library: Library, parsed: Mapping[int, Rows]) -> None:
    """Replaces what comes from these messages' originals, and has changed ones tagged and learned again."""
    db = library.db
    db.executemany(_UPDATE, ((*rows.listed, message) for message, rows in parsed.items()))
    for table in ("placements", "message_tags"):
        db.executemany(
            f"UPDATE {table} SET date = ?1 WHERE message = ?2 AND date IS NOT ?1",
            ((rows.listed.date, message) for message, rows in parsed.items()),
        )
    for message, rows in parsed.items():
        digest = (message, *rows.digest)
        if db.execute("SELECT * FROM digests WHERE message = ?", (message,)).fetchone() != digest:
            db.execute("REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?)", digest)
            db.execute("DELETE FROM tagged WHERE message = ?", (message,))
            db.execute("INSERT INTO placement_changes (message) VALUES (?)", (message,))
    for message in sorted(parsed):  # The index flushes whenever an id is lower than the last.
        index_text(library, message, parsed[message].indexed)


def copies_of(library: Library, account: int, listed: MessageRow) -> list[int]:
    """Finds a few messages with the same Message-ID, date and sender, which may be the same message."""
    return library.column(
        """SELECT id FROM (SELECT id, account, sender FROM messages INDEXED BY messages_by_date
               WHERE date IS ? AND message_id IS ? LIMIT 8) WHERE account = ? AND sender = ?""",
        listed.date,
        listed.message_id,
        account,
        listed.sender,
    )


def known_id(library: Library, account: int, fingerprint: bytes) -> int | None:
    query = "SELECT id FROM messages WHERE account = ? AND fingerprint = ?"
    message: int | None = library.value(query, account, fingerprint)
    return message


def original(library: Library, message: int) -> bytes:
    with library.explained():
        packed = library.value("SELECT packed FROM packed_originals WHERE message = ?", message)
    if packed is None:
        raise _missing(message)
    if packed == b"":  # A repair leaves this.
        raise UserError("Its text was lost to damage. Importing or syncing again may bring it back.")
    return unpack(packed)


def original_or_empty(library: Library, message: int) -> bytes:
    """Serves work on many messages, which one damaged message must not stop."""
    try:
        return original(library, message)
    except UserError:
        return b""


def summaries(library: Library, ids: Iterable[int]) -> list[Summary]:
    """In the order asked for, without those that no longer exist."""
    rows = library.db.execute(
        f"""SELECT m.id, account, message_id, date, sender, sender_name, subject, preview, has_attachments,
               problem, unread, flagged, answered, {IS_KEPT.format(message="m.id")},
               (SELECT json_group_array(folder) FROM placements WHERE message = m.id)
           FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value
           WHERE {_IS_SHOWN} ORDER BY wanted.key""",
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


def ids_in_folders(library: Library, folders: Sequence[int]) -> list[int]:
    """Lists them newest first, and each once."""
    if len(folders) == 1:  # Its index has them in order already.
        return ids_in_folder(library, folders[0])
    return library.column(
        """SELECT message FROM placements WHERE folder IN (SELECT value FROM json_each(?))
           GROUP BY message ORDER BY date DESC, message DESC""",
        id_list(folders),
    )


def all_ids(library: Library, account: int | None = None, limit: int = -1) -> list[int]:
    """Lists them newest first."""
    return library.column(
        f"""SELECT id FROM messages AS m INDEXED BY messages_by_date
            WHERE {"account = ?1" if account else "?1 IS NULL"} AND {_IS_SHOWN}
            ORDER BY date DESC, id DESC LIMIT ?2""",
        account,
        limit,
    )


def listing_rows(library: Library, ids: Sequence[int]) -> list[tuple[Any, ...]]:
    """Gives, in the order asked for, what a listing prints. It takes a third of the time of `summaries`.

    A row is (id, account, Message-ID, folders' ids joined by commas, subject, sender, ISO date, problem,
    unread, flagged, answered).
    """
    rows = library.db.execute(
        """SELECT m.id, account, message_id,
               (SELECT group_concat(folder) FROM placements WHERE message = m.id),
               subject, sender, replace(datetime(date, 'unixepoch'), ' ', 'T') || '+00:00', problem,
               unread, flagged, answered
           FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value""",
        (json.dumps(sorted(ids)),),  # In this order, each page of the file is read once.
    )
    found = {row[0]: row for row in rows if row[3]}
    return [found[message] for message in ids if message in found]


def message_count(library: Library) -> int:
    return int(library.value("SELECT (SELECT count(*) FROM messages) - (SELECT count(*) FROM gone)"))


def _missing(message: int) -> UserError:
    return UserError(f"There is no message {message}.", command="`mailassist list` shows each message's id.")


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
    theirs = f"FROM messages AS m WHERE sender = ? AND {_IS_SHOWN}"
    name = library.value(f"SELECT sender_name {theirs} ORDER BY id DESC LIMIT 1", address)
    return name or "", library.value(f"SELECT count(*) {theirs}", address)


def folder_counts(library: Library, address: str, newest: int = _NEWEST) -> list[tuple[int, int]]:
    """The ordinary folders that hold their mail, each with how much, fullest first."""
    return library.db.execute(
        """SELECT folder, count(*)
           FROM (SELECT id FROM messages WHERE sender = ? ORDER BY id DESC LIMIT ?) AS m
           CROSS JOIN placements ON message = m.id JOIN folders ON folders.id = folder
           WHERE role IS NULL GROUP BY folder ORDER BY 2 DESC, folder""",
        (address, newest),
    ).fetchall()


def bulk_counts(library: Library) -> list[tuple[int, str, int, float | None]]:
    """Gives (account, bulk source, messages, share unread) for each source.

    There is no share where most of the mail does not say whether it was read.
    """
    return library.db.execute(
        f"""SELECT account, bulk, count(*), iif(2 * count(unread) >= count(*), avg(unread), NULL)
            FROM messages AS m INDEXED BY messages_by_bulk
            WHERE bulk IS NOT NULL AND {_IS_SHOWN} GROUP BY account, bulk"""
    ).fetchall()


def bulk_places(library: Library) -> Iterator[tuple[int, str, int, int]]:
    """Yields (account, bulk source, folder, messages) for each folder that holds a source's mail."""
    rows = library.db.execute(
        """SELECT account, bulk, group_concat(folder) FROM messages AS m INDEXED BY messages_by_bulk
           CROSS JOIN placements ON message = m.id WHERE bulk IS NOT NULL GROUP BY account, bulk"""
    )
    for account, key, folders in rows:  # Grouping by folder too would make SQLite sort every row.
        yield from ((account, key, int(folder), n) for folder, n in Counter(folders.split(",")).items())


def newest_bulk(library: Library, account: int, key: str, limit: int) -> list[int]:
    query = f"SELECT id FROM messages AS m WHERE account = ? AND bulk = ? AND {_IS_SHOWN} ORDER BY date DESC"
    return library.column(f"{query} LIMIT ?", account, key, limit)


def unmarked_in_folder(library: Library, folder: int) -> dict[int, str | None]:
    """Gives the mail that is neither flagged nor kept, newest first, each with its bulk source if any."""
    return dict(
        library.db.execute(
            f"""SELECT m.id, bulk FROM placements CROSS JOIN messages AS m ON m.id = message
                WHERE folder = ? AND flagged IS NOT 1 AND NOT {IS_KEPT.format(message="m.id")}
                ORDER BY m.date DESC, m.id DESC""",
            (folder,),
        )
    )


def bulk_in_inbox(library: Library, account: int, key: str) -> list[int]:
    return library.column(
        f"""SELECT m.id FROM messages AS m WHERE account = ? AND bulk = ? AND EXISTS (
                SELECT 1 FROM placements CROSS JOIN folders ON folders.id = folder
                WHERE message = m.id AND role = 'inbox')
            AND flagged IS NOT 1 AND NOT {IS_KEPT.format(message="m.id")} ORDER BY date DESC""",
        account,
        key,
    )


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
