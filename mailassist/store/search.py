"""The full-text index, and the queries behind a search."""

from typing import TYPE_CHECKING

from mailassist.mail.message import Message
from mailassist.mail.tokens import searchable
from mailassist.store.library import Library, id_array, id_list

if TYPE_CHECKING:
    import numpy as np


def index(library: Library, message_id: int, message: Message) -> None:
    index_text(library, message_id, indexed_text(message))


def indexed_text(message: Message) -> tuple[str, str, str]:
    people = " ".join(map(" ".join, (message.sender, *message.recipients)))
    return searchable(message.subject), searchable(people), searchable(message.body)


def index_text(library: Library, message_id: int, text: tuple[str, str, str]) -> None:
    insert = "INSERT INTO search (rowid, subject, people, body) VALUES (?, ?, ?, ?)"
    library.db.execute(insert, (message_id, *text))


def clear(library: Library) -> None:
    library.db.execute("INSERT INTO search (search) VALUES ('delete-all')")


def expression(text: str, column: str = "", prefix: bool = False) -> str:
    """Matches the text as a phrase. Within quotes, FTS5 gives no character a meaning."""
    phrase = '"' + searchable(text).replace('"', '""') + '"' + " *" * prefix
    return f"{column} : {phrase}" if column else phrase


def matching(library: Library, expressions: list[str]) -> "np.ndarray":
    """The messages that match them all. Deleted ones can be among them."""
    return id_array(library, "SELECT rowid AS id FROM search WHERE search MATCH ?", " AND ".join(expressions))


def last_id(library: Library) -> int:
    return int(library.value("SELECT coalesce(max(id), 0) FROM messages"))


def changed_since(library: Library, change: int) -> "np.ndarray":
    return id_array(library, "SELECT message AS id FROM placement_changes WHERE id > ?", change)


def facts(library: Library, ids: list[int]) -> list[tuple[int, int | None, str, bool]]:
    """(id, date, sender's name and address, has attachments) of those that exist."""
    return library.db.execute(
        """SELECT m.id, date, sender_name || ' ' || sender, has_attachments
           FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value""",
        (id_list(ids),),
    ).fetchall()
