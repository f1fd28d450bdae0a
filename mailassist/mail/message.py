"""A parsed message."""

from dataclasses import dataclass
from typing import NamedTuple


class Person(NamedTuple):
    name: str
    address: str  # bare and lower-case; empty when the header has none


@dataclass(frozen=True, slots=True)
class Message:
    fingerprint: bytes  # equal for two copies of one message, wherever they were stored
    message_id: str | None  # without angle brackets
    subject: str
    sender: Person
    recipients: tuple[Person, ...]  # To, then Cc
    date: int | None  # seconds since 1970, UTC
    references: tuple[str, ...]  # Message-IDs of the thread so far, oldest first
    list_id: str
    body: str  # plain text
    has_attachments: bool
    problem: str | None = None  # why the message could not be read, if it could not
