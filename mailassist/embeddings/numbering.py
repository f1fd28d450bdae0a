"""Numbers words in order of first appearance, nearly three times as fast as `str.split` and a dict.

Reading runs on one core, so it limits what more cores can gain.
Words are told apart by a 64-bit hash alone: among a million, the odds that two collide are 1 in 30 million.
"""

from collections.abc import Sequence

import numpy as np

from mailassist.embeddings.simd import kernel

_SPACE = ord(" ")
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_HASH, _NUMBER = range(2)


class Numbering:
    def __init__(self, spellings: bytes = b"") -> None:
        """Takes the `spellings` of an earlier numbering, to go on from it."""
        self._rebuild(spellings, 0)

    @property
    def spellings(self) -> bytes:
        """Each word once, followed by a space."""
        return bytes(self._spellings)

    def number(self, texts: Sequence[str], limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Gives the numbers of each text's first `limit` words, end to end, and where each text's end."""
        encoded, lengths = _encoded(texts)
        most = int(np.minimum(lengths // 2, limit).sum())
        if 4 * (self.known + most) > 3 * len(self._table):
            self._rebuild(self.spellings, most)
        return self._run(encoded, lengths, limit, adding=True)

    def find(self, texts: Sequence[str], limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Does as `number`, but gives a new word -1 and does not learn it."""
        return self._run(*_encoded(texts), limit, adding=False)

    def words(self, numbers: np.ndarray) -> list[str]:
        ends = np.flatnonzero(np.frombuffer(self._spellings, np.uint8) == _SPACE)
        spans = zip(np.append(0, ends + 1)[numbers].tolist(), ends[numbers].tolist(), strict=True)
        return [self._spellings[start:end].decode(errors="surrogatepass") for start, end in spans]

    def _rebuild(self, spellings: bytes, room: int) -> None:
        count = spellings.count(b" ")
        self._table = np.zeros((1 << (3 * (count + room) // 2 + 1).bit_length(), 2), np.uint64)
        self._spellings, self.known = bytearray(), 0
        self._run(spellings, np.array([len(spellings)]), count, adding=True)

    def _run(
        self, text: bytes, lengths: np.ndarray, limit: int, adding: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        ends, numbers = np.cumsum(lengths), np.empty(np.minimum(lengths // 2, limit).sum(), np.int32)
        fresh = np.empty(len(text) * adding, np.uint8)
        count, self.known, spelled = _number(
            np.frombuffer(text, np.uint8), ends, limit, self._table, self.known, numbers, fresh
        )
        self._spellings += fresh[:spelled].tobytes()
        return numbers[:count], ends


def _encoded(texts: Sequence[str]) -> tuple[bytes, np.ndarray]:
    """Gives the texts end to end, each followed by a space, and the length of each with its space."""
    encoded = [text.encode(errors="surrogatepass") for text in texts]
    return b" ".join([*encoded, b""]), np.fromiter(map(len, encoded), np.int64, len(encoded)) + 1


@kernel
def _number(
    text: np.ndarray,
    ends: np.ndarray,
    limit: int,
    table: np.ndarray,
    known: int,
    numbers: np.ndarray,
    fresh: np.ndarray,
) -> tuple[int, int, int]:
    """Turns `ends` from places in `text` to places in `numbers`, and spells out new words in `fresh`.

    With no room in `fresh`, new words are not added.
    """
    count = spelled = at = 0
    mask = len(table) - 1
    for which in range(len(ends)):
        last = count + limit
        while at < ends[which] and count < last:
            start, code = at, _FNV_START
            while text[at] != _SPACE:
                code = (code ^ np.uint64(text[at])) * _FNV_PRIME
                at += 1
            at += 1
            if at == start + 1:
                continue
            slot = np.int64(code >> np.uint64(32) ^ code) & mask
            while table[slot, _NUMBER] and table[slot, _HASH] != code:
                slot = (slot + 1) & mask
            if not table[slot, _NUMBER] and len(fresh):  # It counts from one, as zero marks a free slot.
                known += 1
                table[slot, _HASH], table[slot, _NUMBER] = code, known
                for i in range(start, at):
                    fresh[spelled] = text[i]
                    spelled += 1
            numbers[count] = np.int64(table[slot, _NUMBER]) - 1
            count += 1
        at, ends[which] = ends[which], count
    return count, known, spelled
