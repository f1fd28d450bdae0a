"""Gathers the evidence on a batch of messages as tables of numbers, in one compiled call.

Each folder on offer has a column. Before them come the pools, for mail that the user did not file.

The compiled call takes in parts from the modules that it imports, and numba's cache notices edits only to
this one: clear the cache after changing the others.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.vectors import QUANTUM
from mailassist.foldering import names as naming
from mailassist.foldering.features import COSINE_FIELDS, KEYS, Field
from mailassist.foldering.history import (
    COUNT,
    DEPTH,
    LATEST,
    NEAR_IN_TIME,
    RECENCY_DAYS,
    consistency,
    count_key,
    count_recent,
)
from mailassist.foldering.index import BUCKETS, NONE, Encoded, Index, Tables, kernel, kernel_part, largest
from mailassist.foldering.meaning import PART, PART_BOUNDS, TRAINED_WIDTH, WIDTH
from mailassist.foldering.names import NAME_SIGNALS, Names, find_names
from mailassist.foldering.neighbours import (
    EVERYTHING,
    MEASURES,
    POOLS,
    RIDGES,
    SEARCH_TERMS,
    SLOTS,
    WITH_TIME,
    compare,
    search,
)


class Pool(IntEnum):
    INBOX = 0  # Passed over.
    ARCHIVE = 1
    TRASH = 2
    EXCLUDED = 3


# The pools and then the likeliest folders by a rough measure. Only these are weighed in full.
CANDIDATES = POOLS + 20
TELLING_WORDS = 6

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
SITUATION = 13

_KEY_COUNT = len(KEYS)
_TOPIC, _THREAD = KEYS.index(Field.TOPIC), KEYS.index(Field.THREAD)
_FAMILIARITY = tuple(KEYS.index(key) for key in (Field.SENDER, Field.CHANNEL, Field.TOPIC))
_AUDIENCE = int(Field.AUDIENCE)
_FEW_EXAMPLES = 10
_MIXED_SUBJECTS = 0.06  # About this much seems to slip even when nothing does.


class View(NamedTuple):
    """The index's rows sorted into columns."""

    columns: np.ndarray  # For each row. NONE hides it.
    summed: int  # The rest describes only the rows below this.
    sizes: np.ndarray
    sums: np.ndarray  # Of each column's vectors. They are whole numbers, and so exact.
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
        return cls(np.zeros(0, np.int32), 0, sizes, sums, 0.0, 0.0, 0.0)

    def updated(self, index: Index, columns: np.ndarray, unseen: float) -> "View":
        """Takes over this view's arrays, so that only rows that have changed are summed."""
        _resum(self.columns[: self.summed], columns, index.tables.vectors, self.sizes, self.sums)
        habits = consistency(index.tables.rows, columns, len(columns))
        return View(columns, len(columns), self.sizes, self.sums, *habits, unseen)


class Evidence(NamedTuple):
    """The first axis of each is the message, and the second of most is the candidate."""

    columns: np.ndarray  # NONE where there are too few candidates.
    signals: np.ndarray
    situation: np.ndarray  # [message, signal]
    sizes: np.ndarray
    lessons: np.ndarray  # [message]: the sum of all columns' sizes.
    audience_share: np.ndarray  # [message]: how much of all mail has the same recipients.
    key_counts: np.ndarray  # [message, candidate, key]
    key_totals: np.ndarray  # [message, key]
    telling: np.ndarray  # The places in the text of the words that speak most for each candidate, or NONE.


def gather(
    index: Index, view: View, names: Names, mail: Encoded, limits: np.ndarray, *, with_empty: bool = True
) -> Evidence:
    """Each message is compared with the rows below its limit, and never with itself."""
    count = len(mail.messages)
    evidence = Evidence(
        np.full((count, CANDIDATES), NONE, np.int32),
        np.zeros((count, CANDIDATES, SIGNALS), np.float32),
        np.zeros((count, SITUATION), np.float32),
        np.zeros((count, CANDIDATES), np.int32),
        np.zeros(count, np.int32),
        np.zeros(count, np.float32),
        np.zeros((count, CANDIDATES, _KEY_COUNT), np.int32),
        np.zeros((count, _KEY_COUNT), np.int32),
        np.full((count, CANDIDATES, TELLING_WORDS), NONE, np.int32),
    )
    own_rows, view = index.first_rows(mail.messages), view._replace(columns=view.columns.copy())
    _gather(index.tables, index.documents, view, names, mail, own_rows, limits, with_empty, evidence)
    return evidence


