"""Finds the remembered messages most like each new one, and fits ridge regressions to just those.

A ridge regression over the whole mailbox is the most accurate linear filer, but takes quadratic time.
One fitted on the spot to the nearest messages costs the same at any size, and has no weights to unlearn.
"""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.vectors import QUANTUM
from mailassist.foldering.features import COSINE_FIELDS, Field
from mailassist.foldering.index import (
    BUCKETS,
    FULL_WEIGHT,
    MOST_USES,
    NONE,
    POOLS,
    Encoded,
    Index,
    is_hidden,
    kernel,
    kernel_part,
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

_SEARCH_TERMS, _ROWS_PER_TERM = 64, 400
_MOST_UNFILED = SLOTS // 2  # Or the archive of someone who files little would crowd out their folders.
_SEARCH_MIX = (1.0, 0.4, 0.5)
_MIX = (1.0, 0.4, 0.5)
_CONTENT, _ALL = sum(_MIX[:2]), sum(_MIX)
_RIDGE = 0.6
_NEAR_DAYS = 30
_ITERATIONS = 8
_FEW_USES = 10
_LEAST_EXCESS = 0.15  # A word tells only if a folder has this much more of its mail than of all mail.
_TEXT, _PEOPLE = int(Field.TEXT), int(Field.PEOPLE)
_MOST_MET, _MOST_LINKS = _SEARCH_TERMS * _ROWS_PER_TERM + 1, 1 << 15

# What one thread works in. As one record it is a single pointer, and its sizes are known when compiling.
_WORKSPACE = np.dtype(
    [
        ("pulls", "f4", MOST_USES),
        ("chosen", "i4", _SEARCH_TERMS),
        ("strongest", "f4", _SEARCH_TERMS),
        ("met", "i4", _MOST_MET),
        ("overlaps", "f4", (2, _MOST_MET)),  # Of filed and of unfiled mail.
        ("best", "i4", (2, SLOTS - 1)),
        ("best_overlaps", "f4", (2, SLOTS - 1)),
        ("days", "f4", SLOTS),
        # Each bucket's uses are chained together, newest first. Link zero ends every chain.
        ("heads", "u2", BUCKETS),
        ("earlier", "u2", _MOST_LINKS),
        ("weights", "f4", _MOST_LINKS),
        ("slots", "u1", _MOST_LINKS),
        ("buckets", "u2", _MOST_LINKS),
        ("fields", "u1", _MOST_LINKS),
        ("column", "f4", SLOTS),
        ("sharing", "u1", SLOTS),
        ("grams", "f4", (RIDGES, SLOTS, SLOTS)),
        ("likeness", "f4", (MEASURES, SLOTS)),
        ("votes", "f4", (RIDGES, SLOTS)),
        ("solver", "f4", (3, SLOTS)),
    ],
    align=True,
)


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
    index: Index, columns: np.ndarray, mail: Encoded, sights: np.ndarray, sizes: np.ndarray
) -> Similar:
    """Takes each row's column, and for each message what it may see and the columns' sizes."""
    count, width = sizes.shape
    kinds = (RIDGES, MEASURES, 2, COSINE_FIELDS, COSINE_FIELDS, TELLING_WORDS, TELLING_WORDS)
    found = Similar(*(np.zeros((count, each, width), np.float32) for each in kinds))
    _, postings, entries, rows, vectors = index.tables
    work, zeros, counts = (
        np.zeros(1, _WORKSPACE),
        np.zeros(len(columns), np.float32),
        np.zeros(width, np.float32),
    )
    usual = sizes / (sizes.sum(axis=1, keepdims=True) + 1)
    near = np.full((count, SLOTS), NONE, np.int32)
    _search(
        index.tables.terms,
        postings,
        columns,
        mail.uses,
        mail.use_bounds,
        sights,
        usual,
        zeros,
        counts,
        work,
        near,
        *found[3:],
    )
    _compare(
        entries,
        rows,
        vectors,
        columns,
        mail.uses,
        mail.use_bounds,
        mail.days,
        mail.vectors,
        near,
        work,
        *found[:3],
    )
    return found


