"""Sequences of words or people, numbered as they stream past and then ranked by frequency."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np

from mailassist.embeddings.sampling import CERTAIN

# numpy widens indices to 64 bits, so whole-corpus operations would triple the memory.
_BLOCK = 1 << 21


@dataclass(frozen=True)
class Corpus:
    keys: list[str]  # most frequent first
    counts: np.ndarray
    items: np.ndarray  # positions in `keys`; len(keys) stands for anything too rare
    bounds: np.ndarray  # sequence i is items[bounds[i] : bounds[i + 1]]

    def longest(self) -> int:
        return int(np.diff(self.bounds).max(initial=0))

    def keep_chances(self, threshold: float) -> np.ndarray:
        """word2vec's subsampling of frequent words, out of CERTAIN. Rare ones are never kept."""
        rarity = threshold * self.counts.sum() / self.counts
        return (np.append(np.minimum(np.sqrt(rarity) + rarity, 1), 0) * CERTAIN).astype(np.int32)


class CorpusBuilder:
    """Holds four bytes for each item, and each distinct key once."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._items = array("i")
        self._bounds = array("q", [0])

    def __len__(self) -> int:
        return len(self._items)

    def add(self, sequence: Iterable[str]) -> None:
        self._items.fromlist(list(map(self._numbers.__getitem__, sequence)))
        self._bounds.append(len(self._items))

    def finish(self, min_count: int, max_keys: int, without: str = "") -> Corpus:
        """Uses the builder up. The key `without` counts as rare."""
        seen = list(self._numbers)
        excluded = self._numbers.get(without, -1)
        self._numbers.clear()
        items = np.frombuffer(self._items, np.int32)
        blocks = [items[start : start + _BLOCK] for start in range(0, len(items), _BLOCK)]
        counts = np.zeros(len(seen), np.int64)
        for block in blocks:
            counts += np.bincount(block, minlength=len(seen))
        frequent = np.flatnonzero(counts >= min_count)
        frequent = frequent[frequent != excluded]
        ranked = frequent[np.argsort(-counts[frequent], kind="stable")[:max_keys]]
        ranks = np.full(len(seen), len(ranked), np.int32)
        ranks[ranked] = np.arange(len(ranked))
        for block in blocks:
            block[:] = ranks[block]
        keys = [seen[number] for number in ranked.tolist()]
        return Corpus(keys, counts[ranked], items, np.frombuffer(self._bounds, np.int64))
