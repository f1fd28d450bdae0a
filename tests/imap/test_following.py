"""What other clients do."""

import random

import pytest

from mailassist.records import Role
from mailassist.services.suggestions import Suggester
from mailassist.services.tags import add_tag, tagged_ids
from mailassist.store.folders import all_folders, pin, pins
from mailassist.store.lessons import filed_ids
from mailassist.store.mail import message_count
from tests.mailboxes import about, filed_by_topic, folder, mail


@pytest.mark.parametrize("expunge", [True, False])
def test_moves_and_deletions_are_followed(any_account, library, expunge):
    any_account.fill({"Inbox": "a b c", "Work": "d"}).sync()
    message = any_account.message("a")
    any_account.move_elsewhere("a", "Inbox", "Work", expunge)
    any_account.move_elsewhere("d", "Work", None, expunge)
    report = any_account.sync()
    assert (report.added, report.moved, report.removed) == (0, 1, 1)
    assert any_account.shown() == {"Inbox": "b c", "Work": "a"}
    assert filed_ids(library, any_account.id) == [message]
    assert any_account.wire.changes() == []


def test_deleted_mail_is_no_longer_found(account, command):
    account.fill({"Work": [mail("a", "walrus"), mail("b", "walrus")]}).sync()
    account.move_elsewhere("a", "Work", None)
    account.sync()
    assert [each["subject"] for each in command("search", "walrus", "--json")] == ["b"]


def test_mail_that_is_undeleted_comes_back(any_account):
    any_account.fill({"Inbox": "a b c"})
    any_account.move_elsewhere("a", "Inbox", None, expunge=False)
    any_account.sync()
    any_account.other.remove_flags([1], [b"\\Deleted"])
    any_account.move_elsewhere("b", "Inbox", None)
    any_account.sync()
    assert any_account.shown() == {"Inbox": "a c"}


def test_a_move_made_elsewhere_teaches_the_suggestions(account, library):
    chance = random.Random(1)
    choir = [about("Choir", chance, subject=f"choir{number}") for number in range(6)]
    account.fill({"Inbox": choir, "Garden": filed_by_topic(5)["Garden"], "Singing": ""}).sync()
    suggester, last = Suggester(library), account.message("choir5")
    assert suggester.suggest([last])[last].suggestions[0].confidence < 0.9
    account.move_elsewhere("choir0 choir1 choir2 choir3 choir4", "Inbox", "Singing")
    account.sync()
    assert suggester.suggest([last])[last].suggestions[0].folder == folder(library, "Singing").id


def test_a_message_moved_while_the_sync_runs_is_not_taken_for_deleted(account):
    def move_behind_its_back(command):
        if command == 'EXAMINE "Work"' and account.select("Work", "a"):
            account.move_elsewhere("a", "Work", "Inbox")

    account.fill({"Work": "a"}).sync()
    message = account.message("a")
    account.fill({"Work": "b"}).wire.before = move_behind_its_back
    assert account.sync().removed == 0
    assert account.shown() == {"Inbox": "a", "Work": "b"}
    assert account.message("a") == message


def test_one_message_in_two_folders_and_two_with_one_id(account, library):
    twice = mail("twice")
    alike = [mail("alike", body, date=1, message_id="<same@example.org>") for body in ("one", "two")]
    account.fill({"Inbox": [twice, *alike], "Work": [twice]}).sync()
    assert message_count(library) == 3
    assert account.shown() == {"Inbox": "alike alike twice", "Work": "twice"}


def test_a_renamed_folder_keeps_its_id_and_is_not_downloaded_again(any_account, library):
    any_account.fill({"Work": "a b c d e f g", "Work/Old": "h", "Work/Empty": ""}).sync()
    before = {each.path.replace("Work", "Büro"): each.id for each in all_folders(library)}
    pin(library, "ada@example.org", folder(library, "Work"))
    any_account.other.rename_folder(any_account.mailbox("Work"), any_account.mailbox("Büro"))
    any_account.wire.commands.clear()
    assert not any_account.sync().has_news
    assert {each.path: each.id for each in all_folders(library)} == before
    assert list(pins(library).values()) == [before["Büro"]]
    assert not any("7" in command.split()[2] for command in any_account.wire.commands if "FETCH" in command)
    any_account.file("a", "Inbox")
    any_account.sync()
    assert any_account.on_server() == {"Inbox": "a", "Büro": "b c d e f g", "Büro/Old": "h"}


def test_a_rename_that_changes_the_uids_is_told_by_the_mail(account, library):
    account.fill({"Work": "a b c"}).sync()
    work = folder(library, "Work").id
    account.fill({"Job": ""})
    for subject in "cab":
        account.move_elsewhere(subject, "Work", "Job")
    account.select("Inbox", "")
    account.other.delete_folder("Work")
    account.sync()
    assert folder(library, "Job").id == work
    account.file("a", "Inbox")
    account.sync()
    assert account.shown() == account.on_server() == {"Inbox": "a", "Job": "b c"}


def test_a_folder_renamed_into_the_trash_teaches_nothing(account, library):
    account.fill({"Work": "a", "Trash": ""}).sync()
    account.other.rename_folder("Work", "Trash/Work")
    account.sync()
    assert folder(library, "Trash/Work").role is Role.TRASH
    assert filed_ids(library, account.id) == []


def test_created_and_deleted_folders_are_followed(account, library):
    account.fill({"Old": "a b", "Kept": ""}).sync()
    account.move_elsewhere("a", "Old", "Kept")
    account.fill({"New": "c"}).select("Inbox", "")
    account.other.delete_folder("Old")
    account.sync()
    assert [each.path for each in all_folders(library)] == ["Inbox", "Kept", "New"]
    assert account.shown() == {"Kept": "a", "New": "c"}


def rebuild(account, path, messages):
    account.select("Inbox", "")
    account.other.delete_folder(account.mailbox(path))
    account.fill({path: messages})


def test_a_new_uidvalidity_loses_no_filing_tag_or_lesson(any_account, library):
    a, b, c = mail("a"), mail("b"), mail("c")
    any_account.fill({"Work": [a, b, c], "Home": ""}).sync()
    lessons = filed_ids(library, any_account.id)
    add_tag(library, [any_account.message("b")], "urgent")
    any_account.file("a", "Home")
    rebuild(any_account, "Work", [c, a, b])
    report = any_account.sync()
    assert (report.added, report.removed, report.failures) == (0, 0, [])
    assert any_account.shown() == any_account.on_server() == {"Home": "a", "Work": "b c"}
    assert filed_ids(library, any_account.id) == lessons
    assert tagged_ids(library, "urgent") == [any_account.message("b")]


def test_mail_missing_from_a_rebuilt_folder_is_kept_and_can_still_be_filed(account):
    a, b = mail("a"), mail("b")
    account.fill({"Work": [a, b]}).sync()
    rebuild(account, "Work", [b])
    assert "without 1 of its messages" in account.sync().notes[0]
    assert account.shown() == {"Work": "a b"}
    account.file("a", "Inbox")
    assert not account.sync().has_news
    assert (account.shown(), account.on_server()) == ({"Inbox": "a", "Work": "b"}, {"Work": "b"})
    account.fill({"Work": [a]}).sync()
    assert account.shown() == {"Work": "a b"}
