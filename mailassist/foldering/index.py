"""Kernels of an inverted index that takes one message at a time, and can give one back.

A row is one message in one folder. Its entries lie together, and each links to the term's previous entry,
so a term's rows can be walked newest first with nothing ever sorted or moved.
"""

import numpy as np
from numba import njit

from mailassist.foldering.terms import COSINE_FIELDS

TERM = np.dtype(
    [
        ("hash", "u8"),
        ("documents", "i4"),
        ("commonness", "f4"),  # log(1 + documents)
        ("newest", "i4"),
        ("scratch", "i4"),
        ("field", "i4"),
    ],
    True,
)
ENTRY = np.dtype([("term", "i4"), ("row", "i4"), ("previous", "i4"), ("count", "u1"), ("weight", "u1")])
ROW = np.dtype([("message", "i8"), ("day", "f8"), ("folder", "i4"), ("start", "i4"), ("stop", "i4")], True)
NONE = -1

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

_FNV_PRIME = np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
DAMPED = (1 + np.log(np.maximum(np.arange(256), 1))).astype(np.float32)  # a term's count, sublinearly


@kernel
def _slot(slots: np.ndarray, terms: np.ndarray, code: np.uint64) -> int:
    slot = np.int64((code * _GOLDEN) >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot] != NONE and terms[slots[slot]].hash != code:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@kernel
def fill_slots(slots: np.ndarray, terms: np.ndarray, term_count: int) -> None:
    for term in range(term_count):
        slots[_slot(slots, terms, terms[term].hash)] = term


@kernel
def intern(
    lines: np.ndarray, slots: np.ndarray, terms: np.ndarray, term_count: int, out: np.ndarray
) -> tuple[int, int]:
    """Writes an entry to `out` for each distinct term. Returns their number, and the new number of terms."""
    found, field, length, code = 0, 0, 0, _GOLDEN
    for byte in lines:
        if byte != 32 and byte != 10:
            code = (code ^ np.uint64(byte)) * _FNV_PRIME
            length += 1
            continue
        if length:
            code += np.uint64(field)
            slot = _slot(slots, terms, code)
            if slots[slot] == NONE:
                slots[slot] = term_count
                new = terms[term_count]
                new.hash, new.newest, new.scratch, new.field = code, NONE, NONE, field
                term_count += 1
            term = terms[slots[slot]]
            if term.scratch == NONE:
                term.scratch = found
                out[found].term, out[found].count = slots[slot], 0
                found += 1
            out[term.scratch].count = min(out[term.scratch].count + 1, 255)
        field += byte == 10
        length, code = 0, _GOLDEN
    for position in range(found):
        terms[out[position].term].scratch = NONE
    return found, term_count


@kernel
def weigh(entries: np.ndarray, terms: np.ndarray, documents: int, out: np.ndarray) -> None:
    """TF-IDF, of length one in each cosine field. Keys get zero."""
    squares, rarest = np.zeros(COSINE_FIELDS, np.float32), np.float32(np.log(documents + 2) + 0.2)
    for position in range(len(entries)):
        term = terms[entries[position].term]
        out[position] = 0
        if term.field < COSINE_FIELDS:
            out[position] = DAMPED[entries[position].count] * (rarest - term.commonness)
            squares[term.field] += out[position] ** 2
    for field in range(COSINE_FIELDS):
        squares[field] = 1 / np.sqrt(squares[field] + np.float32(1e-12))
    for position in range(len(entries)):
        if out[position]:
            out[position] *= squares[terms[entries[position].term].field]


@kernel
def link(entries: np.ndarray, terms: np.ndarray, row: int, start: int, stop: int) -> None:
    for position in range(start, stop):
        entry = entries[position]
        entry.row, entry.previous = row, terms[entry.term].newest
        terms[entry.term].newest = position


@kernel
def count_document(own: np.ndarray, terms: np.ndarray, sign: int) -> None:
    for each in own:
        terms[each].documents += sign
        terms[each].commonness = np.log(np.float32(1 + terms[each].documents))
