"""What a passage is about, as a weighted sum of word vectors."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from mailassist.tagging.lexicon import TRAITS, lexicon
from mailassist.tagging.passage import Passage

_SUBJECT_WEIGHT = 1.5
_HALF_WEIGHT_AT = 100  # words into the message
_STEPS_PER_DEVIATION = 3  # about the best spacing of 16 levels over a normal distribution
_JOINS = re.compile(r"[-.']")


class Meaning(NamedTuple):
    vector: np.ndarray  # of length one, or zero when no word is known
    places: list[int]  # where each distinct known word first stands in the passage
    parts: np.ndarray  # each such word's share of the vector


class WordVectors:
    """Four bits a number. The rows are the lexicon's, followed by those of a few other words."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._packed = arrays["packed"]
        known = lexicon()
        others = arrays["other_words"].tobytes().decode().split()
        self._other_rows = {word: row for row, word in enumerate(others, len(known.rows))}
        traits = known.traits[np.minimum(np.arange(len(self._packed)), len(known.rows))]
        rare, name = traits[:, TRAITS.index("rare")], traits[:, TRAITS.index("name")]
        self._weights = (np.minimum(rare, 0.75) ** 1.5 * (1 - name / 2)).astype(np.float32)
        # One lookup turns a byte into its two numbers.
        levels = np.arange(16, dtype=np.float32) - 7.5
        self._pairs = (levels[:, None] + 1j * levels).astype(np.complex64).ravel()

    @staticmethod
    def to_arrays(words: list[str], unit: np.ndarray) -> dict[str, np.ndarray]:
        steps = unit * np.sqrt(unit.shape[1]) * _STEPS_PER_DEVIATION
        levels = np.clip(np.floor(steps) + 8, 0, 15).astype(np.uint8)
        others = " ".join(words[len(lexicon().rows) :])
        return {
            "packed": levels[:, ::2] << 4 | levels[:, 1::2],
            "other_words": np.frombuffer(others.encode(), np.uint8),
        }

    def meaning(self, passage: Passage) -> Meaning:
        squares: dict[int, float] = {}
        places = []
        lexicon_rows = passage.rows.tolist()
        for place in np.flatnonzero(~passage.empty).tolist():
            weight = _SUBJECT_WEIGHT if place < passage.subject_length else 1 / (1 + place / _HALF_WEIGHT_AT)
            known = lexicon_rows[place]
            for row in (known,) if known >= 0 else self._rows_outside_lexicon(passage.words[place]):
                if row not in squares:
                    places.append(place)
                squares[row] = squares.get(row, 0) + weight * weight
        rows = np.fromiter(squares, int, len(squares))
        weights = np.sqrt(np.fromiter(squares.values(), np.float32, len(squares))) * self._weights[rows]
        parts = self._pairs.take(self._packed[rows]).view(np.float32) * weights[:, None]
        total = parts.sum(axis=0)
        length = max(float(np.sqrt(total @ total)), 1e-9)
        return Meaning(total / length, places, parts / length)

    def _rows_outside_lexicon(self, word: str) -> list[int]:
        rows = (self._other_rows.get(part) or lexicon().rows.get(part) for part in _JOINS.split(word))
        return [row for row in rows if row is not None]


@cache
def shipped_vectors() -> WordVectors:
    with (files("mailassist_models") / "tag-vectors.npz").open("rb") as file, np.load(file) as arrays:
        return WordVectors(arrays)
