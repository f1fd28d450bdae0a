"""Brings a database up to this version's format."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from mailassist.errors import Damaged, UserError
from mailassist.mail.roles import role_of
from mailassist.progress import Progress, silent
from mailassist.store.packing import pack, unpack

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
PAGE_SIZE = 16384
_PAGES_AT_ONCE = 2000
_IMPLAUSIBLE = 128  # No format will have so high a number.


def migrate(db: sqlite3.Connection, path: Path, progress: Progress = silent) -> None:
    if _version(db, path) == len(MIGRATIONS):
        return
    db.execute(f"PRAGMA page_size = {PAGE_SIZE}")  # It counts only in a new file.
    _use_write_ahead_log(db)
    db.execute("BEGIN IMMEDIATE")
    with db:
        version = _version(db, path)  # another process may have got here first
        if 0 < version < len(MIGRATIONS):
            _back_up(path, path.with_name(f"{path.stem}-format-{version}.backup"), progress)
        upgrade(db, version, progress=progress if version else silent)


def upgrade(
    db: sqlite3.Connection, version: int, until: int | None = None, progress: Progress = silent
) -> None:
    """Runs the migrations that follow `version`, in the caller's transaction if there is one."""
    add_functions(db)
    for script in MIGRATIONS[version:until]:
        for statement in _statements(script.read_text(encoding="utf-8")):
            progress("Upgrading the library", 0, 0)
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS[:until])}")


def add_functions(db: sqlite3.Connection) -> None:
    """Defines the functions that the schema and its migrations call."""
    for function in (pack, unpack, role_of):
        db.create_function(function.__name__, 1, function, deterministic=True)


@cache
def schema_of(version: int) -> set[str]:
    """Returns the statements that a sound database of this format lists."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        upgrade(db, 0, version)
        return _schema(db)


def has_sound_schema(db: sqlite3.Connection) -> bool:
    try:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        return _schema(db) == schema_of(version)
    except (sqlite3.Error, UnicodeError):
        return False


def _schema(db: sqlite3.Connection) -> set[str]:
    return {sql for (sql,) in db.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL")}


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if not 0 <= version < _IMPLAUSIBLE:
        raise Damaged(f"The library in {path.parent} is damaged.")
    if version > len(MIGRATIONS):
        raise UserError(f"The library in {path.parent} comes from a newer mailassist. Upgrade to open it.")
    return version


def _use_write_ahead_log(db: sqlite3.Connection, attempts: int = 50) -> None:
    # SQLite does not wait for this lock, which two first launches can want at once.
    for attempt in range(1, attempts + 1):
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or attempt == attempts:
                raise
            time.sleep(0.05)


def _back_up(path: Path, backup: Path, progress: Progress) -> None:
    def report(_: int, left: int, total: int) -> None:
        progress("Keeping a copy of the old library", total - left, total)

    backup.unlink(missing_ok=True)
    backup.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as target:
            source.backup(target, pages=_PAGES_AT_ONCE, progress=report)
    except BaseException:
        backup.unlink()  # A part of a backup is of no use, and may be what has filled the disk.
        raise


def _statements(script: str) -> Iterator[str]:
    """One at a time, because executescript would commit the surrounding transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
