"""A message's tags, the words that led to each, and what the user's edits change in them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mailassist.tagging.clues import Clues, clues_of
from mailassist.tagging.scorer import Scorer, shipped_scorer
from mailassist.tagging.taxonomy import taxonomy

MAX_TAGS = 5
MAX_REASONS = 3
# A likely tag is always shown. Possible ones are added only until about two can be expected to fit.
_LIKELY, _POSSIBLE, _ENOUGH = 0.7, 0.18, 1.9
_WORTH_ITS_PARENT = 0.8  # of the parent's chance
# How alike two messages must be for an edit to carry over. A missing tag does less harm than a wrong one.
_TO_ADD, _TO_REMOVE = 0.65, 0.55
_SAME_SENDER_BONUS = 0.2

Found = dict[str, Sequence[str]]  # best first, with the words that led to each


class Reading(NamedTuple):
    tags: Found
    likeness: np.ndarray  # near for similar messages; zero when the tagger cannot read the message
    gist: list[str]  # its most telling words


def read_messages(texts: Iterable[tuple[str, str]]) -> list[Reading]:
    """Reads each subject and body with the shipped models. Many at once are faster."""
    batch = [clues_of(subject, body) for subject, body in texts]
    found: dict[int, Reading] = {}
    for in_english in {clues.in_english for clues in batch}:
        alike = {place: clues for place, clues in enumerate(batch) if clues.in_english == in_english}
        found.update(zip(alike, readings(list(alike.values()), shipped_scorer(in_english)), strict=True))
    return [found[place] for place in range(len(batch))]


def readings(batch: Sequence[Clues], scorer: Scorer) -> list[Reading]:
    chances = scorer.chances(batch)
    return [
        Reading(
            {taxonomy()[tag].name: _reasons(clues, tag, scorer) for tag in choose(row)},
            likeness,
            _nearest_words(clues, clues.sense.vector),
        )
        if clues.sense.places
        else Reading({}, 0 * likeness, [])
        for clues, row, likeness in zip(batch, chances, scorer.likenesses(batch, chances), strict=True)
    ]


def choose(chances: np.ndarray) -> list[int]:
    """Picks the tags to show, best first. The parents of others come last, as far as there is room."""
    topics = taxonomy()
    chance = {tag: chances.item(tag) for tag in np.flatnonzero(chances >= _POSSIBLE).tolist()}
    own: dict[str, int] = {}  # None of these is another's parent.
    parents: dict[str, int] = {}
    for tag in sorted(chance, key=lambda tag: (-chance[tag], len(topics[tag].parents))):
        above = [name for name in topics[tag].parents if name in own]
        if above:
            # A child takes its parent's place, so it must be worth the risk.
            if chance[tag] < _WORTH_ITS_PARENT * chance[own[above[0]]]:
                continue
            parents[above[0]] = own.pop(above[0])
        elif chance[tag] < _LIKELY and sum(map(chance.__getitem__, own.values())) >= _ENOUGH:
            continue
        own[topics[tag].name] = tag
    return [*own.values(), *sorted(parents.values(), key=lambda tag: -chance[tag])][:MAX_TAGS]


def _nearest_words(clues: Clues, vector: np.ndarray) -> list[str]:
    """The message's words that pull it most towards `vector`, as written."""
    pulls = clues.sense.parts @ vector
    best = np.argsort(-pulls)[:MAX_REASONS].tolist()
    strong = best[:1] + [word for word in best[1:] if pulls[word] > pulls[best[0]] / 2]
    places = [clues.sense.places[word] for word in strong]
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
        text = " ".join(clues.passage.text(hit.places.start, hit.places.stop).split())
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
