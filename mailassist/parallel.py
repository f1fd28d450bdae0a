"""Cuts long work into batches, and does them on the other cores when there is enough of it."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import TypeVar

from mailassist.errors import UserError

Item = TypeVar("Item")
Note = TypeVar("Note")
Result = TypeVar("Result")

# One writer cannot keep up with more.
_MAX_WORKERS = 4
_NICENESS, _BELOW_NORMAL_PRIORITY_CLASS = 5, 0x4000
_MAX_BYTES_AHEAD = 16_000_000
# Sending a batch makes several copies of it, which a message with a huge attachment is not worth.
_TOO_LARGE_TO_SEND = 6_000_000


def batches(
    items: Iterable[Item], count: int, max_bytes: int = 1, size: Callable[[Item], int] | None = None
) -> Iterator[list[Item]]:
    """Yields lists of `count` items. Given each item's `size`, a list also ends on reaching `max_bytes`."""
    batch, used = [], 0
    for item in items:
        batch.append(item)
        used += size(item) if size else 0
        if len(batch) == count or used >= max_bytes:
            yield batch
            batch, used = [], 0
    if batch:
        yield batch


def map_ahead(
    work: Callable[[Item], Result],
    tasks: Iterable[tuple[Note, Item, int]],
    in_processes: bool,
    is_shared: Callable[[], bool],
) -> Generator[tuple[Note, Result], None, None]:
    """Yields each task's note with its result, in order, reading only a little ahead.

    A task is a note that stays in this process, the argument for `work`, and that argument's size in bytes.
    While `is_shared` says that the user is at work, it leaves them a core.
    """
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if not in_processes or workers == 1:
        yield from ((note, work(argument)) for note, argument, _ in tasks)
        return
    ahead: deque[tuple[Note, Callable[[], Result], int]] = deque()
    # Whatever takes the results is the narrowest place, so the workers give way to it.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context(_start_method()), initializer=serve_parent, initargs=(_NICENESS,)
    )
    try:
        for note, argument, size in tasks:
            if size > _TOO_LARGE_TO_SEND:
                ahead.append((note, partial(work, argument), size))
            else:
                ahead.append((note, pool.submit(work, argument).result, size))
            most = workers - 2 if is_shared() else 4 * workers
            while len(ahead) > most or sum(size for *_, size in ahead) > _MAX_BYTES_AHEAD:
                note, result, _ = ahead.popleft()
                yield note, result()
        yield from ((note, result()) for note, result, _ in ahead)
    except BrokenProcessPool as error:
        raise UserError("A process reading the mail was stopped. Try again to go on from here.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_method() -> str:
    """A fork has nothing to import and starts at once, but is safe only on Linux and with no other thread."""
    threads = Path("/proc/self/task")
    return "fork" if sys.platform == "linux" and len(list(threads.glob("*"))) == 1 else "spawn"


def serve_parent(niceness: int) -> None:
    """Makes a worker process leave Ctrl+C to its parent, and end when the parent does, even if killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    if niceness:
        _lower_priority(niceness)
    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def collect_seldom() -> None:
    """Importing modules and reading mail make many objects and hardly any cycles."""
    gc.set_threshold(50_000)


def _lower_priority(niceness: int) -> None:
    if sys.platform == "win32":
        import ctypes  # Nothing else needs it.

        kernel = ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL_PRIORITY_CLASS)  # -1 is this process
    else:
        os.nice(niceness)
