"""Finds the remembered messages most like a new one, and fits ridge regressions to just those.

A ridge regression over the whole mailbox is the most accurate linear filer, but takes quadratic time.
One fitted on the spot to the nearest messages costs the same at any size, and has no weights to unlearn.
"""

import numpy as np

from mailassist.embeddings.vectors import QUANTUM
from mailassist.foldering.features import COSINE_FIELDS, Field
from mailassist.foldering.index import FULL_WEIGHT, NONE, Tables, kernel_part, largest
from mailassist.foldering.meaning import PART, TRAINED_WIDTH

# The query and then its neighbours. Loops of a fixed length compile to a few vector instructions.
SLOTS = 96
SEARCH_TERMS = 64
POOLS = 4  # The first columns hold mail that is in no folder on offer.
# Ridge regressions on everything, on content, on everything squared, and on everything and time.
RIDGES = 4
# Likeness in the text, the subject, the people, everything, everything and time, and in the embeddings.
EVERYTHING, WITH_TIME, WORD_VECTORS, PEOPLE_VECTORS = range(COSINE_FIELDS, MEASURES := COSINE_FIELDS + 4)

_ROWS_PER_TERM = 400
_MOST_UNFILED = SLOTS // 2  # Or the archive of someone who files little would crowd out their folders.
_SEARCH_MIX = (1.0, 0.4, 0.5)
_MIX = (1.0, 0.4, 0.5)
_CONTENT, _ALL = sum(_MIX[:2]), sum(_MIX)
_RIDGE = 0.6
_NEAR_DAYS = 30
_ITERATIONS = 8
_FEW_USES = 10
_PEOPLE = int(Field.PEOPLE)


@kernel_part
def postings_below(tables: Tables, term: int, limit: int) -> tuple[int, int]:
    """Gives the bounds of a term's postings whose rows are below the limit."""
    postings, start = tables.postings, tables.terms[term].start
    low, high = start, start + tables.terms[term].length
    if high > start and postings[high - 1] >> 8 < limit:
        return start, high
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if postings[middle] >> 8 < limit else (low, middle)
    return start, low


@kernel_part
def search(
    tables: Tables,
    columns: np.ndarray,
    limit: int,
    uses: np.ndarray,
    zeros: np.ndarray,
    met: np.ndarray,
    chosen: np.ndarray,
    counts: np.ndarray,
    near: np.ndarray,
) -> tuple[int, int]:
    """Fills `chosen` with the query's best terms, counts[term, column] with their newest rows, and `near`
    with the rows that share most with the query. Gives the numbers of terms and rows. Borrows `zeros`.
    """
    postings = tables.postings
    pulls, strongest = np.zeros(len(uses), np.float32), np.empty(SEARCH_TERMS, np.float32)
    for at in range(len(uses)):
        if uses[at].field < COSINE_FIELDS and tables.terms[uses[at].term].length:
            pulls[at] = uses[at].weight * _SEARCH_MIX[uses[at].field]
    term_count, met_count = largest(pulls, len(uses), chosen, strongest), 0
    for which in range(term_count):
        start, at = postings_below(tables, uses[chosen[which]].term, limit)
        left, pull, own = _ROWS_PER_TERM, strongest[which], counts[which]
        for column in range(len(own)):
            own[column] = 0
        while at > start and left:
            at -= 1
            posting = postings[np.uint64(at)]
            row = np.uint64(posting >> 8)
            column = columns[row]
            if column != NONE:
                met[np.uint64(met_count)] = row
                met_count += zeros[row] == 0
                zeros[row] += pull * np.float32(posting & 255)
                own[np.uint64(column)] += 1
                left -= 1
    filed, unfiled = np.empty(met_count, np.float32), np.empty(met_count, np.float32)
    for at in range(met_count):
        row = np.uint64(met[at])
        is_filed = columns[row] >= POOLS
        filed[at], unfiled[at], zeros[row] = zeros[row] * is_filed, zeros[row] * (not is_filed), 0
    places, scores = np.empty((2, SLOTS - 1), np.int32), np.empty((2, SLOTS - 1), np.float32)
    filed_count = largest(filed, met_count, places[0], scores[0])
    unfiled_count = largest(unfiled, met_count, places[1], scores[1])
    first = second = 0
    while first + second < min(SLOTS - 1, filed_count + unfiled_count):
        if first == filed_count or (
            second < min(unfiled_count, _MOST_UNFILED) and scores[1, second] > scores[0, first]
        ):
            near[first + second], second = met[places[1, second]], second + 1
        else:
            near[first + second], first = met[places[0, first]], first + 1
    return term_count, first + second


