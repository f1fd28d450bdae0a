"""Calls a task on a library, here or in a child process. A child imports this module, so it has no Qt."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from mailassist.errors import Damaged, UserError
from mailassist.log import start_log, trace_of
from mailassist.parallel import serve_parent
from mailassist.progress import Cancelled, Progress
from mailassist.records import Insights, Proposal, Verdict
from mailassist.services.library import Library, all_accounts

Task = Callable[..., Any]  # It takes a Library first.
Order = Literal["pause", "resume", "cancel"]
Kept = TypeVar("Kept")

_NICENESS = 10
_SECONDS_BETWEEN_REPORTS = 0.1


class Failure(NamedTuple):
    text: str
    is_bug: bool = False  # then the text is a traceback
    is_damage: bool = False  # A repair of the library may help.


class Ending(NamedTuple):
    value: Any = None
    failure: Failure | None = None
    cancelled: bool = False


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, UserError):
        return Failure(error.in_window, is_damage=isinstance(error, Damaged))
    return Failure(trace_of(error), is_bug=True)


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


def on_kept(build: Callable[[Library], Kept], method: Callable[..., Any]) -> Task:
    """Makes a task of a method, such as `Searcher.search`, whose object the worker builds once and keeps."""
    return partial(_call_kept, build, method)


def _call_kept(
    build: Task, method: Task, library: WorkersLibrary, *arguments: object, **named: object
) -> Any:
    return method(library.kept(build), *arguments, **named)


def forget_models(library: WorkersLibrary) -> None:
    library.models.clear()


# These import the folder model, and with it numba and scipy, only in the child that runs them.
def suggest(library: WorkersLibrary, ids: Sequence[int]) -> dict[int, Verdict]:
    from mailassist.services.suggestions import Suggester

    return library.kept(Suggester).suggest(ids)


def misfiled(library: Library, progress: Progress) -> list[tuple[int, Verdict]]:
    from mailassist.services.suggestions import Suggester

    suggester = Suggester(library)
    return [found for account in all_accounts(library) for found in suggester.misfiled(account.id, progress)]


def find_similar(library: Library, message: int, progress: Progress) -> list[int]:
    from mailassist.services.similar import similar_messages

    return similar_messages(library, message, progress=progress)


def measure(library: Library, account: int, progress: Progress) -> Insights:
    from mailassist.services.insights import insights

    return insights(library, account, progress)


def propose(library: Library, folder: int, steps: int, progress: Progress) -> list[Proposal]:
    from mailassist.services import proposals

    return proposals.propose(library, folder, steps, progress)


class Caller:
    """Calls tasks on the current thread, and opens the library for the first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._library: WorkersLibrary | None = None
        self._lock = threading.Lock()

    def call(self, task: Task, arguments: Sequence[object], progress: Progress | None = None) -> Ending:
        try:
            self._library = self._library or WorkersLibrary(self._folder)
            with self._library.explained():
                reporting = partial(task, progress=progress) if progress else task
                return Ending(reporting(self._library, *arguments))
        except Cancelled:
            return Ending(cancelled=True)
        except Exception as error:
            return Ending(failure=failure_of(error))

    def interrupt(self) -> None:
        """Ends a running query. Any thread may call it."""
        with self._lock:
            if self._library:
                self._library.db.interrupt()

    def close(self) -> None:
        with self._lock:
            library, self._library = self._library, None
        if library:
            library.close()


class ChildCaller:
    """Calls tasks in a child process, which it starts for the first."""

    def __init__(self, folder: Path, low_priority: bool) -> None:
        self._folder, self._low_priority = folder, low_priority
        self._running: tuple[BaseProcess, Connection] | None = None
        self._killed = False
        self._lock = threading.Lock()

    def call(self, task: Task, arguments: Sequence[object], progress: Progress | None = None) -> Ending:
        try:
            with self._lock:
                if self._killed:
                    return Ending(cancelled=True)
                _, pipe = self._running = self._running or self._start()
                pipe.send((task, arguments, progress is not None))
            while not isinstance(answer := pipe.recv(), Ending):
                if progress:
                    progress(*answer)
            return answer
        except (EOFError, OSError):
            self.close()
            if self._killed:
                return Ending(cancelled=True)
            text = "Background work stopped early, perhaps for lack of memory. Your mail is safe; try again."
            return Ending(failure=Failure(text))
        except Exception as error:  # The task or its arguments could not be pickled.
            return Ending(failure=failure_of(error))

    def order(self, order: Order) -> None:
        """The task obeys when it next reports its progress. Any thread may call it."""
        with self._lock, suppress(OSError):
            if self._running:
                self._running[1].send(order)

    def interrupt(self) -> None:
        """Kills the child for good, which the library survives at any moment. Any thread may call it."""
        with self._lock:
            self._killed = True
            if self._running:
                self._running[0].kill()

    def close(self) -> None:
        with self._lock:
            running, self._running = self._running, None
        if running:
            process, pipe = running
            pipe.close()
            process.kill()
            process.join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._folder, theirs, self._low_priority))
        process.start()
        theirs.close()
        return process, ours


def _serve(folder: Path, pipe: Connection, low_priority: bool) -> None:
    serve_parent(_NICENESS * low_priority)
    start_log(folder)
    caller = Caller(folder)
    with suppress(EOFError, OSError):
        while True:
            if isinstance(request := pipe.recv(), tuple):  # Anything else is an order that came too late.
                task, arguments, reports = request
                pipe.send(caller.call(task, arguments, _reporter(pipe) if reports else None))


def _reporter(pipe: Connection) -> Progress:
    reported_at = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at < _SECONDS_BETWEEN_REPORTS:
            return
        reported_at = time.monotonic()
        pipe.send((stage, done, total))
        order = None
        while order == "pause" or pipe.poll():
            if (order := pipe.recv()) == "cancel":
                raise Cancelled

    return progress
