"""Counts where related mail went, and which folders are in use."""

from typing import NamedTuple

import numpy as np

from mailassist.foldering.index import NONE, kernel
from mailassist.foldering.memory import Encoded, Memory
from mailassist.foldering.terms import COSINE_FIELDS, Field

KEYS = list(Field)[COSINE_FIELDS:]
DEPTH = 100  # of the newest lessons with each key
COUNT, LATEST, NEAR_IN_TIME = range(3)
_AROUND = 500  # lessons
_RECENCY_DAYS = (0.1, 2.0, 14.0, 90.0)


class History(NamedTuple):
    tallies: np.ndarray  # [key, statistic, folder]
    messages: np.ndarray  # [key]: how many were counted; one may be in several folders
    recent: np.ndarray  # [time scale, folder]: lessons, weighted by how near in time their mail is
    gap: float  # in days, to the nearest lesson


def history(memory: Memory, query: Encoded) -> History:
    folders, rows = len(memory.folder_ids), memory.rows[: memory.row_count]
    tallies, messages = np.zeros((len(KEYS), 3, folders), np.float32), np.zeros(len(KEYS), np.int32)
    _count_keys(query.entries, query.day, memory.terms, memory.entries, rows, tallies, messages)
    recent = np.zeros((len(_RECENCY_DAYS), folders), np.float32)
    return History(tallies, messages, recent, gap=_count_recent(query.day, rows, recent))


@kernel
def _count_keys(
    query: np.ndarray,
    day: float,
    terms: np.ndarray,
    entries: np.ndarray,
    rows: np.ndarray,
    tallies: np.ndarray,
    messages: np.ndarray,
) -> None:
    cursors = np.empty(len(query), np.int32)
    for key in range(len(tallies)):
        chains = 0  # a thread has a term for each of its Message-IDs, and their rows are merged
        for entry in query:
            if terms[entry.term].field == COSINE_FIELDS + key:
                cursors[chains] = terms[entry.term].newest
                chains += 1
        fading, last_row, last_message = 0.4, NONE, NONE
        while chains:
            newest = 0
            for chain in range(chains):
                if cursors[chain] > cursors[newest]:
                    newest = chain
            if cursors[newest] == NONE:
                break
            entry = entries[cursors[newest]]
            cursors[newest], row = entry.previous, rows[entry.row]
            if row.folder == NONE or entry.row == last_row:
                continue
            if row.message != last_message:
                if messages[key] == DEPTH:
                    break
                messages[key] += 1
            tallies[key, COUNT, row.folder] += 1
            tallies[key, LATEST, row.folder] += fading
            tallies[key, NEAR_IN_TIME, row.folder] += 1 / (1 + abs(day - row.day) / 3)
            fading, last_row, last_message = fading * 0.6, entry.row, row.message


@kernel
def _count_recent(day: float, rows: np.ndarray, out: np.ndarray) -> float:
    """Looks at the latest lessons, and at those around `day`: a training leaves the rows in order of date."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows[middle].day <= day else (low, middle)
    gap, position, before = np.inf, len(rows) - 1, 0
    while position >= 0 and before < _AROUND:
        row = rows[position]
        if row.folder != NONE:
            gap, before = min(gap, abs(day - row.day)), before + (position < low)
            for scale in range(len(_RECENCY_DAYS)):
                out[scale, row.folder] += 1 / (1 + abs(day - row.day) / _RECENCY_DAYS[scale]) ** 2
        position = position - 1 if position > len(rows) - _AROUND else min(position - 1, low + _AROUND)
    return gap
