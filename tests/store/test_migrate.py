import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mailassist.errors import UserError
from mailassist.progress import Cancelled
from mailassist.store import migrate
from mailassist.store.library import DATABASE_NAME, Library

VERSION = len(migrate.MIGRATIONS)


@pytest.fixture
def upgrade(library, tmp_path, monkeypatch):
    """Opens the library as a later version would, with one more migration."""
    library.set_setting("kept", 1)

    def run(script, *progress):
        (tmp_path / "next.sql").write_text(script)
        with monkeypatch.context() as patch:
            patch.setattr(migrate, "MIGRATIONS", [*migrate.MIGRATIONS, tmp_path / "next.sql"])
            Library(library.folder, *progress).close()

    return run


def test_a_backup_precedes_a_migration(library, upgrade):
    upgrade("DELETE FROM settings;\n")
    assert library.setting("kept") is None
    backup = library.folder / f"library-format-{VERSION}.backup"
    assert backup.stat().st_mode == (library.folder / DATABASE_NAME).stat().st_mode
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("SELECT value FROM settings WHERE key = 'kept'").fetchall() == [("1",)]


def test_a_migration_that_fails_changes_nothing(library, upgrade):
    with pytest.raises(sqlite3.OperationalError):
        upgrade("DELETE FROM settings;\nDELETE FROM nowhere;\n")
    assert (library.setting("kept"), library.value("PRAGMA user_version")) == (1, VERSION)


@pytest.mark.parametrize("stage", ["Keeping a copy of the old library", "Upgrading the library"])
def test_an_upgrade_can_be_cancelled_and_changes_nothing(library, upgrade, stage):
    def cancel(now, *_):
        if now == stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        upgrade("DELETE FROM settings;\n", cancel)
    assert (library.setting("kept"), library.value("PRAGMA user_version")) == (1, VERSION)


def test_a_library_from_a_newer_version_is_refused(library, upgrade):
    upgrade("CREATE TABLE later (id);\n")
    with pytest.raises(UserError, match="newer mailassist"):
        Library(library.folder)
    assert library.value("PRAGMA user_version") == VERSION + 1


def test_the_manual_describes_every_table(library):
    manual = (Path(__file__).parents[2] / "docs" / "format.md").read_text(encoding="utf-8")
    own = "schema = 'main' AND name NOT GLOB 'search_*' AND name NOT GLOB 'sqlite_*'"
    tables = library.column(f"SELECT name FROM pragma_table_list WHERE {own}")
    assert "messages" in tables and [name for name in tables if f"`{name}`" not in manual] == []
