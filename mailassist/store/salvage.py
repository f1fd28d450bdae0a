"""Reads the rows of a damaged database straight from its pages.

SQLite stops at the first fault that it meets, and refuses a file whose end is missing. This reader passes
over each fault. The format is described at https://www.sqlite.org/fileformat2.html.
"""

import os
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple

from mailassist.store.migrate import PAGE_SIZE

_INDEX_BRANCH, _TABLE_BRANCH, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_FILE_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 32, 24
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_KINDS = {"INTEGER": (int,), "TEXT": (str,), "BLOB": (bytes, int)}

Row = dict[str, Any]


class DamagedValue:
    """Stands for a value that is damaged."""


class BTree(NamedTuple):
    """A table or an index, as a sound database of the same format has it."""

    name: str
    table: str
    sql: str | None
    columns: list[str]  # These are in the order in which they are stored.
    kinds: list[tuple[type, ...]]
    fewest: int  # A row from before a column was added lacks that column.
    id_column: str | None  # The row id stands for this column. It is None if the tree has no row ids.


def trees_of(db: sqlite3.Connection) -> list[BTree]:
    trees = []
    schema = "SELECT name, tbl_name, sql FROM sqlite_schema WHERE rootpage ORDER BY rowid"
    for name, table, sql in db.execute(schema).fetchall():
        info = db.execute("SELECT name, type, `notnull`, dflt_value, pk FROM pragma_table_info(?)", (table,))
        described = {column: rest for column, *rest in info}
        keys = [column for column, (*_, is_key) in described.items() if is_key]
        alias = keys[0] if len(keys) == 1 and described[keys[0]][0] == "INTEGER" else "rowid"
        stored = [
            column or alias for (column,) in db.execute("SELECT name FROM pragma_index_xinfo(?)", (name,))
        ]
        columns, kinds, fewest = stored or list(described), [], 1
        for number, column in enumerate(columns, 1):
            kind, is_required, default, _ = described.get(column, ("INTEGER", True, None, False))
            kinds.append(_KINDS.get(kind, (object,)) + (() if is_required else (type(None),)))
            fewest = number if name != table or (is_required and default is None) else fewest
        trees.append(BTree(name, table, sql, columns, kinds, fewest, None if stored else alias))
    return trees


