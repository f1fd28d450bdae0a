"""Turns what the index holds on a batch of messages into tables of numbers, for the ranker to weigh.

Each folder on offer has a column. Before them come the pools, for mail that the user did not file.
"""

from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.simd import loose_kernel
from mailassist.embeddings.vectors import QUANTUM, unit_rows
from mailassist.foldering import names as naming
from mailassist.foldering.features import COSINE_FIELDS, KEYS, Field
from mailassist.foldering.history import (
    COUNT,
    DEPTH,
    LATEST,
    NEAR_IN_TIME,
    RECENCY_DAYS,
    History,
    consistency,
    history,
)
from mailassist.foldering.index import NONE, POOLS, Encoded, Index
from mailassist.foldering.meaning import PART, PART_BOUNDS, TRAINED_WIDTH, WIDTH
from mailassist.foldering.names import NAME_SIGNALS, Names, find_names
from mailassist.foldering.neighbours import EVERYTHING, MEASURES, RIDGES, similar_mail


class Pool(IntEnum):
    INBOX = 0  # Passed over.
    ARCHIVE = 1
    TRASH = 2
    EXCLUDED = 3


# The pools and then the likeliest folders by a rough measure. Only these are weighed in full.
CANDIDATES = POOLS + 20

# Where each kind of signal starts.
VOTES = 0
NEAREST = VOTES + RIDGES
SUPPORT = NEAREST + MEASURES
TERMS = SUPPORT + 2
KEY_SHARES = TERMS + 2 * COSINE_FIELDS
NAME = KEY_SHARES + len(KEYS)
VECTORS = NAME + NAME_SIGNALS
SHIPPED = VECTORS + 4
COMPARED = SHIPPED + 4  # Of the signals so far, the ranker is also told the largest among the candidates.
KEY_DETAILS = COMPARED
RECENCY = KEY_DETAILS + 4 * len(KEYS)
SIZE = RECENCY + 2 * len(RECENCY_DAYS)
SIGNALS = SIZE + 4

_TOPIC, _THREAD = KEYS.index(Field.TOPIC), KEYS.index(Field.THREAD)
_FAMILIARITY = [KEYS.index(key) for key in (Field.SENDER, Field.CHANNEL, Field.TOPIC)]
_ROUGHLY = [
    SUPPORT,
    TERMS + 1,
    KEY_SHARES,
    *(NAME + at for at in (naming.SUBJECT, naming.SENDER, naming.RARITY)),
]
_FEW_EXAMPLES = 10
_MIXED_SUBJECTS = 0.06  # About this much seems to slip even when nothing does.


class View(NamedTuple):
    """The index's rows sorted into columns."""

    columns: np.ndarray  # For each row. NONE hides it.
    summed: int  # The rest describes only the rows below this.
    sizes: np.ndarray
    sums: np.ndarray  # Of each column's vectors. They are whole numbers, and so exact.
    centres: np.ndarray  # The same, with each part of length one.
    slipped: float
    elsewhere: float
    unseen: float  # The share of the mail that the user has not dealt with.

    @property
    def slips(self) -> float:
        """The share of mail with a folder that the user leaves unfiled all the same."""
        return float(np.clip(1.3 * (self.slipped - _MIXED_SUBJECTS), 0, self.slipped))

    @classmethod
    def empty(cls, width: int) -> "View":
        sizes, sums = np.zeros(width, np.int32), np.zeros((width, WIDTH), np.float32)
        return cls(np.zeros(0, np.int32), 0, sizes, sums, sums, 0.0, 0.0, 0.0)

    def updated(self, index: Index, columns: np.ndarray, unseen: float) -> "View":
        """Takes over this view's arrays, so that only rows that have changed are summed."""
        _resum(self.columns[: self.summed], columns, index.tables.vectors, self.sizes, self.sums)
        slipped, elsewhere = consistency(index.tables.rows, columns, len(columns))
        centres = np.hstack([unit_rows(self.sums[:, start:stop]) for start, stop in pairwise(PART_BOUNDS)])
        return View(columns, len(columns), self.sizes, self.sums, centres, slipped, elsewhere, unseen)


class Evidence(NamedTuple):
    """The first axis of each is the message, and the second of most is the candidate."""

    columns: np.ndarray  # NONE where there are too few candidates.
    signals: np.ndarray
    situation: np.ndarray  # [message, signal]
    sizes: np.ndarray
    lessons: np.ndarray  # [message]: the sum of all columns' sizes.
    audience_share: np.ndarray  # [message]: how much of all mail has the same recipients.
    was_left: np.ndarray  # [message]: whether the user saw it and did not file it.
    key_counts: np.ndarray  # [message, candidate, key]
    key_totals: np.ndarray  # [message, key]
    telling: np.ndarray  # The places in the text of the words that speak most for each candidate, or NONE.


