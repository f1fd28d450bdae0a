"""A small neural network that weighs each candidate's signals, and its fitting to one user.

The network knows no word, person or folder. It gives the chance that a message belongs in each folder, or
among the mail that this user leaves, archives or deletes.
"""

from importlib.resources import files
from typing import NamedTuple

import numpy as np

from mailassist.foldering.index import NONE, POOLS
from mailassist.foldering.signals import COMPARED, Evidence

_RATE = 0.03
_STEPS_KEPT = 100


class Inputs(NamedTuple):
    signals: np.ndarray  # [message, candidate, signal]
    context: np.ndarray  # [message, signal]
    present: np.ndarray  # [message, candidate]

    @classmethod
    def of(cls, evidence: Evidence) -> "Inputs":
        compared = evidence.signals[:, :, :COMPARED]
        context = [compared[:, :POOLS].max(axis=1), compared[:, POOLS:].max(axis=1), evidence.situation]
        return cls(evidence.signals, np.hstack(context), evidence.columns != NONE)

    def take(self, which: slice | np.ndarray) -> "Inputs":
        return Inputs(self.signals[which], self.context[which], self.present[which])


class Ranker(NamedTuple):
    hidden: np.ndarray  # [signal, unit]
    shared: np.ndarray  # [context, unit]
    bias: np.ndarray  # [unit]
    output: np.ndarray  # [unit]
    direct: np.ndarray  # [signal]

    @classmethod
    def shipped(cls) -> "Ranker":
        with files("mailassist_models").joinpath("ranker.npz").open("rb") as file, np.load(file) as arrays:
            return cls(**arrays)

    def weigh(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Gives each candidate's chance, and the hidden units. The rest of the chance is for none of them."""
        count, candidates, width = inputs.signals.shape
        flat = inputs.signals.reshape(-1, width)
        units = (flat @ self.hidden).reshape(count, candidates, -1)
        units += (inputs.context @ self.shared + self.bias)[:, None]
        units = np.maximum(units, 0, out=units).reshape(len(flat), -1)
        scores = (units @ self.output + flat @ self.direct).reshape(count, candidates)
        odds = np.exp(np.minimum(scores, 200), dtype=np.float64) * inputs.present
        return odds / (1 + odds.sum(axis=1, keepdims=True)), units

    def gradient(self, inputs: Inputs, units: np.ndarray, errors: np.ndarray) -> "Ranker":
        """Gives the loss's gradient for each weight, from its gradient for each score."""
        flat, each = inputs.signals.reshape(len(units), -1), errors.astype(units.dtype).ravel()
        back = each[:, None] * self.output
        back *= units > 0
        by_message = back.reshape(*errors.shape, -1).sum(axis=1)
        return Ranker(
            flat.T @ back, inputs.context.T @ by_message, by_message.sum(axis=0), each @ units, each @ flat
        )


class Adaptation:
    """Fits the ranker to one user, who may file by sender, by project or by week.

    It takes one step of gradient descent for each lesson, and can take the latest back.
    """

    def __init__(self, start: Ranker) -> None:
        self.ranker = Ranker(*(weights.copy() for weights in start))
        self._steps: dict[int, Ranker] = {}

    def learn(self, message: int, batch: Inputs, which: int, right: np.ndarray, slips: float) -> np.ndarray:
        """Takes which candidates a message went to, and the share that slips. Gives its prior chances."""
        inputs = batch.take(slice(which, which + 1))
        (chances,), units = self.ranker.weigh(inputs)
        if right.any():
            wanted = (chances + 1e-12) * right
            if not right[POOLS:].any():
                wanted[POOLS:] = slips * chances[POOLS:]  # It may have a folder all the same.
            errors = _RATE * (chances - wanted / wanted.sum())
            self._steps[message] = step = self.ranker.gradient(inputs, units, errors[None])
            for weights, change in zip(self.ranker, step, strict=True):
                weights -= change
            if len(self._steps) > _STEPS_KEPT:
                del self._steps[next(iter(self._steps))]
        return chances

    def forget(self, message: int) -> None:
        if step := self._steps.pop(message, None):
            for weights, change in zip(self.ranker, step, strict=True):
                weights += change
