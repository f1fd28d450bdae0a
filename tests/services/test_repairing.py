"""Damage costs only what is damaged."""

import json
import lzma
import mailbox
import os
import random
import re
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from mailassist.cli.main import cli
from mailassist.errors import UserError
from mailassist.progress import Cancelled
from mailassist.services.filing import file_messages
from mailassist.services.flags import mark
from mailassist.services.repairing import repair_library
from mailassist.store import damage
from mailassist.store.folders import all_folders, pin
from mailassist.store.library import DATABASE_NAME, Library
from mailassist.store.mail import all_ids, original_or_empty, summaries
from mailassist.store.migrate import PAGE_SIZE
from tests.imap import format_3
from tests.mailboxes import add_mail, filed_by_topic, folder, mail

SUBJECT = "Quarterly figures"


class Copy:
    """A closed library, whose file a test may spoil."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / DATABASE_NAME

    def run(self, *words, fails=False):
        result = CliRunner().invoke(cli, ["--library", self.folder, *map(str, words)], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return (
            [json.loads(line) for line in result.stdout.splitlines()] if "--json" in words else result.output
        )

    def flip(self, *places, bit=0):
        data = bytearray(self.file.read_bytes())
        for place in places:
            data[place] ^= 1 << bit
        self.file.write_bytes(data)

    def spoil_original(self):
        with Library(self.folder) as library:
            query = "SELECT packed FROM packed_originals JOIN messages ON id = message WHERE subject = ?"
            packed = library.value(query, SUBJECT)
        self.flip(self.file.read_bytes().index(packed) + len(packed) // 2)

    def mail(self):
        """Gives each whole message's subject, folders, mark and own tags, by its bytes."""
        with Library(self.folder) as library:
            paths = {each.id: each.path for each in all_folders(library)}
            return {
                raw: (
                    each.subject,
                    [paths[place] for place in each.folders],
                    each.flagged,
                    library.column("SELECT tag FROM tag_edits WHERE message = ?", each.id),
                )
                for each in summaries(library, all_ids(library))
                if (raw := original_or_empty(library, each.id))
            }


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("sound") / "library") as library:
        large = mail("Large", random.Random(0).randbytes(30_000).hex())
        ids = add_mail(library, filed_by_topic(30) | {"Inbox": [large, mail(SUBJECT, "Sales rose.")]})
        (special,) = library.column("SELECT id FROM messages WHERE subject = ?", SUBJECT)
        file_messages(library, [(each, folder(library, "Money").id) for each in (*ids[:5], special)])
        mark(library, [special], flagged=True)
        pin(library, "ada@example.org", folder(library, "Money"))
        library.db.executemany("INSERT INTO tag_edits VALUES (NULL, ?, 'mine', 1)", zip({*ids[::9], special}))
        library.db.execute("VACUUM")  # Each value is then in the file once.
    return Copy(library.folder)


@pytest.fixture
def copy(sound, tmp_path):
    return Copy(shutil.copytree(sound.folder, tmp_path / "copy"))


def test_export_skips_and_names_a_damaged_message(copy, sound, tmp_path):
    copy.spoil_original()
    said = copy.run("export", tmp_path / "out", fails=True)
    assert f'"{SUBJECT}", from ada@example.org' in said and "lacks 1 damaged message" in said
    assert sum(len(mailbox.mbox(each)) for each in (tmp_path / "out").glob("*.mbox")) == len(sound.mail()) - 1


def test_a_damaged_message_stops_no_work_on_the_others(copy, sound, tmp_path):
    copy.spoil_original()
    (tmp_path / "other.eml").write_bytes(mail())
    copy.run("import", tmp_path / "other.eml", "--account", "Other")
    copy.run("account", "remove", "Other", "--yes")
    copy.run("tags", "update")
    assert len(copy.run("list", "--full", "--json")) == len(sound.mail())


@pytest.mark.parametrize("way", ["import", "refresh"])
def test_importing_again_replaces_it_and_keeps_the_work_on_it(copy, sound, way):
    copy.spoil_original()
    paths = sound.folder.parent.glob("mail-*") if way == "import" else []
    assert "is replaced" in copy.run(way, *paths)
    assert copy.mail() == sound.mail()
    assert not any(row["problem"] for row in copy.run("list", "--json"))


