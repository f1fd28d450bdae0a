"""Folders that are renamed, merged and deleted here, and then on the server."""

import random
from contextlib import suppress
from functools import partial
from itertools import count

import pytest

from mailassist.errors import UserError
from mailassist.records import Role
from mailassist.services import filing
from mailassist.services.folders import delete_folder, merge_folder, rename_folder
from mailassist.store import outbox
from mailassist.store.folders import all_folders, set_role
from tests.imap.test_crashes import SEEDS, at_command, cut_sync, recover
from tests.mailboxes import folder


def exists(account, path):
    return account.other.folder_exists(account.mailbox(path))


def settled(account):
    account.select("Inbox", "")  # A server may hang up on a client whose open folder goes away.
    assert account.sync().failures == []
    assert not account.sync().has_news
    assert account.shown() == account.on_server()
    return account.shown()


def test_a_rename_takes_subfolders_along_and_undo_brings_them_back(account_anywhere, library, command):
    account = account_anywhere.fill({"Inbox": "a", "Work": "b", "Work/Old": "c"})
    before, work = settled(account), folder(library, "Work").id
    account.file("a", "Work/Old")
    command("folders", "rename", "Work", "Büro/Job")
    assert [move["to"] for move in command("moves", "--json")][-2:] == ["Büro/Job", "Büro/Job/Old"]
    assert settled(account) == {"Büro/Job": "b", "Büro/Job/Old": "a c"}
    assert folder(library, "Büro/Job").id == work
    command("undo")
    command("undo")
    assert settled(account) == before


def test_subscriptions_follow_a_rename(account, library):
    account.fill({"Work": "", "Work/Old": "", "Workshop": ""}).sync()
    for name in ("Work", "Work/Old", "Workshop"):
        account.other.subscribe_folder(name)
    rename_folder(library, folder(library, "Work"), "Job")
    account.sync()
    assert {name for *_, name in account.other.list_sub_folders()} == {"Job", "Job/Old", "Workshop"}


def test_names_are_swapped_and_reused_in_order(account, library, command):
    account.fill({"A": "a", "B": "b", "C": "c", "D": "d"}).sync()
    for words in ("rename A X", "rename B A", "rename X B", "merge C A", "rename D C"):
        command("folders", *words.split())
    assert settled(account) == {"A": "b c", "B": "a", "C": "d"}


@pytest.mark.parametrize("server", ["modern", "no move", "Cyrus", "classic Cyrus", "Courier"])
def test_a_merge_and_its_undo(new_account, library, server):
    account = new_account(server).fill(
        {"Bills": "a", "Bills/2024": "b", "Bills/Gas": "c", "Money": "", "Money/2024": "d"}
    )
    before = settled(account)
    merge_folder(library, folder(library, "Bills"), folder(library, "Money"))
    assert settled(account) == {"Money": "a", "Money/2024": "b d", "Money/Gas": "c"}
    assert not exists(account, "Bills")
    filing.undo(library)
    assert settled(account) == before


def test_changes_that_are_undone_before_a_sync_never_reach_the_server(account, library):
    account.fill({"Inbox": "a", "Work": "b", "Home": "", "Old": ""}).sync()
    rename_folder(library, folder(library, "Work"), "Job")
    merge_folder(library, folder(library, "Job"), folder(library, "Home"))
    delete_folder(library, folder(library, "Old"))
    account.file("a", "New")
    for _ in range(4):
        filing.undo(library)
    account.sync()
    assert account.wire.changes() == []
    assert [each.path for each in all_folders(library)] == ["Home", "Inbox", "Old", "Work"]


@pytest.mark.parametrize("arrival", ["mail", "flagged mail", "subfolder"])
def test_only_a_folder_that_is_empty_on_the_server_is_deleted(any_account, library, arrival):
    any_account.fill({"Busy": "", "Idle": ""}).sync()
    for path in ("Busy", "Idle"):
        delete_folder(library, folder(library, path))
    any_account.fill({"Busy/Sub": ""} if arrival == "subfolder" else {"Busy": "a"})
    if arrival == "flagged mail":
        any_account.move_elsewhere("a", "Busy", None, expunge=False)
    (failure,) = any_account.sync().failures
    assert failure.startswith("Could not delete Busy")
    assert exists(any_account, "Busy") and folder(library, "Busy")
    assert not exists(any_account, "Idle")


