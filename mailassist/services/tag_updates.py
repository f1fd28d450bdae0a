"""Tags the messages that have not been tagged yet, on every core when there are many."""

import multiprocessing
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing

from threadpoolctl import threadpool_limits

from mailassist.errors import UserError
from mailassist.progress import Progress, silent
from mailassist.services.preparing import serve_parent
from mailassist.services.tag_edits import save_tags
from mailassist.services.tag_habits import Habits, Read, read_originals
from mailassist.store import tags as stored
from mailassist.store.library import Library

# A batch holds the write lock, so it is kept short enough that a filing never notices.
_BATCH_MESSAGES = 100
_BATCH_BYTES = 2_000_000
# Below this many messages, starting processes takes longer than the work.
_WORTH_PROCESSES = 3000
_MAX_WORKERS = 6

Batch = list[tuple[int, bytes]]


def update_tags(library: Library, progress: Progress = silent, again: bool = False) -> int:
    """Tags newest first, and returns how many. `again` includes those tagged before."""
    if again:
        with library.transaction():
            stored.mark_all_untagged(library)
    waiting = stored.untagged_ids(library)
    if not waiting:
        return 0
    progress("Tagging", 0, len(waiting))
    habits, done = Habits(library), 0
    batches = _batches(stored.originals(library, waiting))
    with closing(_read_all(batches, len(waiting) >= _WORTH_PROCESSES)) as results:
        for read in results:
            habits.catch_up()
            habits.lessons()  # may take a while, so it comes before the lock
            with library.transaction():
                habits.catch_up()
                for message, (reading, sender) in read.items():
                    save_tags(library, habits.tree, message, habits.tags(reading, sender))
                stored.mark_tagged(library, read)
            done += len(read)
            progress("Tagging", done, len(waiting))
    return done


def _batches(originals: Iterable[tuple[int, bytes]]) -> Iterator[Batch]:
    batch, size = [], 0
    for message, raw in originals:
        batch.append((message, raw))
        size += len(raw)
        if len(batch) == _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_all(batches: Iterable[Batch], in_processes: bool) -> Generator[Read, None, None]:
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if workers == 1 or not in_processes:
        yield from map(_read, batches)
        return
    ahead: deque[Future[Read]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=serve_parent)
    try:
        for batch in batches:
            if len(batch[-1][1]) > _BATCH_BYTES:  # sending a huge message would copy it several times
                yield _read(batch)
            else:
                ahead.append(pool.submit(_read, batch))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)
    except BrokenProcessPool as error:
        raise UserError("A process tagging the mail was stopped. Try again to go on from here.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _read(batch: Batch) -> Read:
    with threadpool_limits(1):  # the matrices are too small for threads to help
        return read_originals(batch)
