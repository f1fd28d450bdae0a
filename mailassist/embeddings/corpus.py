"""Sequences of words or people, numbered as they stream past and then ranked by frequency."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from mailassist.embeddings.numbering import Numbering, words_in
from mailassist.embeddings.sampling import CERTAIN
from mailassist.parallel import batches
from mailassist.progress import Progress

Item = TypeVar("Item")

# numpy widens indices to 64 bits, so whole-corpus operations would triple the memory.
_BLOCK = 1 << 21
_BATCH = 200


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
        self._numbering = Numbering()
        self._spellings = bytearray()
        self._items = array("i")
        self._bounds = array("q", [0])

    def __len__(self) -> int:
        return len(self._items)

    def add(self, texts: Sequence[str], limit: int) -> None:
        """Each text is a sequence of keys between spaces, of which the first `limit` count."""
        numbers, ends, new_words = self._numbering.number(texts, limit)
        self._spellings += new_words
        self._bounds.frombytes((ends + len(self._items)).tobytes())
        self._items.frombytes(numbers.tobytes())

    def finish(self, min_count: int, max_keys: int, without: str = "") -> Corpus:
        """Uses the builder up. The key `without` counts as rare."""
        excluded = self._numbering.number([without], 1, adding=False).numbers
        seen = self._numbering.known
        items = np.frombuffer(self._items, np.int32)
        blocks = [items[start : start + _BLOCK] for start in range(0, len(items), _BLOCK)]
        counts = np.zeros(seen, np.int64)
        for block in blocks:
            counts += np.bincount(block, minlength=seen)
        frequent = np.flatnonzero(counts >= min_count)
        frequent = frequent[~np.isin(frequent, excluded)]
        ranked = frequent[np.argsort(-counts[frequent], kind="stable")[:max_keys]]
        ranks = np.full(seen, len(ranked), np.int32)
        ranks[ranked] = np.arange(len(ranked))
        for block in blocks:
            block[:] = ranks[block]
        bounds = np.append(0, np.flatnonzero(np.frombuffer(self._spellings, np.uint8) == ord(" ")) + 1)
        spans = zip(bounds[ranked].tolist(), bounds[ranked + 1].tolist(), strict=True)
        keys = words_in(b"".join(self._spellings[start:stop] for start, stop in spans))
        return Corpus(keys, counts[ranked], items, np.frombuffer(self._bounds, np.int64))


def batches_read(items: Iterable[Item], progress: Progress) -> Iterator[list[Item]]:
    """Yields the items in batches, and reports how many have been read."""
    for number, batch in enumerate(batches(items, _BATCH)):
        progress("Reading", number * _BATCH, 0)
        yield batch
