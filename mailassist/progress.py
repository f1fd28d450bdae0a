"""How long work reports its progress and is told to stop."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

# Called with (stage, done, total) at least twice a second; total is 0 when unknown.
# The callback cancels the work by raising, so every call must be a safe place to stop.
Progress = Callable[[str, int, int], None]


class Cancelled(Exception):
    """Raised by a progress callback to stop the work."""


def silent(stage: str, done: int, total: int) -> None:
    """The callback for callers that show no progress."""


def reported(
    items: Iterable[Item], stage: str, total: int, progress: Progress, every: int = 100
) -> Iterator[Item]:
    """Yields the items, with a report after `every` so many."""
    for done, item in enumerate(items):
        if done % every == 0:
            progress(stage, done, total)
        yield item
