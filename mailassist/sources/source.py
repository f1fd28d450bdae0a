"""What every kind of local mail looks like to the importer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Stored(NamedTuple):
    raw: bytes  # the message alone: separator removed, quoting undone
    folders: tuple[str, ...]
    date: int | None  # the container's, for a message that has none of its own
    position: int  # bytes of the source consumed so far


@dataclass(frozen=True, slots=True)
class Source:
    """One mailbox file, or one folder of message files."""

    folder: str  # empty when each message names its own
    size: int
    key: str  # its stable name below the imported path
    stamp: str  # changes whenever the content may have
    # Always in the same order. Raises UserError, after the messages before it, at a damaged file.
    read: Callable[[], Iterator[Stored]]
