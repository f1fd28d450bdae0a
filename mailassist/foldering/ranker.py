"""A small neural network that weighs a folder's signals. It knows no word, person or folder."""

from importlib.resources import files
from typing import NamedTuple

import numpy as np


class Ranker(NamedTuple):
    hidden: np.ndarray  # [signal, unit]
    bias: np.ndarray  # [unit]
    output: np.ndarray  # [unit]
    direct: np.ndarray  # [signal]

    @classmethod
    def shipped(cls) -> "Ranker":
        with files("mailassist_models").joinpath("ranker.npz").open("rb") as file, np.load(file) as arrays:
            return cls(**arrays)

    def units(self, signals: np.ndarray) -> np.ndarray:
        return np.maximum(signals @ self.hidden + self.bias, 0)

    def scores(self, signals: np.ndarray) -> np.ndarray:
        """Log odds of each folder against "none of these"."""
        return self.units(signals) @ self.output + signals @ self.direct

    def gradient(self, signals: np.ndarray, errors: np.ndarray) -> "Ranker":
        """Of the loss for each weight, given its gradient for each score."""
        units, errors = self.units(signals), errors.astype(np.float32)
        back = np.outer(errors, self.output) * (units > 0)
        return Ranker(signals.T @ back, back.sum(axis=0), errors @ units, errors @ signals)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Along the last axis. What they lack of one is the chance that no folder on offer is right."""
    top = scores.max(axis=-1, keepdims=True, initial=0)
    odds = np.exp(scores - top)
    return odds / (odds.sum(axis=-1, keepdims=True) + np.exp(-top))
