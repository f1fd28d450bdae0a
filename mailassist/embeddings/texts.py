"""Places whole texts among the shipped vectors, as the weighted sums of their words."""

import threading
from array import array
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from mailassist.embeddings.multilingual import CODES, DIMENSIONS, shipped_table, spaced_words
from mailassist.embeddings.numbering import Numbering, words_in
from mailassist.embeddings.simd import add_to, kernel, load, prefetch_item
from mailassist.embeddings.vectors import unit_rows
from mailassist.parallel import batches

MAX_CHARACTERS = 2_000  # What a message is about shows before this.
_CENTRE_DOUBT = 20  # The mean of a few messages is their topic rather than the mailbox's manner.
_WORDS_REMEMBERED, _BATCH = 200_000, 250
_PER_CODE = DIMENSIONS // CODES
_lock = threading.Lock()  # Each account's watcher may have a model of its own.


def embed(texts: Iterable[str]) -> np.ndarray:
    """Gives a float32 row of length one for each text, or of zeros if none of its words is known.

    A text may be as written, or a digest's tokens. Only its first MAX_CHARACTERS count.
    """
    sums = [np.zeros((0, DIMENSIONS), np.float32)]
    for batch in batches((spaced_words(text[:MAX_CHARACTERS]) for text in texts), _BATCH):
        with _lock:
            if len(_vocabulary().bounds) > _WORDS_REMEMBERED:
                _vocabulary.cache_clear()
            sums.append(_vocabulary().sums(batch))
    return unit_rows(np.concatenate(sums))


def centre_of(vectors: np.ndarray) -> np.ndarray:
    """Gives what all of a user's mail has in common, which says nothing about one message."""
    return vectors.sum(axis=0, dtype=np.float32) / (len(vectors) + _CENTRE_DOUBT)


class _Vocabulary:
    """The words met so far, each with the rows and weights of its parts."""

    def __init__(self) -> None:
        self._numbering = Numbering()
        self.bounds, self._rows, self._weights = array("i", [0]), array("i"), array("f")

    def sums(self, texts: Sequence[str]) -> np.ndarray:
        table, (words, ends, new_words) = shipped_table(), self._numbering.number(texts, MAX_CHARACTERS)
        for word in words_in(new_words):
            for row, weight in table.parts(word):
                self._rows.append(row)
                self._weights.append(weight)
            self.bounds.append(len(self._rows))
        sums, counts = np.zeros((len(texts), DIMENSIONS), np.float32), np.zeros(len(self.bounds), np.int16)
        parts = map(np.asarray, (self.bounds, self._rows, self._weights))
        _add_words(words, ends, *parts, table.codes, table.codebooks.reshape(CODES, -1), counts, sums)
        return sums


_vocabulary = cache(_Vocabulary)


@kernel
def _add_words(
    words: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    codebooks: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """A repeated word counts for only a little more."""
    start = 0
    for text in range(len(ends)):
        for at in range(start, ends[text]):
            counts[words[at]] += 1
            for part in range(bounds[words[at]], bounds[words[at] + 1]):
                prefetch_item(codes[rows[part]], CODES - 1)
        for at in range(start, ends[text]):
            word = words[at]
            repeats, counts[word] = np.sqrt(np.float32(counts[word])), 0
            for part in range(bounds[word], bounds[word + 1] if repeats else bounds[word]):
                weight, row = repeats * weights[part], codes[rows[part]]
                for code in range(CODES):
                    numbers = load(codebooks, code, _PER_CODE * row[code], _PER_CODE)
                    add_to(sums, text, _PER_CODE * code, weight, numbers)
        start = ends[text]