def gather(
    index: Index, view: View, names: Names, mail: Encoded, limits: np.ndarray, *, with_empty: bool = True
) -> Evidence:
    """Compares each message with the rows below its limit, and never with itself."""
    sights = index.sights(mail.messages, limits)
    own = _own_rows(view, sights)
    sizes = _sizes(view, limits, own)
    past = history(index, view.columns, mail, sights, len(view.sizes))
    similar = similar_mail(index, view.columns, mail, sights, sizes, past.is_decided)
    tallies, is_bare_reply = past.tallies, mail.replies & (past.totals[:, _THREAD] == 0)
    key_counts = tallies[:, :, COUNT].copy()
    # Some clients leave only the subject to tell a thread by.
    tallies[is_bare_reply, _THREAD] = tallies[is_bare_reply, _TOPIC]
    compared = np.hstack(
        [
            similar.votes,
            similar.nearest,
            _shares(similar.support, 0.01),
            np.sqrt(similar.shares),
            np.sqrt(similar.overlaps / (sizes[:, None] + 1)),
            _shares(tallies[:, :, COUNT], 1),
            find_names(names, index, mail),
            _from_vectors(index, view, names, mail, own, sizes),
        ]
    )
    columns = _candidates(compared, past, sizes, own, with_empty)
    chosen = np.arange(len(columns))[:, None], ..., columns  # This makes the candidate the second axis.
    signals = np.concatenate(
        [compared[chosen], *_from_history(past, sizes, chosen)], axis=2, dtype=np.float32
    )
    signals[columns == NONE] = 0
    gains = similar.gains[chosen]
    telling = np.where(gains > gains[:, :, :1] / 3, similar.telling[chosen], NONE).astype(np.int32)
    return Evidence(
        columns,
        signals,
        _situation(view, mail, past, sizes),
        sizes[chosen].astype(np.int32) * (columns != NONE),
        sizes.sum(axis=1).astype(np.int32),
        index.shares_of_mail(mail, Field.AUDIENCE),
        np.isin(np.arange(len(columns)), own.messages[own.columns < POOLS]),
        key_counts[chosen].astype(np.int32),
        past.totals,
        telling,
    )


class _OwnRows(NamedTuple):
    """The rows in a view's sums that belong to the very messages being looked at."""

    messages: np.ndarray  # Places in the batch.
    rows: np.ndarray
    columns: np.ndarray


def _own_rows(view: View, sights: np.ndarray) -> _OwnRows:
    pairs = [
        (at, row)
        for at, (_, start, stop) in enumerate(sights.tolist())
        for row in range(start, min(stop, view.summed))
    ]
    messages, rows = np.array(pairs, np.intp).reshape(-1, 2).T
    shown = view.columns[rows] != NONE
    return _OwnRows(messages[shown], rows[shown], view.columns[rows[shown]])


def _sizes(view: View, limits: np.ndarray, own: _OwnRows) -> np.ndarray:
    """Gives [message, column]. No limit is below the rows that the view has summed."""
    sizes = np.tile(view.sizes.astype(np.float32), (len(limits), 1))
    np.subtract.at(sizes, (own.messages, own.columns), 1)
    for which in np.flatnonzero(limits > view.summed):
        sizes[which] += np.bincount(
            view.columns[view.summed : limits[which]] + 1, minlength=sizes.shape[1] + 1
        )[1:]
    return sizes


def _shares(values: np.ndarray, doubt: float) -> np.ndarray:
    """Divides along the columns. A folder's share is of filed mail alone, so that slips change no order."""
    filed = values[..., POOLS:].sum(axis=-1, keepdims=True) + np.float32(doubt)
    shares, pools = values / filed, values[..., :POOLS]
    shares[..., :POOLS] = pools / (filed + pools.sum(axis=-1, keepdims=True))
    return shares


