"""The full-text index."""

from mailassist.mail.message import Message
from mailassist.mail.tokens import searchable
from mailassist.store.library import Library


def index(library: Library, message_id: int, message: Message) -> None:
    people = " ".join(f"{name} {address}" for name, address in (message.sender, *message.recipients))
    library.db.execute(
        "INSERT INTO search (rowid, subject, people, body) VALUES (?, ?, ?, ?)",
        (message_id, searchable(message.subject), searchable(people), searchable(message.body)),
    )


def clear(library: Library) -> None:
    library.db.execute("INSERT INTO search (search) VALUES ('delete-all')")
