"""The mail that a model remembers, as an inverted index that can take a message back.

A row is one message in one folder. Each term lists its rows side by side, oldest first, in a block that moves
to one twice as large when it is full. Since rows are only ever appended, the index as it stood at any earlier
moment is the rows below some number. Saving keeps only the rows of each term that a search can still reach.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from mailassist.embeddings.numbering import Numbering
from mailassist.embeddings.simd import loose_kernel, loose_kernel_part, prefetch_item
from mailassist.foldering.features import COSINE_FIELDS, FIELDS, Field, is_reply, term_lines
from mailassist.foldering.meaning import WIDTH
from mailassist.mail.digest import Digest

NONE = -1
POOLS = 4  # Rows are sorted into columns. The first few hold mail that is in no folder on offer.

# A word has two terms: twice its number in the text, and the next in the subject.
TERM = np.dtype([("documents", "i4"), ("start", "i4"), ("length", "i4")])
# A term as one message uses it. Its place is that of its first use, among the field's words.
USE = np.dtype([("term", "i4"), ("weight", "f4"), ("place", "u2"), ("count", "u1"), ("field", "u1")])
# Rows are compared by the low bits of their terms alone, which seldom collide and keep tables small.
ENTRY = np.dtype([("bucket", "u2"), ("weight", "u1"), ("field", "u1")])
ROW = np.dtype(
    [
        ("day", "f8"),
        ("message", "i4"),
        ("folder", "i4"),  # A position in `folder_ids`, or NONE once the row is forgotten.
        ("start", "i4"),
        ("stop", "i4"),
        ("related", "i4"),  # The last earlier row with the same subject or series, or NONE.
    ],
    align=True,
)
# What a message may be compared with: the rows below a limit, less its own, which are no evidence for it.
SIGHT = np.dtype([("limit", "i8"), ("own_start", "i8"), ("own_stop", "i8")])
ROWS_PER_TERM = 400  # Only the newest are searched.
BUCKETS = 1 << 16
FULL_WEIGHT = 255  # A posting is a row's number, followed by eight bits of weight.

_WORDS_READ = 3000  # Of each field.
MOST_USES = FIELDS * _WORDS_READ
_WORDS_KEPT = 128  # These are a message's most telling.
_ROWS_SAVED = ROWS_PER_TERM * 9 // 8  # Of each term, since some may be forgotten later.
_SECONDS_A_DAY = 86_400
_LONG_AGO = -1e9  # In days.
_TEXT, _SUBJECT, _TOPIC, _SERIES, _THREAD = map(
    int, (Field.TEXT, Field.SUBJECT, Field.TOPIC, Field.SERIES, Field.THREAD)
)
_WEIGHING = np.dtype(
    [
        ("weights", "f4", _WORDS_READ),
        ("kept", "i4", _WORDS_KEPT),
        ("squares", "f4", COSINE_FIELDS),
    ]
)
_EMPHASIS = 1 + np.log(np.arange(256, dtype=np.float32).clip(1))  # By how often a message uses a word.
_AHEAD = 16
_UNSEEN, _COUNTED = -1, -2  # These stand in for a message's first row.


class Encoded(NamedTuple):
    """Messages in the index's own terms."""

    messages: np.ndarray
    words: np.ndarray  # Every field's words by number, end to end.
    word_bounds: np.ndarray  # Of each field of each message.
    uses: np.ndarray
    use_bounds: np.ndarray
    days: np.ndarray
    replies: np.ndarray
    vectors: np.ndarray

    def part(self, start: int, stop: int) -> "Encoded":
        return self._replace(
            messages=self.messages[start:stop],
            word_bounds=self.word_bounds[start * FIELDS :],
            use_bounds=self.use_bounds[start : stop + 1],
            days=self.days[start:stop],
            replies=self.replies[start:stop],
            vectors=self.vectors[start:stop],
        )


class Tables(NamedTuple):
    terms: np.ndarray
    postings: np.ndarray
    entries: np.ndarray
    rows: np.ndarray
    vectors: np.ndarray  # One for each row.


