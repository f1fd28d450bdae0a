"""One account's filing habits: learns a message at a time, forgets one, and ranks folders for another."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from mailassist.foldering.adaptation import TRIALS, Adaptation
from mailassist.foldering.calibration import Calibration
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.memory import Encoded, Memory
from mailassist.foldering.names import FolderNames
from mailassist.foldering.ranker import Ranker, probabilities
from mailassist.foldering.reasons import reason
from mailassist.foldering.signals import Evidence, gather
from mailassist.mail.digest import Digest

SHOWN = 3


class Filed(NamedTuple):
    message: int
    digest: Digest
    folders: list[int]  # empty for mail that no person has filed


class Guess(NamedTuple):
    folder: int
    confidence: float
    reason: str = ""


class FolderModel:
    def __init__(self, meaning: Meaning, ranker: Ranker) -> None:
        self.memory, self.meaning = Memory(), meaning
        self._adaptation, self._calibration = Adaptation(ranker), Calibration()
        self._paths: dict[int, str] = {}
        self._names = FolderNames({}, meaning)
        self._folders, self._positions = np.zeros(0, np.int64), np.zeros(0, np.intp)

    def offer(self, paths: Mapping[int, str]) -> None:
        """Sets the folders that may be suggested, by id."""
        if paths != self._paths:
            self._paths, self._names = dict(paths), FolderNames(paths, self.meaning)
            self._folders = np.array(list(paths), np.int64)
            self._positions = np.array([self.memory.position_of(folder) for folder in paths], np.intp)

    def rank(self, message: int, digest: Digest, stop_words: Container[str] = ()) -> list[Guess]:
        """The best folders, best first. `stop_words` are never given as a reason."""
        if not self._paths:
            return []
        with self.memory.without(message, digest):
            evidence = self.evidence(digest)
            return [
                Guess(
                    int(self._folders[column]),
                    confidence,
                    reason(self.memory, evidence, column, self._positions[column], stop_words),
                )
                for column, confidence in self._best(self._chances(evidence))
            ]

    def learn(self, message: int, digest: Digest, folders: list[int], *, trial: bool = True) -> list[Guess]:
        """Replaces whatever it knew of the message; no folders take the lesson back.

        In a trial it first guesses, and learns from how that went. It returns those guesses.
        """
        known = self.memory.folders_of(message)
        if set(known) == set(folders):
            return []
        if known:
            self.memory.forget(message, digest)
            self._adaptation.forget(message)
            self._calibration.forget(message)
        if not folders:
            return []
        query = self._encode(digest)
        guesses = self._try(message, digest, query, folders) if trial else []
        self.memory.remember(message, query, folders)
        return guesses

    def learn_all(self, lessons: Iterable[Filed], count: int) -> None:
        """`count` lessons, oldest first."""
        for done, lesson in enumerate(lessons):
            self.learn(*lesson, trial=count - done <= TRIALS)

    def evidence(self, digest: Digest) -> Evidence:
        return gather(self.memory, self._names, self._positions, digest, self._encode(digest))

    def to_arrays(self) -> dict[str, np.ndarray]:
        ranker = self._adaptation.ranker._asdict()
        return self.memory.to_arrays() | ranker | {"outcomes": self._calibration.outcomes}

    @classmethod
    def from_arrays(cls, meaning: Meaning, arrays: Mapping[str, np.ndarray]) -> Self:
        model = cls(meaning, Ranker(*(arrays[name] for name in Ranker._fields)))
        model.memory, model._calibration = Memory.from_arrays(arrays), Calibration(arrays["outcomes"])
        return model

    def _encode(self, digest: Digest) -> Encoded:
        return self.memory.encode(digest, self.meaning.of_message(digest))

    def _chances(self, evidence: Evidence) -> np.ndarray:
        return probabilities(self._adaptation.ranker.scores(evidence.signals))

    def _best(self, chances: np.ndarray) -> list[tuple[int, float]]:
        columns = np.argsort(-chances, kind="stable")[:SHOWN]
        return list(zip(columns.tolist(), self._calibration.confidences(chances[columns]), strict=True))

    def _try(self, message: int, digest: Digest, query: Encoded, folders: list[int]) -> list[Guess]:
        right = (self._folders[:, None] == folders).any(axis=1)
        if not right.any():
            return []
        evidence = gather(self.memory, self._names, self._positions, digest, query)
        chances = self._chances(evidence)
        guesses = [
            Guess(int(self._folders[column]), confidence) for column, confidence in self._best(chances)
        ]
        # With no choice to make, being right shows nothing.
        if np.count_nonzero(self.memory.folder_sizes[self._positions]) > 1:
            self._adaptation.record(message, evidence.signals, chances, right)
            self._calibration.record(message, chances.max(), guesses[0].folder in folders)
        return guesses
