"""Finds the taxonomy's cue words and hints in a passage."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from mailassist.tagging.lexicon import TRAITS, lexicon
from mailassist.tagging.passage import Passage, split_words
from mailassist.tagging.taxonomy import taxonomy

_HALF_STRENGTH_AT = 120  # words into the message
_INSIDE_A_LONGER_CUE = 0.4  # "football" in "fantasy football"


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
