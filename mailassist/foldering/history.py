"""Counts where related mail went, which folders are in use, and how much of their mail the user lets slip."""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.simd import loose_kernel
from mailassist.foldering.features import COSINE_FIELDS, KEYS, MAX_THREAD_TERMS, Field
from mailassist.foldering.index import NONE, POOLS, Encoded, Index, is_hidden, postings_below

DEPTH = 100  # Only the newest lessons with each key are counted.
COUNT, LATEST, NEAR_IN_TIME = range(3)
RECENCY_DAYS = (0.1, 2.0, 14.0, 90.0)
_DECISIVE = 10  # Lessons.
_CLOSEST_KEYS = slice(KEYS.index(Field.CHANNEL), None)
_AROUND = 400  # Lessons.
_PAIRS = 600  # Of related messages, the newest.


class History(NamedTuple):
    tallies: np.ndarray  # [message, key, statistic, column]
    totals: np.ndarray  # [message, key]: how many were counted. One may be in several folders.
    recent: np.ndarray  # [message, time scale, column]: lessons, weighted by how near in time they are.
    gaps: np.ndarray  # [message]: the days to the nearest lesson.

    @property
    def is_decided(self) -> np.ndarray:
        """Tells for each message whether much related mail all went to one column, and the closest agrees."""
        counts = self.tallies[:, :, COUNT]
        leading = counts[np.arange(len(counts)), :, counts.sum(axis=1).argmax(axis=1)]
        is_unanimous = (leading == self.totals) & (self.totals >= _DECISIVE)
        return is_unanimous.any(axis=1) & (2 * leading >= self.totals)[:, _CLOSEST_KEYS].all(axis=1)


def history(index: Index, columns: np.ndarray, mail: Encoded, sights: np.ndarray, width: int) -> History:
    count, (terms, postings, _, rows, _) = len(sights), index.tables
    found = History(
        np.zeros((count, len(KEYS), 3, width), np.float32),
        np.zeros((count, len(KEYS)), np.int32),
        np.zeros((count, len(RECENCY_DAYS), width), np.float32),
        np.full(count, 1e9, np.float32),
    )
    chains = np.zeros((2, MAX_THREAD_TERMS), np.int64)
    _count_keys(
        terms, postings, rows, columns, mail.uses, mail.use_bounds, mail.days, sights, chains, *found[:2]
    )
    _count_recent(rows, columns, mail.days, sights, *found[2:])
    return found


@loose_kernel
def _count_keys(
    terms: np.ndarray,
    postings: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    uses: np.ndarray,
    bounds: np.ndarray,
    days: np.ndarray,
    sights: np.ndarray,
    chains: np.ndarray,
    tallies: np.ndarray,
    totals: np.ndarray,
) -> None:
    starts, cursors = chains[0], chains[1]
    for which in range(len(sights)):
        for key in range(totals.shape[1]):
            count = 0  # A thread has a term for each of its Message-IDs, and their rows are merged.
            for at in range(bounds[which], bounds[which + 1]):
                if uses[at].field == COSINE_FIELDS + key and count < len(starts):
                    starts[count], cursors[count] = postings_below(
                        terms[uses[at].term], postings, sights[which].limit
                    )
                    count += 1
            fading_filed, fading, last_row, last_message = 0.4, 0.4, NONE, NONE
            while True:
                newest, row = NONE, NONE
                for chain in range(count):
                    if cursors[chain] > starts[chain] and postings[cursors[chain] - 1] >> 8 > row:
                        newest, row = chain, postings[cursors[chain] - 1] >> 8
                if newest == NONE:
                    break
                cursors[newest] -= 1
                column = columns[row]
                if column == NONE or row == last_row or is_hidden(row, sights[which]):
                    continue
                if rows[row].message != last_message:
                    if totals[which, key] == DEPTH:
                        break
                    totals[which, key] += 1
                tallies[which, key, COUNT, column] += 1
                tallies[which, key, NEAR_IN_TIME, column] += 1 / (1 + abs(days[which] - rows[row].day) / 3)
                tallies[which, key, LATEST, column] += fading_filed if column >= POOLS else fading
                fading_filed, fading = fading_filed * (0.6 if column >= POOLS else 1.0), fading * 0.6
                last_row, last_message = row, rows[row].message


@loose_kernel
def _count_recent(
    rows: np.ndarray,
    columns: np.ndarray,
    days: np.ndarray,
    sights: np.ndarray,
    recent: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """Looks at the latest lessons and those around each day. A training leaves rows in order of date."""
    for which in range(len(sights)):
        day, limit = days[which], sights[which].limit
        low, high = 0, limit
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if rows[middle].day <= day else (low, middle)
        row, before = limit - 1, 0
        while row >= 0 and before < _AROUND:
            column = columns[row]
            if column != NONE and not is_hidden(row, sights[which]):
                apart = np.float32(abs(day - rows[row].day))
                gaps[which], before = min(gaps[which], apart), before + (row < low)
                for scale in range(len(RECENCY_DAYS)):
                    closeness = np.float32(1) / (np.float32(1) + apart * np.float32(1 / RECENCY_DAYS[scale]))
                    recent[which, scale, column] += closeness * closeness
            row = row - 1 if row > limit - _AROUND else min(row - 1, low + _AROUND)


@loose_kernel
def consistency(rows: np.ndarray, columns: np.ndarray, limit: int) -> tuple[float, float]:
    """Looks at mail with the subject of a filed message. Gives the share of it that the user did not file,
    and the share of the rest that went to another folder.
    """
    filed = slipped = elsewhere = 0.0
    row = limit - 1
    while row >= 0 and filed + slipped < _PAIRS:
        other = rows[row].related if columns[row] != NONE else NONE
        while other != NONE and (columns[other] == NONE or rows[other].message == rows[row].message):
            other = rows[other].related
        if other != NONE:
            ends = int(columns[row] >= POOLS) + int(columns[other] >= POOLS)
            filed, slipped = filed + (ends == 2), slipped + 0.5 * (ends == 1)
            elsewhere += ends == 2 and columns[row] != columns[other]
        row -= 1
    return slipped / (filed + slipped + 5), (elsewhere + 0.5) / (filed + 5)
