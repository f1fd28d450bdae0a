"""The library's folder and a connection to its database."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from mailassist.errors import UserError
from mailassist.mail.roles import role_of
from mailassist.progress import Progress, silent
from mailassist.store.migrate import migrate
from mailassist.store.packing import pack, unpack

if TYPE_CHECKING:
    import numpy as np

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

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        """The first opening after an upgrade may read all mail again, and reports that to `progress`."""
        self.folder = folder
        path = folder / DATABASE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # closing a second handle would drop this process's locks on it
                path.touch(mode=0o600)  # SQLite gives its side files the same mode
        except OSError as error:
            raise UserError(
                f"Cannot keep a library in {folder}: {error.strerror}. Choose another."
            ) from error
        with self.explained():
            self.db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
            try:
                self._set_up(path)
                if self.value("SELECT 1 FROM outdated LIMIT 1"):
                    from mailassist.store.outdated import reread_outdated  # That module imports this one.

                    reread_outdated(self, progress)
            except BaseException:
                self.db.close()
                raise

    def _set_up(self, path: Path) -> None:
        self.db.create_function("pack", 1, pack, deterministic=True)
        self.db.create_function("unpack", 1, unpack, deterministic=True)
        self.db.create_function("role_of", 1, role_of, deterministic=True)
        self.db.execute("PRAGMA journal_size_limit = 67108864")
        self.db.execute("PRAGMA secure_delete = ON")  # or deleted mail would linger in free pages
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
            self._begin()
            with self.db:
                yield

    def _begin(self) -> None:
        """SQLite would look only ten times a second, and so miss the gaps between an import's batches."""
        deadline = time.monotonic() + _BUSY_SECONDS
        self.db.execute("PRAGMA busy_timeout = 1")
        try:
            while not self.db.in_transaction:
                try:
                    self.db.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    @contextmanager
    def bulk_writes(self) -> Iterator[None]:
        """For work that can be repeated: a power cut may lose its last commits, but damages nothing."""
        quick = {"synchronous": 1, "cache_size": -32_000, "wal_autocheckpoint": 2_000, "temp_store": 2}
        usual = {name: self.value(f"PRAGMA {name}") for name in quick}
        self._set_pragmas(quick)
        try:
            yield
        finally:
            self._set_pragmas(usual)

    def _set_pragmas(self, values: dict[str, int]) -> None:
        if not self.db.in_transaction:
            for name, value in values.items():
                self.db.execute(f"PRAGMA {name} = {value}")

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


def id_array(library: Library, query: str, *parameters: object) -> "np.ndarray":
    """The rows of a query whose one column is called id. A Python list of them is five times slower."""
    import numpy as np  # Most commands never need it, and it would double their start-up.

    joined = library.value(f"SELECT group_concat(id) FROM ({query})", *parameters)
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


def data_version(library: Library) -> int:
    """Differs from the last answer when another connection has written anything since."""
    return int(library.value("PRAGMA data_version"))
