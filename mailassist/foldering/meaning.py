"""A message as embeddings: its sender's, its recipients' mean and its words' mean, each of length one."""

from collections.abc import Iterable

import numpy as np

from mailassist.embeddings.vectors import UNKNOWN, Embeddings, Vectors, unit_rows
from mailassist.foldering.terms import MAX_RECIPIENTS
from mailassist.mail.digest import Digest

PART = 100
WIDTH = 3 * PART
QUANTUM = 127  # vectors of length one are kept as bytes
_MAX_CHARACTERS = 1500
_COMMON_RANK = 200  # words more frequent than this say little, and count for less


class Meaning:
    """Without embeddings, as before the first training, every vector is zero."""

    def __init__(self, embeddings: Embeddings | None) -> None:
        blank = Vectors([UNKNOWN], np.zeros((1, PART)))
        words, people = (embeddings.words, embeddings.people) if embeddings else (blank, blank)
        self._word_rows, self._people_rows = words.index, people.index
        rank = np.arange(len(words.keys), dtype=np.float32)[:, None]
        self._words = centred(words.matrix) * (rank / (rank + _COMMON_RANK))
        self._people = centred(people.matrix)

    def of_message(self, digest: Digest) -> np.ndarray:
        people = self.of_people([digest.sender, *digest.recipients.split()[:MAX_RECIPIENTS]])
        parts = np.empty((3, PART), np.float32)
        parts[0], parts[1] = people[0], people[1:].sum(axis=0)
        parts[2] = self.of_text(digest)
        return unit_rows(parts).ravel()

    def of_people(self, addresses: list[str]) -> np.ndarray:
        return self._people[[self._people_rows.get(address, 0) for address in addresses]]

    def of_text(self, digest: Digest) -> np.ndarray:
        return self.of_words(digest.text[:_MAX_CHARACTERS].split())

    def of_words(self, words: list[str]) -> np.ndarray:
        rows = [row for row in map(self._word_rows.get, dict.fromkeys(words)) if row is not None]
        return self._words[rows].sum(axis=0)


def text_vectors(meaning: Meaning, digests: Iterable[Digest]) -> np.ndarray:
    """One compact row for each message."""
    sums = np.fromiter(map(meaning.of_text, digests), np.dtype((np.float32, PART)))
    return np.rint(unit_rows(sums) * QUANTUM).astype(np.int8)


def centred(matrix: np.ndarray) -> np.ndarray:
    """Trained vectors all lean one way, which would make everything look alike."""
    unit = unit_rows(matrix)
    return unit_rows(unit - unit.mean(axis=0)) if len(matrix) else matrix
