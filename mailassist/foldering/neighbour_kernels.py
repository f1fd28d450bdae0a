"""Kernels for the search among remembered messages, and for the regression on those found."""

import math

import numpy as np

from mailassist.foldering.index import NONE, kernel, weigh
from mailassist.foldering.terms import COSINE_FIELDS

_STEPS_PER_TERM = 400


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
    met, met_count = np.empty(len(query) * _STEPS_PER_TERM, np.int32), 0
    for position in range(len(query)):
        cursors[position] = terms[query[position].term].newest
    # All terms advance in step, so that their cache misses overlap.
    for _ in range(_STEPS_PER_TERM):
        for position in range(len(query)):
            if cursors[position] != NONE:
                entry = entries[cursors[position]]
                met[met_count] = entry.row
                met_count += zeros[entry.row] == 0
                zeros[entry.row] += pulls[position] * entry.weight
                cursors[position] = entry.previous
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
            gram[i, j] = (
                (gram[i, j] - known) / gram[j, j] if j < i else math.sqrt(max(diagonal - float(known), 1e-3))
            )
    weights = gram[count, :count]
    for i in range(count - 1, -1, -1):
        weight = weights[i] / gram[i, i]
        weights[i] = weight
        for k in range(np.uint64(i)):
            weights[k] -= weight * gram[i, k]
    return weights
