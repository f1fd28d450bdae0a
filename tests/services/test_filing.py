import random
import time

import pytest

from mailassist.errors import UserError
from mailassist.records import Chooser, Role
from mailassist.services.filing import file_by_role, file_messages, keep, redo, undo, unkeep
from mailassist.services.folders import create_folder
from mailassist.store.lessons import filed_ids
from mailassist.store.mail import summaries
from tests.mailboxes import add_mail, folder, mail, paths_of


def to(library, path):
    return create_folder(library, 1, path).id


def test_a_gesture_is_one_step_of_undo_and_takes_its_lessons_back(library):
    first, second = add_mail(library, {"Inbox": [mail(), mail()]})
    file_messages(library, [(first, to(library, "Work")), (second, to(library, "Home"))])
    assert (paths_of(library, first), paths_of(library, second)) == (["Work"], ["Home"])
    assert filed_ids(library, 1) == [first, second]
    undone = undo(library)
    assert (folder(library, "Inbox").size, filed_ids(library, 1)) == (2, [])
    with pytest.raises(UserError, match="nothing to undo"):
        undo(library)
    redo(library, undone)
    assert (paths_of(library, first), paths_of(library, second)) == (["Work"], ["Home"])


def test_filing_where_it_is_already_records_nothing(library):
    (message,) = add_mail(library, {"Work": [mail()]})
    assert file_messages(library, [(message, to(library, "Work"))]) is None
    assert library.value("SELECT count(*) FROM batches") == 0


@pytest.mark.parametrize(
    ("held_by", "source", "after"),
    [
        (["Home", "Inbox"], None, ["Home", "Work"]),
        (["Home", "Inbox"], "Home", ["Inbox", "Work"]),
        (["Inbox", "Work"], None, ["Work"]),
        (["Home", "Sent", "Travel"], None, ["Sent", "Work"]),
        (["All Mail"], "All Mail", ["All Mail", "Work"]),
        (["All Mail", "Inbox"], "All Mail", ["All Mail", "Work"]),
    ],
)
def test_a_message_in_several_folders(library, held_by, source, after):
    raw = mail()
    (message,) = add_mail(library, {path: [raw] for path in held_by})
    file_messages(library, [(message, to(library, "Work"))], source=source and to(library, source))
    assert paths_of(library, message) == after
    undone = undo(library)
    assert paths_of(library, message) == held_by
    redo(library, undone)
    assert paths_of(library, message) == after


def test_a_bad_filing_moves_nothing(library):
    (mine,) = add_mail(library, {"Inbox": [mail()]})
    (theirs,) = add_mail(library, {"Other": [mail()]}, account="Second")
    work = to(library, "Work")
    for filing, reason in [
        ((theirs, work), "another account"),
        ((99, work), "no message"),
        ((theirs, 99), "exists"),
    ]:
        with pytest.raises(UserError, match=reason):
            file_messages(library, [(mine, work), filing])
    assert paths_of(library, mine) == ["Inbox"]


def test_undoing_an_old_filing_leaves_a_later_choice_standing(library):
    first, second = add_mail(library, {"Inbox": [mail(), mail()]})
    old = file_messages(library, [(first, to(library, "Work")), (second, to(library, "Work"))])
    file_messages(library, [(first, to(library, "Home"))])
    assert undo(library, old.id).messages == [second]
    assert (paths_of(library, first), paths_of(library, second)) == (["Home"], ["Inbox"])


def test_an_automatic_filing_is_no_lesson_until_confirmed(library):
    (message,) = add_mail(library, {"Inbox": [mail()]})
    file_messages(library, [(message, to(library, "Work"))], chooser=Chooser.AUTOMATIC)
    with pytest.raises(UserError, match="nothing to undo"):
        undo(library)
    file_messages(library, [(message, to(library, "Home"))])
    undo(library)
    assert (paths_of(library, message), filed_ids(library, 1)) == (["Work"], [])
    file_messages(library, [(message, to(library, "Work"))])
    assert filed_ids(library, 1) == [message]


def test_any_run_of_filings_can_be_undone_step_by_step(library):
    chance, paths, shared = random.Random(0), ["Inbox", "Work", "Home", "Trash"], mail()
    ids = add_mail(library, {path: [mail(), mail(), shared] for path in paths[:3]})
    states = []
    for _ in range(60):
        before = [paths_of(library, message) for message in ids]
        filings = [(message, to(library, chance.choice(paths))) for message in chance.sample(ids, 3)]
        if file_messages(library, filings, source=chance.choice([None, to(library, chance.choice(paths))])):
            states.append(before)
        assert all(paths_of(library, message) for message in ids)
    for before in reversed(states):
        undo(library)
        assert [paths_of(library, message) for message in ids] == before


@pytest.mark.parametrize(
    ("folders", "role", "target"),
    [
        (["Archiv", "Archiv/Taxes"], Role.ARCHIVE, "Archiv"),
        (["[Gmail]/All Mail"], Role.ARCHIVE, "[Gmail]/All Mail"),
        (["[Gmail]/All Mail", "Archive"], Role.ARCHIVE, "Archive"),
        (["Deleted Items/Old", "Deleted Items"], Role.TRASH, "Deleted Items"),
        ([], Role.ARCHIVE, "Archive"),
        ([], Role.JUNK, "Junk"),
    ],
)
def test_mail_goes_to_the_folder_with_a_role_and_back(library, folders, role, target):
    add_mail(library, {"Inbox": [mail()]} | {path: [mail()] for path in folders})
    [message] = add_mail(library, {"Inbox": [mail()]})
    file_by_role(library, [message], role)
    assert paths_of(library, message) == [target]
    undo(library)
    assert paths_of(library, message) == ["Inbox"]


def test_only_the_archive_itself_has_its_role(library):
    add_mail(library, {path: [mail()] for path in ("Archive", "Archive/Receipts", "Work/Archive")})
    assert [folder(library, path).role for path in ("Archive", "Archive/Receipts", "Work/Archive")] == [
        Role.ARCHIVE,
        None,
        None,
    ]


def test_keeping_lasts_until_its_date(library):
    ids = add_mail(library, {"Inbox": [mail() for _ in range(4)]})
    keep(library, [ids[0], ids[3]])
    keep(library, [ids[1]], until=int(time.time()) + 60)
    keep(library, [ids[2]], until=int(time.time()) - 60)
    unkeep(library, [ids[3]])
    assert [each.kept for each in summaries(library, ids)] == [True, True, False, False]