@kernel
def _search(
    terms: np.ndarray,
    postings: np.ndarray,
    columns: np.ndarray,
    all_uses: np.ndarray,
    bounds: np.ndarray,
    sights: np.ndarray,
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
            is_known = uses[at].field < COSINE_FIELDS and terms[uses[at].term].length > 0
            work.pulls[at] = uses[at].weight * _SEARCH_MIX[uses[at].field] if is_known else 0
        for rank in range(largest(work.pulls[: len(uses)], work.chosen[:], work.strongest[:])):
            use, pull, left = uses[work.chosen[rank]], work.strongest[rank], _ROWS_PER_TERM
            start, at = postings_below(terms[use.term], postings, sight.limit)
            while at > start and left:
                at -= 1
                posting = postings[np.uint64(at)]
                row = np.uint64(posting >> 8)
                column = columns[row]
                if column != NONE and not is_hidden(posting >> 8, sight):
                    work.met[np.uint64(met)] = row
                    met += zeros[row] == 0
                    zeros[row] += pull * np.float32(posting & 255)
                    counts[np.uint64(column)] += 1
                    left -= 1
            _credit(use, counts, usual[which], shares[which], overlaps[which], telling[which], gains[which])
        for at in range(met):
            row = np.uint64(work.met[at])
            is_filed = columns[row] >= POOLS
            work.overlaps[0, at], work.overlaps[1, at] = zeros[row] * is_filed, zeros[row] * (not is_filed)
            zeros[row] = 0
        filed = largest(work.overlaps[0, :met], work.best[0], work.best_overlaps[0])
        unfiled = largest(work.overlaps[1, :met], work.best[1], work.best_overlaps[1])
        first = second = 0
        for slot in range(1, min(SLOTS, 1 + filed + unfiled)):
            may_be_unfiled = second < min(unfiled, _MOST_UNFILED)
            if first == filed or (
                may_be_unfiled and work.best_overlaps[1, second] > work.best_overlaps[0, first]
            ):
                near[which, slot], second = work.met[work.best[1, second]], second + 1
            else:
                near[which, slot], first = work.met[work.best[0, first]], first + 1


@kernel_part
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
    everything = np.float32(0)
    for column in range(len(counts)):
        everything += counts[column]
    filed, weight = everything, use.weight * use.weight
    for column in range(POOLS):
        filed -= counts[column]
    for column in range(len(counts)):
        count = counts[column]
        if not count:
            continue
        counts[column] = 0
        shares[use.field, column] += weight * count / ((everything if column < POOLS else filed) + 1)
        overlaps[use.field, column] += weight * count
        excess = (count / everything - usual[column]) / (1 - usual[column]) - _LEAST_EXCESS
        gain, place = np.float32(use.weight * excess * everything / (everything + 2)), np.float32(use.place)
        if use.field == _TEXT and gain > gains[TELLING_WORDS - 1, column]:
            for rank in range(TELLING_WORDS):
                if gain > gains[rank, column]:
                    gains[rank, column], gain = gain, gains[rank, column]
                    telling[rank, column], place = place, telling[rank, column]


@kernel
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
    votes: np.ndarray,
    nearest: np.ndarray,
    support: np.ndarray,
) -> None:
    """Compares each message and its neighbours with one another, and credits the neighbours' columns."""
    work = workspace[0]
    for which in range(len(near)):
        used = 1
        while used < SLOTS and near[which, used] != NONE:
            work.days[used], used = rows[near[which, used]].day - days[which], used + 1
        _multiply(
            _chain(entries, rows, uses[bounds[which] : bounds[which + 1]], near[which, :used], work), work
        )
        for i in range(SLOTS):
            for j in range(SLOTS):
                content = work.grams[1, i, j]
                everything = (work.grams[0, i, j] + content) * np.float32(1 / _ALL)
                closeness = np.float32(_NEAR_DAYS) / (
                    np.float32(_NEAR_DAYS) + abs(work.days[i] - work.days[j])
                )
                work.grams[0, i, j], work.grams[1, i, j] = everything, content * np.float32(1 / _CONTENT)
                work.grams[2, i, j] = everything * everything
                work.grams[3, i, j] = everything * (np.float32(0.4) + np.float32(0.6) * closeness)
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


