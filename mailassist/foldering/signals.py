"""Gathers the evidence for each folder as a table of numbers, for the ranker to weigh."""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.vectors import unit_rows
from mailassist.foldering.history import COUNT, DEPTH, KEYS, LATEST, NEAR_IN_TIME, History, history
from mailassist.foldering.meaning import PART, QUANTUM
from mailassist.foldering.memory import Encoded, Memory
from mailassist.foldering.names import PLACES, FolderNames
from mailassist.foldering.neighbours import Neighbourhood, neighbourhood
from mailassist.foldering.terms import Field, is_reply
from mailassist.mail.digest import Digest

# The group of each signal, in order.
GROUPS = (
    ["similar mail"] * 11
    + [key.name.lower() for key in KEYS for _ in range(5)]
    + ["recency"] * 8
    + ["size"] * 3
    + ["name"] * len(PLACES)
    + ["embeddings"] * 4
    + ["situation"] * 7
)
_TOPIC, _THREAD = KEYS.index(Field.TOPIC), KEYS.index(Field.THREAD)
_FAMILIARITY = [KEYS.index(key) for key in (Field.SENDER, Field.CHANNEL, Field.TOPIC)]


class Evidence(NamedTuple):
    digest: Digest
    query: Encoded
    near: Neighbourhood
    past: History
    named: np.ndarray  # [place, folder on offer]
    signals: np.ndarray  # [folder on offer, signal]


def gather(
    memory: Memory, names: FolderNames, offered: np.ndarray, digest: Digest, query: Encoded
) -> Evidence:
    """`offered` holds the position in the memory of each folder that `names` has."""
    near, past, named = neighbourhood(memory, query), history(memory, query), names.coverage(digest)
    sizes = memory.folder_sizes[: len(memory.folder_ids)].astype(np.float32)
    reply = is_reply(digest)
    learned = np.vstack(
        [
            *_from_neighbours(near, sizes),
            _from_keys(past, sizes, reply),
            past.recent / (past.recent.sum(axis=1, keepdims=True) + 0.5),
            past.recent / (past.recent + 1),
            np.sqrt(sizes / max(1, sizes.sum())),
            1 / np.sqrt(1 + sizes),
            sizes == 0,
        ],
        dtype=np.float32,
    )
    parts = query.vector.reshape(3, PART) / np.float32(QUANTUM)
    centres = unit_rows(memory.folder_vectors[offered].reshape(-1, 3, PART))
    situation = [
        reply,
        1 / (1 + past.gap),
        *1 / (1 + past.messages[_FAMILIARITY]),
        1 / max(1, int(np.count_nonzero(sizes))),
        1 / np.sqrt(1 + memory.documents),
    ]
    signals = np.vstack(
        [
            learned[:, offered],
            named,
            np.einsum("fpd,pd->pf", centres, parts),
            names.vectors @ parts[2],
            np.repeat(np.array(situation, np.float32)[:, None], len(offered), axis=1),
        ]
    )
    return Evidence(digest, query, near, past, named, signals.T)


def _from_neighbours(near: Neighbourhood, sizes: np.ndarray) -> list[np.ndarray]:
    folders = near.rows["folder"]
    nearest = np.zeros((len(near.likeness), len(sizes)), np.float32)
    for best, likeness in zip(nearest, near.likeness, strict=True):
        np.maximum.at(best, folders, likeness)
    support = np.bincount(folders, near.likeness[3] ** 2, len(sizes))
    return [
        *(np.bincount(folders, votes, len(sizes)) for votes in near.votes),
        nearest,
        support / (support.sum() + 0.01),
        np.sqrt(near.overlap / (sizes + 1)),
    ]


def _from_keys(past: History, sizes: np.ndarray, reply: bool) -> np.ndarray:
    tallies = past.tallies.copy()
    if reply and not past.messages[_THREAD]:  # some clients leave only the subject to go by
        tallies[_THREAD] = tallies[_TOPIC]
    totals = tallies.sum(axis=2, keepdims=True)
    counts = tallies[:, COUNT]
    signals = (
        counts / (totals[:, COUNT] + 1),
        tallies[:, LATEST],
        tallies[:, NEAR_IN_TIME] / (totals[:, NEAR_IN_TIME] + 0.3),
        counts / (np.minimum(sizes, DEPTH) + 1),
        counts / (counts + 1),
    )
    return np.stack(signals, axis=1).reshape(-1, len(sizes))
