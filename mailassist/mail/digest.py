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
