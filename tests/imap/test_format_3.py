"""A library written by commit 2379186 opens whole. format_3.py says what was done to it."""

import lzma
import shutil
import sqlite3
from contextlib import closing

import pytest

from mailassist.services.repairing import repair_library
from mailassist.store.library import DATABASE_NAME, Library
from tests.imap import format_3

MAIL = {
    1: ("Files", "gas", ["Money"]),
    2: ("Files", "ferry", ["Inbox"]),
    3: ("Files", "undone", ["Inbox"]),
    4: ("Files", "nameless", ["Inbox"]),
    5: ("Files", "newsletter", ["Inbox"]),
    6: ("Files", "rent", ["Money"]),
    7: ("Files", "rome", ["Travel"]),
    8: ("Home", "plans", ["Inbox"]),
    9: ("Home", "unsent", ["Later"]),
    10: ("Home", "sent", ["Work"]),
    11: ("Home", "minutes", ["Work"]),
}


@pytest.fixture
def old(tmp_path):
    """The database, before this version has opened it."""
    (tmp_path / "library").mkdir()
    path = tmp_path / "library" / DATABASE_NAME
    path.write_bytes(lzma.decompress(format_3.LIBRARY.read_bytes()))
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (3,)
        format_3.set_places(db, format_3.write_files(tmp_path / "mail"))
        yield db


@pytest.fixture
def library(old, tmp_path):
    with Library(tmp_path / "library") as opened:
        yield opened


@pytest.fixture(params=["same UIDs", "rebuilt folders"])
def other_client(request, old, dovecots, tmp_path):
    """The account's server, as it was when the library last synced."""
    dovecot = dovecots("modern")
    client = dovecot.client(user := dovecot.new_user())
    format_3.fill_server(client)
    client.select_folder("INBOX")
    client.move([1], "Work")
    format_3.set_places(
        old, tmp_path / "mail", user=user, port=dovecot.port, ca_file=str(dovecot.certificate)
    )
    for name in ("INBOX", "Work"):
        validity = client.folder_status(name)[b"UIDVALIDITY"] - (request.param == "rebuilt folders")
        old.execute(
            "UPDATE mailboxes SET validity = ?1, status = json_set(status, '$[0]', ?1) WHERE name = ?2",
            (validity, name),
        )
    yield client
    client.shutdown()


def listed(command):
    return {row["id"]: (row["account"], row["subject"], row["folders"]) for row in command("list", "--json")}


def found(command, query):
    return sorted(row["subject"] for row in command("search", query, "--json"))


def test_its_mail_folders_and_pins_are_there(command, library):
    assert listed(command) == MAIL
    folders = {(row["account"], row["folder"]): row for row in command("folders", "--json")}
    assert {key: row["pinned"] for key, row in folders.items() if row["pinned"]} == {
        ("Files", "Money"): ["bills@gas.example"],
        ("Home", "Work"): ["bo@example.org"],
    }
    assert [folders["Files", name]["suggested"] for name in ("Money", "Travel")] == [True, False]
    assert [row["folder"] for row in command("automatic", "--json") if row["on"]] == ["Work"]
    assert library.column("PRAGMA integrity_check") == ["ok"]
    assert library.column("PRAGMA foreign_key_check") == []


def test_its_mail_is_found_by_its_words(command):
    assert found(command, "overdue") == ["gas"]
    assert found(command, "Łódź") == ["ferry"]
    assert found(command, "drawings") == ["plans"]
    assert found(command, "from:bo@example.org") == ["minutes"]


def test_its_tag_edits_outlast_tagging_again(command):
    command("tags", "update")
    assert {"ferry", "unsent"} <= set(found(command, "tag:mine"))
    assert "rome" not in found(command, "tag:Journeys") and "ferry" in found(command, "tag:Journeys")
    assert command("tags", "banned").stdout.split() == ["unwanted"]


def test_its_filings_can_be_undone(command):
    (move,) = command("moves", "--json")
    assert (move["subject"], move["state"], move["to"]) == ("unsent", "pending", "Later")
    for message in (9, 10, 1):
        command("undo")
        assert listed(command)[message][2] == ["Inbox"]
    command("undo", fails=True)


def test_importing_again_adds_nothing(command, tmp_path):
    command("refresh")
    command("import", tmp_path / "mail", "--account", "Files")
    assert listed(command) == MAIL


def test_syncing_sends_the_unsent_move_and_adds_nothing(other_client, command, tmp_path):
    (report,) = command("sync", "--json")
    assert (report["sent"], report["added"], report["removed"], report["failures"]) == (1, 0, 0, [])
    assert listed(command) == MAIL
    sizes = {name: other_client.select_folder(name)[b"EXISTS"] for name in ("INBOX", "Work", "Later")}
    assert sizes == {"INBOX": 1, "Work": 2, "Later": 1}
    command("attachments", 8, "--save", tmp_path)
    assert (tmp_path / "plans.pdf").read_bytes() == format_3.PLANS


def test_a_repair_of_it_saves_all_that_an_upgrade_keeps(old, tmp_path):
    def rows(folder):
        with Library(folder) as library:
            names = library.column(
                "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'search*'"
            )
            return {name: sorted(library.db.execute(f"SELECT * FROM {name}"), key=repr) for name in names}

    old.close()
    repaired = shutil.copytree(tmp_path / "library", tmp_path / "repaired")
    assert repair_library(repaired)[:3] == (len(MAIL), [], [])
    upgraded, saved = rows(tmp_path / "library"), rows(repaired)
    differing = {name for name in upgraded if upgraded[name] != saved[name]}
    assert differing <= {"settings", "placement_changes", "sqlite_sequence"}  # Models are made anew.
