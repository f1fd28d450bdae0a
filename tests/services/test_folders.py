import pytest

from mailassist.errors import UserError
from mailassist.services import filing
from mailassist.services.folders import (
    create_folder,
    delete_folder,
    folders_named,
    limits_of,
    merge_folder,
    one_folder,
    pin_sender,
    rename_folder,
    suggestible,
)
from mailassist.store.accounts import ensure_account
from mailassist.store.folders import all_folders, pins, set_excluded
from tests.mailboxes import add_mail, folder, mail, write_mboxes


def make(library, *paths, account="Local", remote=False):
    owner = ensure_account(library, account, remote=remote).id
    return [create_folder(library, owner, path, keep=True) for path in paths]


def paths(folders):
    return [each.path for each in folders]


def test_a_name_is_tidied_and_an_existing_folder_is_reused(library):
    first, second = make(library, " Work / Big   Plans/", "work/big plans")
    assert first == second and first.path == "Work/Big Plans"


@pytest.mark.parametrize("name", ["", " / ", "a\0b", "x" * 501])
def test_a_bad_name_is_refused(library, name):
    with pytest.raises(UserError, match="printable"):
        make(library, name)


def test_finding_a_folder(library):
    make(library, "Receipts")
    (second,) = make(library, "Receipts", account="Second")
    assert len(folders_named(library, "receipts")) == 2
    assert one_folder(library, "Receipts", "Second") == second
    with pytest.raises(UserError, match="--account"):
        one_folder(library, "Receipts")
    with pytest.raises(UserError, match="Did you mean 'Receipts'"):
        folders_named(library, "Reciepts")


def test_only_the_users_own_folders_are_suggested(library):
    make(library, "Inbox", "Inbox/Bills", "Sent", "Trash", "Trash/Old", "Work", "Work/Old", "Workshop")
    make(library, "Work", account="Second")
    set_excluded(library, folder(library, "Work").id, True)
    assert paths(suggestible(all_folders(library))) == ["Inbox/Bills", "Workshop", "Work"]


@pytest.mark.parametrize("new", ["Job", "Work/Past", "work"])
def test_a_rename_takes_the_subfolders_along_and_keeps_the_ids(library, new):
    work, old, workshop = make(library, "Work", "Work/Old", "Workshop")
    rename_folder(library, work, new)
    assert {each.id: each.path for each in all_folders(library)} == {
        work.id: new,
        old.id: f"{new}/Old",
        workshop.id: "Workshop",
    }


def test_a_rename_onto_another_folder_changes_nothing(library):
    work, *_ = make(library, "Work", "Work/Old", "Job/Old")
    with pytest.raises(UserError, match="already a folder called 'Job/Old'"):
        rename_folder(library, work, "Job")
    assert paths(all_folders(library)) == ["Job/Old", "Work", "Work/Old"]


def test_a_servers_own_folders_stay_and_none_goes_into_itself(library):
    work, trash, binned = make(library, "Work", "Trash", "Trash/Old", remote=True)
    with pytest.raises(UserError, match="into itself"):
        rename_folder(library, work, "Work/Past")
    with pytest.raises(UserError, match="rely on"):
        rename_folder(library, trash, "Job")
    make(library, "Home/Garden", remote=True)
    with pytest.raises(UserError, match="already folders under 'Home'"):
        rename_folder(library, work, "Home")
    assert limits_of(library, binned)[:3] == (None, None, None)


def held(library):
    return {each.path: each.size for each in all_folders(library)}


def test_a_merge_takes_mail_pins_and_subfolders_along_as_one_step(library):
    both = mail()
    add_mail(
        library, {"Bills": [mail(), both], "Bills/2024": [mail()], "Bills/Gas": [mail()], "Money": [both]}
    )
    make(library, "Money/2024")
    pin_sender(library, "gas@example.org", folder(library, "Bills"))
    before = all_folders(library), pins(library)
    merge_folder(library, folder(library, "Bills"), folder(library, "Money"))
    after = all_folders(library), pins(library)
    assert held(library) == {"Money": 2, "Money/2024": 1, "Money/Gas": 1}
    assert list(pins(library).values()) == [folder(library, "Money").id]
    undone = filing.undo(library)
    assert (all_folders(library), pins(library)) == before
    filing.redo(library, undone)
    assert (all_folders(library), pins(library)) == after


def test_new_mail_in_the_files_of_a_merged_folder_goes_to_the_other(library, command, tmp_path):
    command("import", write_mboxes(tmp_path / "mail", {"Bills": [mail()], "Money": [mail()]}))
    command("folders", "merge", "Bills", "Money")
    write_mboxes(tmp_path / "mail", {"Bills": [mail()]})
    command("refresh")
    assert held(library) == {"Money": 3}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("delete Work", "not empty"),
        ("delete Home", "subfolders"),
        ("delete Trash", "rely on"),
        ("merge Inbox Work", "rely on"),
        ("merge Home Home", "into itself"),
        ("merge Home Home/Garden", "into itself"),
    ],
)
def test_what_cannot_be_deleted_or_merged(library, command, words, reason):
    add_mail(library, {"Work": [mail()]})
    make(library, "Inbox", "Trash", "Home", "Home/Garden")
    before = all_folders(library)
    assert reason in command("folders", *words.split(), fails=True).stderr
    assert all_folders(library) == before


def test_a_deleted_folder_gives_up_its_name_and_undo_gives_it_back(library):
    old, other = make(library, "Old", "Other")
    pin_sender(library, "ada@example.org", old)
    delete_folder(library, old)
    assert pins(library) == {}
    rename_folder(library, other, "Old")
    filing.undo(library)
    filing.undo(library)
    assert all_folders(library) == [old, other]
    assert list(pins(library).values()) == [old.id]