@kernel_part
def _chain(entries: np.ndarray, rows: np.ndarray, uses: np.ndarray, near: np.ndarray, work: np.record) -> int:
    """Chains each bucket's uses by the query and its neighbours. Gives the number of buckets."""
    link, distinct = 1, 0
    for slot in range(len(near)):
        start, stop = (
            (rows[near[slot]].start, rows[near[slot]].stop) if slot else (np.int32(0), np.int32(len(uses)))
        )
        for at in range(start, min(stop, start + _MOST_LINKS - link)):
            if slot:
                entry = entries[np.uint64(at)]
                bucket, field = entry.bucket, entry.field
                weight = (np.float32(entry.weight) - np.float32(0.5)) * np.float32(1 / FULL_WEIGHT)
            else:
                bucket, field, weight = np.uint16(uses[at].term), uses[at].field, uses[at].weight
                if field >= COSINE_FIELDS or not weight:
                    continue
            here, following = np.uint64(link), np.uint64(distinct)
            work.buckets[following], work.fields[following] = bucket, field
            distinct += work.heads[bucket] == 0
            work.slots[here], work.weights[here], work.earlier[here] = slot, weight, work.heads[bucket]
            work.heads[bucket], link = link, link + 1
    return distinct


@kernel_part
def _multiply(buckets: int, work: np.record) -> None:
    """Fills the first gram matrix from people, the second from content, and the query's cosines."""
    for i in range(SLOTS):
        for j in range(SLOTS):
            work.grams[0, i, j] = work.grams[1, i, j] = 0
        for field in range(COSINE_FIELDS):
            work.likeness[field, i] = 0
    for position in range(buckets):
        link, work.heads[work.buckets[position]] = work.heads[work.buckets[position]], 0
        if not work.earlier[link]:
            continue
        count, field = 0, work.fields[position]
        while link:
            if not count or work.sharing[count - 1] != work.slots[link]:
                work.sharing[count], count = work.slots[link], count + 1
            work.column[work.slots[link]], link = work.weights[link], work.earlier[link]
        gram, mix = np.uint64(field != _PEOPLE), np.float32(_MIX[field])
        for first in range(count):
            one = work.sharing[first]
            weight = mix * work.column[one]
            work.likeness[field, one] += work.column[0] * work.column[one]
            if count > _FEW_USES:
                for other in range(SLOTS):
                    work.grams[gram, one, other] += weight * work.column[other]
            else:
                for second in range(count):
                    work.grams[gram, one, work.sharing[second]] += weight * work.column[work.sharing[second]]
        for first in range(count):
            work.column[work.sharing[first]] = 0


@kernel_part
def solve_ridge(gram: np.ndarray, diagonal: float, votes: np.ndarray, spare: np.ndarray) -> None:
    """Finds how much each slot's folder counts for the query in slot zero, by conjugate gradients."""
    residual, direction, image, previous = spare[0], spare[1], spare[2], np.float32(1)
    for i in range(len(votes)):
        gram[i, i] = diagonal
        residual[i], direction[i], votes[i] = gram[0, i], 0, 0
    for _ in range(_ITERATIONS):
        residual[0] = 0  # The query is not its own neighbour.
        size, curvature = np.float32(1e-20), np.float32(1e-20)
        for i in range(len(votes)):
            size += residual[i] * residual[i]
        for i in range(len(votes)):
            direction[i] = residual[i] + size / previous * direction[i]
        for i in range(len(votes)):
            total = np.float32(0)
            for j in range(SLOTS):
                total += gram[i, j] * direction[j]
            image[i] = total
            curvature += total * direction[i]
        for i in range(len(votes)):
            votes[i] += size / curvature * direction[i]
            residual[i] -= size / curvature * image[i]
        previous = size
