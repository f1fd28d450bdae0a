"""Runs a kernel over shuffled chunks of a corpus on several threads, with a falling learning rate."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from queue import SimpleQueue

import numpy as np

from mailassist.embeddings.corpus import Corpus
from mailassist.embeddings.simd import WIDTH, aligned_zeros
from mailassist.progress import Progress

# Learns from these sequences at this rate, with this random seed. Each has its own scratch memory.
Worker = Callable[[np.ndarray, float, int], None]

_CHUNK_WORDS = 40_000  # a few hundredths of a second
_MIN_CHUNKS = 100  # so that the rate falls smoothly on a small corpus too
_PATIENCE_SECONDS = 0.2

_BUSY_ROWS = 512  # about what a core's own cache holds


def default_threads() -> int:
    # Past eight, threads mostly overwrite each other's updates.
    return min(os.cpu_count() or 1, 8)


def random_rows(rows: int, dimensions: int, generator: np.random.Generator) -> np.ndarray:
    """Small starting vectors. The padding up to a multiple of WIDTH is zero, and training leaves it so."""
    matrix = aligned_zeros(rows, -(-dimensions // WIDTH) * WIDTH)
    generator.random(dtype=np.float32, out=matrix)
    matrix -= 0.5
    matrix *= 2 / dimensions
    matrix[:, dimensions:] = 0
    return matrix


def run_epochs(
    workers: Sequence[Worker],
    corpus: Corpus,
    epochs: int,
    rate: float,
    generator: np.random.Generator,
    progress: Progress,
) -> None:
    """Workers share the model without locks (Hogwild). `progress` is called on the calling thread."""
    total = epochs * len(corpus.items)
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def work(sequences: np.ndarray, done: int, seed: int) -> None:
        worker = idle.get()
        try:
            worker(sequences, rate * (1 - done / total), seed)
        finally:
            idle.put(worker)

    # Only a few chunks are queued ahead, so a callback that blocks pauses the training.
    queued: deque[tuple[Future[None], int]] = deque()

    def finish_oldest() -> None:
        future, done = queued.popleft()
        progress("Learning", done, total)
        while not wait([future], _PATIENCE_SECONDS).done:  # the first chunk may be compiling
            progress("Learning", done, total)
        future.result()

    with ThreadPoolExecutor(len(workers)) as pool:
        for sequences, done in _chunks(corpus, epochs, generator):
            queued.append((pool.submit(work, sequences, done, int(generator.integers(1 << 62))), done))
            if len(queued) > 3 * len(workers):
                finish_oldest()
        while queued:
            finish_oldest()
    progress("Learning", total, total)


def _chunks(corpus: Corpus, epochs: int, generator: np.random.Generator) -> Iterator[tuple[np.ndarray, int]]:
    """Sequence numbers, and how many words came before them."""
    lengths = np.diff(corpus.bounds)
    size = min(_CHUNK_WORDS, epochs * len(corpus.items) // _MIN_CHUNKS + 1)
    done = 0
    for _ in range(epochs):
        order = generator.permutation(len(lengths))
        cuts = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1
        for sequences in np.split(order, cuts):
            yield sequences, done
            done += int(lengths[sequences].sum())


class Replicas:
    """Gives each thread its own copy of the busiest rows, which would otherwise bounce between cores.

    The copies follow the shared rows in one matrix: thread t finds busy row i at offset(t) + i.
    """

    def __init__(self, shared_rows: int, threads: int) -> None:
        self._shared_rows = shared_rows
        self._threads = threads
        self._merging = threading.Lock()
        self.busy = min(_BUSY_ROWS, shared_rows) if threads > 1 else 0
        self.rows = self.offset(threads)

    def offset(self, thread: int) -> int:
        return self._shared_rows + thread * self.busy

    @contextmanager
    def borrowed(self, thread: int, matrices: Sequence[np.ndarray]) -> Iterator[None]:
        """Refreshes the thread's copies, and afterwards merges what it learnt."""
        own = slice(self.offset(thread), self.offset(thread + 1))
        originals = [matrix[: self.busy].copy() for matrix in matrices]
        for matrix, original in zip(matrices, originals, strict=True):
            matrix[own] = original
        yield
        for matrix, original in zip(matrices, originals, strict=True):
            change = matrix[own]
            change -= original
            # Every thread corrects the same errors in these rows, so a sum would overshoot.
            change /= self._threads
            with self._merging:
                matrix[: self.busy] += change
