"""A parsed message, and how large mail may be. Each limit is far above real mail."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_MESSAGE_BYTES = 100 * 2**20
MAX_HEADER_BYTES = 2**20
MAX_DEPTH = 50
MAX_PARTS = 5_000
# Text past this is left out of search and the reading pane; the message itself stays whole.
MAX_TEXT_BYTES = 4 * 2**20
# Past this, the reading pane shows an HTML message as plain text.
MAX_HTML_TAGS = 100_000
# A message attached deeper than this can be saved, but its text is not part of the outer one's.
MAX_ENCLOSURE_DEPTH = 3
# RTF past this is left out of the text, and a larger calendar is only an attachment.
MAX_RICH_BYTES = 2**19
MAX_EVENTS = 20

ENCRYPTED = "it is encrypted, so only your mail client can show its text"
NOT_DOWNLOADED = "Apple Mail had not downloaded all its attachments"
# Such mail is kept as well as it can be, so an import does not count it as unreadable.
EXPECTED_PROBLEMS = (None, ENCRYPTED, NOT_DOWNLOADED)
# Apple Mail gives this field to a part whose content it keeps in another file.
APPLE_PLACEHOLDER = b"X-Apple-Content-Length:"
TOO_LARGE = f"it is larger than {MAX_MESSAGE_BYTES >> 20} MB"
# Heads the stand-in that a source gives for a message too large to hold.
STAND_IN_MARK = b"X-Mailassist-Left-Out: too large\n"


class Unreadable(Exception):
    """Its text says why a message cannot be read."""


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
    blind_recipients: tuple[Person, ...]  # Only the sender's own copy has its Bcc.
    date: int | None  # seconds since 1970, UTC
    references: tuple[str, ...]  # Message-IDs of the thread so far, oldest first
    list_id: str
    body: str  # plain text
    attachments: tuple[str, ...]  # Their names, which may be empty.
    bulk: str  # The list's id or the sender's address if it was sent in bulk, and otherwise empty.
    problem: str | None = None  # why the message could not be read, if it could not

    @property
    def has_attachments(self) -> bool:
        return bool(self.attachments)
