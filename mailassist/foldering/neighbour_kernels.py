"""Kernels for the search among remembered messages, and for the regression on those found."""

import numpy as np

from mailassist.foldering.index import NONE, kernel, weigh
from mailassist.foldering.terms import COSINE_FIELDS

# The query and then its neighbours. Loops of a fixed length compile to a few vector instructions.
SLOTS = 96
_STEPS_PER_TERM = 400
_ITERATIONS = 10


@kernel
def overlaps(
    query: np.ndarray,
    pulls: np.ndarray,
    terms: np.ndarray,
    entries: np.ndarray,
    rows: np.ndarray,
    zeros: np.ndarray,
    by_folder: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows met among each term's newest, and their dot products with the query. Borrows `zeros`."""
    cursors = np.empty(len(query), np.int32)
    most = len(query) * _STEPS_PER_TERM
    met, gains, steps = np.empty(most, np.int32), np.empty(most, np.float32), 0
    for position in range(len(query)):
        cursors[position] = terms[query[position].term].newest
    # All terms advance in step, and nothing here waits for what is loaded, so their cache misses overlap.
    for _ in range(_STEPS_PER_TERM):
        for position in range(len(query)):
            if cursors[position] != NONE:
                entry = entries[cursors[position]]
                met[steps], gains[steps] = entry.row, pulls[position] * entry.weight
                cursors[position], steps = entry.previous, steps + 1
    met_count = 0
    for step in range(steps):
        met[met_count] = row = met[step]
        met_count += zeros[row] == 0
        zeros[row] += gains[step]
    scores, found = np.empty(met_count, np.float32), 0
    for position in range(met_count):
        row = met[position]
        if rows[row].folder != NONE:
            by_folder[rows[row].folder] += zeros[row]
            met[found], scores[found] = row, zeros[row]
            found += 1
        zeros[row] = 0
    return met[:found], scores[:found]


@kernel
def cosines(
    query: np.ndarray,
    chosen: np.ndarray,
    terms: np.ndarray,
    entries: np.ndarray,
    documents: int,
    out: np.ndarray,
) -> None:
    """Fills out[field, slot, slot], except for the diagonal."""
    total = len(query)
    for row in chosen:
        total += row.stop - row.start
    weights = np.empty(total, np.float32)
    slots, earlier, met = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.int32)
    filled, distinct = 0, 0
    for slot in range(len(chosen) + 1):  # chain together the uses of each term
        own = entries[chosen[slot - 1].start : chosen[slot - 1].stop] if slot else query
        weigh(own, terms, documents, weights[filled:])
        for entry in own:
            term = terms[entry.term]
            met[distinct] = entry.term
            distinct += term.scratch == NONE
            slots[filled], earlier[filled], term.scratch = slot, term.scratch, filled
            filled += 1
    column = np.zeros(SLOTS, np.float32)
    for position in range(distinct):
        term = terms[met[position]]
        last, term.scratch = term.scratch, NONE
        if term.field >= COSINE_FIELDS or earlier[last] == NONE:
            continue
        use = last
        while use != NONE:
            column[slots[use]], use = weights[use], earlier[use]
        use = last
        while use != NONE:
            field, owner, weight = np.uint64(term.field), np.uint64(slots[use]), weights[use]
            for other in range(SLOTS):
                out[field, owner, other] += weight * column[other]
            use = earlier[use]
        for other in range(SLOTS):
            column[other] = 0


@kernel
def ridge_votes(grams: np.ndarray, diagonals: np.ndarray) -> np.ndarray:
    """For each gram matrix, how much each slot's folder counts for the query. By conjugate gradients."""
    votes = np.zeros((len(grams), SLOTS), np.float32)
    residual, direction, image = (
        np.empty(SLOTS, np.float32),
        np.empty(SLOTS, np.float32),
        np.empty(SLOTS, np.float32),
    )
    for which in range(len(grams)):
        gram, previous = grams[which], np.float32(1)
        for i in range(SLOTS):
            gram[i, i] = diagonals[which]
            residual[i], direction[i] = gram[0, i], 0
        for _ in range(_ITERATIONS):
            residual[0] = 0  # the query is not its own neighbour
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
                votes[which, i] += size / curvature * direction[i]
                residual[i] -= size / curvature * image[i]
            previous = size
    return votes
