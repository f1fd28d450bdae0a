import pytest

from mailassist.errors import UserError
from mailassist.services.folders import (
    create_folder,
    folders_named,
    limits_of,
    one_folder,
    rename_folder,
    suggestible,
)
from mailassist.store.accounts import ensure_account
from mailassist.store.folders import all_folders, set_excluded
from tests.mailboxes import folder


def make(library, *paths, account="Local", remote=False):
    owner = ensure_account(library, account, remote=remote).id
    return [create_folder(library, owner, path) for path in paths]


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
    assert limits_of(library, binned)[:3] == (None, None, None)
