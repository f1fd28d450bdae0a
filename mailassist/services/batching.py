"""Cuts a source's messages into batches, each with the bookmark that an import can resume from."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.mail.parsing import fingerprint_of
from mailassist.services.preparing import Unparsed
from mailassist.sources.source import Source, Stored
from mailassist.store.imports import Bookmark

# A batch holds the write lock, so it is kept short enough that a filing never notices.
_MESSAGES = 250
_BYTES = 2_000_000


class Batch(NamedTuple):
    stored: list[Stored]
    known: list[int | None]  # for each, its id if it was recognised
    bookmark: Bookmark  # as it will stand once the batch is stored
    is_last: bool

    @property
    def unparsed(self) -> Unparsed:
        return [
            (each.raw, each.date) for each, known in zip(self.stored, self.known, strict=True) if not known
        ]


def read_batches(
    source: Source,
    bookmark: Bookmark,
    recognise: Callable[[bytes], int | None] | None,
    on_skip: Callable[[], None],
    failures: list[str],
) -> Iterator[Batch]:
    """From the bookmark on. `recognise` gives a fingerprint's message, and `failures` gains each error."""

    def batch(is_last: bool) -> Batch:
        known = [recognise(fingerprint_of(each.raw)) if recognise else None for each in stored]
        reached = bookmark._replace(messages_read=messages_read, finished=is_last and is_whole)
        return Batch(stored, known, reached, is_last)

    stored: list[Stored] = []
    messages_read, size, is_whole = bookmark.messages_read, 0, True
    items = source.items()
    for _ in islice(items, messages_read):  # which takes a while in a large file
        on_skip()
    for item in items:
        if isinstance(item, UserError):
            failures.append(str(item))
            is_whole = False  # the bookmark stays here, so that the next import tries again
            continue
        stored.append(item)
        messages_read += is_whole
        size += len(item.raw)
        if len(stored) == _MESSAGES or size >= _BYTES:
            yield batch(is_last=False)
            stored, size = [], 0
    yield batch(is_last=True)
