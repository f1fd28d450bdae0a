"""A message's built-in tags, and the words that led to each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mailassist.tagging.evidence import Evidence, evidence_of
from mailassist.tagging.language import is_english
from mailassist.tagging.meaning import shipped_vectors
from mailassist.tagging.scorer import Scorer, shipped_scorer
from mailassist.tagging.taxonomy import taxonomy

MAX_TAGS = 5
MAX_REASONS = 3
# A likely tag is always shown. Possible ones are added only until about two can be expected to fit.
_LIKELY, _POSSIBLE, _ENOUGH = 0.8, 0.35, 2.0
# A tag that only repeats what its child says goes after the others.
_REPEAT_PENALTY = 0.25

Found = dict[str, Sequence[str]]  # best first, with the words that led to each


class Reading(NamedTuple):
    tags: Found
    likeness: np.ndarray  # near for similar messages; zero when the tagger cannot read the message
    gist: list[str]  # its most telling words


def read_messages(texts: Iterable[tuple[str, str]]) -> list[Reading]:
    """For each subject and body, with the shipped models. Many at once are faster."""
    return readings(
        [evidence_of(subject, body, shipped_vectors()) for subject, body in texts], shipped_scorer()
    )


def readings(batch: Sequence[Evidence], scorer: Scorer) -> list[Reading]:
    if not batch:
        return []
    chances = scorer.chances(batch)
    return [
        Reading(
            {taxonomy()[tag].name: _reasons(evidence, tag, scorer) for tag in choose(row)},
            likeness,
            _nearest_words(evidence, evidence.meaning.vector),
        )
        if evidence.meaning.places and is_english(evidence.passage)
        else Reading({}, 0 * likeness, [])
        for evidence, row, likeness in zip(batch, chances, scorer.likenesses(batch, chances), strict=True)
    ]


def choose(chances: np.ndarray) -> list[int]:
    topics = taxonomy()
    chance = {tag: float(chances[tag]) for tag in np.flatnonzero(chances >= _POSSIBLE).tolist()}
    passing, expected = [], 0.0
    for tag in sorted(chance, key=lambda tag: (-chance[tag], -len(topics[tag].parents))):
        if chance[tag] >= _LIKELY or expected < _ENOUGH:
            passing.append(tag)
            expected += chance[tag]
    repeats = {parent for tag in passing for parent in topics[tag].parents}
    passing.sort(key=lambda tag: _REPEAT_PENALTY * (topics[tag].name in repeats) - chance[tag])
    return passing[:MAX_TAGS]


def _nearest_words(evidence: Evidence, vector: np.ndarray) -> list[str]:
    """The message's words that pull it most towards `vector`, as written."""
    pulls = evidence.meaning.parts @ vector
    best = np.argsort(-pulls)[:MAX_REASONS].tolist()
    strong = best[:1] + [word for word in best[1:] if pulls[word] > pulls[best[0]] / 2]
    places = [evidence.meaning.places[word] for word in strong]
    return [evidence.passage.written[place] for place in dict.fromkeys(places)]


def _reasons(evidence: Evidence, tag: int, scorer: Scorer) -> list[str]:
    topics = taxonomy()
    hits = [
        hit
        for hit in evidence.hits
        if hit.cue.topic == tag or topics[tag].name in topics[hit.cue.topic].parents
    ]
    if not hits:
        return _nearest_words(evidence, scorer.tag_vectors[tag])
    hits.sort(key=lambda hit: -hit.strength * hit.cue.rare * (1 + 2 * hit.cue.is_sure))
    reasons: list[str] = []
    for hit in hits:
        text = " ".join(evidence.passage.text(hit.start, hit.places.stop).split())
        if not any(text.lower() in other.lower() or other.lower() in text.lower() for other in reasons):
            reasons.append(text)
        if len(reasons) == MAX_REASONS:
            break
    return reasons
