"""The full-text index."""

from mailassist.mail.message import Message
from mailassist.mail.tokens import searchable
from mailassist.store.library import Library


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
