"""Finds the remembered messages most like a new one, and fits ridge regressions to just those.

A ridge regression over the whole mailbox is the most accurate linear filer, but takes quadratic time.
One fitted on the spot to the nearest messages costs the same at any size, and has no weights to unlearn.
"""

from typing import NamedTuple

import numpy as np

from mailassist.foldering import neighbour_kernels as kernels
from mailassist.foldering.meaning import PART
from mailassist.foldering.memory import QUANTUM, Encoded, Memory
from mailassist.foldering.terms import COSINE_FIELDS, Field

NEIGHBOURS = 96
_SEARCH_TERMS = 64
_SEARCH_MIX = np.array([1, 0.4, 0.5] + [0] * (len(Field) - COSINE_FIELDS), np.float32) / 254
# Text, subject, people; then the embeddings of the sender, the recipients and the words.
_MIXES = np.array([[1, 0.25, 0.36, 0.08, 0.08, 0.25], [1, 0.3, 0, 0, 0, 0.2]], np.float32)
_RIDGE = 0.7
_NEAR_DAYS = 30


class Neighbourhood(NamedTuple):
    rows: np.ndarray
    likeness: np.ndarray  # [measure, neighbour]: text, subject, people, everything, everything and time
    votes: np.ndarray  # [regression, neighbour]: how much its folder counts
    overlap: np.ndarray  # for each folder, summed over all its messages that the search met


def neighbourhood(memory: Memory, query: Encoded) -> Neighbourhood:
    found, overlap = _search(memory, query)
    rows, last = memory.rows[found], len(found)
    cosines = np.zeros((COSINE_FIELDS + 3, last + 1, last + 1), np.float32)
    kernels.cosines(query.entries, rows, memory.terms, memory.entries, memory.documents, cosines)
    vectors = np.vstack([memory.vectors[found], query.vector]) / np.float32(QUANTUM)
    for part, out in enumerate(cosines[COSINE_FIELDS:]):
        section = vectors[:, part * PART : (part + 1) * PART]
        np.matmul(section, section.T, out=out)
    everything, content = (_MIXES @ cosines.reshape(len(cosines), -1)).reshape(-1, last + 1, last + 1)
    most, most_content = _MIXES.sum(axis=1)
    days = np.append(rows["day"] - query.day, 0).astype(np.float32)
    closeness = 1 / (1 + np.abs(days[:, None] - days) / _NEAR_DAYS)
    overall = everything[last, :last] / most
    likeness = np.vstack([cosines[:COSINE_FIELDS, last, :last], overall, overall * closeness[last, :last]])
    regressions = (
        (everything * (0.4 + 0.6 * closeness), most),
        (everything**2 / most, most),
        (everything, most),
        (content, most_content),
    )
    votes = np.array([kernels.ridge_weights(gram, diagonal + _RIDGE) for gram, diagonal in regressions])
    return Neighbourhood(rows, likeness, votes, overlap)


def _search(memory: Memory, query: Encoded) -> tuple[np.ndarray, np.ndarray]:
    terms = memory.terms[query.entries["term"]]
    pulls = query.weights * _SEARCH_MIX[terms["field"]] * (terms["documents"] > 0)
    strongest = np.argsort(-pulls, kind="stable")[: min(_SEARCH_TERMS, np.count_nonzero(pulls))]
    overlap = np.zeros(len(memory.folder_ids), np.float32)
    found, scores = kernels.overlaps(
        query.entries[strongest],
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
