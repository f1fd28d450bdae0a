"""A message as embeddings: its sender's, its recipients' mean and its words' mean, each of length one."""

from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from mailassist.embeddings.vectors import UNKNOWN, Embeddings, Vectors, unit_rows
from mailassist.foldering.terms import MAX_RECIPIENTS
from mailassist.mail.digest import Digest

PART = 100
WIDTH = 3 * PART
QUANTUM = 127  # vectors of length one are kept as bytes
_MAX_CHARACTERS = 1500
_MAX_WORDS, _MAX_PEOPLE = 50_000, 30_000  # the most frequent
_COMMON_RANK = 200  # words more frequent than this say little, and count for less


class Meaning:
    """Without embeddings, as before the first training, every vector is zero."""

    def __init__(self, embeddings: Embeddings | None) -> None:
        blank = Vectors([UNKNOWN], np.zeros((1, PART)))
        words, people = (embeddings.words, embeddings.people) if embeddings else (blank, blank)
        rank = np.arange(min(len(words.keys), _MAX_WORDS), dtype=np.float32)[:, None]
        weighted = centred(words.matrix[:_MAX_WORDS]) * (rank / (rank + _COMMON_RANK))
        self._words = Vectors(words.keys[:_MAX_WORDS], weighted)
        self._people = Vectors(people.keys[:_MAX_PEOPLE], centred(people.matrix[:_MAX_PEOPLE]))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self._words.to_arrays("word_") | self._people.to_arrays("people_")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        meaning = cls(None)
        meaning._words, meaning._people = (Vectors.from_arrays(arrays, each) for each in ("word_", "people_"))
        return meaning

    def of_message(self, digest: Digest) -> np.ndarray:
        people = self.of_people([digest.sender, *digest.recipients.split()[:MAX_RECIPIENTS]])
        parts = np.empty((3, PART), np.float32)
        parts[0], parts[1] = people[0], people[1:].sum(axis=0)
        parts[2] = self.of_text(digest)
        return unit_rows(parts).ravel()

    def of_people(self, addresses: list[str]) -> np.ndarray:
        return self._people.matrix.take([self._people.index.get(address, 0) for address in addresses], axis=0)

    def of_text(self, digest: Digest) -> np.ndarray:
        return self.of_words(digest.text[:_MAX_CHARACTERS].split())

    def of_words(self, words: list[str]) -> np.ndarray:
        rows = [row for row in map(self._words.index.get, dict.fromkeys(words)) if row is not None]
        return self._words.matrix.take(rows, axis=0).sum(axis=0)


def text_vectors(meaning: Meaning, digests: Iterable[Digest]) -> np.ndarray:
    """One compact row for each message."""
    sums = np.fromiter(map(meaning.of_text, digests), np.dtype((np.float32, PART)))
    return np.rint(unit_rows(sums) * QUANTUM).astype(np.int8)


def centred(matrix: np.ndarray) -> np.ndarray:
    """Trained vectors all lean one way, which would make everything look alike."""
    unit = unit_rows(matrix)
    return unit_rows(unit - unit.mean(axis=0)) if len(matrix) else matrix
