"""Which ordinary words a message holds. Vectors blur the difference between them; this keeps it."""

import numpy as np

from mailassist.tagging.passage import Passage

_WORDS_READ = 200


def lexicon_rows(passage: Passage, limit: int) -> np.ndarray:
    """Of the distinct words near the start that are among the lexicon's `limit` commonest."""
    rows = np.unique(passage.rows[:_WORDS_READ])
    return rows[(rows >= 0) & (rows < limit)]


class Wording:
    def __init__(self, weights: np.ndarray) -> None:
        """A weight for each of the lexicon's commonest words; zero leaves a word out."""
        self._weights = weights
        self._columns = np.cumsum(weights > 0) - 1
        self.size = int(np.count_nonzero(weights))

    def of(self, passage: Passage) -> tuple[np.ndarray, np.ndarray]:
        """A sparse vector of length one: its columns and their values."""
        rows = lexicon_rows(passage, len(self._weights))
        rows = rows[self._weights[rows] > 0]
        values = self._weights[rows]
        return self._columns[rows], values / max(float(np.sqrt(values @ values)), 1e-9)
