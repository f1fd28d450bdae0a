"""The library's folder and a connection to its database."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from mailassist.errors import Damaged, Unwritable, UserError
from mailassist.progress import Progress, silent
from mailassist.store.migrate import MIGRATIONS, add_functions, has_sound_schema, migrate, upgrade

if TYPE_CHECKING:
    import numpy as np

DATABASE_NAME = "library.sqlite"
REPAIRING, REPAIR_LOCK = "repairing", "repair.lock"  # A repair builds in the first, and holds the second.
_OLDEST_SQLITE = (3, 38)  # This brought unixepoch(), and JSON functions in every build.
_BUSY_SECONDS = 60
_IN_USE_NAME = "in-use.lock"  # Its time says when the user last read or filed a message.
# Long work then takes short turns for this long, and at first stands back until their change has shown.
_SHARED_SECONDS, _STAND_BACK_SECONDS, _TURN_SECONDS = 30, 0.06, 0.003
# A filing would have to write out whatever long work has left in the log, so while shared it leaves little.
_LOG_PAGES, _SHARED_LOG_PAGES = 2000, 100
_UNWRITABLE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again; nothing was lost",
    sqlite3.SQLITE_IOERR: "the disk refused a write and may be full. Free some space and try again",
    sqlite3.SQLITE_READONLY: "it is read-only, or its disk is full. Check its permissions and the free space",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check its permissions and the free space",
}


class Library:
    """Belongs to the thread that opened it. Any number may be open on one folder, in any process."""

    def __init__(self, folder: Path, progress: Progress = silent) -> None:
        """The first opening after an upgrade may read all mail again, and reports that to `progress`."""
        self.folder, self._in_bulk = folder, False
        path = folder / DATABASE_NAME
        _require_recent_sqlite()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():  # Closing a second handle would drop this process's locks on it.
                path.touch(mode=0o600)  # SQLite gives its side files the same mode.
        except OSError as error:
            raise UserError(
                f"Cannot keep a library in {folder}: {error.strerror}. Choose another."
            ) from error
        _require_no_repair(folder)
        try:
            self._open(partial(self._connect, path, progress), progress)
        except Unwritable:
            if not path.stat().st_size:
                raise
            self._open(partial(self._connect_to_read, path), progress)
            self.db.execute("PRAGMA query_only = ON")

    def _open(self, connect: Callable[[], None], progress: Progress) -> None:
        self.db = sqlite3.connect(":memory:")  # This stands in, should connecting fail.
        try:
            with self.explained():
                connect()
                # A flipped bit then spoils one letter, and not every query that meets it.
                self.db.text_factory = partial(str, errors="replace")
                add_functions(self.db)
                self.db.execute("PRAGMA foreign_keys = ON")
                if self.value("SELECT 1 FROM outdated LIMIT 1"):
                    from mailassist.store.parsing import reread_outdated  # That module imports this one.

                    reread_outdated(self, progress)
        except BaseException:
            self.db.close()
            raise

    def _connect(self, path: Path, progress: Progress) -> None:
        self.db.close()
        self.db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        self.db.execute("PRAGMA journal_size_limit = 67108864")
        self.db.execute("PRAGMA secure_delete = ON")  # Deleted mail would otherwise linger in free pages.
        migrate(self.db, path, progress)

    def _connect_to_read(self, path: Path) -> None:
        """Does without the files that SQLite keeps beside a database. One that is out of date is copied."""
        log = Path(f"{path}-wal")
        without_locks = f"vfs={'win32' if os.name == 'nt' else 'unix'}-none"
        how = without_locks if log.exists() and log.stat().st_size else "immutable=1"
        self.db.close()
        self.db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&{how}", uri=True, isolation_level=None)
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")  # The log's index is then kept in memory.
        self.db.execute("PRAGMA temp_store = MEMORY")
        version = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            migrate(self.db, path)  # This refuses it.
        if version < len(MIGRATIONS) or self.value("SELECT 1 FROM outdated LIMIT 1"):
            with closing(self.db) as stored:
                self.db = sqlite3.connect(":memory:", isolation_level=None)
                stored.backup(self.db)
            upgrade(self.db, version)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with closing(self):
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

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads all as of one moment. It takes no write lock, so it works on a read-only disk."""
        self.db.execute("SAVEPOINT snapshot")
        try:
            yield
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE snapshot")

    def _begin(self) -> None:
        """SQLite would look only ten times a second, and so miss the gaps between an import's batches."""
        if self._in_bulk:
            self._give_way()
        deadline = time.monotonic() + _BUSY_SECONDS
        self.db.execute("PRAGMA busy_timeout = 1")
        try:
            while not self.db.in_transaction:
                try:
                    self.db.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    if not self._in_bulk:
                        self.note_use()
        finally:
            self.db.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def note_use(self) -> None:
        """Asks long work in any process to keep out of the user's way for a while."""
        with suppress(OSError):
            (self.folder / _IN_USE_NAME).touch(mode=0o600)

    def is_shared(self) -> bool:
        """Tells whether the user is at work, so that long work should take short turns."""
        return self._seconds_unused() < _SHARED_SECONDS

    def _seconds_unused(self) -> float:
        try:
            return abs(time.time() - (self.folder / _IN_USE_NAME).stat().st_mtime)
        except OSError:
            return _SHARED_SECONDS

    def _give_way(self) -> None:
        is_shared = self.is_shared()
        self._set_pragmas({"wal_autocheckpoint": _SHARED_LOG_PAGES if is_shared else _LOG_PAGES})
        if is_shared:
            time.sleep(max(_STAND_BACK_SECONDS - self._seconds_unused(), _TURN_SECONDS))

    @contextmanager
    def bulk_writes(self) -> Iterator[None]:
        """For work that can be repeated: a power cut may lose its last commits, but damages nothing."""
        quick = {"synchronous": 1, "cache_size": -96_000, "wal_autocheckpoint": _LOG_PAGES, "temp_store": 2}
        usual = {name: self.value(f"PRAGMA {name}") for name in quick}
        self._set_pragmas(quick)
        was_in_bulk, self._in_bulk = self._in_bulk, True
        try:
            yield
        finally:
            self._in_bulk = was_in_bulk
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

    def explained(self) -> AbstractContextManager[None]:
        """Turns trouble with the disk or the file into a UserError."""
        return explained(self.folder, lambda: has_sound_schema(self.db))


