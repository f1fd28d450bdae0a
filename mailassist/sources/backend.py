"""What sync needs from the place where an account's mail lives, be it an IMAP server or a Maildir.

Both are spoken of in IMAP's terms: a message has a UID within a mailbox, and that holds only as long as
the mailbox's validity stays the same.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, Self

from mailassist.mail.headers import split_message
from mailassist.mail.parsing import fingerprint_of
from mailassist.records import Flags
from mailassist.sources.imap.mailboxes import Layout
from mailassist.sources.imap.server import Server
from mailassist.sources.imap.session import Status

SEEN, FLAGGED, ANSWERED, DELETED = "\\Seen", "\\Flagged", "\\Answered", "\\Deleted"
OnSkip = Callable[[int, str], None]  # It gets the UID of a message that cannot be read, and the reason.


class Outline(NamedTuple):
    uid: int
    size: int
    gmail_id: str | None
    flags: Flags


class Fetched(NamedTuple):
    raw: bytes
    received: int | None
    is_whole: bool


class Copy(NamedTuple):
    """Enough of one copy of a message to tell which message it is, and what would be lost with it."""

    identity: bytes | str  # Gmail's id, or else the fingerprint of its header
    size: int
    received: int | None
    flags: frozenset[str]  # with its keywords


class Contents(NamedTuple):
    uids: set[int]  # without those flagged for deletion
    flags: dict[int, Flags]  # of those already known whose flags may have changed
    is_complete: bool = True  # If the count did not add up, the mailbox must be listed again next time.


class Box(Protocol):
    """One mailbox at one validity. Each method raises Renumbered if that no longer holds."""

    def outlines(self, uids: Sequence[int]) -> list[Outline]: ...

    def messages(self, outlines: Sequence[Outline]) -> dict[int, Fetched]:
        """Downloads messages, perhaps without their large attachments."""

    def whole(self, uids: Sequence[int]) -> dict[int, Fetched]: ...

    def existing(self, uids: Collection[int]) -> set[int]:
        """Looks afresh, and returns those that are there and not flagged for deletion."""

    def copies(self, uids: Collection[int]) -> dict[int, Copy]:
        """Looks afresh, and describes those that are there and not flagged for deletion."""

    def uids_since(self, status: Status) -> set[int]:
        """Returns at least all UIDs that have been given out since that status."""

    def require_removable(self) -> None:
        """Raises Refused if nothing can be taken out of this mailbox."""

    def transfer(self, uids: Sequence[int], target: str, *, move: bool) -> None: ...

    def set_flags(self, uids: Sequence[int], flags: Collection[str], on: bool) -> None: ...

    def expunge(self, uids: Sequence[int]) -> None:
        """Destroys those of these that are flagged for deletion, where that is possible without others."""


class Backend(Protocol):
    """It belongs to one thread, and is closed by leaving a `with` block."""

    server: Server
    at_once: int  # So many messages are moved or marked in one step.
    why_folders_stay: str | None  # This says why no folder may be renamed or deleted, once it is connected.

    def __enter__(self) -> Self: ...

    def __exit__(self, kind: object, error: object, traceback: object) -> None: ...

    def connect(self) -> None: ...

    def interrupt(self) -> None:
        """Makes a waiting step fail at once. Any thread may call this."""

    @property
    def can_listen(self) -> bool: ...

    def listen(self, known: Sequence[int] | None, seconds: float, interrupted: Callable[[], bool]) -> None:
        """Returns when the inbox may differ from this status, when `interrupted` holds, or in time."""

    @property
    def can_move(self) -> bool:
        """Says whether a move is one step. If not, it is a copy and a removal."""

    @property
    def is_gmail(self) -> bool:
        """Says whether All Mail is where archived mail lives, and not just a view."""

    @property
    def has_labels(self) -> bool:
        """Says whether folders only show messages that are stored once, so that none may be expunged."""

    def layout(self) -> Layout: ...

    def survey(self, names: Collection[str]) -> dict[str, Status]:
        """Returns the status of each mailbox that can be read."""

    def look(self, name: str) -> Status: ...

    def contents(self, status: Status, known: set[int], then: Status | None) -> Contents:
        """Lists the mailbox last looked at. `known` held all its UIDs `then`."""

    def box(self, name: str, validity: int, on_skip: OnSkip) -> Box: ...

    def create(self, name: str) -> None: ...

    def rename(self, name: str, new_name: str) -> None: ...

    def delete_if_empty(self, name: str) -> bool:
        """Says whether it was empty, and so has been deleted."""


def header_fingerprint(raw: bytes) -> bytes:
    return fingerprint_of(raw[: split_message(raw)[1]])


@lru_cache(maxsize=256)
def flags_from(names: frozenset[str]) -> Flags:
    return Flags(SEEN not in names, FLAGGED in names, ANSWERED in names)
