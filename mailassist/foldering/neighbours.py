"""Kernels that find the remembered messages most like a new one, and fit a ridge regression to just those.

A ridge regression over the whole mailbox is the most accurate linear filer, but takes quadratic time.
One fitted on the spot to the nearest messages costs the same at any size, and has no weights to unlearn.
"""

import numpy as np

from mailassist.foldering.index import NONE, kernel, weigh
from mailassist.foldering.terms import COSINE_FIELDS

_STEPS_PER_TERM = 400


@kernel
def overlaps(
    query: np.ndarray, pulls: np.ndarray, terms: np.ndarray, entries: np.ndarray, scores: np.ndarray
) -> None:
    """Adds to each row's score its dot product with the query, over each term's newest rows."""
    cursors = np.empty(len(query), np.int32)
    for position in range(len(query)):
        cursors[position] = terms[query[position].term].newest
    # All terms advance in step, so that their cache misses overlap.
    for _ in range(_STEPS_PER_TERM):
        for position in range(len(query)):
            if cursors[position] != NONE:
                entry = entries[cursors[position]]
                scores[entry.row] += pulls[position] * entry.weight
                cursors[position] = entry.previous


@kernel
def cosines(
    query: np.ndarray, chosen: np.ndarray, terms: np.ndarray, entries: np.ndarray, documents: int, out: np.ndarray
) -> None:
    """Fills out[field, i, j] for j < i, among the chosen rows and then, last, the query."""
    total = len(query)
    for row in chosen:
        total += row.stop - row.start
    weights = np.empty(total, np.float32)
    owners, earlier, touched = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.int32)
    filled = 0
    for owner in range(len(chosen) + 1):
        own = entries[chosen[owner].start : chosen[owner].stop] if owner < len(chosen) else query
        weigh(own, terms, documents, weights[filled:])
        for entry in own:
            term = terms[entry.term]
            touched[filled] = entry.term
            if term.field < COSINE_FIELDS:
                line, weight, other = out[term.field, owner], weights[filled], term.scratch
                owners[filled], earlier[filled], term.scratch = owner, other, filled
                while other != NONE:
                    line[owners[other]] += weight * weights[other]
                    other = earlier[other]
            filled += 1
    for each in touched:
        terms[each].scratch = NONE


@kernel
def ridge_weights(gram: np.ndarray, diagonal: float) -> np.ndarray:
    """How much each neighbour's folder counts for the query, which is last in `gram`. Overwrites it."""
    count = len(gram) - 1
    for i in range(count + 1):  # Cholesky, which leaves the last row half solved
        for j in range(min(i + 1, count)):
            known = np.float32(0)
            for k in range(np.uint64(j)):
                known += gram[i, k] * gram[j, k]
            gram[i, j] = (gram[i, j] - known) / gram[j, j] if j < i else np.sqrt(max(diagonal - known, 1e-3))
    weights = gram[count, :count]
    for i in range(count - 1, -1, -1):
        weight = weights[i] / gram[i, i]
        weights[i] = weight
        for k in range(np.uint64(i)):
            weights[k] -= weight * gram[i, k]
    return weights
