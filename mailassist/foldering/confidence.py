"""Turns the ranker's chances into a verdict, with a confidence that has held true for this user."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailassist.foldering import names
from mailassist.foldering.index import NONE, POOLS
from mailassist.foldering.reasons import Reasons
from mailassist.foldering.signals import NAME, SHIPPED, Evidence, Pool
from mailassist.records import Action, Suggestion, Verdict

SHOWN = 3
SURE = 0.9
# Fitting to a user also fits to habits that may end tomorrow. So "sure" needs this much from the fitted and
# the shipped ranker together, by the mean of their log odds.
_AGREED = 0.945
_EASING = 0.05  # The bar falls with the share that slips, which already makes both cautious.
NEARLY_SURE = 0.89
_LEAST_FOR_TRASH = 0.6
_LEAST_SLIPS = 0.15  # Everybody overlooks some mail.
# Mail looks misfiled when another folder has this chance, and is this many times likelier than its own.
_LEAST_ELSEWHERE, _MISFILING_ODDS = 0.15, 60
_MISFILING_FLOOR = 1e-6  # No folder is ever ruled out.
_NAME_BY_MEANING = 0.3  # A cosine.
_REMEMBERED = 800  # Trials.
_UNCHANGED = np.array([1.0, 0.0])  # A slope and a shift, in log odds.
_DOUBT = np.diag([20.0, 5.0])  # How much evidence it takes to move each.
_DOUBT_PER_SLIP = 10
_EDGE = 1e-4
_WRONG, _RIGHT, _UNFILED = range(3)


class Judgement(NamedTuple):
    slots: list[int]  # Of the best folders, among the candidates.
    columns: list[int]
    confidences: list[float]
    raw: float  # The first one's chance, before calibration.
    pools: list[float]
    filed: float  # The chance that it belongs in any folder.

    def verdict(self, folders: Sequence[int], reasons: Reasons | None, which: int) -> Verdict:
        """Takes the folder of each column, and this message's place in the batch."""
        suggestions = [
            Suggestion(
                folders[column],
                chance,
                reasons.of_folder(which, slot, column) if reasons else "",
                chance >= SURE,
            )
            for slot, column, chance in zip(self.slots, self.columns, self.confidences, strict=True)
        ]
        archive, trash = self.pools[Pool.ARCHIVE], self.pools[Pool.TRASH]
        keep = max(1 - self.filed - archive - trash, 0.0)
        if suggestions and self.filed >= max(keep, archive, trash):
            return Verdict(Action.FILE, suggestions[0].confidence, suggestions[0].reason, suggestions)
        if trash >= _LEAST_FOR_TRASH:
            action, chance, pool = Action.TRASH, trash, Pool.TRASH
        elif archive > keep:
            action, chance, pool = Action.ARCHIVE, archive, Pool.ARCHIVE
        else:
            action, chance, pool = (
                Action.KEEP,
                keep,
                max(Pool.INBOX, Pool.EXCLUDED, key=self.pools.__getitem__),
            )
        reason = reasons.of_pool(which, pool, self.pools[pool] > chance / 2) if reasons else ""
        return Verdict(action, chance, reason, suggestions)


class Calibration:
    """Corrects the best folder's chance by how often it has lately been right (Platt scaling).

    Mail that was not filed counts as a miss, except for the share that this user lets slip even when it has
    a folder (Elkan and Noto 2008).
    """

    def __init__(self, trials: np.ndarray | None = None) -> None:
        # Each row has a message, the best folder's chance, what became of it, and the share slipping then.
        self.trials = np.zeros((0, 4)) if trials is None else trials
        self._line: np.ndarray | None = None

    def record(self, trials: Sequence[tuple[int, Judgement, np.ndarray]], slips: float) -> None:
        """Takes each message with its judgement, and which of its candidates it went to."""
        rows = [
            (
                message,
                found.raw,
                _RIGHT if right[found.slots[0]] else _UNFILED if right[:POOLS].any() else _WRONG,
                slips,
            )
            for message, found, right in trials
            if found.slots
        ]
        self.trials, self._line = (
            np.vstack([self.trials, np.reshape(rows, (-1, 4))])[-2 * _REMEMBERED :],
            None,
        )

    def forget(self, messages: Sequence[int]) -> None:
        self.trials, self._line = self.trials[~np.isin(self.trials[:, 0], messages)], None

    def corrected(self, raw: np.ndarray) -> np.ndarray:
        if self._line is None:
            self._line = self._fit()
        return _logistic(_line_inputs(raw) @ self._line)

    def _fit(self) -> np.ndarray:
        _, raw, outcomes, slips = self.trials[-_REMEMBERED:].T
        # Unfiled mail may have slipped. The more does, the less the trials can tell.
        slipped = raw * slips / (raw * slips + 1 - raw + 1e-9)
        right = np.where(outcomes == _UNFILED, slipped, outcomes == _RIGHT)
        doubt = _DOUBT * (1 + _DOUBT_PER_SLIP * slips.max(initial=0))
        inputs, line = _line_inputs(raw), np.zeros(2)
        for _ in range(6):  # Newton's method is safe from zero, where the curvature is greatest.
            expected = _logistic(inputs @ line)
            slope = inputs.T @ (expected - right) + doubt @ (line - _UNCHANGED)
            line -= np.linalg.solve((inputs.T * (expected * (1 - expected))) @ inputs + doubt, slope)
        return line


