"""The library's folder and a connection to its database."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from mailassist.errors import UserError
from mailassist.store.migrate import migrate

DATABASE_NAME = "library.sqlite"
_BUSY_SECONDS = 60
_REMEDIES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again; nothing was lost",
    sqlite3.SQLITE_IOERR: "the disk refused a write and may be full. Free some space and try again",
    sqlite3.SQLITE_BUSY: "another program is holding it. Close that program and try again",
    sqlite3.SQLITE_READONLY: "it is read-only. Check its permissions",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check its permissions and the free space",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore it from a backup, or import into a new library",
    sqlite3.SQLITE_NOTADB: "it is not a library. Choose another folder",
}


class Library:
    """Belongs to the thread that opened it. Any number may be open on one folder, in any process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / DATABASE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # closing a second handle would drop this process's locks on it
                path.touch(mode=0o600)  # SQLite gives its side files the same mode
        except OSError as error:
            raise UserError(f"Cannot keep a library in {folder}: {error.strerror}. Choose another.") from error
        with self.explained():
            self.db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
            self.db.execute("PRAGMA journal_size_limit = 67108864")
            migrate(self.db, path)
            self.db.execute("PRAGMA foreign_keys = ON")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            with self.explained():
                raise error

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction joins the outer one."""
        if self.db.in_transaction:
            yield
            return
        with self.explained():
            self.db.execute("BEGIN IMMEDIATE")
            with self.db:
                yield

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.db.execute(query, parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.column(query, *parameters)), None)

    def setting(self, key: str, default: Any = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def set_setting(self, key: str, value: object) -> None:
        with self.transaction():
            self.db.execute("REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value)))

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns trouble with the disk or the file into a UserError."""
        try:
            yield
        except sqlite3.Error as error:
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if remedy is None:
                raise
            raise UserError(f"Cannot use the library in {self.folder}: {remedy}.") from error


def id_list(ids: Iterable[int]) -> str:
    """Any number of ids as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return json.dumps([int(each) for each in ids])
