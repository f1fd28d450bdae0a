"""A message as the models read it."""

from typing import NamedTuple

from mailassist.mail.message import Message
from mailassist.mail.tokens import tokenize


class Digest(NamedTuple):
    """Lists are space-joined strings, which are cheap to store, to send to a process and to hash."""

    message_id: str | None
    date: int | None
    sender: str
    sender_name: str
    recipients: str
    thread: str  # the Message-IDs that it refers to
    list_id: str
    subject: str  # tokens
    body: str  # tokens

    @property
    def text(self) -> str:
        return f"{self.subject} {self.body}".strip()


class Lesson(NamedTuple):
    """A message with what the user did about it."""

    message: int
    digest: Digest
    folders: list[int]  # Where they put or left it. It is empty while they have not dealt with it.
    is_scored: bool = True  # It is not when they decided for a whole group at once.


def digest_of(message: Message) -> Digest:
    return Digest(
        message_id=message.message_id,
        date=message.date,
        sender=message.sender.address,
        sender_name=message.sender.name,
        recipients=" ".join(person.address for person in message.recipients if person.address),
        thread=" ".join(message.references),
        list_id=message.list_id,
        subject=" ".join(tokenize(message.subject)),
        body=" ".join(tokenize(message.body)),
    )