@kernel
def _resum(
    old: np.ndarray, new: np.ndarray, vectors: np.ndarray, sizes: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(max(len(old), len(new))):
        before, after = old[row] if row < len(old) else NONE, new[row] if row < len(new) else NONE
        if before != after:
            for column, sign in ((before, -1), (after, 1)):
                if column != NONE:
                    sizes[column] += sign
                    for i in range(WIDTH):
                        sums[column, i] += sign * vectors[row, i]


@kernel
def _gather(
    tables: Tables,
    documents: int,
    view: View,
    names: Names,
    mail: Encoded,
    own_rows: np.ndarray,
    limits: np.ndarray,
    with_empty: bool,
    out: Evidence,
) -> None:
    columns, rows, width = view.columns, tables.rows, len(view.sizes)
    zeros, met = np.zeros(len(columns), np.float32), np.empty(len(columns) + 1, np.int32)
    heads, grams = np.zeros(BUCKETS, np.uint32), np.empty((RIDGES, SLOTS, SLOTS), np.float32)
    chosen, counts = np.empty(SEARCH_TERMS, np.int32), np.empty((SEARCH_TERMS, width), np.float32)
    likeness, votes = np.empty((MEASURES, SLOTS), np.float32), np.empty((RIDGES, SLOTS), np.float32)
    near, sizes, own = np.empty(SLOTS - 1, np.int32), np.empty(width, np.float32), np.empty(width, np.int32)
    for which in range(len(limits)):
        limit, day, vector = limits[which], mail.days[which], mail.vectors[which]
        uses = mail.uses[mail.use_bounds[which] : mail.use_bounds[which + 1]]
        # A message is hidden while it is looked at, so that it is no evidence for itself.
        first, copies = own_rows[which], 0
        while 0 <= first + copies < len(columns) and rows[first + copies].message == mail.messages[which]:
            own[min(copies, width - 1)], columns[first + copies] = columns[first + copies], NONE
            copies += 1
        for column in range(width):
            sizes[column] = view.sizes[column]
        for copy in range(min(copies, width, view.summed - first)):
            if own[copy] != NONE:
                sizes[own[copy]] -= 1
        for row in range(min(limit, view.summed), max(limit, view.summed)):
            if columns[row] != NONE:
                sizes[columns[row]] += 1 if limit > view.summed else -1

        table = np.zeros((width, SIGNALS), np.float32)
        term_count, found = search(tables, columns, limit, uses, zeros, met, chosen, counts, near)
        compare(tables, uses, day, vector, near[:found], heads, grams, likeness, votes)
        _from_neighbours(columns, near[:found], likeness, votes, table)
        _from_terms(uses, chosen[:term_count], counts, sizes, table)
        tallies, totals = np.zeros((_KEY_COUNT, 3, width), np.float32), out.key_totals[which]
        for key in range(_KEY_COUNT):
            totals[key] = count_key(tables, columns, limit, uses, day, key, tallies[key])
        gap = _from_history(
            tables, columns, limit, day, tallies, mail.replies[which] and not totals[_THREAD], sizes, table
        )
        named = np.zeros((width, NAME_SIGNALS), np.float32)
        find_names(names, mail, which, tables.terms, documents, named)
        summed_own = own[: max(0, min(copies, width, view.summed - first))]
        _from_shipped(view.sums, names, vector, tables.vectors, first, summed_own, named, sizes, table)

        candidates = out.columns[which]
        _choose(table, sizes, summed_own, with_empty, candidates)
        for slot in range(CANDIDATES):
            column = candidates[slot]
            if column == NONE:
                continue
            for part in range(3):
                table[column, VECTORS + part] = _cosine(
                    view.sums, column, vector, tables.vectors, first, summed_own, part
                )
            for i in range(PART):
                table[column, VECTORS + 3] += (
                    names.trained[column, i] * vector[2 * PART + i] / np.float32(QUANTUM)
                )
            for signal in range(SIGNALS):
                out.signals[which, slot, signal] = table[column, signal]
            for key in range(_KEY_COUNT):
                out.key_counts[which, slot, key] = tallies[key, COUNT, column]
            out.sizes[which, slot] = sizes[column]
        _find_telling(uses, chosen[:term_count], counts, sizes, candidates, out.telling[which])
        _describe(view, sizes, mail.replies[which], gap, totals, out.situation[which])
        out.lessons[which] = _totals(sizes)[0]
        for use in uses:
            if use.field == _AUDIENCE:
                out.audience_share[which] = tables.terms[use.term].documents / (documents + 1)
        for copy in range(copies):
            columns[first + copy] = own[min(copy, width - 1)]


@kernel_part
def _totals(values: np.ndarray) -> tuple[np.float32, np.float32]:
    """Gives the sums over all columns and over the folders.

    A folder's shares are of filed mail alone, so that what the user lets slip does not change their order.
    """
    unfiled = filed = np.float32(0)
    for column in range(POOLS):
        unfiled += values[column]
    for column in range(POOLS, len(values)):
        filed += values[column]
    return unfiled + filed, filed


@kernel_part
def _share_out(values: np.ndarray, doubt: float, table: np.ndarray, signal: int) -> None:
    everything, filed = _totals(values)
    for column in range(len(values)):
        table[column, signal] = values[column] / ((everything if column < POOLS else filed) + doubt)


@kernel_part
def _from_neighbours(
    columns: np.ndarray, near: np.ndarray, likeness: np.ndarray, votes: np.ndarray, table: np.ndarray
) -> None:
    support = np.zeros((2, len(table)), np.float32)
    for slot in range(1, len(near) + 1):
        column = columns[near[slot - 1]]
        for ridge in range(RIDGES):
            table[column, VOTES + ridge] += votes[ridge, slot]
        for measure in range(MEASURES):
            table[column, NEAREST + measure] = max(table[column, NEAREST + measure], likeness[measure, slot])
        support[0, column] += likeness[EVERYTHING, slot] ** 2
        support[1, column] += likeness[WITH_TIME, slot] ** 2
    for kind in range(2):
        _share_out(support[kind], 0.01, table, SUPPORT + kind)


@kernel_part
def _from_terms(
    uses: np.ndarray, chosen: np.ndarray, counts: np.ndarray, sizes: np.ndarray, table: np.ndarray
) -> None:
    """For each field: how much of its terms' mail is in a column, and how much of the column's has them."""
    sums = np.zeros((2 * COSINE_FIELDS, len(sizes)), np.float32)
    for which in range(len(chosen)):
        use, own = uses[chosen[which]], counts[which]
        everything, filed = _totals(own)
        shares, spread = sums[use.field], sums[COSINE_FIELDS + use.field]
        weight = use.weight * use.weight
        for column in range(POOLS):
            shares[column] += weight * own[column] / (everything + 1)
        scale = np.float32(weight / (filed + 1))
        for column in range(POOLS, len(own)):
            shares[column] += scale * own[column]
        for column in range(len(own)):
            spread[column] += weight * own[column]
    for column in range(len(sizes)):
        for field in range(COSINE_FIELDS):
            table[column, TERMS + field] = np.sqrt(sums[field, column])
            spread_here = sums[COSINE_FIELDS + field, column] / (sizes[column] + 1)
            table[column, TERMS + COSINE_FIELDS + field] = np.sqrt(spread_here)


@kernel_part
def _from_history(
    tables: Tables,
    columns: np.ndarray,
    limit: int,
    day: float,
    tallies: np.ndarray,
    is_bare_reply: bool,
    sizes: np.ndarray,
    table: np.ndarray,
) -> float:
    """Gives the days to the nearest lesson."""
    width = len(sizes)
    for key in range(_KEY_COUNT):
        # Some clients leave only the subject to tell a thread by.
        source = _TOPIC if key == _THREAD and is_bare_reply else key
        own, details = tallies[source], KEY_DETAILS + 4 * key
        _share_out(own[COUNT], 1.0, table, KEY_SHARES + key)
        _share_out(own[NEAR_IN_TIME], 0.3, table, details)
        for column in range(width):
            count = own[COUNT, column]
            if count:
                table[column, details + 1] = own[LATEST, column]
                table[column, details + 2] = count / (min(sizes[column], DEPTH) + 1)
                table[column, details + 3] = count / (count + 1)
    recent, values = np.zeros((width, len(RECENCY_DAYS)), np.float32), np.empty(width, np.float32)
    gap = count_recent(tables.rows, columns, limit, day, recent)
    for scale in range(len(RECENCY_DAYS)):
        for column in range(width):
            values[column] = recent[column, scale]
            table[column, RECENCY + 2 * scale] = values[column] / (values[column] + 1)
        _share_out(values, 0.5, table, RECENCY + 2 * scale + 1)
    _share_out(sizes, 1.0, table, SIZE)
    for column in range(width):
        table[column, SIZE], table[column, SIZE + 1] = (
            np.sqrt(table[column, SIZE]),
            1 / np.sqrt(1 + sizes[column]),
        )
        table[column, SIZE + 2], table[column, SIZE + 3] = sizes[column] == 0, column < POOLS
    return gap


@kernel_part
def _cosine(
    sums: np.ndarray,
    column: int,
    vector: np.ndarray,
    vectors: np.ndarray,
    first: int,
    own: np.ndarray,
    part: int,
) -> float:
    """Compares one part of a vector with a column's sum, less the message's own rows from `first` on."""
    start, stop, copies = PART_BOUNDS[part], PART_BOUNDS[part + 1], np.float32(0)
    for each in own:
        copies += each == column
    total, query = sums[column, start:stop], vector[start:stop]
    remembered = vectors[first, start:stop] if copies else query
    product = square = np.float32(0)
    for i in range(len(total)):
        value = total[i] - copies * np.float32(remembered[i])
        product, square = product + value * np.float32(query[i]), square + value * value
    return float(product / (QUANTUM * np.sqrt(square) + 1e-9))


@kernel_part
def _from_shipped(
    sums: np.ndarray,
    names: Names,
    vector: np.ndarray,
    vectors: np.ndarray,
    first: int,
    own: np.ndarray,
    named: np.ndarray,
    sizes: np.ndarray,
    table: np.ndarray,
) -> None:
    """Adds what needs few examples or none: a folder's name, and the shipped vectors."""
    query, shipped = vector[TRAINED_WIDTH:], names.shipped
    for column in range(len(sizes)):
        for signal in range(NAME_SIGNALS):
            table[column, NAME + signal] = named[column, signal]
        product, few = np.float32(0), _FEW_EXAMPLES / (_FEW_EXAMPLES + sizes[column])
        for i in range(len(query)):
            product += shipped[column, i] * np.float32(query[i])
        cosine = _cosine(sums, column, vector, vectors, first, own, 3)
        table[column, SHIPPED], table[column, SHIPPED + 1] = cosine, 2 * cosine * few
        table[column, SHIPPED + 2], table[column, SHIPPED + 3] = (
            product / QUANTUM,
            2 * product / QUANTUM * few,
        )


@kernel_part
def _choose(
    table: np.ndarray, sizes: np.ndarray, homes: np.ndarray, with_empty: bool, candidates: np.ndarray
) -> None:
    rough = np.zeros(len(sizes), np.float32)
    for column in range(len(sizes)):
        own = table[column]
        if column < POOLS:
            candidates[column] = column if sizes[column] else NONE
        elif sizes[column] or with_empty:
            rough[column] = (
                1
                + 2 * (max(own[VOTES], 0) + own[NEAREST + EVERYTHING] + own[TERMS])
                + own[SUPPORT]
                + own[TERMS + 1]
                + own[KEY_SHARES]
                + own[NAME + naming.SUBJECT]
                + own[NAME + naming.SENDER]
                + own[NAME + naming.RARITY]
                + 0.3 * (own[RECENCY + 4] + own[SHIPPED] + own[SHIPPED + 3])
            )
    for column in homes:  # A filed message's own folder is always weighed, to tell whether it is misfiled.
        if column >= POOLS:
            rough[column] += 100
    largest(rough, len(rough), candidates[POOLS:], np.empty(CANDIDATES - POOLS, np.float32))


@kernel_part
def _find_telling(
    uses: np.ndarray,
    chosen: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    candidates: np.ndarray,
    out: np.ndarray,
) -> None:
    """Finds each candidate's words, which its mail holds much more often than the rest does."""
    gains = np.zeros((CANDIDATES, SEARCH_TERMS), np.float32)
    all_mail = _totals(sizes)[0]
    for which in range(len(chosen)):
        if uses[chosen[which]].field == 0:
            total = _totals(counts[which])[0]
            for slot in range(CANDIDATES):
                column = candidates[slot]
                if column != NONE and counts[which, column]:
                    share, usual = counts[which, column] / total, sizes[column] / (all_mail + 1)
                    excess = (share - usual) / (1 - usual) - 0.15
                    gains[slot, which] = uses[chosen[which]].weight * excess * total / (total + 2)
    values = np.empty(TELLING_WORDS, np.float32)
    for slot in range(CANDIDATES):
        for word in range(largest(gains[slot], len(chosen), out[slot], values)):
            out[slot, word] = uses[chosen[out[slot, word]]].place if values[word] > values[0] / 3 else NONE


@kernel_part
def _describe(
    view: View, sizes: np.ndarray, is_reply: bool, gap: float, totals: np.ndarray, out: np.ndarray
) -> None:
    everything, filed = _totals(sizes)
    in_use = lone = 0
    for column in range(POOLS, len(sizes)):
        in_use, lone = in_use + (sizes[column] > 0), lone + (sizes[column] == 1)
    out[0], out[1], out[2] = is_reply, 1 / (1 + gap), 1 / (1 + gap / 20)
    for at in range(len(_FAMILIARITY)):
        out[3 + at] = 1 / (1 + totals[_FAMILIARITY[at]])
    out[6], out[7], out[8] = 1 / max(1, in_use), 1 / np.sqrt(1 + filed), np.sqrt(lone / (1 + filed))
    out[9], out[10], out[11], out[12] = (
        1 - (filed + 1) / (everything + 1),
        2 * view.slipped,
        2 * view.elsewhere,
        view.unseen,
    )
