"""Corrects the ranker's confidence by how often it has lately been right for this user (Platt scaling)."""

import numpy as np

SURE = 0.85
REMEMBERED = 500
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

    def confidences(self, ranked: np.ndarray) -> np.ndarray:
        """For probabilities in falling order. The rest share what the best one gains or loses."""
        if self._line is None:
            self._line = self._fit()
        slope, shift = self._line
        raw = float(np.clip(ranked[0], _EDGE, 1 - _EDGE))
        best = _sigmoid(slope * _log_odds(raw) + shift)
        return np.append(best, np.minimum(ranked[1:] * (1 - best) / (1 - raw), best))

    def _fit(self) -> np.ndarray:
        _, probabilities, right = self.outcomes[-REMEMBERED:].T
        inputs = np.column_stack([_log_odds(np.clip(probabilities, _EDGE, 1 - _EDGE)), np.ones(len(right))])
        line = np.zeros(2)  # Newton's method is safe from here, where the curvature is greatest
        for _ in range(8):
            expected = _sigmoid(inputs @ line)
            slope = inputs.T @ (expected - right) + _DOUBT @ (line - _UNCHANGED)
            line -= np.linalg.solve((inputs.T * (expected * (1 - expected))) @ inputs + _DOUBT, slope)
        return line


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    binned = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(binned, confidence - right)).sum() / len(right))


def _log_odds(probability: np.ndarray | float) -> np.ndarray:
    return np.log(np.divide(probability, 1 - probability))


def _sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))