def given_left(chances: np.ndarray, was_left: np.ndarray, slips: float) -> np.ndarray:
    """Mail that the user saw and did not file has a folder only if it slipped, which is less likely."""
    kept_share = np.where(was_left, max(slips, _LEAST_SLIPS), 1.0)[:, None]
    folders = chances[:, POOLS:] * kept_share
    lost = (chances[:, POOLS:] - folders).sum(axis=1, keepdims=True)
    return np.hstack([chances[:, :POOLS], folders]) / (1 - lost)


def judgements(
    evidence: Evidence, chances: np.ndarray, unfitted: np.ndarray, calibration: Calibration, slips: float
) -> list[Judgement]:
    """Takes the chances from the ranker as fitted to this user, and as shipped."""
    is_empty, is_present = evidence.sizes[:, POOLS:] == 0, evidence.columns[:, POOLS:] != NONE
    # An empty folder has only its name to speak for it. Without that it can only fill a spare place.
    may_lead = is_present & (~is_empty | _is_named(evidence.signals[:, POOLS:]))
    folders = chances[:, POOLS:] * may_lead
    order = np.argsort(-(folders + may_lead + is_present), axis=1, kind="stable")[:, :SHOWN]
    best, rows = np.take_along_axis(folders, order, axis=1), np.arange(len(order))
    raw = best[:, 0].copy()
    together = _logistic((_log_odds(raw) + _log_odds(unfitted[rows, POOLS + order[:, 0]])) / 2)
    may_be_sure = (together >= _AGREED - _EASING * slips) & ~is_empty[rows, order[:, 0]]
    calibrated = calibration.corrected(raw) * (raw > 0)
    first = np.where(may_be_sure & (calibrated >= SURE), calibrated, np.minimum(calibrated, NEARLY_SURE))
    # The rest share what the best one gains or loses.
    rest = ((1 - calibrated) / np.maximum(1 - raw, 1e-12))[:, None]
    best = np.minimum(best * rest, first[:, None])
    best[:, 0] = first
    filed = calibrated + (folders.sum(axis=1) - raw) * rest[:, 0]
    columns = np.take_along_axis(evidence.columns[:, POOLS:], order, axis=1)
    counts = np.minimum(is_present.sum(axis=1), SHOWN)
    fields = (counts, order + POOLS, columns, best, raw, chances[:, :POOLS] * rest, filed)
    return [
        Judgement(slots[:count], own[:count], confidences[:count], *others)
        for count, slots, own, confidences, *others in zip(*(each.tolist() for each in fields), strict=True)
    ]


def misfiling_odds(evidence: Evidence, chances: np.ndarray, is_own: np.ndarray) -> list[float]:
    own, other = (
        (chances * is_own).sum(axis=1),
        (chances * ~is_own * (evidence.sizes > 0))[:, POOLS:].max(axis=1),
    )
    odds = other / (own + _MISFILING_FLOOR)
    # A folder's only message has nothing to be like, and mail in an excluded folder is never questioned.
    has_company = is_own[:, POOLS:].any(axis=1) & ~(is_own & (evidence.sizes == 0)).any(axis=1)
    return (odds * (has_company & (other >= _LEAST_ELSEWHERE) & (odds >= _MISFILING_ODDS))).tolist()


def calibration_error(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """Gives the mean gap between confidence and accuracy, over bins of equal width."""
    binned = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(binned, confidence - right)).sum() / len(right))


def _is_named(signals: np.ndarray) -> np.ndarray:
    """Tells where a name is real evidence: in the subject or the sender, early and rare, or by meaning."""
    named = signals[..., NAME:]
    return (
        (np.maximum(named[..., names.SUBJECT], named[..., names.SENDER]) >= 0.5)
        | ((named[..., names.OPENING] > 0.7) & (named[..., names.RARITY] > 0.4))
        | (signals[..., SHIPPED + 2] > _NAME_BY_MEANING)
    )


def _line_inputs(raw: np.ndarray) -> np.ndarray:
    return np.column_stack([_log_odds(raw), np.ones(len(raw))])


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, _EDGE, 1 - _EDGE)
    return np.log(chances / (1 - chances))


def _logistic(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-values))