@kernel_part
def compare(
    tables: Tables,
    uses: np.ndarray,
    day: float,
    vector: np.ndarray,
    near: np.ndarray,
    heads: np.ndarray,
    grams: np.ndarray,
    likeness: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Fills likeness[measure, slot] and votes[ridge, slot]. Borrows `heads`, a zero for each bucket."""
    _fill_grams(tables, uses, near, heads, grams, likeness)
    days = np.zeros(SLOTS, np.float32)
    for slot in range(1, len(near) + 1):
        days[slot], other = tables.rows[near[slot - 1]].day - day, tables.vectors[near[slot - 1]]
        people = words = np.int32(0)
        for i in range(2 * PART):
            people += np.int32(vector[i]) * np.int32(other[i])
        for i in range(2 * PART, TRAINED_WIDTH):
            words += np.int32(vector[i]) * np.int32(other[i])
        likeness[PEOPLE_VECTORS, slot] = people / (2 * QUANTUM**2)
        likeness[WORD_VECTORS, slot] = words / QUANTUM**2
    for i in range(SLOTS):
        for j in range(SLOTS):
            content = grams[1, i, j]
            everything = (grams[0, i, j] + content) * np.float32(1 / _ALL)
            closeness = np.float32(_NEAR_DAYS) / (np.float32(_NEAR_DAYS) + abs(days[i] - days[j]))
            grams[0, i, j], grams[1, i, j] = everything, content * np.float32(1 / _CONTENT)
            grams[2, i, j] = everything * everything
            grams[3, i, j] = everything * (np.float32(0.4) + np.float32(0.6) * closeness)
    for slot in range(1, len(near) + 1):
        likeness[EVERYTHING, slot] = grams[0, 0, slot]
        likeness[WITH_TIME, slot] = grams[0, 0, slot] * _NEAR_DAYS / (_NEAR_DAYS + abs(days[slot]))
    for ridge in range(RIDGES):
        solve_ridge(grams[ridge], 1 + _RIDGE / (_CONTENT if ridge == 1 else _ALL), votes[ridge])


@kernel_part
def _fill_grams(
    tables: Tables,
    uses: np.ndarray,
    near: np.ndarray,
    heads: np.ndarray,
    grams: np.ndarray,
    likeness: np.ndarray,
) -> None:
    """Puts the products of people in grams[0], of content in grams[1], and cosines in `likeness`."""
    entries, rows, total = tables.entries, tables.rows, len(uses) + 1
    for row in near:
        total += rows[row].stop - rows[row].start
    # Each bucket's uses are chained together, newest first. Use zero ends every chain.
    weights, earlier = np.empty(total, np.float32), np.empty(total, np.uint32)
    slots, fields, buckets = np.empty(total, np.uint8), np.empty(total, np.uint8), np.empty(total, np.uint16)
    filled, distinct = 1, 0
    for use in uses:
        if use.field < COSINE_FIELDS and use.weight:
            bucket = np.uint16(use.term)
            buckets[distinct], fields[distinct] = bucket, use.field
            distinct += heads[bucket] == 0
            slots[filled], weights[filled], earlier[filled] = 0, use.weight, heads[bucket]
            heads[bucket], filled = filled, filled + 1
    for slot in range(1, len(near) + 1):
        for at in range(rows[near[slot - 1]].start, rows[near[slot - 1]].stop):
            entry, here, next_bucket = entries[np.uint64(at)], np.uint64(filled), np.uint64(distinct)
            buckets[next_bucket], fields[next_bucket] = entry.bucket, entry.field
            distinct += heads[entry.bucket] == 0
            slots[here], earlier[here] = slot, heads[entry.bucket]
            weights[here] = (np.float32(entry.weight) - np.float32(0.5)) * np.float32(1 / FULL_WEIGHT)
            heads[entry.bucket], filled = filled, filled + 1
    for i in range(SLOTS):
        for j in range(SLOTS):
            grams[0, i, j] = grams[1, i, j] = 0
        for measure in range(MEASURES):
            likeness[measure, i] = 0
    column, sharing = np.zeros(SLOTS, np.float32), np.empty(SLOTS, np.uint64)
    for position in range(distinct):
        at, heads[buckets[position]] = heads[buckets[position]], 0
        if not earlier[at]:
            continue
        count, field = 0, fields[position]
        while at:
            if not count or sharing[count - 1] != slots[at]:
                sharing[count], count = slots[at], count + 1
            column[slots[at]], at = weights[at], earlier[at]
        gram, mix = np.uint64(field != _PEOPLE), np.float32(_MIX[field])
        for first in range(count):
            one = sharing[first]
            weight = mix * column[one]
            likeness[field, one] += column[0] * column[one]
            if count > _FEW_USES:
                for other in range(SLOTS):
                    grams[gram, one, other] += weight * column[other]
            else:
                for second in range(count):
                    grams[gram, one, sharing[second]] += weight * column[sharing[second]]
        for first in range(count):
            column[sharing[first]] = 0


@kernel_part
def solve_ridge(gram: np.ndarray, diagonal: float, votes: np.ndarray) -> None:
    """Finds how much each slot's folder counts for the query in slot zero, by conjugate gradients."""
    residual, direction, image = (
        np.empty(SLOTS, np.float32),
        np.zeros(SLOTS, np.float32),
        np.empty(SLOTS, np.float32),
    )
    previous = np.float32(1)
    for i in range(SLOTS):
        gram[i, i] = diagonal
        residual[i], votes[i] = gram[0, i], 0
    for _ in range(_ITERATIONS):
        residual[0] = 0  # The query is not its own neighbour.
        size, curvature = np.float32(1e-20), np.float32(1e-20)
        for i in range(SLOTS):
            size += residual[i] * residual[i]
        for i in range(SLOTS):
            direction[i] = residual[i] + size / previous * direction[i]
        for i in range(SLOTS):
            total = np.float32(0)
            for j in range(SLOTS):
                total += gram[i, j] * direction[j]
            image[i] = total
            curvature += total * direction[i]
        for i in range(SLOTS):
            votes[i] += size / curvature * direction[i]
            residual[i] -= size / curvature * image[i]
        previous = size
