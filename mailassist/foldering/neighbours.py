"""Finds the remembered messages most like a new one, and fits ridge regressions to just those.

A ridge regression over the whole mailbox is the most accurate linear filer, but takes quadratic time.
One fitted on the spot to the nearest messages costs the same at any size, and has no weights to unlearn.
"""

from typing import NamedTuple

import numpy as np

from mailassist.foldering import neighbour_kernels as kernels
from mailassist.foldering.meaning import PART, QUANTUM, WIDTH
from mailassist.foldering.memory import Encoded, Memory
from mailassist.foldering.neighbour_kernels import SLOTS
from mailassist.foldering.terms import COSINE_FIELDS, Field

NEIGHBOURS = SLOTS - 1
_SEARCH_TERMS = 64
_SEARCH_MIX = np.array([1, 0.4, 0.5] + [0] * (len(Field) - COSINE_FIELDS), np.float32) / 254
# Text, subject, people; then the embeddings of the sender, the recipients and the words.
_MIXES = np.array([[1, 0.25, 0.36, 0.08, 0.08, 0.25], [1, 0.3, 0, 0, 0, 0.2]], np.float32)
_SCALED_MIXES = (
    _MIXES / _MIXES.sum(axis=1, keepdims=True) / np.repeat(np.array([1, QUANTUM**2], np.float32), 3)
)
_RIDGE = 0.7
_DIAGONALS = 1 + _RIDGE / _MIXES.sum(axis=1)[[0, 1, 0, 0]]
_NEAR_DAYS = 30


class Neighbourhood(NamedTuple):
    rows: np.ndarray
    likeness: np.ndarray  # [measure, neighbour]: text, subject, people, everything, everything and time
    votes: np.ndarray  # [regression, neighbour]: on everything, content, everything squared, and with time
    overlap: np.ndarray  # for each folder, summed over all its messages that the search met


def neighbourhood(memory: Memory, query: Encoded) -> Neighbourhood:
    found, overlap = _search(memory, query)
    rows, used = memory.rows.take(found), slice(1, len(found) + 1)
    cosines = np.zeros((COSINE_FIELDS + 3, SLOTS, SLOTS), np.float32)
    kernels.cosines(query.entries, rows, memory.terms, memory.entries, memory.documents, cosines)
    vectors, days = np.zeros((SLOTS, WIDTH), np.float32), np.zeros(SLOTS, np.float32)
    vectors[0], vectors[used], days[used] = query.vector, memory.vectors[found], rows["day"] - query.day
    parts = vectors.reshape(SLOTS, 3, PART).transpose(1, 0, 2)
    # Given the same memory twice, numpy takes a symmetric route that is slower at this size.
    np.matmul(parts, parts.transpose(0, 2, 1).copy(), out=cosines[COSINE_FIELDS:])
    grams = np.empty((4, SLOTS, SLOTS), np.float32)
    np.matmul(_SCALED_MIXES, cosines.reshape(len(cosines), -1), out=grams[:2].reshape(2, -1))
    everything, closeness = grams[0], _NEAR_DAYS / (_NEAR_DAYS + np.abs(days[:, None] - days))
    np.square(everything, out=grams[2])
    np.multiply(everything, 0.4 + 0.6 * closeness, out=grams[3])
    overall = everything[0, used]
    likeness = np.array([*cosines[:COSINE_FIELDS, 0, used], overall, overall * closeness[0, used]])
    return Neighbourhood(rows, likeness, kernels.ridge_votes(grams, _DIAGONALS)[:, used], overlap)


def _search(memory: Memory, query: Encoded) -> tuple[np.ndarray, np.ndarray]:
    terms = memory.terms.take(query.entries["term"])
    pulls = query.weights * _SEARCH_MIX[terms["field"]] * (terms["documents"] > 0)
    strongest = np.argsort(-pulls, kind="stable")[: min(_SEARCH_TERMS, np.count_nonzero(pulls))]
    overlap = np.zeros(len(memory.folder_ids), np.float32)
    found, scores = kernels.overlaps(
        query.entries.take(strongest),
        pulls[strongest],
        memory.terms,
        memory.entries,
        memory.rows,
        memory.scratch,
        overlap,
    )
    if len(found) > NEIGHBOURS:
        found = found[np.argpartition(-scores, NEIGHBOURS)[:NEIGHBOURS]]
    return np.sort(found), overlap
