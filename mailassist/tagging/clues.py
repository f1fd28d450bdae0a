"""What the tagger notices in one message: its cue words, its sense, its wording and its manner."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mailassist.tagging.passage import Passage, read, split_words
from mailassist.tagging.taxonomy import taxonomy
from mailassist.tagging.words import TRAITS, lexicon

_HALF_STRENGTH_AT = 120  # words into the message
_INSIDE_A_LONGER_CUE = 0.4  # "football" in "fantasy football"

_SUBJECT_WEIGHT = 1.5
_HALF_WEIGHT_AT = 100  # words into the message
_STEPS_PER_DEVIATION = 3  # about the best spacing of 16 levels over a normal distribution
_JOINS = re.compile(r"[-.']")

_WORDS_READ = 200

# The columns of Clues.cues.
CUE_SIGNALS = SURE, SURE_RARE, SURE_IN_SUBJECT, HINT, HINT_RARE, HINT_IN_SUBJECT, DISTINCT = range(7)

_VOICES = [
    frozenset(words.split())
    for words in (
        "i i'm i've i'll me my",
        "you your",
        "we our us",
        "he she his her said",
        "please thank thanks",
    )
]
_PRICE = re.compile("[$£€]")


@dataclass(frozen=True, eq=False, slots=True)
class Cue:
    topic: int  # its place in the taxonomy
    is_sure: bool  # or only a hint
    words: list[str]
    needs_capital: bool
    rare: float  # 0 to 1


class Hit(NamedTuple):
    cue: Cue
    start: int  # of its first occurrence
    strength: float

    @property
    def places(self) -> range:
        return range(self.start, self.start + len(self.cue.words))


def find_cues(passage: Passage) -> list[Hit]:
    words, (single, by_last_two) = passage.words, _index()
    starts: dict[Cue, list[int]] = defaultdict(list)
    in_phrase: set[int] = set()
    for end, pair in enumerate(pairwise(words), 2):
        for cue in by_last_two.get(pair, ()):
            start = end - len(cue.words)
            if start >= 0 and words[start : end - 2] == cue.words[:-2]:
                starts[cue].append(start)
                in_phrase.update(range(start, end))
    for place, word in enumerate(words):
        for cue in single.get(word, ()):
            if not (cue.needs_capital and passage.written[place].islower()):
                starts[cue].append(place)
    hits = []
    for cue, (first, *others) in starts.items():
        strength = (1 + 0.6 * math.log1p(len(others))) / (1 + first / _HALF_STRENGTH_AT)
        is_inside = len(cue.words) == 1 and first in in_phrase
        hits.append(Hit(cue, first, strength * _INSIDE_A_LONGER_CUE if is_inside else strength))
    return hits


@cache
def _index() -> tuple[dict[str, list[Cue]], dict[tuple[str, str], list[Cue]]]:
    """Cues of one word by that word, and longer ones by their last two."""
    single: dict[str, list[Cue]] = defaultdict(list)
    by_last_two: dict[tuple[str, str], list[Cue]] = defaultdict(list)
    for index, topic in enumerate(taxonomy()):
        for phrase in (*topic.cues, *topic.hints):
            cue = _cue(index, phrase, phrase in topic.cues)
            for form in _forms(cue.words[-1]):
                (single[form] if len(cue.words) == 1 else by_last_two[cue.words[-2], form]).append(cue)
    return single, by_last_two


def _cue(topic: int, phrase: str, is_sure: bool) -> Cue:
    words = [word.casefold().removesuffix("'s") for word in split_words(phrase)]
    # People type "paypal" too. Only a name that is also a word, like "Warriors", needs its capital.
    is_also_a_word = len(phrase) <= 3 or (words[0] in lexicon().rows and _trait(words[0], "name") < 0.9)
    rare = min(1.0, sum(_trait(word, "rare") for word in words))
    return Cue(topic, is_sure, words, not phrase.islower() and is_also_a_word, rare)


def _trait(word: str, trait: str) -> float:
    return float(lexicon().traits[lexicon().rows.get(word, -1), TRAITS.index(trait)])


def _forms(word: str) -> list[str]:
    if word.endswith(("ss", "x", "ch", "sh")):
        return [word, word + "es"]
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return [word, word[:-1] + "ies"]
    return [word, word + "s"] if len(word) > 2 else [word]


class Sense(NamedTuple):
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

    def meaning(self, passage: Passage) -> Sense:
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
        return Sense(total / length, places, parts / length)

    def _rows_outside_lexicon(self, word: str) -> list[int]:
        rows = (self._other_rows.get(part) or lexicon().rows.get(part) for part in _JOINS.split(word))
        return [row for row in rows if row is not None]


@cache
def shipped_vectors() -> WordVectors:
    with (files("mailassist_models") / "tag-vectors.npz").open("rb") as file, np.load(file) as arrays:
        return WordVectors(arrays)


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


class Clues(NamedTuple):
    passage: Passage
    meaning: Sense
    hits: list[Hit]
    cues: np.ndarray  # a row for each tag
    manner: list[float]  # tells a newsletter from a note, whatever they are about


def clues_of(subject: str, body: str, vectors: WordVectors) -> Clues:
    passage = read(subject, body)
    hits = find_cues(passage)
    cues = np.zeros((len(taxonomy()), len(CUE_SIGNALS)), np.float32)
    for hit in hits:
        row, column = cues[hit.cue.topic], SURE if hit.cue.is_sure else HINT
        row[column] += hit.strength
        row[column + 1] += hit.strength * hit.cue.rare**2
        row[column + 2] += hit.start < passage.subject_length
        row[DISTINCT] += 1
    return Clues(passage, vectors.meaning(passage), hits, cues, _manner(subject, body, passage))


def _manner(subject: str, body: str, passage: Passage) -> list[float]:
    length = len(passage.words) + 5
    subject, body, marks = (
        subject.lower(),
        (body[:10_000] + body[10_000:][-3_000:]).lower(),
        "".join(passage.gaps),
    )
    initials = "".join([word[0] for word in passage.written])
    return [
        subject.startswith("re:"),
        subject.startswith("fw"),
        "unsubscribe" in body,
        math.sqrt(min(body.count("http"), 20)) / 3,
        math.log(length) / 4,
        *(3 * math.sqrt(sum(map(voice.__contains__, passage.words)) / length) for voice in _VOICES),
        *(2 * math.sqrt(sum(map(kind, initials)) / length) for kind in (str.isdigit, str.isupper)),
        "?" in marks,
        "!" in marks,
        bool(_PRICE.search(marks)),
    ]