@contextmanager
def explained(folder: Path, is_sound: Callable[[], bool] = lambda: True) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code, cannot = getattr(error, "sqlite_errorcode", 0) & 0xFF, f"Cannot use the library in {folder}"
        if code in _UNWRITABLE:
            raise Unwritable(f"{cannot}: {_UNWRITABLE[code]}.") from error
        if code == sqlite3.SQLITE_BUSY:
            raise UserError(
                f"{cannot}: another program is holding it. Close that program and try again."
            ) from error
        if code == sqlite3.SQLITE_NOTADB:
            raise Damaged(f"{cannot}: it is not a library, or its beginning is damaged.") from error
        # A flipped bit in the schema looks like a mistake in a query, and may spoil the error's own text.
        if code == sqlite3.SQLITE_CORRUPT or (code != sqlite3.SQLITE_INTERRUPT and not is_sound()):
            raise Damaged(f"{cannot}: it is damaged.") from error
        raise


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise UserError(
            f"mailassist needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python has "
            f"{'.'.join(map(str, sqlite3.sqlite_version_info))}. Use a newer Python, or the packaged app."
        )


def _require_no_repair(folder: Path) -> None:
    """A repair replaces the file, so whoever had it open would go on with the old one."""
    if (folder / REPAIRING).exists():
        from filelock import FileLock, Timeout  # It would slow the start of every command.

        try:
            with FileLock(folder / REPAIR_LOCK, timeout=0, mode=0o600):
                return
        except Timeout:
            raise UserError("The library is being repaired. Wait for that to end.") from None
        except OSError:
            return  # Nobody can be repairing it on a read-only disk.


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
