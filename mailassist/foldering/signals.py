"""Gathers the evidence for each folder as a table of numbers, for the ranker to weigh."""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.vectors import unit_rows
from mailassist.foldering import history, neighbours
from mailassist.foldering.index import NONE
from mailassist.foldering.meaning import PART, WORDS
from mailassist.foldering.memory import Encoded, Memory
from mailassist.foldering.names import FolderNames
from mailassist.foldering.terms import COSINE_FIELDS, Field, is_reply
from mailassist.mail.digest import Digest

NEIGHBOURS = 96
_SEARCH_TERMS = 64
_SEARCH_MIX = np.array([1, 0.4, 0.5] + [0] * (len(Field) - COSINE_FIELDS), np.float32)
# Text, subject, people; then the embeddings of the sender, the recipients and the words.
_MIXES = np.array([[1, 0.25, 0.36, 0.08, 0.08, 0.25], [1, 0.3, 0, 0, 0, 0.2]], np.float32)
_RIDGE = 0.7


class Evidence(NamedTuple):
    signals: np.ndarray  # [signal, folder]


def gather(memory: Memory, names: FolderNames, columns: np.ndarray, digest: Digest, query: Encoded) -> dict[str, np.ndarray]:
    """`columns` are the positions in the memory of the folders on offer."""
    folder_count = len(memory.folder_ids)
    rows = memory.rows[: memory.row_count]
    out = {}

    pulls = query.weights * _SEARCH_MIX[memory.terms["field"][query.entries["term"]]]
    strongest = np.argsort(-pulls * (memory.terms["documents"][query.entries["term"]] > 0), kind="stable")[:_SEARCH_TERMS]
    scores = np.zeros(len(rows), np.float32)
    neighbours.overlaps(query.entries[strongest], pulls[strongest], memory.terms, memory.entries, scores)
    found = np.flatnonzero(scores)
    found = found[rows["folder"][found] != NONE]
    if len(found) > NEIGHBOURS:
        found = np.sort(found[np.argpartition(-scores[found], NEIGHBOURS)[:NEIGHBOURS]])
    chosen = rows[found]
    n = len(chosen)
    grams = np.zeros((6, n + 1, n + 1), np.float32)
    neighbours.cosines(query.entries, chosen, memory.terms, memory.entries, memory.documents, grams)
    vectors = np.vstack([memory.vectors[found], query.vector]).astype(np.float32) / 127
    for part in range(3):
        v = vectors[:, part * PART : (part + 1) * PART]
        np.matmul(v, v.T, out=grams[3 + part])
    mixed = (_MIXES @ grams.reshape(6, -1)).reshape(-1, n + 1, n + 1)
    days = np.append(chosen["day"] - query.day, 0).astype(np.float32)
    closeness = 1 / (1 + np.abs(days[:, None] - days) / 30)
    tops = _MIXES.sum(axis=1)
    sims = np.vstack([grams[:3, n, :n], mixed[0, n, :n] / tops[0], mixed[0, n, :n] / tops[0] * closeness[n, :n]])
    kernels = [
        (mixed[0] * (0.4 + 0.6 * closeness), tops[0]),
        (mixed[0] ** 2 / tops[0], tops[0]),
        (mixed[0], tops[0]),
        (mixed[1], tops[1]),
    ]
    out["ridge"] = np.array([np.bincount(chosen["folder"], neighbours.ridge_weights(k, top + _RIDGE), folder_count) for k, top in kernels])[:, columns]
    best = np.zeros((len(sims), folder_count), np.float32)
    for b, s in zip(best, sims):
        np.maximum.at(b, chosen["folder"], s)
    out["nearest"] = best[:, columns]
    votes = np.bincount(chosen["folder"], sims[3] ** 2, folder_count)
    out["votes"] = (votes / (votes.sum() + 0.01))[None, columns]
    sizes = memory.folder_sizes[:folder_count]
    out["mean"] = np.sqrt(np.bincount(rows["folder"][scores > 0] + 1, scores[scores > 0], folder_count + 1)[1:] / 254 / (sizes + 1))[None, columns]

    keys = np.zeros((len(Field) - COSINE_FIELDS, 3, folder_count), np.float32)
    history.count_keys(query.entries, query.day, memory.terms, memory.entries, rows, keys)
    if not keys[-1].any() and is_reply(digest):
        keys[-1] = keys[Field.TOPIC - COSINE_FIELDS]
    totals = keys.sum(axis=2, keepdims=True)
    for k, field in enumerate(list(Field)[COSINE_FIELDS:]):
        out[field.name] = np.array([keys[k, 0] / (totals[k, 0] + 1), keys[k, 1], keys[k, 2] / (totals[k, 2] + .3), keys[k, 0] / (np.minimum(sizes, 100) + 1), keys[k,0]/(keys[k,0]+1)])[:, columns]
    recent = np.zeros((4, folder_count), np.float32)
    history.count_recent(query.day, rows, recent)
    out["recent"] = np.vstack([recent / (recent.sum(axis=1, keepdims=True) + 0.5), recent / (recent + 1)])[:, columns]
    out["size"] = np.array([np.sqrt(sizes / max(1, sizes.sum())), 1 / np.sqrt(1 + sizes), sizes == 0])[:, columns]
    out["names"] = names.coverage(digest)
    q = query.vector.astype(np.float32).reshape(3, PART) / 127
    out["centroid"] = np.einsum("fpd,pd->pf", unit_rows(memory.folder_vectors[columns].reshape(-1, 3, PART)), q)
    out["namevec"] = (names.vectors @ q[2])[None]
    out["context"] = np.repeat(np.array([[is_reply(digest)], [1 / (1 + abs(query.day - memory.newest_day()))], *(1 / (1 + totals[[0, 3, 4], 0]))]), len(columns), axis=1)
    return out
