"""Finds the remembered messages most like each new one, and fits ridge regressions to just those.

A ridge regression over the whole mailbox is the most accurate linear filer, but takes quadratic time.
One fitted on the spot to the nearest messages costs the same at any size, and has no weights to unlearn.
"""

import threading
from typing import NamedTuple

import numpy as np

from mailassist.embeddings import simd
from mailassist.embeddings.simd import aligned_zeros, loose_kernel, loose_kernel_part, prefetch_item
from mailassist.embeddings.vectors import QUANTUM
from mailassist.foldering.features import COSINE_FIELDS, Field
from mailassist.foldering.index import (
    BUCKETS,
    FULL_WEIGHT,
    MOST_USES,
    NONE,
    POOLS,
    ROWS_PER_TERM,
    Encoded,
    Index,
    is_hidden,
    largest,
    postings_below,
)
from mailassist.foldering.meaning import PART, TRAINED_WIDTH

# The query and then its neighbours. Loops of a fixed length compile to a few vector instructions.
SLOTS = 96
# Ridge regressions on everything, on content, on everything squared, and on everything and time.
RIDGES = 4
# Likeness in the text, the subject, the people, everything, everything and time, and in the embeddings.
EVERYTHING, WITH_TIME, WORD_VECTORS, PEOPLE_VECTORS = range(COSINE_FIELDS, MEASURES := COSINE_FIELDS + 4)
TELLING_WORDS = 6

_SEARCH_TERMS = 64
_FEW_NEIGHBOURS = 24
_MIX = np.array([1.0, 0.4, 0.5], np.float32)  # What each field counts for.
_ROOTS = np.sqrt(_MIX)
_CONTENT, _ALL = _MIX[:2].sum(), _MIX.sum()
_RIDGE = 0.6
_NEAR_DAYS = 30
_ITERATIONS = 8
_LEAST_EXCESS = 0.15  # A word tells only if a folder has this much more of its mail than of all mail.
_TEXT, _SUBJECT, _PEOPLE = map(int, (Field.TEXT, Field.SUBJECT, Field.PEOPLE))
_MOST_MET, _MOST_TERMS = _SEARCH_TERMS * ROWS_PER_TERM + 1, 1 << 15
_ALONE = 1  # This line stands for every term that only one message has. Zero is for those that none has.

# What one thread works in. As one record it is a single pointer, and its sizes are known when compiling.
_WORKSPACE = np.dtype(
    [
        ("grams", "f4", (RIDGES, SLOTS, SLOTS)),
        ("products", "f4", (COSINE_FIELDS, SLOTS)),
        ("likeness", "f4", (MEASURES, SLOTS)),
        ("votes", "f4", (RIDGES, SLOTS)),
        ("solver", "f4", (3, SLOTS)),
        ("days", "f4", SLOTS),
        ("pulls", "f4", MOST_USES),
        ("chosen", "i4", _SEARCH_TERMS),
        ("met", "i4", _MOST_MET),
        ("overlaps", "f4", (2, _MOST_MET)),  # Of filed and of unfiled mail.
        ("best", "i4", SLOTS - 1),
        # The terms of the query and its neighbours, end to end, and where each slot's fields stop.
        ("buckets", "u2", _MOST_TERMS),
        ("weights", "f4", _MOST_TERMS),
        ("stops", "i4", SLOTS * COSINE_FIELDS),
        ("lines", "u2", BUCKETS),  # For each bucket, its line in the table of shared terms.
    ],
    align=True,
)


