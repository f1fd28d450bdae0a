"""The shipped vectors, in which a text lies near its translations. They need numpy alone, and no training.

The table is mapped from disk and never read whole, so loading is quick and processes share its memory.
"""

import re
import struct
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from zlib import crc32

import numpy as np

from mailassist.embeddings.vectors import unit_rows

DIMENSIONS = 256
CODES = 64  # bytes in a row. Each picks four numbers from a codebook of its own.
ROW = np.dtype([("codes", "u1", CODES), ("weight", "u1")])
MAX_CHARACTERS = 2_000  # what a message is about shows before this

_UNSPACED = r"\u0e01-\u0e4e\u1000-\u109f\u3040-\u30ff\u3400-\u9fff"  # Thai, Burmese, kana and Han
# Python's \w leaves out the combining vowel signs of Indic scripts.
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_ASCII_SEPARATORS = {code: " " for code in range(128) if not _WORD.match(chr(code))}
# Hebrew and Arabic vowel marks are optional, and case-folding leaves a second dot on a Turkish İ.
_OPTIONAL_MARKS = re.compile(r"[\u0307\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]")
# A message's tokens hold unspaced text as overlapping pairs of characters.
_OVERLAP = re.compile(rf"([{_UNSPACED}]) \1")
_CODE = re.compile(r"[\d_]")
_LONGEST_PART = 16
_PART_WEIGHT = 0.7  # a part of an unknown word may be there by chance
_CENTRE_DOUBT = 20  # The mean of a few messages is their topic rather than the mailbox's manner.
_WORDS_REMEMBERED = 60_000
_PART, _PACK_PART = np.dtype([("row", "i4"), ("weight", "f4")]), struct.Struct("if").pack


def embed(texts: Iterable[str]) -> np.ndarray:
    """A float32 row of length one for each text, or of zeros if none of its words is known.

    A text may be as written, or a digest's tokens. Only its first MAX_CHARACTERS count.
    """
    table = shipped_table()
    return unit_rows(np.fromiter(map(table.total, texts), np.dtype((np.float32, DIMENSIONS))))


def centre_of(vectors: np.ndarray) -> np.ndarray:
    """Gives what all of a user's mail has in common, which says nothing about one message."""
    return vectors.sum(axis=0, dtype=np.float32) / (len(vectors) + _CENTRE_DOUBT)


def folded(text: str) -> str:
    """Spells text as the table's entries are spelled."""
    if text.isascii():
        return text.lower()
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())


def words_of(text: str) -> list[str]:
    """The folded words of a text. In scripts without spaces, a whole run counts as one."""
    text = folded(text)
    return (
        text.translate(_ASCII_SEPARATORS).split()
        if text.isascii()
        else _WORD.findall(_OVERLAP.sub(r"\1", text))
    )


def key_of(entry: str) -> int:
    return crc32(entry.encode(errors="surrogatepass"))


def shortest_part(character: str) -> int:
    """How many characters of this script it takes to mean something."""
    if character >= "\u3400":  # Han and Hangul
        return 1
    return 2 if character >= "\u3040" else 3 if character >= "\u0590" else 4


class Table:
    """Words and parts of words, each with a vector and a weight that is low for the commonest."""

    def __init__(self, folder: Path) -> None:
        index = np.load(folder / "multilingual-index.npy", mmap_mode="r")
        self._keys, self._rows = memoryview(index[0]), memoryview(index[1])
        rows = np.asarray(np.load(folder / "multilingual-rows.npy", mmap_mode="r"))
        self._codes, self._weights = rows["codes"], rows["weight"]
        codebooks = np.load(folder / "multilingual-codebooks.npy").astype(np.float32)
        # Taking each entry's four numbers as one is several times quicker.
        self._codebooks = codebooks.view(np.complex128).ravel()
        self._starts = np.arange(CODES) * codebooks.shape[1]
        self._packed_parts = lru_cache(_WORDS_REMEMBERED)(self._pack)

    def __len__(self) -> int:
        return len(self._codes)

    def row(self, entry: str) -> int | None:
        key = key_of(entry)
        place = bisect_left(self._keys, key)
        return self._rows[place] if place < len(self._keys) and self._keys[place] == key else None

    def weight(self, row: int) -> float:
        return self._weights.item(row) / 255

    def vectors(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """One for each row, of about length one."""
        codes = self._codes[np.asarray(rows, np.intp)]
        return self._codebooks.take(codes + self._starts, mode="clip").view(np.float32)

    def total(self, text: str) -> np.ndarray:
        """The weighted sum of the text's words. A repeated word counts for a little more."""
        counts = Counter(words_of(text[:MAX_CHARACTERS]))
        # Packed parts are joined and read without a step of Python for each word.
        packed = list(map(self._packed_parts, counts))
        parts = np.frombuffer(b"".join(packed), _PART)
        lengths = np.fromiter(map(len, packed), np.intp, len(packed)) // _PART.itemsize
        repeats = np.sqrt(np.fromiter(counts.values(), np.float32, len(packed))).repeat(lengths)
        return (parts["weight"] * repeats) @ self.vectors(parts["row"])

    def spans(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Cuts folded text into its longest known parts, and yields the start, end and row of each."""
        start = 0
        while start < len(text):
            too_short = start + shortest_part(text[start]) - 1
            for end in range(min(len(text), start + _LONGEST_PART), too_short, -1):
                if (row := self.row(text[start:end])) is not None:
                    yield start, end, row
                    start = end
                    break
            else:
                start += 1

    def _pack(self, word: str) -> bytes:
        return b"".join([_PACK_PART(*part) for part in self.parts(word)])

    def parts(self, word: str) -> tuple[tuple[int, float], ...]:
        """The row and weight of a folded word, or of the longest known parts of a compound or a run."""
        if _CODE.search(word):
            return ()
        if (row := self.row(word)) is not None:
            return ((row, self.weight(row)),)
        share = 1 if shortest_part(word[0]) < 3 else _PART_WEIGHT
        return tuple((row, share * self.weight(row)) for _, _, row in self.spans(word))


@cache
def shipped_table() -> Table:
    # In the self-contained app the package itself has no path, though its files do.
    return Table(Path(str(files("mailassist_models") / "multilingual-index.npy")).parent)
