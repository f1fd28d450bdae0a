"""One account's filing habits: learns a message at a time, forgets one, and ranks folders for another."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mailassist.foldering.calibration import Calibration
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.memory import Encoded, Memory
from mailassist.foldering.names import FolderNames
from mailassist.foldering.ranker import Ranker, probabilities
from mailassist.foldering.reasons import reason
from mailassist.foldering.signals import Evidence, gather
from mailassist.mail.digest import Digest

SHOWN = 3


class Guess(NamedTuple):
    folder: int
    confidence: float
    reason: str


class FolderModel:
    def __init__(
        self, meaning: Meaning, ranker: Ranker, saved: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self._meaning, self._ranker = meaning, ranker
        self.memory = Memory.from_arrays(saved) if saved else Memory()
        self.calibration = Calibration(saved["outcomes"] if saved else None)
        self._paths: dict[int, str] = {}
        self._names = FolderNames({}, meaning)
        self._folders, self._positions = np.zeros(0, np.int64), np.zeros(0, np.intp)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.memory.to_arrays() | {"outcomes": self.calibration.outcomes}

    def offer(self, paths: Mapping[int, str]) -> None:
        """Sets the folders that may be suggested, by id."""
        if list(paths.items()) != list(self._paths.items()):
            self._paths, self._names = dict(paths), FolderNames(paths, self._meaning)
            self._folders = np.array(list(paths), np.int64)
            self._positions = np.array([self.memory.position_of(folder) for folder in paths], np.intp)

    def rank(self, message: int, digest: Digest) -> list[Guess]:
        """The best folders, best first."""
        if not self._paths:
            return []
        with self.memory.without(message, digest):
            evidence = self.evidence(digest)
            return self._guesses(evidence, probabilities(self._ranker.scores(evidence.signals)))

    def learn(self, message: int, digest: Digest, folders: list[int], *, test: bool = True) -> list[Guess]:
        """Replaces whatever it knew of the message; no folders take the lesson back.

        With `test` it first tries the message, to calibrate itself, and returns what it would have said.
        """
        known = self.memory.folders_of(message)
        if set(known) == set(folders):
            return []
        if known:
            self.memory.forget(message, digest)
            self.calibration.forget(message)
        if not folders:
            return []
        query, guesses = self._encode(digest), []
        if test and any(folder in self._paths for folder in folders):
            evidence = gather(self.memory, self._names, self._positions, digest, query)
            chances = probabilities(self._ranker.scores(evidence.signals))
            guesses = self._guesses(evidence, chances)
            self.calibration.record(message, chances.max(), guesses[0].folder in folders)
        self.memory.remember(message, query, folders)
        return guesses

    def evidence(self, digest: Digest) -> Evidence:
        return gather(self.memory, self._names, self._positions, digest, self._encode(digest))

    def _encode(self, digest: Digest) -> Encoded:
        return self.memory.encode(digest, self._meaning.of_message(digest))

    def _guesses(self, evidence: Evidence, chances: np.ndarray) -> list[Guess]:
        best = np.argsort(-chances, kind="stable")[:SHOWN]
        confidences = self.calibration.confidences(chances[best]).tolist()
        return [
            Guess(
                int(self._folders[column]),
                confidence,
                reason(self.memory, evidence, column, self._positions[column]),
            )
            for column, confidence in zip(best, confidences, strict=True)
        ]
