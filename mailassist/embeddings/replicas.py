"""Gives each thread its own copy of the busiest rows, which would otherwise bounce between cores."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

_BUSY_ROWS = 512  # about what a core's own cache holds


class Replicas:
    """The copies follow the shared rows in one matrix: thread t finds busy row i at offset(t) + i."""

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
