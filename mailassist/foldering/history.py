"""Kernels that count where related mail went, and which folders are in use."""

import numpy as np

from mailassist.foldering.index import NONE, kernel
from mailassist.foldering.terms import COSINE_FIELDS

DEPTH = 100  # of the newest messages with each key
COUNT, LATEST, NEAR_IN_TIME = range(3)
_RECENT_LESSONS = 600
RECENCY_DAYS = (0.1, 2.0, 14.0, 90.0)


@kernel
def count_keys(
    query: np.ndarray, day: float, terms: np.ndarray, entries: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """Fills out[key field, statistic, folder]."""
    for key in query:
        term = terms[key.term]
        if term.field < COSINE_FIELDS:
            continue
        tally, position, seen, fading = out[term.field - COSINE_FIELDS], term.newest, 0, 0.4
        while position != NONE and seen < DEPTH:
            row = rows[entries[position].row]
            if row.folder != NONE:
                tally[COUNT, row.folder] += 1
                tally[LATEST, row.folder] += fading
                tally[NEAR_IN_TIME, row.folder] += 1 / (1 + abs(day - row.day) / 3)
                seen, fading = seen + 1, fading * 0.6
            position = entries[position].previous


@kernel
def count_recent(day: float, rows: np.ndarray, out: np.ndarray) -> None:
    """Fills out[time scale, folder] with the latest lessons, weighted by how near `day` their mail is."""
    seen = 0
    for position in range(len(rows) - 1, -1, -1):
        row = rows[position]
        if row.folder != NONE:
            for scale in range(len(RECENCY_DAYS)):
                out[scale, row.folder] += 1 / (1 + abs(day - row.day) / RECENCY_DAYS[scale]) ** 2
            seen += 1
            if seen == _RECENT_LESSONS:
                break
