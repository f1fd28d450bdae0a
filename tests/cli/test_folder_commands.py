"""Folders and accounts, named as people type them."""

import pytest

from tests.mailboxes import add_mail, mail, paths_of


def listed(command, field):
    return {each["folder"]: each[field] for each in command("folders", "--json")}


@pytest.mark.parametrize("name", ["\U0001f468\u200d\U0001f467 Kids", "نامه\u200cها", "工作/会议", "Büro"])
def test_a_folder_can_be_named_in_any_script(command, library, name):
    [message] = add_mail(library, {"Inbox": [mail()]})
    command("file", message, "--to", name, "--create")
    assert paths_of(library, message) == [name]


def test_spacing_case_and_unicode_form_do_not_matter(command, library):
    [message] = add_mail(library, {"Inbox": [mail()], "Büro/Post": []})
    assert "in Büro/Post." in command("file", message, "--to", "bu\u0308ro / post/").stderr


def test_folders_that_differ_in_case_are_not_guessed_between(command, library):
    [message] = add_mail(library, {"Inbox": [mail()], "Work": [], "Other": []})
    command("folders", "rename", "Other", "work")
    for extra in ([], ["--create"]):
        assert "exact name" in command("file", message, "--to", "WORK", *extra, fails=True).stderr
    command("file", message, "--to", "work")
    assert paths_of(library, message) == ["work"]


def test_a_parent_that_is_no_folder_stands_for_those_below(command, library):
    add_mail(library, {"Work/A": [mail()], "Work/A/Old": [], "Work/B": [], "Workshop": []})
    command("folders", "rename", "Work", "Job")
    command("folders", "exclude", "Job")
    assert listed(command, "suggested") == {
        "Job/A": False,
        "Job/A/Old": False,
        "Job/B": False,
        "Workshop": True,
    }
    command("folders", "exclude", "Job", "--undo")
    assert all(listed(command, "suggested").values())


def test_a_pin_takes_the_sender_as_mail_shows_it(command, library):
    add_mail(library, {"Work": [mail()]})
    command("folders", "pin", "Ada <ADA@example.org>", "Work")
    assert "not an address" in command("folders", "pin", "Ada", "Work", fails=True).stderr
    assert "not pinned" in command("folders", "pin", "bo@example.org", "Work", "--undo", fails=True).stderr
    assert listed(command, "pinned") == {"Work": ["ada@example.org"]}


@pytest.mark.parametrize("arguments", [["list"], ["list", "--folder", "Inbox"], ["suggest"]])
def test_accounts_are_listed_newest_first_or_one_at_a_time(command, library, arguments):
    [first] = add_mail(library, {"Inbox": [mail()]})
    [second] = add_mail(library, {"Inbox": [mail()]}, "Second")
    assert [each["id"] for each in command(*arguments, "--json")] == [second, first]
    assert [each["id"] for each in command(*arguments, "--account", "Local", "--json")] == [first]
