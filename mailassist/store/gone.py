"""Mail and folders that a server no longer shows. They are hidden at once, and erased after 30 days."""

import secrets
import time
from collections.abc import Iterable

from mailassist.store.library import Library, id_list

KEPT_SECONDS = 30 * 86400
_GIVEN = "IN (SELECT value FROM json_each(?1))"


def hide_messages(library: Library, ids: Iterable[int]) -> int:
    """Takes messages out of every folder and tag, and says how many. Their ids, tag edits and moves stay."""
    given = id_list(ids)
    hidden = library.db.execute(
        """INSERT OR IGNORE INTO gone SELECT value, ?2,
               (SELECT folder FROM placements WHERE message = value AND automatic),
               (SELECT json_group_array(json_array(tag, date, rank, because))
                FROM message_tags WHERE message = value)
           FROM json_each(?1)""",
        (given, int(time.time())),
    ).rowcount
    for table in ("placements", "message_tags", "unsettled"):
        library.db.execute(f"DELETE FROM {table} WHERE message {_GIVEN}", (given,))
    return hidden


def restore_message(library: Library, message: int) -> int | None:
    """Gives a message its tags back, if it was gone. Returns the folder that the model had filed it in."""
    row = library.db.execute("SELECT automatic_in, tags FROM gone WHERE message = ?", (message,)).fetchone()
    if row is None:
        return None
    library.db.execute("DELETE FROM gone WHERE message = ?", (message,))
    library.db.execute(
        """INSERT OR IGNORE INTO message_tags (message, tag, date, rank, because)
           SELECT ?, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
               json_extract(value, '$[2]'), json_extract(value, '$[3]') FROM json_each(?)""",
        (message, row[1]),
    )
    # Tags may have been renamed or banned meanwhile, so it is tagged again.
    library.db.execute("DELETE FROM tagged WHERE message = ?", (message,))
    return int(row[0]) if row[0] else None


def hide_gone_folders(library: Library, account: int) -> None:
    """Hides the folders that the server no longer has, once they are empty and no move needs them."""
    library.db.execute(
        """UPDATE folders SET removed_at = ? WHERE account = ? AND size = 0 AND removed_at IS NULL
           AND id IN (SELECT folder FROM mailboxes WHERE gone) AND id NOT IN (
               SELECT target FROM moves INDEXED BY open_moves WHERE state IN ('pending', 'started'))""",
        (int(time.time()), account),
    )


def erase_expired(library: Library, account: int) -> int:
    """Deletes what has been gone too long, with its part of the journal, and says how many messages.

    The models count as stale from here on. The caller erases their files and purges the search index.
    """
    limit = int(time.time()) - KEPT_SECONDS
    expired = library.column(
        "SELECT id FROM gone CROSS JOIN messages ON id = message WHERE account = ? AND since < ?",
        account,
        limit,
    )
    library.db.execute(f"DELETE FROM failed_moves WHERE message {_GIVEN}", (id_list(expired),))
    library.db.execute(f"DELETE FROM messages WHERE id {_GIVEN}", (id_list(expired),))
    folders = library.db.execute(
        """DELETE FROM folders WHERE account = ? AND removed_at < ?
           AND id NOT IN (SELECT folder FROM mailboxes WHERE NOT gone)""",
        (account, limit),
    ).rowcount
    if expired or folders:
        delete_empty_batches(library)
    if expired:
        library.set_setting("cache_mark", secrets.token_hex(8))
    return len(expired)


def flush_log(library: Library) -> None:
    """Overwrites deleted mail in the database's file, and empties the write-ahead log that still holds it."""
    with library.explained():
        library.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def delete_empty_batches(library: Library) -> None:
    """Deletes the journal's steps of which nothing is left, unless their undoing still holds something."""
    library.db.execute(
        """WITH used (id) AS (SELECT batch FROM moves UNION SELECT batch FROM folder_changes)
           DELETE FROM batches WHERE id NOT IN used
           AND id NOT IN (SELECT reverses FROM batches WHERE id IN used AND reverses NOT NULL)"""
    )