class Index:
    def __init__(self) -> None:
        self.numbering = Numbering()
        self.tables = Tables(
            np.zeros(0, TERM),
            np.zeros(0, np.int32),
            np.zeros(0, ENTRY),
            np.zeros(0, ROW),
            np.zeros((0, WIDTH), np.int8),
        )
        self.folder_ids: list[int] = []
        self.documents = self.row_count = self._posting_count = self._entry_count = 0
        self._positions: dict[int, int] = {}
        self._first_rows = np.zeros(0, np.int32)  # By message.
        self._scratch = np.zeros(0, np.int32)  # A zero for each term.

    @property
    def rows(self) -> np.ndarray:
        return self.tables.rows[: self.row_count]

    def number(self, lines: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Gives the words' numbers end to end, and the bounds of each line's."""
        words, ends, _ = self.numbering.number(lines, _WORDS_READ)
        self._make_room(terms=2 * self.numbering.known)
        return words, np.concatenate([[0], ends])

    def encode(self, messages: Sequence[int], digests: Sequence[Digest], vectors: np.ndarray) -> Encoded:
        """Its terms have no weights until `weigh`."""
        words, word_bounds = self.number([line for digest in digests for line in term_lines(digest)])
        self._scratch = _with_room(self._scratch, len(self.tables.terms))
        self._first_rows = _with_room(self._first_rows, max(messages, default=0) + 1, _UNSEEN)
        uses, use_bounds = np.zeros(len(words), USE), np.zeros(len(digests) + 1, np.int64)
        _find_uses(words, word_bounds, self._scratch, uses, use_bounds)
        # Undated mail is near nothing in time: each message gets a year of its own, long ago.
        days = [
            _LONG_AGO + 365.0 * message if digest.date is None else digest.date / _SECONDS_A_DAY
            for message, digest in zip(messages, digests, strict=True)
        ]
        return Encoded(
            np.array(messages, np.int32),
            words,
            word_bounds,
            uses[: use_bounds[-1]],
            use_bounds,
            np.array(days, np.float64),
            np.array([is_reply(digest) for digest in digests], np.bool_),
            vectors,
        )

    def count(self, encoded: Encoded) -> None:
        """Notes how common words are. A message counts once, wherever it is or later goes."""
        new = self._first_rows[encoded.messages] == _UNSEEN
        self._first_rows[encoded.messages[new]] = _COUNTED
        self.documents += int(new.sum())
        _count(encoded.uses, encoded.use_bounds, new, self.tables.terms)

    def weigh(self, encoded: Encoded) -> None:
        _weigh(encoded.uses, encoded.use_bounds, self.tables.terms, self.documents, np.zeros(1, _WEIGHING))

    def remember(self, encoded: Encoded, folders: Sequence[Sequence[int]]) -> np.ndarray:
        """Adds counted and weighed messages, each with its folders. Gives each message's first row."""
        copies = np.array([len(each) for each in folders], np.int64)
        firsts = self.row_count + np.cumsum(copies) - copies
        owners = np.repeat(np.arange(len(folders)), copies)
        start, stop = self.row_count, self.row_count + len(owners)
        self._make_room(
            entries=self._entry_count + int(np.diff(encoded.use_bounds) @ copies), rows=stop, vectors=stop
        )
        new = self.tables.rows[start:stop]
        new["message"], new["day"] = encoded.messages[owners], encoded.days[owners]
        new["folder"] = [self._position_of(folder) for each in folders for folder in each]
        self.tables.vectors[start:stop] = encoded.vectors[owners]
        while self.row_count < stop:
            remaining = owners[self.row_count - start :]
            counts = self.row_count, self._posting_count, self._entry_count
            self.row_count, self._posting_count, self._entry_count, needed = _post(
                encoded.uses, encoded.use_bounds, remaining, *self.tables[:4], *counts
            )
            self._make_room(postings=needed)
        self._first_rows[encoded.messages[copies > 0]] = firsts[copies > 0]
        return firsts

    def knows(self, message: int) -> bool:
        return message < len(self._first_rows) and self._first_rows[message] != _UNSEEN

    def sights(self, messages: np.ndarray, limits: np.ndarray) -> np.ndarray:
        own = [self._rows_of(message) for message in messages.tolist()]
        return np.array(
            [(limit, rows.start, rows.stop) for limit, rows in zip(limits.tolist(), own, strict=True)], SIGHT
        )

    def shares_of_mail(self, encoded: Encoded, key: Field) -> np.ndarray:
        """Tells for each message how much of all mail has the same key."""
        shares, places = (
            np.zeros(len(encoded.messages), np.float32),
            encoded.word_bounds[key::FIELDS][: len(encoded.messages)],
        )
        has_key = encoded.word_bounds[key + 1 :: FIELDS][: len(shares)] > places
        shares[has_key] = self.tables.terms["documents"][2 * encoded.words[places[has_key]]] / (
            self.documents + 1
        )
        return shares

    def folders_of(self, message: int) -> list[int]:
        return [self.folder_ids[self.tables.rows[row]["folder"]] for row in self._rows_of(message)]

    def forget(self, message: int) -> bool:
        """Says whether it was remembered. Its rows stay, in no folder, until the next training."""
        if rows := self._rows_of(message):
            self.tables.rows["folder"][rows.start : rows.stop] = NONE
            self._first_rows[message] = _COUNTED
        return bool(rows)

    def to_arrays(self) -> dict[str, np.ndarray]:
        terms = self.tables.terms[: 2 * self.numbering.known].copy()
        lengths = np.minimum(terms["length"], _ROWS_SAVED)
        blocks = (1 << np.frexp(lengths - 1)[1]) * (lengths > 0)  # Each is a power of two.
        starts, postings = np.cumsum(blocks) - blocks, np.zeros(blocks.sum(), np.int32)
        _copy_newest(terms, self.tables.postings, starts, lengths, postings)
        counts = [self.documents, self.row_count, len(postings), self._entry_count]
        used = len(terms), len(postings), self._entry_count, *[self.row_count] * 2
        # Growing holds an array twice, so there is room for the lessons until the next training.
        tables = zip(self.tables._replace(terms=terms, postings=postings), used, strict=True)
        spared = [_with_room(table, n + n // 16)[: n + n // 16] for table, n in tables]
        return dict(zip(Tables._fields, spared, strict=True)) | {
            "numbering": self.numbering.table,
            "counts": np.array(counts),
            "folder_ids": np.array(self.folder_ids, np.int64),
            "first_rows": self._first_rows,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        index = cls()
        index.numbering = Numbering(arrays["numbering"])
        kinds = zip(Tables._fields, index.tables, strict=True)
        index.tables = Tables(*(arrays[name].view(empty.dtype) for name, empty in kinds))
        index.documents, index.row_count, index._posting_count, index._entry_count = arrays["counts"].tolist()
        index._first_rows = arrays["first_rows"]
        for folder in arrays["folder_ids"].tolist():
            index._position_of(folder)
        return index

    def _rows_of(self, message: int) -> range:
        first = int(self._first_rows[message]) if message < len(self._first_rows) else NONE
        stop = first
        while 0 <= stop < self.row_count and self.tables.rows["message"][stop] == message:
            stop += 1
        return range(first, stop)

    def _position_of(self, folder: int) -> int:
        if folder not in self._positions:
            self._positions[folder] = len(self.folder_ids)
            self.folder_ids.append(folder)
        return self._positions[folder]

    def _make_room(self, **lengths: int) -> None:
        tables = self.tables._asdict()
        self.tables = self.tables._replace(
            **{name: _with_room(tables[name], n) for name, n in lengths.items()}
        )


def _with_room(array: np.ndarray, length: int, fill: int = 0) -> np.ndarray:
    if length <= len(array):
        return array
    grown = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    if fill:
        grown[len(array) :] = fill
    return grown


@loose_kernel_part
def is_hidden(row: int, sight: np.record) -> bool:
    return bool(np.uint64(row - sight.own_start) < np.uint64(sight.own_stop - sight.own_start))


@loose_kernel_part
def postings_below(term: np.record, postings: np.ndarray, limit: int) -> tuple[int, int]:
    """Gives the bounds of a term's postings whose rows are below the limit."""
    start = int(term.start)
    low, high = start, start + term.length
    if high > start and postings[high - 1] >> 8 < limit:
        return start, high
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if postings[middle] >> 8 < limit else (low, middle)
    return start, low


@loose_kernel_part
def largest(values: np.ndarray, best: np.ndarray) -> int:
    """Fills `best` with the places of the largest positive values, in no order. The earlier wins a tie.

    It searches for the threshold by counting, which is vectorised where sorting is not.
    """
    above, total = 0, np.float32(0)
    for place in range(len(values)):
        above, total = above + (values[place] > 0), total + values[place]
    low = high = np.float32(0)
    taken = above  # This many are above `high`.
    if above > len(best):
        taken, high = 0, total / np.float32(len(best) - 1)
    while taken < len(best):
        middle, count = (low + high) * np.float32(0.5), np.int32(0)
        if middle <= low or middle >= high:
            break
        for place in range(len(values)):
            count = np.int32(count + (values[place] > middle))
        if count > len(best):
            low = middle
        else:
            high, taken = middle, int(count)
    found, ties = 0, len(best) - taken
    least = low if ties else high
    for place in range(len(values)):
        if values[place] > least and found < len(best):
            ties -= values[place] <= high
            best[found], found = place, found + 1
            least = low if ties else high
    return found


@loose_kernel
def _find_uses(
    words: np.ndarray, word_bounds: np.ndarray, zeros: np.ndarray, uses: np.ndarray, use_bounds: np.ndarray
) -> None:
    found = 0
    for message in range(len(use_bounds) - 1):
        for field in range(_THREAD + 1):
            start, first = word_bounds[message * FIELDS + field], found
            for at in range(start, word_bounds[message * FIELDS + field + 1]):
                term = 2 * words[at] + (field == _SUBJECT)
                if not zeros[term]:
                    uses[found].term, uses[found].place, uses[found].field = term, at - start, field
                    zeros[term] = found = found + 1
                use = uses[zeros[term] - 1]
                use.count = min(use.count + 1, 255)
            for at in range(first, found):
                zeros[uses[at].term] = 0
        use_bounds[message + 1] = found


@loose_kernel
def _count(uses: np.ndarray, use_bounds: np.ndarray, wanted: np.ndarray, terms: np.ndarray) -> None:
    for message in range(len(wanted)):
        if wanted[message]:
            for at in range(use_bounds[message], use_bounds[message + 1]):
                terms[uses[at].term].documents += 1


@loose_kernel
def _weigh(
    uses: np.ndarray, use_bounds: np.ndarray, terms: np.ndarray, documents: int, spare: np.ndarray
) -> None:
    """Sets TF-IDF weights, of length one in each cosine field. Keys weigh one, and dropped words nothing."""
    rarest = np.float32(np.log(documents + 2) + 0.2)
    squares, weights, kept = spare[0].squares, spare[0].weights, spare[0].kept
    for message in range(len(use_bounds) - 1):
        start, stop, words = use_bounds[message], use_bounds[message + 1], 0
        for at in range(start, stop):
            use = uses[at]
            use.weight = 1
            if use.field < COSINE_FIELDS:
                prefetch_item(terms, uses[min(at + _AHEAD, len(uses) - 1)].term)
                rarity = rarest - np.log(np.float32(1 + terms[use.term].documents))
                use.weight = rarity * _EMPHASIS[use.count]
            if use.field == _TEXT:  # These come first.
                weights[words], words = use.weight, words + 1
        if words > _WORDS_KEPT:
            for word in range(words):
                uses[start + word].weight = 0
            for word in range(largest(weights[:words], kept[:])):
                uses[start + kept[word]].weight = weights[kept[word]]
        for field in range(COSINE_FIELDS):
            squares[field] = 1e-12
        for at in range(start, stop):
            if uses[at].field < COSINE_FIELDS:
                squares[uses[at].field] += uses[at].weight ** 2
        for at in range(start, stop):
            if uses[at].field < COSINE_FIELDS:
                uses[at].weight /= np.sqrt(squares[uses[at].field])


@loose_kernel
def _post(
    uses: np.ndarray,
    use_bounds: np.ndarray,
    owners: np.ndarray,
    terms: np.ndarray,
    postings: np.ndarray,
    entries: np.ndarray,
    rows: np.ndarray,
    row: int,
    posted: int,
    entered: int,
) -> tuple[int, int, int, int]:
    """Adds rows until postings lack room. Gives the new counts, and the room that postings need."""
    for owner in owners:
        needed = posted
        for at in range(use_bounds[owner], use_bounds[owner + 1]):
            length = terms[uses[at].term].length
            needed += (length & (length - 1) == 0) * max(2 * length, 1)
        if needed > len(postings):
            return row, posted, entered, needed
        rows[row].start, rows[row].related = entered, NONE
        for at in range(use_bounds[owner], use_bounds[owner + 1]):
            use = uses[at]
            if not use.weight:
                continue
            term, weight = terms[use.term], min(int(use.weight * FULL_WEIGHT) + 1, FULL_WEIGHT)
            if term.length & (term.length - 1) == 0:  # Its block is full.
                for each in range(term.length):
                    postings[posted + each] = postings[term.start + each]
                term.start, posted = posted, posted + max(2 * term.length, 1)
            if term.length and rows[row].related == NONE and _TOPIC <= use.field <= _SERIES:
                rows[row].related = postings[term.start + term.length - 1] >> 8
            postings[term.start + term.length] = row << 8 | weight
            term.length += 1
            if use.field < COSINE_FIELDS:
                entry, entered = entries[entered], entered + 1
                entry.bucket, entry.weight, entry.field = use.term % BUCKETS, weight, use.field
        rows[row].stop, row = entered, row + 1
    return row, posted, entered, posted


@loose_kernel
def _copy_newest(
    terms: np.ndarray, postings: np.ndarray, starts: np.ndarray, lengths: np.ndarray, copy: np.ndarray
) -> None:
    """Points each term to a new block in the copy, which leaves out the blocks that terms have outgrown."""
    for number in range(len(terms)):
        term, start, length = terms[number], starts[number], lengths[number]
        for each in range(length):
            copy[start + each] = postings[term.start + term.length - length + each]
        term.start, term.length = start, length