def test_routine_checks_go_on_from_one_another(copy, sound, monkeypatch):
    monkeypatch.setattr(damage, "_ROUTINE_MESSAGES", 25)
    for _ in range(2):
        copy.spoil_original()
        assert sum("is replaced" in copy.run("refresh") for _ in range(5)) == 1


def test_a_flipped_bit_in_a_subject_spoils_one_letter_until_the_next_import(copy, sound):
    copy.flip(copy.file.read_bytes().index(SUBJECT.encode()), bit=7)
    assert [row["subject"] for row in copy.run("search", "sales", "--json")] == [f"\ufffd{SUBJECT[1:]}"]
    copy.run("refresh")
    assert copy.mail() == sound.mail()


def test_a_repair_names_what_is_lost_and_keeps_the_damaged_file(copy, sound):
    copy.spoil_original()
    before = copy.file.read_bytes()
    (result,) = copy.run("repair", "--json")
    assert result["saved"] == len(sound.mail()) - 1 and SUBJECT in result["lost"][0]
    assert [each.read_bytes() for each in copy.folder.glob("library-damaged-*")] == [before]
    assert copy.run("search", "invoice", "--json") == sound.run("search", "invoice", "--json")
    assert copy.run("folders", "--json") == sound.run("folders", "--json")
    copy.run("refresh")
    assert copy.mail() == sound.mail()
    copy.run("undo")
    assert copy.run("search", "sales", "--json")[0]["folders"] == ["Inbox"]


@pytest.mark.parametrize(
    "place", [0, 16, 28, 60, 100, b"sender_name TEXT", b"CREATE TABLE placements", "chooser"], ids=str
)
def test_damage_to_the_header_the_schema_or_the_journal_is_named_and_loses_nothing(copy, sound, place):
    if place == "chooser":
        place = re.search(rb"(?<![ '])user", copy.file.read_bytes()).start() + 2
    elif isinstance(place, bytes):
        place = copy.file.read_bytes().rindex(place) + 2
    copy.flip(place, bit=6)
    assert "`mailassist repair`" in copy.run("undo", fails=True)
    assert "Nothing was lost" in copy.run("repair")
    assert copy.mail() == sound.mail()


def test_any_one_page_of_the_filings_can_be_lost(copy, sound):
    with Library(copy.folder) as library:
        roots = "SELECT rootpage FROM sqlite_schema WHERE name LIKE 'placements%' OR name = 'messages'"
        pages = library.column(roots)
    data = copy.file.read_bytes()
    for page in pages:
        copy.file.write_bytes(data[: (page - 1) * PAGE_SIZE] + bytes(PAGE_SIZE) + data[page * PAGE_SIZE :])
        repair_library(copy.folder)
        assert [each[:2] for each in copy.mail().values()] == [each[:2] for each in sound.mail().values()]


def test_mail_is_found_without_the_page_that_points_to_it(copy, sound):
    with Library(copy.folder) as library:
        page = library.value("SELECT rootpage FROM sqlite_schema WHERE name = 'packed_originals'")
    with copy.file.open("r+b") as file:
        file.seek((page - 1) * PAGE_SIZE)
        file.write(bytes(PAGE_SIZE))
    repair_library(copy.folder)
    assert copy.mail() == sound.mail()


