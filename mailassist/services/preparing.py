"""Parses and tokenises mail ahead of the importer, on the other cores when there is enough of it."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import TypeVar

from mailassist.errors import UserError
from mailassist.mail.digest import digest_of
from mailassist.mail.parsing import parse_message
from mailassist.store.mail import Rows, rows_of

Tag = TypeVar("Tag")
Unparsed = Sequence[tuple[bytes, int | None]]  # each message's bytes, and the date to fall back on
Prepared = list[Rows]

# Below this many bytes, starting processes takes longer than the work.
_WORTH_PROCESSES = 4_000_000
# One writer cannot keep up with more.
_MAX_WORKERS = 4
_MAX_BYTES_AHEAD = 16_000_000
# Sending a batch makes several copies of it, which a message with a huge attachment is not worth.
_TOO_LARGE_TO_SEND = 6_000_000


def prepare(batch: Unparsed) -> Prepared:
    messages = ((raw, parse_message(raw, date)) for raw, date in batch)
    return [rows_of(raw, message, digest_of(message)) for raw, message in messages]


def prepare_all(
    batches: Iterable[tuple[Tag, Unparsed]], total_bytes: int
) -> Generator[tuple[Tag, Prepared], None, None]:
    """Each batch's tag with its result, in order, reading only a little ahead."""
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if total_bytes < _WORTH_PROCESSES or workers == 1:
        yield from ((tag, prepare(batch)) for tag, batch in batches)
        return
    ahead: deque[tuple[Tag, Callable[[], Prepared], int]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        for tag, batch in batches:
            size = sum(len(raw) for raw, _ in batch)
            if size > _TOO_LARGE_TO_SEND:
                ahead.append((tag, partial(prepare, batch), size))
            else:
                ahead.append((tag, pool.submit(prepare, batch).result, size))
            while len(ahead) > 2 * workers or sum(size for *_, size in ahead) > _MAX_BYTES_AHEAD:
                tag, result, _ = ahead.popleft()
                yield tag, result()
        yield from ((tag, result()) for tag, result, _ in ahead)
    except BrokenProcessPool as error:
        raise UserError("A process reading the mail was stopped. Import again to go on from here.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    serve_parent()
    gc.set_threshold(50_000)  # parsing makes many objects and hardly any cycles


def serve_parent() -> None:
    """Makes a worker process leave Ctrl+C to its parent, and end when the parent does, even if killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