class Salvage:
    """Finds each table's pages by its pointers or, where those are broken, by the shape of their rows."""

    def __init__(self, database: BinaryIO, log: BinaryIO | None) -> None:
        self._database, self._log = database, log
        self._logged = _committed_frames(log) if log else {}
        self._count = max([-(-os.fstat(database.fileno()).st_size // PAGE_SIZE), *self._logged])
        self._pages: dict[str, list[int]] = {}
        self.broken: set[str] = set()  # These trees may have lost rows.
        listing = [values for page in self._walk(1)[0] for _, values in self._records(page)]
        self.schema = [values for values in listing if len(values) == 5]

    def locate(self, trees: Sequence[BTree]) -> None:
        """Finds the pages of these trees. Where a page fits several, the earlier one gets it."""
        for tree in trees:
            roots = [
                root for _, name, _, root, sql in self.schema if name == tree.name or sql == (tree.sql or "")
            ]
            pages, is_whole = self._walk(roots[0]) if roots else ([], False)
            self._pages[tree.name] = [page for page in pages if self._fits(page, tree, empty=True)]
            if not is_whole or len(self._pages[tree.name]) < len(pages):
                self.broken.add(tree.name)
        reached = {page for pages in self._pages.values() for page in pages}
        wanting = [tree for tree in trees if tree.name in self.broken]
        for page in range(2, self._count + 1) if wanting else ():
            if page not in reached and (owner := next((t for t in wanting if self._fits(page, t)), None)):
                self._pages[owner.name].append(page)

    def rows(self, tree: BTree) -> Iterator[Row]:
        """Yields each row that can be found. A value that cannot be right is `DamagedValue`."""
        for page in self._pages[tree.name]:
            for row_id, values in self._records(page):
                missing = [DamagedValue] * (tree.fewest - len(values))
                typed = zip(tree.columns, tree.kinds, values + missing, strict=False)
                row = {
                    name: value if isinstance(value, kinds) else DamagedValue for name, kinds, value in typed
                }
                yield row | {tree.id_column: row_id} if tree.id_column else row

    def _fits(self, page: int, tree: BTree, *, empty: bool = False) -> bool:
        """Tells whether enough of the page's first rows could be this tree's."""
        kind, verdicts = self._kind(page), []
        if kind and (kind in (_TABLE_BRANCH, _TABLE_LEAF)) != bool(tree.id_column):
            return False
        for _, values in self._records(page, most=8, whole=False):
            right = [isinstance(value, kinds) for value, kinds in zip(values, tree.kinds, strict=False)]
            # A page that the pointers lead to is believed although a value or two is wrong.
            is_sized = tree.fewest <= len(values) <= len(tree.columns)
            verdicts.append(is_sized or len(values) == 1 if empty else is_sized and all(right))
        if empty:
            return len(verdicts) < 3 or any(verdicts)
        return 2 * sum(verdicts) > len(verdicts)

    def _walk(self, root: object) -> tuple[list[int], bool]:
        """Returns a tree's pages, and whether all its pointers led to one."""
        pages: dict[int, None] = {}
        waiting, is_whole = [root], True
        while waiting:
            page = waiting.pop()
            if (
                not isinstance(page, int)
                or page in pages
                or (page == 1 and root != 1)
                or not self._kind(page)
            ):
                is_whole = False
                continue
            pages[page] = None
            if self._kind(page) in (_INDEX_BRANCH, _TABLE_BRANCH):
                data, start = self._read(page), _start(page)
                children = [*self._cells(page, data), start + 8]
                waiting += [int.from_bytes(data[at : at + 4]) for at in reversed(children)]
        return list(pages), is_whole

    def _kind(self, page: int) -> int:
        """Returns a page's kind, or 0 if it is in no tree. A kind that is one bit off is worked out."""
        data, start = self._read(page, 128), _start(page)
        kinds = (_TABLE_LEAF, _INDEX_LEAF, _TABLE_BRANCH, _INDEX_BRANCH)
        # A page that only continues a long value begins with a zero, and no cells are listed in a free one.
        if data[start] in kinds or not data[start]:
            return data[start]
        return next((kind for kind in kinds if (kind ^ data[start]).bit_count() == 1), 0)

    def _cells(self, page: int, data: bytes) -> list[int]:
        start = _start(page)
        first = start + (8 if self._kind(page) in (_INDEX_LEAF, _TABLE_LEAF) else 12)
        count = int.from_bytes(data[start + 3 : start + 5])
        cells = []
        for at in range(first, min(first + 2 * count, PAGE_SIZE - 1), 2):
            if at < (cell := int.from_bytes(data[at : at + 2])) < PAGE_SIZE:
                cells.append(cell)
        return cells

    def _records(
        self, page: int, most: int | None = None, whole: bool = True
    ) -> Iterator[tuple[int, list[Any]]]:
        kind, data = self._kind(page), self._read(page)
        for at in self._cells(page, data)[:most] if kind not in (0, _TABLE_BRANCH) else ():
            with suppress(IndexError):
                size, at = _number(data, at + 4 * (kind == _INDEX_BRANCH))
                row_id, at = _number(data, at) if kind == _TABLE_LEAF else (0, at)
                if row_id < 2**63:
                    yield row_id, _values(self._payload(data, at, size, kind, whole), whole)

    def _payload(self, data: bytes, at: int, size: int, kind: int, whole: bool) -> bytes:
        most = PAGE_SIZE - 35 if kind == _TABLE_LEAF else (PAGE_SIZE - 12) * 64 // 255 - 23
        if size <= most:
            return data[at:][: size + 64]  # The size may be the damaged part, and the values give it again.
        least = (PAGE_SIZE - 12) * 32 // 255 - 23
        local = least + (size - least) % (PAGE_SIZE - 4)
        local = local if local <= most else least
        pieces, seen = [data[at : at + local]], {0}
        page = int.from_bytes(data[at + local : at + local + 4])
        while whole and page not in seen and local + (len(pieces) - 1) * (PAGE_SIZE - 4) < size:
            seen.add(page)
            more = self._read(page)
            pieces.append(more[4:])
            page = int.from_bytes(more[:4])
        return b"".join(pieces)

    def _read(self, page: int, size: int = PAGE_SIZE) -> bytes:
        """Gives zeros for whatever is past the end, or cannot be read from the disk."""
        data = b""
        with suppress(OSError):
            if self._log and page in self._logged:
                self._log.seek(self._logged[page])
                data = self._log.read(size)
            elif 0 < page <= self._count:
                self._database.seek((page - 1) * PAGE_SIZE)
                data = self._database.read(size)
        return data.ljust(size, b"\0")


def _committed_frames(log: BinaryIO) -> dict[int, int]:
    """Returns where the write-ahead log has each page, as of its last commit."""
    salts, size = log.read(_LOG_HEADER)[16:24], os.fstat(log.fileno()).st_size
    committed: dict[int, int] = {}
    pending = {}
    for at in range(_LOG_HEADER, size - PAGE_SIZE - _FRAME_HEADER + 1, _FRAME_HEADER + PAGE_SIZE):
        log.seek(at)
        page, ends_commit, its_salts = struct.unpack(">II8s", log.read(16))
        if its_salts != salts:
            break
        pending[page] = at + _FRAME_HEADER
        if ends_commit:
            committed |= {page: place for page, place in pending.items() if page <= ends_commit}
            pending = {}
    return committed


def _start(page: int) -> int:
    return _FILE_HEADER if page == 1 else 0


def _number(data: bytes, at: int) -> tuple[int, int]:
    """Reads a variable-length integer, and returns it with the place after it."""
    number = 0
    for end in range(at, at + 8):
        number = number << 7 | data[end] & 127
        if data[end] < 128:
            return number, end + 1
    return number << 8 | data[at + 8], at + 9


def _values(record: bytes, whole: bool) -> list[Any]:
    """Decodes a record. Unless it is `whole`, text and bytes may be cut short."""
    header_end, at = _number(record, 0)
    values: list[Any] = []
    place = header_end
    while at < min(header_end, 200):
        kind, at = _number(record, at)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES.get(kind, 8 * (kind == 7))
        raw, place = record[place : place + size], place + size
        if kind in (7, 10, 11) or (whole and len(raw) < size):
            values.append(DamagedValue)
        elif kind < 12:
            values.append({0: None, 8: 0, 9: 1}.get(kind, int.from_bytes(raw, signed=True)))
        else:
            values.append(raw if kind % 2 == 0 else _text(raw, whole))
    return values


def _text(raw: bytes, whole: bool) -> object:
    if whole and b"\0" in raw:  # A page that was cut short is filled with zeros.
        return DamagedValue
    try:
        return raw.decode(errors="strict" if whole else "replace")
    except UnicodeDecodeError:
        return DamagedValue