def test_undoing_a_filing_removes_the_folder_that_it_made_and_no_other(account, library, command):
    account.fill({"Inbox": "a"}).sync()
    command("folders", "create", "Wanted")
    for path in ("Wanted", "Typo"):
        command("file", account.message("a"), "--to", path, "--create")
        account.sync()
        undone = filing.undo(library)
        assert settled(account) == {"Inbox": "a"}
    assert [each.path for each in all_folders(library)] == ["Inbox", "Wanted"]
    assert (exists(account, "Wanted"), exists(account, "Typo")) == (True, False)
    filing.redo(library, undone)
    assert settled(account) == {"Typo": "a"}


@pytest.mark.parametrize(("answer", "path"), [("NO Busy", "Job/Old"), ("NO [NOPERM] Denied", "Work/Old")])
def test_a_refused_rename_is_kept_unless_that_is_final(account, library, answer, path):
    account.fill({"Work": "", "Work/Old": "a"}).sync()
    rename_folder(library, folder(library, "Work"), "Job")
    account.wire.before = lambda command: answer if command.startswith("RENAME") else None
    report = account.sync()
    assert report.postponed + len(report.failures) == 1
    account.wire.before = lambda command: None
    assert settled(account) == {path: "a"}


def test_undo_cancels_a_rename_that_the_server_keeps_refusing(account, library):
    account.fill({"Work": ""}).sync()
    rename_folder(library, folder(library, "Work"), "Job")
    account.wire.before = lambda command: "NO Odd" if command.startswith("RENAME") else None
    assert account.sync().postponed == 1
    filing.undo(library)
    assert outbox.counts(library) == (0, 0)


def test_the_line_is_cut_after_every_command_of_a_rename(account, library):
    account.fill({"N0": "a", "N0/Sub": "b"}).sync()
    ids = {each.id for each in all_folders(library)}
    for number in count(1):
        rename_folder(library, folder(library, f"N{number - 1}"), f"N{number}")
        cut_sync(account, "after", at_command(number))
        was_finished = outbox.counts(library) == (0, 0)
        assert recover(account).failures == []
        assert settled(account) == {f"N{number}": "a", f"N{number}/Sub": "b"}
        assert {each.id for each in all_folders(library)} == ids
        if was_finished:
            break
    assert number > 5


def test_a_known_folder_becomes_the_archive_once(account, library):
    account.fill({"Archive": ""}).sync()
    library.db.execute("UPDATE mailboxes SET listed_role = NULL")
    for role in (Role.ARCHIVE, None):
        set_role(library, folder(library, "Archive").id, None)
        account.sync()
        assert folder(library, "Archive").role is role


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("server", ["modern", "classic Cyrus"])
def test_the_server_ends_up_as_the_library_shows_it_after_random_changes_and_cuts(
    new_account, library, server, seed
):
    account, chance = new_account(server), random.Random(f"{server} {seed}")
    account.fill({"Inbox": "a b", "A": "c", "A/X": "d", "B": "e", "C": ""}).sync()
    account.select("Inbox", "")
    paths = ["A", "B", "C", "D", "A/X", "B/X", "D/Y"]
    for _ in range(10):
        for _ in range(chance.randint(1, 4)):
            own = [each for each in all_folders(library) if not each.role] or all_folders(library)
            first, second, path = chance.choice(own), chance.choice(own), chance.choice(paths)
            steps = [
                partial(rename_folder, library, first, path),
                partial(merge_folder, library, first, second),
                partial(delete_folder, library, first),
                partial(account.file, chance.choice("abcde"), path),
                partial(filing.undo, library),
            ]
            with suppress(UserError):
                chance.choices(steps, [3, 1, 1, 2, 2])[0]()
        wanted = account.shown()
        cut_sync(account, chance.choice(["before", "after"]), at_command(chance.randrange(4, 50)))
        assert (account.shown(), outbox.failed_moves(library)) == (wanted, [])
    recover(account)
    assert settled(account) == wanted
