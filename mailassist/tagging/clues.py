"""What the tagger notices in one message: its cue words, its sense, its wording and its manner.

The taxonomy's cues are English. Mail in another language meets them through the glossary.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import compress, count, pairwise
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.multilingual import shipped_table, spaced_words
from mailassist.tagging.passage import Passage, is_english, read, split_words
from mailassist.tagging.taxonomy import taxonomy
from mailassist.tagging.words import ENGLISH, lexicon, stop_words

# The columns of Clues.cues.
CUE_SIGNALS = SURE, SURE_RARE, SURE_IN_SUBJECT, HINT, HINT_RARE, HINT_IN_SUBJECT, DISTINCT = range(7)

_CUE_HALVED_AT, _WORD_HALVED_AT = 120, 100  # words into the message
_SUBJECT_WEIGHT = 1.5
_INSIDE_A_LONGER_CUE = 0.4  # "football" in "fantasy football"
_FARTHEST_PAIR = 3  # A translated cue's two words may be this far apart, as in "carte de crédit".
_LONGEST_ENDING = 3
_WORDS_IN_WORDING = 200
_VOICES = ("i i'm i've i'll me my", "you your", "we our us", "he she his her said", "please thank thanks")
_VOICE_OF = {word: voice for voice, words in enumerate(_VOICES) for word in words.split()}
_PRICE = re.compile("[$£€¥₹₽₩]")


@dataclass(frozen=True, eq=False, slots=True)
class Cue:
    topic: int  # its place in the taxonomy
    is_sure: bool  # or only a hint
    words: tuple[str, ...]
    is_name: bool
    needs_capital: bool
    rare: float  # 0 to 1


class Hit(NamedTuple):
    cue: Cue
    places: range  # of its first occurrence
    strength: float


class Sense(NamedTuple):
    """What a passage is about, as a weighted sum of multilingual vectors."""

    vector: np.ndarray  # of length one, or zero when no word is known
    places: list[int]  # where each distinct known word first stands in the passage
    parts: np.ndarray  # each such word's share of the vector


class Clues(NamedTuple):
    passage: Passage
    in_english: bool
    sense: Sense
    hits: list[Hit]
    cues: np.ndarray  # a row for each tag
    manner: list[float]  # tells a newsletter from a note, whatever they are about


def clues_of(subject: str, body: str, in_english: bool | None = None) -> Clues:
    """Reads a message. Fitting passes `in_english=False`, to read English as any other language is read."""
    passage = read(subject, body)
    if in_english is None:
        in_english = is_english(passage)
    hits = find_cues(passage)
    if not in_english:
        passage = _with_everyday_words_in_english(passage)
        hits = [hit for hit in hits if hit.cue.is_name] + _translated_cues(passage)
    totals: dict[int, list[float]] = defaultdict(lambda: [0.0] * len(CUE_SIGNALS))
    for cue, places, strength in hits:
        row, column = totals[cue.topic], SURE if cue.is_sure else HINT
        row[column] += strength
        row[column + 1] += strength * cue.rare**2
        row[column + 2] += places.start < passage.subject_length
        row[DISTINCT] += 1
    cues = np.zeros((len(taxonomy()), len(CUE_SIGNALS)), np.float32)
    if totals:
        cues[list(totals)] = list(totals.values())
    manner = _manner(subject, body, passage) + (_english_manner(passage) if in_english else [])
    return Clues(passage, in_english, sense_of(passage), hits, cues, manner)


# Sense


def sense_of(passage: Passage) -> Sense:
    squares: dict[int, float] = {}
    places = []
    for place in passage.content:
        nearness = _SUBJECT_WEIGHT if place < passage.subject_length else 1 / (1 + place / _WORD_HALVED_AT)
        for row, weight in _entries(passage.words[place]):
            if row in squares:
                squares[row] += (nearness * weight) ** 2
            else:
                squares[row] = (nearness * weight) ** 2
                places.append(place)
    parts = shipped_table().vectors(list(squares))
    weights = np.sqrt(np.fromiter(squares.values(), np.float32, len(squares)))
    total = weights @ parts
    length = max(math.sqrt(total @ total), 1e-9)
    parts *= (weights / length)[:, None]
    return Sense(total / length, places, parts)


@lru_cache(maxsize=20_000)
def _entries(word: str) -> list[tuple[int, float]]:
    """Finds a word's rows in the multilingual table, with their weights. A name says less of a subject."""
    share = 1 - lexicon().trait(word, "name") / 2
    return [
        (row, share * weight)
        for part in spaced_words(word).split()
        for row, weight in shipped_table().parts(part)
    ]