class _Workspace(threading.local):
    def __init__(self) -> None:
        self.record = aligned_zeros(1, _WORKSPACE.itemsize // 4)[0].view(_WORKSPACE)
        # This has a line for each term that messages share, with its weight in each slot.
        self.shared = aligned_zeros(_ALONE + 1 + _MOST_TERMS // 2, SLOTS)


_workspace = _Workspace()


class Similar(NamedTuple):
    """The axes of each are the message, the kind and the column."""

    votes: np.ndarray  # Of each ridge regression.
    nearest: np.ndarray  # By each measure.
    support: np.ndarray  # The squared likeness of all neighbours, without time and with it.
    shares: np.ndarray  # For each field, how much of its terms' mail is in the column.
    overlaps: np.ndarray  # For each field, how many of the column's messages have its terms.
    telling: np.ndarray  # The places in the text of the words that speak most for the column, best first.
    gains: np.ndarray  # How much each of those words says.


def similar_mail(
    index: Index,
    columns: np.ndarray,
    mail: Encoded,
    sights: np.ndarray,
    sizes: np.ndarray,
    is_decided: np.ndarray,
) -> Similar:
    """Takes each row's column, and for each message what it may see and the columns' sizes.

    Where the history has decided already, it stops at a few neighbours.
    """
    count, width = sizes.shape
    kinds = (RIDGES, MEASURES, 2, COSINE_FIELDS, COSINE_FIELDS, TELLING_WORDS, TELLING_WORDS)
    found = Similar(*(np.zeros((count, each, width), np.float32) for each in kinds))
    terms, postings, entries, rows, vectors = index.tables
    work, shared = _workspace.record, _workspace.shared
    zeros, counts = np.zeros(len(columns), np.float32), np.zeros(width, np.int32)
    usual = sizes / (sizes.sum(axis=1, keepdims=True) + 1)
    near, uses = np.full((count, SLOTS), NONE, np.int32), (mail.uses, mail.use_bounds)
    wanted = np.where(is_decided, _FEW_NEIGHBOURS, SLOTS - 1)
    _search(terms, postings, columns, *uses, sights, wanted, usual, zeros, counts, work, near, *found[3:])
    _compare(entries, rows, vectors, columns, *uses, mail.days, mail.vectors, near, work, shared, *found[:3])
    return found


@loose_kernel
def _search(
    terms: np.ndarray,
    postings: np.ndarray,
    columns: np.ndarray,
    all_uses: np.ndarray,
    bounds: np.ndarray,
    sights: np.ndarray,
    wanted: np.ndarray,
    usual: np.ndarray,
    zeros: np.ndarray,
    counts: np.ndarray,
    workspace: np.ndarray,
    near: np.ndarray,
    shares: np.ndarray,
    overlaps: np.ndarray,
    telling: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Walks the newest rows of each message's best terms, and gives slots to those that share most."""
    work = workspace[0]
    for which in range(len(sights)):
        uses, sight, met = all_uses[bounds[which] : bounds[which + 1]], sights[which], 0
        for at in range(len(uses)):
            term = terms[uses[at].term]
            prefetch_item(postings, term.start + term.length - 1)
            is_known = (uses[at].field < COSINE_FIELDS) & (term.length > 0)
            work.pulls[at] = uses[at].weight * _MIX[min(uses[at].field, _PEOPLE)] * is_known
        for rank in range(largest(work.pulls[: len(uses)], work.chosen[:])):
            use, pull, left = uses[work.chosen[rank]], work.pulls[work.chosen[rank]], ROWS_PER_TERM
            start, at = postings_below(terms[use.term], postings, sight.limit)
            while at > start and left:
                at -= 1
                posting = postings[np.uint64(at)]
                row = np.uint64(posting >> 8)
                column, overlap = columns[row], zeros[row]
                if column != NONE and not is_hidden(posting >> 8, sight):
                    work.met[np.uint64(met)], zeros[row] = row, overlap + pull * np.float32(posting & 255)
                    counts[np.uint64(column)] += 1
                    met, left = met + (overlap == 0), left - 1
            _credit(use, counts, usual[which], shares[which], overlaps[which], telling[which], gains[which])
        unfiled = 0
        for at in range(met):
            row = np.uint64(work.met[at])
            is_unfiled, overlap, zeros[row] = columns[row] < POOLS, zeros[row], 0
            work.overlaps[0, at], work.overlaps[1, at] = overlap * (not is_unfiled), overlap * is_unfiled
            unfiled += is_unfiled
        # Unfiled mail gets half the slots, or the archive of someone who files little would fill them all.
        room = max((wanted[which] + 1) // 2, wanted[which] - (met - unfiled))
        for at in work.best[: largest(work.overlaps[1, : met if unfiled else 0], work.best[:room])]:
            work.overlaps[0, at] = work.overlaps[1, at]
        for slot in range(largest(work.overlaps[0, :met], work.best[: wanted[which]])):
            near[which, 1 + slot] = work.met[work.best[slot]]


@loose_kernel_part
def _credit(
    use: np.record,
    counts: np.ndarray,
    usual: np.ndarray,
    shares: np.ndarray,
    overlaps: np.ndarray,
    telling: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Credits the columns with one term, from how many of its rows each has. It leaves `counts` at zero."""
    total = most = pooled = np.int32(0)
    for column in range(len(counts)):
        total, most = np.int32(total + counts[column]), max(most, counts[column])
    everything, weight, field = np.float32(total), use.weight * use.weight, use.field
    least = np.int32(_LEAST_EXCESS * everything)
    if field == _TEXT and most > least:
        for column in range(len(counts)):
            if counts[column] > least:
                excess = (counts[column] / everything - usual[column]) / (1 - usual[column]) - _LEAST_EXCESS
                gain = np.float32(use.weight * excess * everything / (everything + 2))
                place = np.float32(use.place)
                for rank in range(TELLING_WORDS if gain > gains[TELLING_WORDS - 1, column] else 0):
                    if gain > gains[rank, column]:
                        gains[rank, column], gain = gain, gains[rank, column]
                        telling[rank, column], place = place, telling[rank, column]
    for column in range(POOLS):
        pooled += counts[column]
    of_all, of_filed = weight / np.float32(total + 1), weight / np.float32(total - pooled + 1)
    for column in range(len(counts)):
        count, counts[column] = np.float32(counts[column]), 0
        shares[field, column] += count * (of_all if column < POOLS else of_filed)
        overlaps[field, column] += count * weight


@loose_kernel
def _compare(
    entries: np.ndarray,
    rows: np.ndarray,
    vectors: np.ndarray,
    columns: np.ndarray,
    uses: np.ndarray,
    bounds: np.ndarray,
    days: np.ndarray,
    own_vectors: np.ndarray,
    near: np.ndarray,
    workspace: np.ndarray,
    shared: np.ndarray,
    votes: np.ndarray,
    nearest: np.ndarray,
    support: np.ndarray,
) -> None:
    """Compares each message and its neighbours with one another, and credits the neighbours' columns."""
    work = workspace[0]
    for which in range(len(near)):
        used = 1
        while used < SLOTS and near[which, used] != NONE:
            row = rows[near[which, used]]
            for at in range(row.start, row.stop, simd.CACHE_LINE // entries.itemsize):
                prefetch_item(entries, at)
            work.days[used], used = row.day - days[which], used + 1
        _list_terms(entries, rows, uses[bounds[which] : bounds[which + 1]], near[which, :used], work)
        lines = _share(work, shared)
        for slot in range(SLOTS):
            for at in range(0, TRAINED_WIDTH, simd.CACHE_LINE):
                prefetch_item(vectors[near[which, slot]], at)
            _multiply(slot, work, shared)
        for line in range(lines + 1):
            simd.store(shared, line, 0, simd.zeros(SLOTS))
        for ridge in range(RIDGES):
            diagonal = 1 + _RIDGE / (_CONTENT if ridge == 1 else _ALL)
            solve_ridge(work.grams[ridge], diagonal, work.votes[ridge], work.solver[:])
        for slot in range(1, used):
            row, people, words = near[which, slot], np.int32(0), np.int32(0)
            for i in range(2 * PART):
                people += np.int32(own_vectors[which, i]) * np.int32(vectors[row, i])
            for i in range(2 * PART, TRAINED_WIDTH):
                words += np.int32(own_vectors[which, i]) * np.int32(vectors[row, i])
            alike, column = work.grams[0, 0, slot], columns[row]
            timely = alike * _NEAR_DAYS / (_NEAR_DAYS + abs(work.days[slot]))
            work.likeness[EVERYTHING, slot], work.likeness[WITH_TIME, slot] = alike, timely
            work.likeness[PEOPLE_VECTORS, slot] = people / (2 * QUANTUM**2)
            work.likeness[WORD_VECTORS, slot] = words / QUANTUM**2
            for ridge in range(RIDGES):
                votes[which, ridge, column] += work.votes[ridge, slot]
            for measure in range(MEASURES):
                nearest[which, measure, column] = max(
                    nearest[which, measure, column], work.likeness[measure, slot]
                )
            support[which, 0, column] += alike * alike
            support[which, 1, column] += timely * timely


@loose_kernel_part
def _list_terms(
    entries: np.ndarray, rows: np.ndarray, uses: np.ndarray, near: np.ndarray, work: np.record
) -> None:
    """Lists the terms of the query and of its neighbours. Each message has them in order of field."""
    listed = np.uint64(0)
    for group in range(len(work.stops)):
        work.stops[group] = 0
    for at in range(len(uses)):
        if uses[at].field < COSINE_FIELDS and uses[at].weight:
            work.buckets[listed], work.weights[listed] = uses[at].term, uses[at].weight
            work.stops[uses[at].field] = listed = listed + np.uint64(1)
    for slot in range(1, len(near)):
        row, stops = rows[near[slot]], work.stops[slot * COSINE_FIELDS :]
        for at in range(row.start, min(row.stop, row.start + _MOST_TERMS - np.int64(listed))):
            entry = entries[np.uint64(at)]
            work.buckets[listed] = entry.bucket
            work.weights[listed] = (np.float32(entry.weight) - np.float32(0.5)) * np.float32(1 / FULL_WEIGHT)
            stops[entry.field] = listed = listed + np.uint64(1)
    for group in range(1, len(work.stops)):
        work.stops[group] = max(work.stops[group - 1], work.stops[group])


@loose_kernel_part
def _share(work: np.record, shared: np.ndarray) -> int:
    """Gives each term that two messages have a line of `shared`, and lists those lines in place of buckets.

    Whether a term is shared cannot be predicted, so no branch depends on it. Returns the last line.
    """
    last, listed = np.uint16(_ALONE), work.stops[len(work.stops) - 1]
    for at in range(listed):
        bucket = work.buckets[at]
        line = work.lines[bucket]
        is_second = np.uint16(line == _ALONE)
        last = np.uint16(last + is_second)
        work.lines[bucket] = line + (line == 0) + (-is_second & last - _ALONE)
    for at in range(listed):  # A write to a place that is still being looked up would hold up the next read.
        work.buckets[at] = work.lines[work.buckets[at]]
    for group in range(len(work.stops)):
        slot, root = np.uint64(group // COSINE_FIELDS), _ROOTS[group % COSINE_FIELDS]
        for at in range(work.stops[group - 1] if group else 0, work.stops[group]):
            shared[work.buckets[np.uint64(at)], slot] = root * work.weights[np.uint64(at)]
    simd.store(shared, _ALONE, 0, simd.zeros(SLOTS))
    for bucket in range(BUCKETS):
        work.lines[bucket] = 0
    return int(last)


@loose_kernel_part
def _multiply(slot: int, work: np.record, shared: np.ndarray) -> None:
    """Fills one slot's row of each gram matrix and, for the query, its cosines."""
    for field in range(COSINE_FIELDS):
        group, total = slot * COSINE_FIELDS + field, simd.zeros(SLOTS)
        for at in range(work.stops[group - 1] if group else 0, work.stops[group]):
            line = simd.load(shared, work.buckets[np.uint64(at)], 0, SLOTS)
            total = simd.plus_scaled(total, work.weights[np.uint64(at)], line)
        simd.store(work.products[:], field, 0, simd.plus_scaled(simd.zeros(SLOTS), _ROOTS[field], total))
        for other in range(0 if slot else SLOTS):
            work.likeness[field, other] = work.products[field, other] / _MIX[field]
    day, near_days = work.days[slot], np.float32(_NEAR_DAYS)
    for other in range(SLOTS):
        content = work.products[_TEXT, other] + work.products[_SUBJECT, other]
        everything = (content + work.products[_PEOPLE, other]) * np.float32(1 / _ALL)
        closeness = near_days / (near_days + abs(day - work.days[other]))
        work.grams[0, slot, other] = everything
        work.grams[1, slot, other] = content * np.float32(1 / _CONTENT)
        work.grams[2, slot, other] = everything * everything
        work.grams[3, slot, other] = everything * (np.float32(0.4) + np.float32(0.6) * closeness)


@loose_kernel_part
def solve_ridge(gram: np.ndarray, diagonal: float, votes: np.ndarray, spare: np.ndarray) -> None:
    """Finds how much each slot's folder counts for the query in slot zero, by conjugate gradients."""
    residual, direction, image, previous = spare[0], spare[1], spare[2], np.float32(1)
    for i in range(SLOTS):
        gram[i, i] = diagonal
        residual[i], direction[i], votes[i] = gram[0, i], 0, 0
    for _ in range(_ITERATIONS):
        residual[0] = 0  # The query is not its own neighbour.
        size, curvature = np.float32(1e-20), np.float32(1e-20)
        for i in range(SLOTS):
            size += residual[i] * residual[i]
        for i in range(SLOTS):
            direction[i] = residual[i] + size / previous * direction[i]
        total = simd.zeros(SLOTS)
        for i in range(SLOTS):  # The matrix is symmetric, and summing rows keeps the total in registers.
            total = simd.plus_scaled(total, direction[i], simd.load(gram, i, 0, SLOTS))
        simd.store(spare, 2, 0, total)
        for i in range(SLOTS):
            curvature += image[i] * direction[i]
        for i in range(SLOTS):
            votes[i] += size / curvature * direction[i]
            residual[i] -= size / curvature * image[i]
        previous = size
