"""Numbers words in order of first appearance, several times as fast as `str.split` and a dict.

Reading runs on one core, so it limits what more cores can gain.
Words are told apart by a 64-bit hash alone: among a million, the odds that two collide are 1 in 30 million.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.simd import kernel, kernel_part, prefetch_item

_SPACE = ord(" ")
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SLOT = np.dtype([("hash", "u8"), ("number", "i4")])  # It counts from one, as zero marks a free slot.
_AHEAD = 16  # A large table is out of the cache, so each word's slot is fetched this many words early.


class Numbered(NamedTuple):
    numbers: np.ndarray  # Those of every text, end to end.
    ends: np.ndarray  # Of each text, among the numbers.
    new_words: bytes  # Each word not seen before, in UTF-8 and followed by a space.


class Numbering:
    def __init__(self, table: np.ndarray | None = None) -> None:
        """Takes the `table` of an earlier numbering, to go on from it."""
        self.table = np.zeros(1, _SLOT) if table is None else table.view(_SLOT)
        self.known = int(np.count_nonzero(self.table["number"]))

    def number(self, texts: Sequence[str], limit: int, *, adding: bool = True) -> Numbered:
        """Reads the first `limit` words of each text. Without `adding`, a new word gets -1."""
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded)) + 1
        text, ends = np.frombuffer(b" ".join([*encoded, b""]), np.uint8), np.cumsum(lengths)
        most = int(np.minimum(lengths // 2, limit).sum()) + 1
        hashes, stops = np.empty(most, np.uint64), np.empty(most, np.int64)
        count = _hash_words(text, ends, limit, hashes, stops)
        if adding and 4 * (self.known + count) > 3 * len(self.table):
            old, self.table = self.table, np.zeros(1 << (3 * (self.known + count) // 2).bit_length(), _SLOT)
            _move(old, self.table)
        numbers, fresh = np.empty(count, np.int32), np.empty(len(text) * adding, np.uint8)
        self.known, spelled = _look_up(text, hashes, stops, self.table, self.known, numbers, fresh)
        return Numbered(numbers, ends, fresh[:spelled].tobytes())


def words_in(spelled: bytes) -> list[str]:
    """Takes `new_words`, or several of them end to end."""
    return spelled.decode(errors="surrogatepass").split(" ")[:-1]


@kernel
def _hash_words(text: np.ndarray, ends: np.ndarray, limit: int, hashes: np.ndarray, stops: np.ndarray) -> int:
    """Turns `ends` from places in `text` to places in `hashes`. No branch depends on a word's length."""
    count = start = 0
    for which in range(len(ends)):
        last, code = count + limit, _FNV_START
        for at in range(start, ends[which]):
            if count == last:
                break
            byte = text[np.uint64(at)]
            hashes[np.uint64(count)], stops[np.uint64(count)] = code, at
            count += (byte == _SPACE) & (code != _FNV_START)
            kept = np.uint64(byte == _SPACE) - np.uint64(1)
            code = (code ^ np.uint64(byte)) * _FNV_PRIME & kept | _FNV_START & ~kept
        start, ends[which] = ends[which], count
    return count


@kernel_part
def _first_slot(table: np.ndarray, code: np.uint64) -> np.uint64:
    return (code >> np.uint64(32) ^ code) & np.uint64(len(table) - 1)


@kernel_part
def _slot_for(table: np.ndarray, code: np.uint64) -> np.uint64:
    slot = _first_slot(table, code)
    while table[slot].hash != code and table[slot].number:
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@kernel
def _move(old: np.ndarray, new: np.ndarray) -> None:
    for at in range(len(old)):
        if old[at].number:
            slot = new[_slot_for(new, old[at].hash)]
            slot.hash, slot.number = old[at].hash, old[at].number


@kernel
def _look_up(
    text: np.ndarray,
    hashes: np.ndarray,
    stops: np.ndarray,
    table: np.ndarray,
    known: int,
    numbers: np.ndarray,
    fresh: np.ndarray,
) -> tuple[int, int]:
    """Spells out new words in `fresh`. With no room there, they are not added."""
    spelled = 0
    for word in range(len(numbers)):
        prefetch_item(table, _first_slot(table, hashes[min(word + _AHEAD, len(numbers))]))
        slot = table[_slot_for(table, hashes[word])]
        if not slot.number and len(fresh):
            slot.hash, slot.number, known = hashes[word], known + 1, known + 1
            start = stops[word]
            while start and text[start - 1] != _SPACE:
                start -= 1
            for at in range(start, stops[word] + 1):
                fresh[spelled], spelled = text[at], spelled + 1
        numbers[word] = slot.number - 1
    return known, spelled
