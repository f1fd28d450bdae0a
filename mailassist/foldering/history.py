"""Counts where related mail went, which folders are in use, and how much of their mail the user lets slip."""

import numpy as np

from mailassist.foldering.features import COSINE_FIELDS
from mailassist.foldering.index import NONE, Tables, kernel, kernel_part
from mailassist.foldering.neighbours import POOLS, postings_below

DEPTH = 100  # Only the newest lessons with each key are counted.
COUNT, LATEST, NEAR_IN_TIME = range(3)
RECENCY_DAYS = (0.1, 2.0, 14.0, 90.0)
_AROUND = 400  # Lessons.
_PAIRS = 600  # Of related messages, the newest.


@kernel_part
def count_key(
    tables: Tables,
    columns: np.ndarray,
    limit: int,
    uses: np.ndarray,
    day: float,
    key: int,
    tallies: np.ndarray,
) -> int:
    """Adds to tallies[statistic, column]. Gives the number of messages, each perhaps in several folders."""
    postings, rows = tables.postings, tables.rows
    starts, cursors, chains = np.empty(len(uses), np.int64), np.empty(len(uses), np.int64), 0
    for use in uses:  # A thread has a term for each of its Message-IDs, and their rows are merged.
        if use.field == COSINE_FIELDS + key:
            starts[chains], cursors[chains] = postings_below(tables, use.term, limit)
            chains += 1
    fading_filed, fading, last_row, last_message, messages = 0.4, 0.4, NONE, NONE, 0
    while True:
        newest, row = NONE, NONE
        for chain in range(chains):
            if cursors[chain] > starts[chain] and postings[cursors[chain] - 1] >> 8 > row:
                newest, row = chain, postings[cursors[chain] - 1] >> 8
        if newest == NONE:
            return messages
        cursors[newest] -= 1
        column = columns[row]
        if column == NONE or row == last_row:
            continue
        if rows[row].message != last_message:
            if messages == DEPTH:
                return messages
            messages += 1
        tallies[COUNT, column] += 1
        tallies[NEAR_IN_TIME, column] += 1 / (1 + abs(day - rows[row].day) / 3)
        tallies[LATEST, column] += fading_filed if column >= POOLS else fading
        fading_filed, fading = fading_filed * (0.6 if column >= POOLS else 1.0), fading * 0.6
        last_row, last_message = row, rows[row].message


@kernel_part
def count_recent(rows: np.ndarray, columns: np.ndarray, limit: int, day: float, out: np.ndarray) -> float:
    """Adds to out[column, time scale], and gives the days to the nearest lesson.

    It looks at the latest lessons and at those around `day`, since a training leaves rows in order of date.
    """
    low, high = 0, limit
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows[middle].day <= day else (low, middle)
    gap, position, before = np.float32(1e9), limit - 1, 0
    while position >= 0 and before < _AROUND:
        column = columns[position]
        if column != NONE:
            days = np.float32(abs(day - rows[position].day))
            gap, before = min(gap, days), before + (position < low)
            for scale in range(len(RECENCY_DAYS)):
                closeness = np.float32(1) / (np.float32(1) + days * np.float32(1 / RECENCY_DAYS[scale]))
                out[column, scale] += closeness * closeness
        position = position - 1 if position > limit - _AROUND else min(position - 1, low + _AROUND)
    return float(gap)


@kernel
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