def _from_vectors(
    index: Index, view: View, names: Names, mail: Encoded, own: _OwnRows, sizes: np.ndarray
) -> np.ndarray:
    """Compares each part of a message's vector with each column's mail, and its text with their names."""
    vectors, cosines = mail.vectors / np.float32(QUANTUM), []
    others = view.sums[own.columns] - index.tables.vectors[own.rows]
    for part in (slice(*bounds) for bounds in pairwise(PART_BOUNDS)):
        cosines.append(vectors[:, part] @ view.centres[:, part].T)
        if len(others):
            cosines[-1][own.messages, own.columns] = (
                vectors[own.messages, part] * unit_rows(others[:, part])
            ).sum(axis=1)
    *trained, shipped = cosines
    name, shipped_name = (
        vectors[:, 2 * PART : TRAINED_WIDTH] @ names.trained.T,
        vectors[:, TRAINED_WIDTH:] @ names.shipped.T,
    )
    few = 2 * _FEW_EXAMPLES / (_FEW_EXAMPLES + sizes)  # The shipped vectors say less as examples grow.
    return np.stack([*trained, name, shipped, shipped * few, shipped_name, shipped_name * few], axis=1)


def _candidates(
    compared: np.ndarray, past: History, sizes: np.ndarray, own: _OwnRows, with_empty: bool
) -> np.ndarray:
    """Gives the pools that hold mail, and then the likeliest folders by a rough measure."""
    recent = past.recent[:, 2]
    rough = (
        2 * (np.maximum(compared[:, VOTES], 0) + compared[:, NEAREST + EVERYTHING] + compared[:, TERMS])
        + compared[:, _ROUGHLY].sum(axis=1)
        + 0.3 * (recent / (recent + 1) + compared[:, SHIPPED] + compared[:, SHIPPED + 3])
    )
    rough[own.messages, own.columns] += 100  # A filed message's own folder tells whether it is misfiled.
    is_there = sizes > 0
    is_there[:, POOLS:] |= with_empty
    best = (
        POOLS
        + np.argsort(np.where(is_there, -rough, np.inf)[:, POOLS:], axis=1, kind="stable")[
            :, : CANDIDATES - POOLS
        ]
    )
    found = np.hstack([np.tile(np.arange(POOLS), (len(best), 1)), best])
    columns = np.full((len(best), CANDIDATES), NONE, np.int32)
    columns[:, : found.shape[1]] = np.where(np.take_along_axis(is_there, found, axis=1), found, NONE)
    return columns


def _from_history(past: History, sizes: np.ndarray, chosen: tuple) -> list[np.ndarray]:
    """Gives the remaining signals, for the candidates alone."""
    size, counts, recent = sizes[chosen], past.tallies[:, :, COUNT][chosen], past.recent[chosen]
    by_key = [
        _shares(past.tallies[:, :, NEAR_IN_TIME], 0.3)[chosen],
        past.tallies[:, :, LATEST][chosen],
        counts / (np.minimum(size, DEPTH) + 1)[:, :, None],
        counts / (counts + 1),
    ]
    by_time = [recent / (recent + 1), _shares(past.recent, 0.5)[chosen]]
    by_size = [np.sqrt(_shares(sizes, 1)[chosen]), 1 / np.sqrt(1 + size), size == 0, chosen[-1] < POOLS]
    return [np.stack(kind, axis=-1).reshape(*size.shape, -1) for kind in (by_key, by_time, by_size)]


def _situation(view: View, mail: Encoded, past: History, sizes: np.ndarray) -> np.ndarray:
    """Describes what is the same for all of a message's candidates."""
    folders = sizes[:, POOLS:]
    filed = folders.sum(axis=1)
    situation = np.broadcast_arrays(
        mail.replies,
        1 / (1 + past.gaps),
        1 / (1 + past.gaps / 20),
        *1 / (1 + past.totals.T[_FAMILIARITY]),
        1 / np.maximum((folders > 0).sum(axis=1), 1),
        1 / np.sqrt(1 + filed),
        np.sqrt((folders == 1).sum(axis=1) / (1 + filed)),  # This estimates how often a folder is new.
        1 - (filed + 1) / (sizes.sum(axis=1) + 1),
        2 * view.slipped,
        2 * view.elsewhere,
        view.unseen,
    )
    return np.stack(situation, axis=1, dtype=np.float32)


@loose_kernel
def _resum(
    old: np.ndarray, new: np.ndarray, vectors: np.ndarray, sizes: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(max(len(old), len(new))):
        before, after = old[row] if row < len(old) else NONE, new[row] if row < len(new) else NONE
        if before != after:
            for sign in range(-1, 2, 2):
                column = before if sign < 0 else after
                if column != NONE:
                    sizes[column] += sign
                    for i in range(WIDTH):
                        sums[column, i] += sign * vectors[row, i]
