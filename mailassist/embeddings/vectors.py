"""Trained vectors for words and people. Using them needs numpy alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

UNKNOWN = "<unknown>"  # the key of row 0 of the people: anyone rare or never seen
_SEPARATOR = b"\xff"  # never occurs in UTF-8, so keys may hold any character


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Scaled to length one along the last axis; zero stays zero."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-12)


class Vectors:
    """One float32 row for each key, most frequent first."""

    def __init__(self, keys: list[str], matrix: np.ndarray) -> None:
        self.keys = keys
        self.matrix = np.ascontiguousarray(matrix, np.float32)

    @cached_property
    def index(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def unit(self) -> np.ndarray:
        return unit_rows(self.matrix)

    def nearest(self, vector: np.ndarray, count: int) -> list[tuple[str, float]]:
        """Keys and their cosines with `vector`, best first."""
        cosines = self.unit @ unit_rows(np.asarray(vector, np.float32))
        return [(self.keys[row], float(cosines[row])) for row in np.argsort(-cosines, kind="stable")[:count]]

    def to_arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        keys = b"".join(key.encode(errors="surrogatepass") + _SEPARATOR for key in self.keys)
        return {f"{prefix}keys": np.frombuffer(keys, np.uint8), f"{prefix}matrix": self.matrix}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        keys = arrays[f"{prefix}keys"].tobytes().split(_SEPARATOR)[:-1]
        return cls([key.decode(errors="surrogatepass") for key in keys], arrays[f"{prefix}matrix"])


class SenderTree(NamedTuple):
    """The part of the model's output layer that listens to the sender."""

    counts: np.ndarray  # of each word
    steps: np.ndarray
    bounds: np.ndarray
    weights: np.ndarray  # one row for each node

    def log_probabilities(self, sender: np.ndarray) -> np.ndarray:
        """Of each word, when `sender` shifts every branch from its share of the corpus."""
        paths = Paths(self.steps, self.bounds)
        traffic = np.bincount(paths.steps, np.repeat(self.counts, np.diff(paths.bounds)))
        logits = np.log(traffic[1::2] / traffic[::2]) + self.weights @ sender
        by_step = -np.logaddexp(0, np.stack([logits, -logits], axis=1)).ravel()
        return np.add.reduceat(by_step[paths.steps], paths.bounds[:-1])


@dataclass(frozen=True)
class Embeddings:
    words: Vectors
    people: Vectors
    tree: SenderTree

    def characteristic_words(self, person: str, count: int) -> list[str]:
        """The words that the model most expects from this sender beyond what it expects from anyone."""
        row = self.people.index.get(person, 0)
        if row == 0 or len(self.words.keys) < 2:
            return []
        difference = self.people.matrix[row] - self.people.matrix[0]
        theirs = self.tree.log_probabilities(difference)
        anyones = np.log(self.tree.counts / self.tree.counts.sum())
        scores = np.exp(theirs) * (theirs - anyones)
        return [self.words.keys[word] for word in np.argsort(-scores)[:count] if scores[word] > 0]

    def to_arrays(self) -> dict[str, np.ndarray]:
        tree = {f"tree_{name}": array for name, array in self.tree._asdict().items()}
        return self.words.to_arrays("word_") | self.people.to_arrays("people_") | tree

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        tree = SenderTree(*(arrays[f"tree_{name}"] for name in SenderTree._fields))
        return cls(Vectors.from_arrays(arrays, "word_"), Vectors.from_arrays(arrays, "people_"), tree)


class Paths(NamedTuple):
    """The Huffman tree of hierarchical softmax, in which frequent words have short paths.

    Word i is reached by steps[bounds[i] : bounds[i + 1]], listed from the leaf up.

    A step is 2 * node + branch. Nodes are numbered from the busiest, so the root is 0.
    """

    steps: np.ndarray
    bounds: np.ndarray


def huffman_paths(counts: np.ndarray) -> Paths:
    """`counts` must be in falling order."""
    words = len(counts)
    # Leaves and merged nodes each queue up in order of weight, so no heap is needed.
    weights = [*counts.tolist(), *[float("inf")] * words]
    step_into = [-1] * (2 * words)  # leaves, then nodes; the root keeps its -1
    leaf, merged = words - 1, 2 * words - 2
    for node in range(words - 2, -1, -1):
        weight = 0.0
        for branch in (0, 1):
            if leaf >= 0 and weights[leaf] <= weights[merged]:
                child, leaf = leaf, leaf - 1
            else:
                child, merged = merged, merged - 1
            step_into[child] = 2 * node + branch
            weight += weights[child]
        weights[words + node] = weight

    steps = np.array(step_into, np.int32)
    levels = [steps[:words]]
    while (levels[-1] >= 0).any():
        levels.append(np.where(levels[-1] >= 0, steps[words + levels[-1] // 2], -1))
    table = np.stack(levels, axis=1)
    return Paths(table[table >= 0].astype(np.uint32), np.append(0, np.cumsum((table >= 0).sum(axis=1))))


QUANTUM = 127  # Vectors of length one are kept as bytes.


def as_bytes(vectors: np.ndarray) -> np.ndarray:
    return np.rint(vectors * QUANTUM).astype(np.int8)


def centred(matrix: np.ndarray) -> np.ndarray:
    """Takes out the direction in which trained vectors all lean, which would make everything look alike."""
    unit = unit_rows(matrix)
    return unit_rows(unit - unit.mean(axis=0)) if len(matrix) else matrix
