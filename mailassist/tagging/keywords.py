"""A message's keywords: TF-IDF phrases, weighed by their place and grammar, and shown as written."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from mailassist.tagging.passage import Passage, read
from mailassist.tagging.words import Rarity, lexicon

MAX_WORDS = 4
_LINKS = frozenset(["of", "de"])  # the stop words that may stand inside a phrase


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _words("the a an my our your his her their its this these some any")
_BEFORE_VERBS = _words("to i we you they he she it will would can could should please not i'll don't")
_PREPOSITIONS = _words("of for on in at with about from regarding")
_CALENDAR = _words(
    "monday tuesday wednesday thursday friday saturday sunday january february march april june july august"
    " september october november december jan feb apr aug sep sept oct nov dec day days week weeks month"
    " months year years morning afternoon evening night time hour hours minutes next last"
)


@dataclass(frozen=True)
class Phrases:
    """One entry for each place where a phrase occurs."""

    passage: Passage
    starts: np.ndarray
    ends: np.ndarray
    stems: list[tuple[str, ...]]  # equal for spellings that differ by case or plural
    signals: dict[str, np.ndarray]


def phrases(passage: Passage, rarity: Rarity) -> Phrases:
    words, content = passage.words, ~passage.empty
    joined = np.array([gap in ("", " ") for gap in passage.gaps])  # to the word before
    joined[[0, -1]] = False
    starts, ends = _spans(content, joined, _among(words, _LINKS))
    lasts, lengths = ends - 1, ends - starts
    word_stems = tuple(word.removesuffix("s") for word in words)
    stems = [word_stems[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def mean(values: np.ndarray) -> np.ndarray:
        totals = np.concatenate([[0], values.cumsum()])
        return (totals[ends] - totals[starts]) / lengths

    def before(values: np.ndarray) -> np.ndarray:
        return values[starts - 1] * joined[starts]

    def after(values: np.ndarray) -> np.ndarray:
        return values[ends % len(words)] * joined[ends]

    rare, noun, verb, adjective, adverb, name = lexicon().traits[passage.rows].T
    capital = np.array([word[0].isupper() for word in passage.written], bool) & content
    acronym = np.array([word.isupper() for word in passage.written], bool) & content
    proper = capital & (joined[:-1] | (name > 0.5))
    noun = np.maximum(noun, proper) * content
    verb = verb * ~proper
    idf = np.log(rarity.shares(words) + 0.004) / np.log(0.004)
    frequency = np.log(_counts(word_stems)) * content
    in_subject = _among(word_stems, frozenset(word_stems[: passage.subject_length])) & content
    repeats = np.log(_counts(stems))
    signals = {
        "tf-idf": mean(frequency * idf),
        "rare in the library": mean(idf),
        "rare in English": mean(rare),
        "last word rare": rare[lasts],
        "word repeats": repeats * (lengths == 1),
        "phrase repeats": repeats * (lengths > 1),
        "words in the subject": mean(in_subject),
        "stands in the subject": starts < passage.subject_length,
        "late": np.log1p(starts / 20),
        "two words": lengths == 2,
        "three words": lengths == 3,
        "four words": lengths == 4,
        "ends in a noun": noun[lasts],
        "starts with a verb": verb[starts],
        "verbs": mean(verb),
        "adverbs": mean(adverb),
        "names": mean(name),
        "lone name": name[starts] * (lengths == 1),
        "capitals": mean(proper),
        "acronyms": mean(acronym),
        "calendar words": mean(_among(words, _CALENDAR)),
        "after a determiner": before(_among(words, _DETERMINERS)),
        "after a preposition": before(_among(words, _PREPOSITIONS)),
        "where a verb would be": before(_among(words, _BEFORE_VERBS)) * verb[starts],
        "cut from a modifier": before((noun + adjective) * content),
        "cut from a noun": after(noun),
        "cuts a name": before(proper) * proper[starts] + after(proper) * proper[lasts],
        "opens a clause": ~joined[starts],
        "closes a clause": ~joined[ends],
    }
    return Phrases(passage, starts, ends, stems, signals)


def _spans(content: np.ndarray, joined: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every run of words that punctuation and stop words leave unbroken."""
    continues = np.append((content | links) & joined[:-1], False)
    starts = np.flatnonzero(content)
    all_starts, all_ends = [], []
    for length in range(1, MAX_WORDS + 1):
        whole = starts[content[starts + length - 1]]
        all_starts.append(whole)
        all_ends.append(whole + length)
        starts = starts[continues[starts + length]]
    return np.concatenate(all_starts), np.concatenate(all_ends)


def _among(words: list[str] | tuple[str, ...], wanted: frozenset[str]) -> np.ndarray:
    return np.fromiter(map(wanted.__contains__, words), bool, len(words))


def _counts(items: list[tuple[str, ...]] | tuple[str, ...]) -> np.ndarray:
    return np.fromiter(map(Counter(items).__getitem__, items), float, len(items))


def keywords(subject: str, body: str, rarity: Rarity, count: int = 5) -> list[str]:
    """Up to `count` phrases of the message, best first."""
    passage = read(subject, body)
    return [] if passage.empty.all() else best_phrases(phrases(passage, rarity), shipped_weights(), count)


def best_phrases(found: Phrases, weights: Mapping[str, float], count: int) -> list[str]:
    scores = np.array([weights[name] for name in found.signals]) @ np.array(list(found.signals.values()))
    chosen: list[str] = []
    taken: list[set[str]] = []
    for index in np.argsort(-scores, kind="stable").tolist():
        if len(chosen) == count:
            break
        stems = set(found.stems[index])
        if not any(_repeats(stems, other) for other in taken):
            taken.append(stems)
            chosen.append(found.passage.text(found.starts[index], found.ends[index]).removesuffix("'s"))
    return chosen


@cache
def shipped_weights() -> dict[str, float]:
    return json.loads((files("mailassist_models") / "keywords.json").read_bytes())


def _repeats(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= min(2, len(one), len(other))