@pytest.mark.parametrize("seed", range(12))
def test_each_flipped_bit_costs_at_most_one_message_and_a_lost_tail_only_its_own(copy, sound, seed):
    chance, data, whole = random.Random(seed), copy.file.read_bytes(), sound.mail()
    with Library(copy.folder) as library:
        packed = library.column("SELECT packed FROM packed_originals")
    if seed % 3:
        copy.flip(*chance.sample([at for at, byte in enumerate(data) if byte], 8), bit=seed % 8)
    else:
        copy.file.write_bytes(data[: int(len(data) * chance.uniform(0.75, 1))])
        assert (
            "`mailassist repair`" in copy.run("list", fails=True)
            or len(data) - copy.file.stat().st_size < PAGE_SIZE
        )
    data = copy.file.read_bytes()
    untouched = sum(each in data for each in packed)
    result = repair_library(copy.folder)
    saved = copy.mail()
    assert saved.keys() <= whole.keys() and result.saved == len(saved) >= untouched - 1
    assert (len(saved) < len(whole)) <= bool(result.lost or result.notes)
    changed = [(whole[raw][:2], saved[raw][:2]) for raw in saved if saved[raw][:2] != whole[raw][:2]]
    assert len(changed) <= 1, (changed, result.notes)
    with Library(copy.folder) as library:
        assert not damage.is_damaged(library)


def test_what_is_only_in_the_write_ahead_log_is_saved(copy, tmp_path):
    with Library(copy.folder) as library:
        library.db.execute("PRAGMA wal_autocheckpoint = 0")
        library.db.execute("UPDATE tag_edits SET tag = 'newer'")
        subprocess.run(["cp", "-r", copy.folder, tmp_path / "crashed"], check=True)
    crashed = Copy(tmp_path / "crashed")
    crashed.file.write_bytes(bytes(100) + crashed.file.read_bytes()[100:])
    repair_library(crashed.folder)
    assert crashed.mail() == copy.mail()


def test_a_repair_that_is_refused_or_stopped_changes_nothing(copy, monkeypatch):
    def stop_at_the_index(stage, *_):
        with pytest.raises(UserError, match="being repaired"):
            Library(copy.folder)
        if "Index" in stage:
            raise Cancelled

    monkeypatch.setattr("mailassist.store.repair._WAIT_SECONDS", 0.01)
    with Library(copy.folder):
        assert "in use" in copy.run("repair", fails=True)
    before = copy.file.read_bytes()
    with pytest.raises(Cancelled):
        repair_library(copy.folder, stop_at_the_index)
    assert copy.file.read_bytes() == before
    copy.file.write_text("my notes" * 100)
    assert "can be read as a library" in copy.run("repair", fails=True)
    assert {each.name for each in copy.folder.iterdir()} <= {DATABASE_NAME, "repair.lock", "mailassist.log"}


@pytest.mark.parametrize("trouble", ["mount -o remount,ro disk", "cat /dev/zero >disk/filler"])
@pytest.mark.parametrize("state", ["closed", "crashed", "format 3"])
def test_a_library_on_a_read_only_or_full_disk_is_searched_and_exported(copy, tmp_path, trouble, state):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There are no mount namespaces")
    with Library(copy.folder) as library:
        library.db.execute("UPDATE folders SET path = 'Newer' WHERE path = 'Money'")
        subprocess.run(["cp", "-r", copy.folder, tmp_path / "crashed"], check=True)
    (tmp_path / "crashed" / f"{DATABASE_NAME}-shm").unlink()
    word, name = ("rent", "Money") if state == "format 3" else ("sales", "Newer")
    if state == "format 3":
        copy.file.write_bytes(lzma.decompress(format_3.LIBRARY.read_bytes()))
    source = "crashed" if state == "crashed" else "copy"
    script = f"""mkdir disk; mount -t tmpfs -o size=8m tmpfs disk; cp {source}/* disk
        {trouble}; run() {{ "$0" -m mailassist --library disk "$@"; }}
        run search {word} --json; run export out --offline; run folders pin bo@example.org Inbox"""
    done = subprocess.run(
        [*own_mounts, "sh", "-c", script, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert json.loads(done.stdout)["folders"] == [name], done.stderr
    assert "Exported" in done.stderr and next((tmp_path / "out").rglob(f"{name}.mbox")).stat().st_size
    assert done.returncode == 1 and "Traceback" not in done.stderr


def test_too_old_a_sqlite_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 37, 2))
    with pytest.raises(UserError, match=r"needs SQLite 3\.38 or later, and this Python has 3\.37\.2"):
        Library(tmp_path / "new")
    assert not (tmp_path / "new").exists()
