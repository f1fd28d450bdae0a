"""Parses and tokenises mail ahead of the importer, on the other cores when there is enough of it."""

from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

from mailassist.parallel import map_ahead
from mailassist.store.library import Library
from mailassist.store.mail import Rows
from mailassist.store.parsing import rows_of

Tag = TypeVar("Tag")
Unparsed = Sequence[tuple[bytes, int | None]]  # each message's bytes, and the date to fall back on
Prepared = list[Rows]

# Below this many bytes, starting processes takes longer than the work.
_WORTH_PROCESSES = 4_000_000


def prepare(batch: Unparsed) -> Prepared:
    return [rows_of(raw, date) for raw, date in batch]


def prepare_all(
    library: Library, batches: Iterable[tuple[Tag, Unparsed]], total_bytes: int
) -> Generator[tuple[Tag, Prepared], None, None]:
    """Yields each batch's tag with its result, in order."""
    tasks = ((tag, batch, sum(len(raw) for raw, _ in batch)) for tag, batch in batches)
    return map_ahead(prepare, tasks, total_bytes >= _WORTH_PROCESSES, library.is_shared)
