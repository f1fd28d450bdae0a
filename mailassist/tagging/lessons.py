"""Carries the user's edits over to similar mail."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailassist.tagging.tagger import Found, Reading

# How alike two messages must be for an edit to carry over. A missing tag does less harm than a wrong one.
_TO_ADD, _TO_REMOVE = 0.65, 0.55
_SAME_SENDER_BONUS = 0.2


class Lesson(NamedTuple):
    tag: str
    wanted: bool
    sender: str
    likeness: np.ndarray


class Lessons:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons
        self._likenesses = np.array([lesson.likeness for lesson in lessons])
        self._senders = np.array([lesson.sender for lesson in lessons])

    def applied(self, tags: Found, reading: Reading, sender: str) -> Found:
        """For each tag, the most similar edited message decides."""
        if not self._lessons:
            return tags
        alike = self._likenesses @ reading.likeness
        if sender:
            alike += _SAME_SENDER_BONUS * (self._senders == sender)
        near = np.flatnonzero(alike >= _TO_REMOVE)
        nearest: dict[str, int] = {}
        for index in near[np.argsort(-alike[near], kind="stable")].tolist():
            nearest.setdefault(self._lessons[index].tag, index)
        wanted = {tag: self._lessons[index].wanted for tag, index in nearest.items()}
        added = {tag: reading.gist for tag in wanted if wanted[tag] and alike[nearest[tag]] >= _TO_ADD}
        return {tag: because for tag, because in (added | tags).items() if wanted.get(tag, True)}
