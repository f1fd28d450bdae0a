"""A message's tags, the words that led to each, and what the user's edits change in them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mailassist.tagging.clues import Clues, clues_of, shipped_vectors
from mailassist.tagging.passage import is_english
from mailassist.tagging.scorer import Scorer, shipped_scorer
from mailassist.tagging.taxonomy import taxonomy

MAX_TAGS = 5
MAX_REASONS = 3
# A likely tag is always shown. Possible ones are added only until about two can be expected to fit.
_LIKELY, _POSSIBLE, _ENOUGH = 0.8, 0.35, 2.0
# A tag that only repeats what its child says goes after the others.
_REPEAT_PENALTY = 0.25

Found = dict[str, Sequence[str]]  # best first, with the words that led to each

# How alike two messages must be for an edit to carry over. A missing tag does less harm than a wrong one.
_TO_ADD, _TO_REMOVE = 0.65, 0.55
_SAME_SENDER_BONUS = 0.2


class Reading(NamedTuple):
    tags: Found
    likeness: np.ndarray  # near for similar messages; zero when the tagger cannot read the message
    gist: list[str]  # its most telling words


def read_messages(texts: Iterable[tuple[str, str]]) -> list[Reading]:
    """For each subject and body, with the shipped models. Many at once are faster."""
    return readings([clues_of(subject, body, shipped_vectors()) for subject, body in texts], shipped_scorer())


def readings(batch: Sequence[Clues], scorer: Scorer) -> list[Reading]:
    if not batch:
        return []
    chances = scorer.chances(batch)
    return [
        Reading(
            {taxonomy()[tag].name: _reasons(clues, tag, scorer) for tag in choose(row)},
            likeness,
            _nearest_words(clues, clues.meaning.vector),
        )
        if clues.meaning.places and is_english(clues.passage)
        else Reading({}, 0 * likeness, [])
        for clues, row, likeness in zip(batch, chances, scorer.likenesses(batch, chances), strict=True)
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


def _nearest_words(clues: Clues, vector: np.ndarray) -> list[str]:
    """The message's words that pull it most towards `vector`, as written."""
    pulls = clues.meaning.parts @ vector
    best = np.argsort(-pulls)[:MAX_REASONS].tolist()
    strong = best[:1] + [word for word in best[1:] if pulls[word] > pulls[best[0]] / 2]
    places = [clues.meaning.places[word] for word in strong]
    return [clues.passage.written[place] for place in dict.fromkeys(places)]


def _reasons(clues: Clues, tag: int, scorer: Scorer) -> list[str]:
    topics = taxonomy()
    hits = [
        hit for hit in clues.hits if hit.cue.topic == tag or topics[tag].name in topics[hit.cue.topic].parents
    ]
    if not hits:
        return _nearest_words(clues, scorer.tag_vectors[tag])
    hits.sort(key=lambda hit: -hit.strength * hit.cue.rare * (1 + 2 * hit.cue.is_sure))
    reasons: list[str] = []
    for hit in hits:
        text = " ".join(clues.passage.text(hit.start, hit.places.stop).split())
        if not any(text.lower() in other.lower() or other.lower() in text.lower() for other in reasons):
            reasons.append(text)
        if len(reasons) == MAX_REASONS:
            break
    return reasons


class TagEdit(NamedTuple):
    tag: str
    wanted: bool
    sender: str
    likeness: np.ndarray


class TagEdits:
    """Carries the user's edits over to similar mail."""

    def __init__(self, edits: Sequence[TagEdit]) -> None:
        self._edits = edits
        self._likenesses = np.array([edit.likeness for edit in edits])
        self._senders = np.array([edit.sender for edit in edits])

    def applied(self, tags: Found, reading: Reading, sender: str) -> Found:
        """For each tag, the most similar edited message decides."""
        if not self._edits:
            return tags
        alike = self._likenesses @ reading.likeness
        if sender:
            alike += _SAME_SENDER_BONUS * (self._senders == sender)
        near = np.flatnonzero(alike >= _TO_REMOVE)
        nearest: dict[str, int] = {}
        for index in near[np.argsort(-alike[near], kind="stable")].tolist():
            nearest.setdefault(self._edits[index].tag, index)
        wanted = {tag: self._edits[index].wanted for tag, index in nearest.items()}
        added = {tag: reading.gist for tag in wanted if wanted[tag] and alike[nearest[tag]] >= _TO_ADD}
        return {tag: because for tag, because in (added | tags).items() if wanted.get(tag, True)}
