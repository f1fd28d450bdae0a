"""A message's keywords: TF-IDF phrases, weighed by their place and grammar, and shown as written."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from mailassist.tagging.passage import read
from mailassist.tagging.phrases import Phrases, phrases
from mailassist.tagging.rarity import Rarity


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
