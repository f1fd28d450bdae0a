"""The library through crashes, full disks and company."""

import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from mailassist.services.filing import file_messages
from mailassist.store.folders import all_folders
from mailassist.store.library import DATABASE_NAME
from mailassist.store.mail import all_ids, ids_in_folder, message_count, original
from tests.capped import run_capped
from tests.mailboxes import about, add_mail, filed_by_topic, folder, mail, write_mboxes

# Runs the command line, and kills it outright at the given call of an SQL statement or a rename.
DYING = """
import itertools, os, sqlite3, sys
from mailassist.cli.main import cli
from mailassist.services import importing
importing._MESSAGES = 5
word, nth, calls, connect = sys.argv[1], int(sys.argv[2]), itertools.count(1), sqlite3.connect
def step(event, *_):
    if word in event and next(calls) == nth:
        os.kill(os.getpid(), 9)
def traced(*arguments, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(step)
    return db
sqlite3.connect = traced
sys.addaudithook(step)
cli(sys.argv[3:])
"""


def kill_at(word, nth, library_folder, *arguments):
    done = run_capped("-c", DYING, word, nth, "--library", library_folder, *arguments)
    assert done.returncode == -9, done.stderr


def on_full_disk(library, room, *arguments):
    return run_capped("-m", "mailassist", "--library", library.folder, *arguments, FSIZE=room)


def start(library_folder, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "mailassist", "--library", library_folder, *map(str, arguments)]
    )


def assert_sound(library):
    with closing(sqlite3.connect(library.folder / DATABASE_NAME)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    placed = [message for each in all_folders(library) for message in ids_in_folder(library, each.id)]
    indexed = library.column("SELECT rowid FROM search('{sender recipients}: (org OR example)')")
    assert sorted(placed) == sorted(all_ids(library)) == sorted(indexed)
    assert sum(each.size for each in all_folders(library)) == len(placed)


def assert_holds(library, folders):
    assert_sound(library)
    for path, messages in folders.items():
        assert [original(library, m) for m in ids_in_folder(library, folder(library, path).id)] == messages[
            ::-1
        ]


def bulky(count):
    return [mail(body=random.Random(n).randbytes(2000).hex("\n", 16)) for n in range(count)]


def test_an_import_killed_again_and_again_resumes(library, command, tmp_path):
    folders = filed_by_topic()
    root = write_mboxes(tmp_path / "mail", folders)
    for word, nth in (("INTO sources", 2), ("INTO search", 8), ("INTO file_copies", 2), ("COMMIT", 4)):
        kill_at(word, nth, library.folder, "import", root)
        assert_sound(library)
    before = message_count(library)
    assert 0 < before < 60
    (report,) = command("import", root, "--json")
    assert (report["added"], report["already_there"]) == (60 - before, before)
    assert_holds(library, folders)


def test_a_first_launch_that_is_killed_does_no_harm(tmp_path):
    kill_at("CREATE TABLE placements", 1, tmp_path, "list")
    assert start(tmp_path, "list").wait() == 0


def test_a_full_disk_stops_an_import_with_one_line(library, command, tmp_path):
    folders = {name: bulky(120) for name in "ABCD"}
    root = write_mboxes(tmp_path / "mail", folders)
    (line,) = on_full_disk(library, 9_000_000, "import", root).stderr.splitlines()
    assert "Free some space" in line
    assert 0 < message_count(library) < 480
    assert_sound(library)
    command("import", root)
    assert_holds(library, folders)


def test_a_filing_is_all_or_nothing(library):
    folders = {"Inbox": [mail(), mail(), mail()], "Work": []}
    filing = ["file", *add_mail(library, folders), "--to", "Work"]
    kill_at("INTO moves", 3, library.folder, *filing)
    assert "Free some space" in on_full_disk(library, 1000, *filing).stderr
    assert_holds(library, folders)
    assert library.value("SELECT count(*) FROM batches") == 0


def test_training_that_is_stopped_and_models_that_are_damaged_leave_suggestions_working(library, command):
    add_mail(library, filed_by_topic() | {"Inbox": [about("Choir", random.Random(1))]})

    def suggested():
        return command("suggest", "--json")[0]["suggestions"][0]["folder"]

    command("train")
    kill_at("os.rename", 3, library.folder, "train")
    assert suggested() == "Choir"
    (line,) = on_full_disk(library, 20_000, "train").stderr.splitlines()
    assert "Free some space" in line
    assert suggested() == "Choir"
    for model in (library.folder / "models").glob("*.npz"):
        model.write_bytes(model.read_bytes()[:-50])
    assert suggested() == "Choir"
    command("train")
    assert {each.stat().st_mode & 0o077 for each in library.folder.rglob("*")} == {0}


def test_two_imports_and_filing_can_run_at_once(library, tmp_path):
    (message,) = add_mail(library, {"Inbox": [mail()], "Home": [], "Work": []})
    folders = {f"List {n}": [mail() for _ in range(5)] for n in range(30)}
    root = write_mboxes(tmp_path / "mail", folders)
    imports = [start(library.folder, "import", root) for _ in range(2)]
    while any(each.poll() is None for each in imports):
        for path in ("Home", "Work"):
            assert file_messages(library, [(message, folder(library, path).id)])
        time.sleep(0.01)
    assert [each.returncode for each in imports] == [0, 0]
    assert_holds(library, folders)


def test_first_launches_can_race(tmp_path):
    launches = [start(tmp_path / "new", "list") for _ in range(4)]
    assert [each.wait() for each in launches] == [0] * 4
