"""The Huffman tree of hierarchical softmax, in which frequent words have short paths."""

from typing import NamedTuple

import numpy as np


class Paths(NamedTuple):
    """Word i is reached by steps[bounds[i] : bounds[i + 1]], listed from the leaf up.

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
