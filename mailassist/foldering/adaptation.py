"""Fits the ranker to one user: some file by sender, some by project, some by week."""

import numpy as np

from mailassist.foldering.ranker import Ranker

TRIALS = 1000  # of the newest lessons, when a model is built
_RATE = 0.02


class Adaptation:
    """One step of gradient descent for each lesson. The latest steps can be taken back."""

    def __init__(self, start: Ranker) -> None:
        self.ranker = Ranker(*(weights.copy() for weights in start))
        self._steps: dict[int, Ranker] = {}

    def record(self, message: int, signals: np.ndarray, chances: np.ndarray, right: np.ndarray) -> None:
        wanted = (chances + 1e-12) * right
        self._steps[message] = step = self.ranker.gradient(signals, _RATE * (chances - wanted / wanted.sum()))
        for weights, change in zip(self.ranker, step, strict=True):
            weights -= change
        if len(self._steps) > TRIALS:
            del self._steps[next(iter(self._steps))]

    def forget(self, message: int) -> None:
        if step := self._steps.pop(message, None):
            for weights, change in zip(self.ranker, step, strict=True):
                weights += change
