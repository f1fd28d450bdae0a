"""The filed mail that a model remembers. Forgetting a message undoes remembering it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np

from mailassist.foldering import index
from mailassist.foldering.index import ENTRY, NONE, ROW, TERM
from mailassist.foldering.meaning import QUANTUM, WIDTH
from mailassist.foldering.terms import Field, term_lines
from mailassist.mail.digest import Digest

_MAX_WORDS = 128  # of each message, the most telling
_SECONDS_A_DAY = 86_400
_LONG_AGO = -1e9  # days


class Encoded(NamedTuple):
    """A message in the memory's own terms."""

    all_terms: np.ndarray
    kept: np.ndarray  # which of them have an entry
    entries: np.ndarray
    weights: np.ndarray
    day: float
    vector: np.ndarray


class Memory:
    def __init__(self) -> None:
        self.terms, self.term_count = np.zeros(0, TERM), 0
        self.entries, self.entry_count = np.zeros(0, ENTRY), 0
        self.rows, self.row_count = np.zeros(0, ROW), 0
        self.vectors = np.zeros((0, WIDTH), np.int8)  # one for each row
        self.scratch = np.zeros(0, np.float32)  # a zero for each row
        self.documents = 0
        self.folder_ids: list[int] = []  # a row's folder is a position in this list
        self.folder_sizes = np.zeros(0, np.int32)
        self.folder_vectors = np.zeros((0, WIDTH), np.float32)  # sums of whole numbers, so exact
        self._positions: dict[int, int] = {}
        self._messages: set[int] = set()  # every one ever remembered
        self._slots = np.full(1024, NONE, np.int32)

    def position_of(self, folder: int) -> int:
        if folder not in self._positions:
            self._positions[folder] = len(self.folder_ids)
            self.folder_ids.append(folder)
            self.folder_sizes = _with_room(self.folder_sizes, len(self.folder_ids))
            self.folder_vectors = _with_room(self.folder_vectors, len(self.folder_ids))
        return self._positions[folder]

    def encode(self, digest: Digest, vector: np.ndarray) -> Encoded:
        entries = self._entries_of(digest)
        all_terms = entries["term"].copy()
        weights = np.empty(len(entries), np.float32)
        index.weigh(entries, self.terms, self.documents, weights)
        words = np.count_nonzero(self.terms["field"][all_terms] == Field.TEXT)  # they come first
        kept = np.arange(len(entries))
        if words > _MAX_WORDS:
            kept = np.delete(kept, np.argsort(-weights[:words], kind="stable")[_MAX_WORDS:])
            entries, weights = entries.take(kept), weights[: len(kept)]
            index.weigh(entries, self.terms, self.documents, weights)
        # Undated mail is near nothing in time: each message gets a year of its own, long ago.
        day = _LONG_AGO + 365.0 * self.row_count if digest.date is None else digest.date / _SECONDS_A_DAY
        return Encoded(all_terms, kept, entries, weights, day, np.rint(vector * QUANTUM).astype(np.int8))

    def remember(self, message: int, encoded: Encoded, folders: list[int]) -> None:
        self._messages.add(message)
        self.documents += 1
        index.count_document(encoded.all_terms, self.terms, 1)
        encoded.entries["weight"] = np.ceil(encoded.weights * 254)
        for folder in map(self.position_of, folders):
            row, start, stop = self.row_count, self.entry_count, self.entry_count + len(encoded.entries)
            self.entries = _with_room(self.entries, stop)
            self.rows, self.vectors = _with_room(self.rows, row + 1), _with_room(self.vectors, row + 1)
            self.scratch = _with_room(self.scratch, row + 1)
            self.entries[start:stop] = encoded.entries
            self.rows[row] = (message, encoded.day, folder, start, stop)
            self.vectors[row] = encoded.vector
            index.link(self.entries, self.terms, row, start, stop)
            self.folder_sizes[folder] += 1
            self.folder_vectors[folder] += encoded.vector
            self.row_count, self.entry_count = row + 1, stop

    def rows_of(self, message: int) -> np.ndarray:
        if message not in self._messages:
            return np.zeros(0, np.intp)
        rows = self.rows[: self.row_count]
        found = np.flatnonzero(rows["message"] == message)
        return found[rows["folder"][found] != NONE]

    def folders_of(self, message: int) -> list[int]:
        return [self.folder_ids[folder] for folder in self.rows["folder"][self.rows_of(message)]]

    def forget(self, message: int, digest: Digest) -> None:
        """Its rows stay in the arrays, in no folder, until the next training."""
        rows = self.rows_of(message)
        if len(rows):
            self._count(digest, rows, -1)
            self.rows["folder"][rows] = NONE

    @contextmanager
    def without(self, message: int, digest: Digest) -> Iterator[None]:
        """So that a filed message is not evidence for itself."""
        rows = self.rows_of(message)
        folders = self.rows["folder"][rows]
        self.forget(message, digest)
        try:
            yield
        finally:
            if len(rows):
                self.rows["folder"][rows] = folders
                self._count(digest, rows, +1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "terms": _with_spare(self.terms, self.term_count),
            "entries": _with_spare(self.entries, self.entry_count),
            "rows": _with_spare(self.rows, self.row_count),
            "vectors": _with_spare(self.vectors, self.row_count),
            "counts": np.array([self.term_count, self.entry_count, self.row_count, self.documents]),
            "folder_ids": np.array(self.folder_ids, np.int64),
            "folder_sizes": self.folder_sizes,
            "folder_vectors": self.folder_vectors,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        memory = cls()
        for folder in arrays["folder_ids"].tolist():
            memory.position_of(folder)
        memory.terms, memory.entries = arrays["terms"].view(TERM), arrays["entries"].view(ENTRY)
        memory.rows, memory.vectors = arrays["rows"].view(ROW), arrays["vectors"]
        memory.term_count, memory.entry_count, memory.row_count, memory.documents = arrays["counts"].tolist()
        memory.folder_sizes, memory.folder_vectors = arrays["folder_sizes"], arrays["folder_vectors"]
        memory.scratch = np.zeros(len(memory.rows), np.float32)
        memory._messages = set(memory.rows["message"][: memory.row_count].tolist())
        memory._rehash(memory.term_count)
        return memory

    def _count(self, digest: Digest, rows: np.ndarray, sign: int) -> None:
        self.documents += sign
        terms = self._entries_of(digest)["term"].copy()
        index.count_document(terms, self.terms, sign)
        for row, folder in zip(rows, self.rows["folder"][rows], strict=True):
            self.folder_sizes[folder] += sign
            self.folder_vectors[folder] += sign * self.vectors[row]

    def _entries_of(self, digest: Digest) -> np.ndarray:
        lines = np.frombuffer(term_lines(digest), np.uint8)
        most = len(lines) // 2 + 1
        self.terms = _with_room(self.terms, self.term_count + most)
        if 2 * (self.term_count + most) > len(self._slots):
            self._rehash(self.term_count + most)
        entries = np.zeros(most, ENTRY)
        found, self.term_count = index.intern(lines, self._slots, self.terms, self.term_count, entries)
        return entries[:found]

    def _rehash(self, terms: int) -> None:
        self._slots = np.full(1 << (2 * terms + 1).bit_length(), NONE, np.int32)
        index.fill_slots(self._slots, self.terms, self.term_count)


def _with_room(array: np.ndarray, length: int) -> np.ndarray:
    if length <= len(array):
        return array
    grown = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _with_spare(array: np.ndarray, used: int) -> np.ndarray:
    """With room for the lessons until the next training, since growing holds the array twice."""
    length = used + used // 25
    return _with_room(array, length)[:length]
