"""One call on a library, and how it ended. Nothing here imports Qt, so that a child process need not."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from mailassist.errors import UserError
from mailassist.progress import Cancelled
from mailassist.services.library import Library

Task = Callable[..., Any]  # takes a Library first
Kept = TypeVar("Kept")


class Failure(NamedTuple):
    text: str
    is_bug: bool = False  # then the text is a traceback


class Outcome(NamedTuple):
    value: Any = None
    failure: Failure | None = None
    cancelled: bool = False


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, UserError):
        return Failure(error.in_window)
    # An exception's own text can quote mail, so only its type and its place in the code are kept.
    frames = "".join(traceback.format_tb(error.__traceback__))
    return Failure(f"{frames}{type(error).__module__}.{type(error).__qualname__}", is_bug=True)


class WorkersLibrary(Library):
    """Also holds the models that its worker has loaded."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.models: dict[object, Any] = {}

    def kept(self, build: Callable[[Library], Kept]) -> Kept:
        if build not in self.models:
            self.models[build] = build(self)
        model: Kept = self.models[build]
        return model


def forget_models(library: WorkersLibrary) -> None:
    library.models.clear()


class Caller:
    """Calls tasks on the current thread, and opens the library for the first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._library: WorkersLibrary | None = None

    def call(self, task: Task, *arguments: object) -> Outcome:
        try:
            self._library = self._library or WorkersLibrary(self._folder)
            with self._library.explained():
                return Outcome(task(self._library, *arguments))
        except Cancelled:
            return Outcome(cancelled=True)
        except Exception as error:
            return Outcome(failure=failure_of(error))

    def interrupt(self) -> None:
        """From any thread: ends a running query."""
        if library := self._library:
            library.db.interrupt()

    def close(self) -> None:
        library, self._library = self._library, None
        if library:
            library.close()
