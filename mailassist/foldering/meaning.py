"""A message as embeddings: its people and words as trained here, and its text in the shipped vectors."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from mailassist.embeddings.multilingual import DIMENSIONS
from mailassist.embeddings.numbering import Numbering
from mailassist.embeddings.simd import add_to, kernel, load
from mailassist.embeddings.texts import centre_of, embed
from mailassist.embeddings.vectors import Embeddings, centred, unit_rows
from mailassist.foldering.features import MAX_RECIPIENTS
from mailassist.mail.digest import Digest

PART = 100
TRAINED_WIDTH = 3 * PART
WIDTH = TRAINED_WIDTH + DIMENSIONS
PART_BOUNDS = (0, PART, 2 * PART, TRAINED_WIDTH, WIDTH)  # Sender, recipients, words and shipped text.
_WORDS_READ = 250
_SPACE = "\0"  # This stands in for a space in an address, which would split it.
_MAX_WORDS, _MAX_PEOPLE = 50_000, 30_000  # These are the most frequent.
_COMMON_RANK = 200  # Words more frequent than this say little, and count for less.


class _Table:
    """Sums the vectors of each text's distinct words. The last row stands for any unknown word."""

    def __init__(self, numbering: Numbering, matrix: np.ndarray) -> None:
        self.numbering, self.matrix = numbering, np.ascontiguousarray(matrix, np.float32)

    @classmethod
    def of(cls, keys: list[str], matrix: np.ndarray, unknown: np.ndarray) -> Self:
        numbering = Numbering()
        numbering.number([key.replace(" ", _SPACE) or _SPACE for key in keys], 1)
        return cls(numbering, np.vstack([matrix, unknown]))

    def sums(self, texts: Sequence[str], limit: int) -> np.ndarray:
        rows, ends, _ = self.numbering.number(texts, limit, adding=False)
        sums = np.zeros((len(texts), PART), np.float32)
        _add_rows(rows, ends, self.matrix, np.zeros(len(self.matrix), np.int32), sums)
        return unit_rows(sums)


class Meaning:
    """Without embeddings, as before the first training, only the shipped part is filled."""

    def __init__(self, embeddings: Embeddings | None = None, sample: Sequence[Digest] = ()) -> None:
        """What all of the `sample` has in common is taken out of the shipped part."""
        zero = np.zeros((1, PART), np.float32)
        self._words = self._people = _Table.of([], zero[:0], zero)
        if embeddings:
            words, people = embeddings.words, centred(embeddings.people.matrix[:_MAX_PEOPLE])
            rank = np.arange(min(len(words.keys), _MAX_WORDS), dtype=np.float32)[:, None]
            weighted = centred(words.matrix[:_MAX_WORDS]) * (rank / (rank + _COMMON_RANK))
            self._words = _Table.of(words.keys[:_MAX_WORDS], weighted, zero)
            self._people = _Table.of(embeddings.people.keys[1:_MAX_PEOPLE], people[1:], people[:1])
        self._centre = centre_of(embed(digest.text for digest in sample))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "words": self._words.numbering.table,
            "word_vectors": self._words.matrix,
            "people": self._people.numbering.table,
            "people_vectors": self._people.matrix,
            "centre": self._centre,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        meaning = cls()
        meaning._words = _Table(Numbering(arrays["words"]), arrays["word_vectors"])
        meaning._people = _Table(Numbering(arrays["people"]), arrays["people_vectors"])
        meaning._centre = arrays["centre"]
        return meaning

    def of_messages(self, digests: Sequence[Digest]) -> np.ndarray:
        """Gives the three trained parts side by side, each of length one."""
        return np.hstack(
            [
                self._people.sums([digest.sender.replace(" ", _SPACE) or _SPACE for digest in digests], 1),
                self._people.sums([digest.recipients for digest in digests], MAX_RECIPIENTS),
                self.of_words([digest.text for digest in digests]),
            ]
        )

    def of_words(self, texts: Sequence[str]) -> np.ndarray:
        return self._words.sums(texts, _WORDS_READ)

    def across_languages(self, texts: Sequence[str], *, as_mail: bool = True) -> np.ndarray:
        """Gives the shipped part. A folder's name is not mail, and has none of the mailbox's manner."""
        vectors = embed(texts)
        return unit_rows(vectors - as_mail * vectors.any(axis=1, keepdims=True) * self._centre)


@kernel
def _add_rows(
    rows: np.ndarray, ends: np.ndarray, matrix: np.ndarray, used: np.ndarray, sums: np.ndarray
) -> None:
    at = 0
    for text in range(len(ends)):
        while at < ends[text]:
            row, at = rows[at], at + 1
            if used[row] != text + 1:
                used[row] = text + 1
                add_to(sums, text, 0, 1, load(matrix, row if row >= 0 else len(matrix) - 1, 0, PART))
