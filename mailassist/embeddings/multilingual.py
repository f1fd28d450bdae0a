"""The shipped vectors, in which a text lies near its translations. They need numpy alone, and no training.

The table is mapped from disk and never read whole, so loading is quick and processes share its memory.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from zlib import crc32

import numpy as np

DIMENSIONS = 256
CODES = 64  # bytes in a row. Each picks four numbers from a codebook of its own.
ROW = np.dtype([("codes", "u1", CODES), ("weight", "u1")])

_UNSPACED = r"\u0e01-\u0e4e\u1000-\u109f\u3040-\u30ff\u3400-\u9fff"  # Thai, Burmese, kana and Han
# Python's \w leaves out the combining vowel signs of Indic scripts.
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_ASCII_SEPARATORS = bytes(code if _WORD.match(chr(code)) else ord(" ") for code in range(256))
# Hebrew and Arabic vowel marks are optional, and case-folding leaves a second dot on a Turkish İ.
_OPTIONAL_MARKS = re.compile(r"[\u0307\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]")
# A message's tokens hold unspaced text as overlapping pairs of characters.
_OVERLAP = re.compile(rf"([{_UNSPACED}]) \1")
_CODE = re.compile(r"[\d_]")
_LONGEST_PART = 16
_PART_WEIGHT = 0.7  # a part of an unknown word may be there by chance
_GROUP_SHIFT = 16  # Keys are found in groups that differ only in this many last bits.


def folded(text: str) -> str:
    """Spells text as the table's entries are spelled."""
    if text.isascii():
        return text.lower()
    return _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())


def spaced_words(text: str) -> str:
    """Gives the folded words of a text, between spaces. In scripts without any, a whole run counts as one."""
    text = folded(text)
    if text.isascii():
        return text.encode().translate(_ASCII_SEPARATORS).decode()
    return " ".join(_WORD.findall(_OVERLAP.sub(r"\1", text)))


def key_of(entry: str) -> int:
    return crc32(entry.encode("utf-8", "surrogatepass"))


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
        firsts = np.arange(0, 1 << 32, 1 << _GROUP_SHIFT).astype(index.dtype)
        self._groups = np.append(index[0].searchsorted(firsts), len(self._keys)).data
        rows = np.asarray(np.load(folder / "multilingual-rows.npy", mmap_mode="r"))
        self.codes, self._weights = rows["codes"], rows["weight"].data
        self.codebooks = np.load(folder / "multilingual-codebooks.npy").astype(np.float32)
        self._starts = np.arange(CODES) * self.codebooks.shape[1]

    def __len__(self) -> int:
        return len(self.codes)

    def row(self, entry: str) -> int | None:
        key = key_of(entry)
        group = key >> _GROUP_SHIFT
        place = bisect_left(self._keys, key, self._groups[group], stop := self._groups[group + 1])
        return self._rows[place] if place < stop and self._keys[place] == key else None

    def weight(self, row: int) -> float:
        return self._weights[row] / 255

    def vectors(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """One for each row, of about length one."""
        places = self.codes[np.asarray(rows, np.intp)] + self._starts
        # Taking each entry's four numbers as one is several times quicker.
        return self.codebooks.view(np.complex128).take(places, mode="clip").view(np.float32)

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

    def parts(self, word: str) -> list[tuple[int, float]]:
        """The row and weight of a folded word, or of the longest known parts of a compound or a run."""
        if not word.isalpha() and _CODE.search(word):
            return []
        if (row := self.row(word)) is not None:
            return [(row, self.weight(row))]
        share = 1 if shortest_part(word[0]) < 3 else _PART_WEIGHT
        return [(row, share * self.weight(row)) for _, _, row in self.spans(word)]


@cache
def shipped_table() -> Table:
    # In the self-contained app the package itself has no path, though its files do.
    return Table(Path(str(files("mailassist_models") / "multilingual-index.npy")).parent)