# Cues


def find_cues(passage: Passage) -> list[Hit]:
    words, index = passage.words, _index()
    starts: dict[Cue, list[int]] = defaultdict(list)
    in_phrase: set[int] = set()
    for place in compress(count(), map(index.__contains__, words)):
        single, by_word_before = index[words[place]]
        for cue in single:
            if not (cue.needs_capital and passage.written[place].islower()):
                starts[cue].append(place)
        for cue in by_word_before.get(words[place - 1], ()):
            start = place + 1 - len(cue.words)
            if start >= 0 and words[start:place] == cue.words[:-1]:
                starts[cue].append(start)
                in_phrase.update(range(start, place + 1))
    hits = []
    for cue, found in starts.items():
        share = _INSIDE_A_LONGER_CUE if len(cue.words) == 1 and found[0] in in_phrase else 1
        places = range(found[0], found[0] + len(cue.words))
        hits.append(Hit(cue, places, share * _strength(found[0], len(found))))
    return hits


def _strength(first: int, times: int) -> float:
    return (1 + 0.6 * math.log(times)) / (1 + first / _CUE_HALVED_AT)


@cache
def _index() -> dict[str, tuple[list[Cue], dict[str, list[Cue]]]]:
    """Lists cues by their last word: those of that one word, and longer ones by the word before it."""
    index: dict[str, tuple[list[Cue], dict[str, list[Cue]]]] = {}
    for cue in _all_cues():
        for form in _forms(cue.words[-1]):
            single, by_word_before = index.setdefault(form, ([], {}))
            (single if len(cue.words) == 1 else by_word_before.setdefault(cue.words[-2], [])).append(cue)
    return index


@cache
def _all_cues() -> list[Cue]:
    return [
        _cue(index, phrase, is_sure)
        for index, topic in enumerate(taxonomy())
        for is_sure, phrases in ((True, topic.cues), (False, topic.hints))
        for phrase in phrases
    ]


def _cue(topic: int, phrase: str, is_sure: bool) -> Cue:
    words = tuple(word.casefold().removesuffix("'s") for word in split_words(phrase))
    # People type "paypal" too. Only a name that is also a word, like "Warriors", needs its capital.
    is_name = not phrase.islower()
    is_also_a_word = len(phrase) <= 3 or (
        words[0] in lexicon().rows and lexicon().trait(words[0], "name") < 0.9
    )
    rare = min(1.0, sum(lexicon().trait(word, "rare") for word in words))
    return Cue(topic, is_sure, words, is_name, is_name and is_also_a_word, rare)


def _forms(word: str) -> list[str]:
    if word.endswith(("ss", "x", "ch", "sh")):
        return [word, word + "es"]
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return [word, word[:-1] + "ies"]
    return [word, word + "s"] if len(word) > 2 else [word]


# Cues in other languages


class Glossary:
    """For the multilingual table's rows that have one: the nearest word or pair of words among the cues."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._terms = [term.split() for term in arrays["terms"].tobytes().decode().splitlines()]
        self._nearest, self._trust = arrays["nearest"], arrays["trust"]

    def translate(self, passage: Passage) -> Iterator[tuple[int, str, float]]:
        """Yields English words in order, each with its place and a trust between 0 and 1."""
        for place in passage.content:
            for row, _ in _entries(passage.words[place]):
                if trust := self._trust.item(row):
                    for word in self._terms[self._nearest.item(row)]:
                        yield place, word, trust / 255


@cache
def shipped_glossary() -> Glossary:
    with (files("mailassist_models") / "tag-glossary.npz").open("rb") as file, np.load(file) as arrays:
        return Glossary(arrays)


@cache
def translatable_cues() -> dict[frozenset[str], list[Cue]]:
    """Lists the tags' names and their cues of one or two telling words by those words, in any order."""
    found: dict[frozenset[str], dict[int, Cue]] = defaultdict(dict)
    names = [_cue(index, topic.name, True) for index, topic in enumerate(taxonomy())]
    for cue in (*_all_cues(), *names):
        telling = [word for word in cue.words if word not in stop_words()[ENGLISH]]
        if 0 < len(telling) <= 2 and (len(cue.words) == 1 or not cue.is_name):
            # "Your order" is a sure cue, but "order" is only a hint.
            is_sure = cue.is_sure and (len(telling) == 2 or len(cue.words) == 1)
            if not cue.needs_capital:
                found[frozenset(telling)].setdefault(cue.topic, replace(cue, is_sure=is_sure))
    return {words: list(cues.values()) for words, cues in found.items()}


