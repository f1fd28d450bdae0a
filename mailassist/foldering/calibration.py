"""Corrects the ranker's confidence by how often it has lately been right for this user (Platt scaling)."""

import math

import numpy as np

SURE = 0.9
_REMEMBERED = 500
_UNCHANGED = np.array([1.0, 0.0])  # slope and shift, in log odds
_DOUBT = np.diag([20.0, 5.0])  # how much evidence it takes to move each
_EDGE = 1e-4


class Calibration:
    def __init__(self, outcomes: np.ndarray | None = None) -> None:
        # Rows of (message, the best folder's probability, whether it was right), oldest first.
        self.outcomes = np.zeros((0, 3)) if outcomes is None else outcomes
        self._line: np.ndarray | None = None

    def record(self, message: int, probability: float, right: bool) -> None:
        self.outcomes, self._line = np.vstack([self.outcomes, (message, probability, right)]), None

    def forget(self, message: int) -> None:
        self.outcomes, self._line = self.outcomes[self.outcomes[:, 0] != message], None

    def confidences(self, ranked: np.ndarray) -> list[float]:
        """For probabilities in falling order. The rest share what the best one gains or loses."""
        if self._line is None:
            self._line = self._fit()
        slope, shift = self._line.tolist()
        raw, *others = ranked.tolist()
        raw = min(max(raw, _EDGE), 1 - _EDGE)
        best = 1 / (1 + math.exp(-shift) * ((1 - raw) / raw) ** slope)
        return [best, *(min(other * (1 - best) / (1 - raw), best) for other in others)]

    def _fit(self) -> np.ndarray:
        _, raw, right = self.outcomes[-_REMEMBERED:].T
        raw = np.clip(raw, _EDGE, 1 - _EDGE)
        inputs = np.column_stack([np.log(raw / (1 - raw)), np.ones(len(right))])
        line = np.zeros(2)  # Newton's method is safe from here, where the curvature is greatest
        for _ in range(6):
            expected = 1 / (1 + np.exp(-inputs @ line))
            slope = inputs.T @ (expected - right) + _DOUBT @ (line - _UNCHANGED)
            line -= np.linalg.solve((inputs.T * (expected * (1 - expected))) @ inputs + _DOUBT, slope)
        return line


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    binned = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(binned, confidence - right)).sum() / len(right))
