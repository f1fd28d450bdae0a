"""What every kind of local mail looks like to the importer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mailassist.errors import UserError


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
    # Always in the same order. It carries on past a file that it cannot read, after yielding the error.
    items: Callable[[], Iterator[Stored | UserError]]

    def read(self) -> Iterator[Stored]:
        """The messages, up to the first error."""
        for item in self.items():
            if isinstance(item, UserError):
                raise item
            yield item