def _with_everyday_words_in_english(passage: Passage) -> Passage:
    words, content = list(passage.words), set(passage.content)
    for place, word in enumerate(passage.words):
        # In a script without spaces, a word may have been cut in two.
        joined = "" if passage.gaps[place + 1] else "".join(passage.words[place : place + 2])
        if english := _translations().get(joined) or _translation(word):
            words[place] = english
            content.add(place)
    return replace(passage, words=tuple(words), content=sorted(content))


@lru_cache(maxsize=20_000)
def _translation(word: str) -> str | None:
    stems = (f"{word[: len(word) - cut]}-" for cut in range(_LONGEST_ENDING + 1))
    return next(filter(None, map(_translations().get, (word, *stems))), None)


@cache
def _translations() -> dict[str, str]:
    lines = (files("mailassist_models") / "translations.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.partition(":") for line in lines if not line.startswith("#"))
    return {word: english for english, _, words in entries for word in words.casefold().split()}


def _translated_cues(passage: Passage) -> list[Hit]:
    words, cues = list(shipped_glossary().translate(passage)), translatable_cues()
    found: dict[frozenset[str], list[tuple[range, float]]] = defaultdict(list)
    for place, word, trust in words:
        found[frozenset([word])].append((range(place, place + 1), trust))
    for (start, one, trust), (last, other, others_trust) in pairwise(words):
        if last - start <= _FARTHEST_PAIR and one != other:
            found[frozenset([one, other])].append((range(start, last + 1), min(trust, others_trust)))
    hits = []
    for key, occurrences in found.items():
        if key in cues:
            places, trust = max(occurrences, key=lambda each: each[1])
            strength = trust * _strength(occurrences[0][0].start, len(occurrences))
            # A name that is written as in English has been found already.
            is_as_written = passage.words[places.start] in key
            hits += [Hit(cue, places, strength) for cue in cues[key] if not (cue.is_name and is_as_written)]
    return hits


# Wording and manner


def lexicon_rows(passage: Passage, limit: int) -> np.ndarray:
    """Finds the distinct words near the start that are among the lexicon's `limit` commonest."""
    rows = set(passage.facts["row"][:_WORDS_IN_WORDING].tolist())
    return np.array(sorted(row for row in rows if 0 <= row < limit), int)


class Wording:
    """Which ordinary English words a message holds. Vectors blur the difference between them."""

    def __init__(self, weights: np.ndarray) -> None:
        """Takes a weight for each of the lexicon's commonest words. Zero leaves a word out."""
        self._weights = weights
        self._columns = np.cumsum(weights > 0) - 1
        self.size = int(np.count_nonzero(weights))

    def of(self, passage: Passage) -> tuple[np.ndarray, np.ndarray]:
        """Gives a sparse vector of length one, as its columns and their values."""
        rows = lexicon_rows(passage, len(self._weights))
        rows = rows[self._weights[rows] > 0]
        values = self._weights[rows]
        return self._columns[rows], values / max(math.sqrt(values @ values), 1e-9)


def _manner(subject: str, body: str, passage: Passage) -> list[float]:
    subject, marks = subject.lower(), "".join(passage.gaps)
    return [
        subject.startswith("re:"),
        subject.startswith("fw"),
        math.sqrt(min(body.count("http", 0, 20_000), 20)) / 3,
        math.log(len(passage.words) + 5) / 4,
        "?" in marks,
        "!" in marks,
        bool(_PRICE.search(marks)),
        "nsubscribe" in body[:10_000] or "nsubscribe" in body[-3_000:],
    ]


def _english_manner(passage: Passage) -> list[float]:
    length = len(passage.words) + 5
    voices = Counter(map(_VOICE_OF.get, passage.words))
    return [
        *(3 * math.sqrt(voices[voice] / length) for voice in range(len(_VOICES))),
        *(2 * math.sqrt(np.count_nonzero(passage.facts[kind]) / length) for kind in ("number", "capital")),
    ]
