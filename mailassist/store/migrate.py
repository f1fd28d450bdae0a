"""Brings a database up to this version's format."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from mailassist.errors import UserError

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def migrate(db: sqlite3.Connection, path: Path) -> None:
    if _version(db, path) == len(MIGRATIONS):
        return
    db.execute("PRAGMA page_size = 16384")  # counts only in a new file
    _use_write_ahead_log(db)
    db.execute("BEGIN IMMEDIATE")
    with db:
        version = _version(db, path)  # another process may have got here first
        if 0 < version < len(MIGRATIONS):
            _back_up(path, path.with_name(f"{path.stem}-format-{version}.backup"))
        for script in MIGRATIONS[version:]:
            for statement in _statements(script.read_text(encoding="utf-8")):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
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


def _back_up(path: Path, backup: Path) -> None:
    backup.unlink(missing_ok=True)
    backup.touch(mode=0o600)
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as target:
        source.backup(target)


def _statements(script: str) -> Iterator[str]:
    """One at a time, because executescript would commit the surrounding transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
