"""What the models learn from: digests, and the folders that a person put each message in."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from mailassist.mail.digest import Digest
from mailassist.store.library import Library, id_list

_PAGE = 500


class Lesson(NamedTuple):
    message: int
    account: int
    digest: Digest
    folders: list[int]  # empty for mail that no person has filed


def lessons(library: Library, ids: Iterable[int]) -> Iterator[Lesson]:
    """In the order asked for. Read a page at a time, so that no long read holds back the log."""
    remaining = iter(ids)
    while page := list(islice(remaining, _PAGE)):
        rows = library.db.execute(
            """SELECT m.id, m.account, (
                   SELECT json_group_array(folder) FROM placements JOIN folders ON folders.id = folder
                   WHERE placements.message = m.id AND role IS NULL AND NOT automatic),
                   message_id, date, sender, sender_name, recipients, thread, list_id, d.subject, body
               FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value
               CROSS JOIN digests AS d ON d.message = m.id""",
            (id_list(page),),
        ).fetchall()
        for message, account, folders, *fields in rows:
            yield Lesson(message, account, Digest(*fields), json.loads(folders))


def filed_ids(library: Library, account: int) -> list[int]:
    """Oldest first. Ties go by Message-ID, since the order of import would give the folder away."""
    return library.column(
        """SELECT id FROM messages AS m WHERE account = ? AND EXISTS (
               SELECT 1 FROM placements JOIN folders ON folders.id = folder
               WHERE message = m.id AND role IS NULL AND NOT automatic)
           ORDER BY date, message_id, fingerprint""",
        account,
    )


def changed_ids(library: Library, account: int, since: int) -> list[int]:
    """The messages that arrived or moved after `placements.last_change` was `since`, oldest first."""
    return library.column(
        """SELECT id FROM messages WHERE id IN (SELECT message FROM placement_changes WHERE id > ?)
           AND +account = ? ORDER BY date, message_id, fingerprint""",
        since,
        account,
    )


def newest_ids(library: Library, limit: int, before: int | None = None) -> list[int]:
    """Of all mail, filed or not, or of that older than a date. Oldest first."""
    return library.column(
        """SELECT id FROM messages WHERE ?2 IS NULL OR date < ?2
           ORDER BY date DESC, message_id DESC, fingerprint DESC LIMIT ?1""",
        limit,
        before,
    )[::-1]


def ids_after(library: Library, message: int) -> list[int]:
    """The messages added since that one."""
    return library.column("SELECT id FROM messages WHERE id > ?", message)
