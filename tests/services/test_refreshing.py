"""Files that other programs keep changing: renames, moves, half-written mail and flags."""

import mailbox
import shutil
from pathlib import Path

import pytest

from mailassist.errors import UserError
from mailassist.mail.display import render
from mailassist.mail.message import NOT_DOWNLOADED
from mailassist.records import Flags, Role
from mailassist.services.exporting import export
from mailassist.services.filing import file_messages, undo
from mailassist.services.folders import pin_sender
from mailassist.services.importing import import_paths, refresh
from mailassist.services.search import Searcher
from mailassist.sources.find import find_sources
from mailassist.store.folders import all_folders, pins
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, original, set_flags, summaries
from tests.mailboxes import folder, mail, paths_of, write_mboxes

A, B, C = (mail(subject, f"First line.\nFrom here on, {subject} is whole.") for subject in "ABC")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "mail"


def paths(library):
    return [each.path for each in all_folders(library)]


def flags(library):
    return {
        each.subject: (each.unread, each.flagged, each.answered)
        for each in summaries(library, all_ids(library))
    }


def test_pins_filings_and_undo_follow_a_renamed_mailbox(library, root):
    import_paths(library, [write_mboxes(root, {"Inbox": [A], "Work": [B, C]})])
    work = folder(library, "Work")
    file_messages(library, [(1, work.id)])
    pin_sender(library, "ada@example.org", work)
    (root / "Work.mbox").rename(root / "Jobs.mbox")
    assert refresh(library).added == 0
    assert paths(library) == ["Inbox", "Jobs"]
    assert [paths_of(library, each) for each in (1, 2, 3)] == [["Jobs"]] * 3
    assert list(pins(library).values()) == [folder(library, "Jobs").id]
    assert folder(library, "Jobs").size == 3
    undo(library)
    assert paths_of(library, 1) == ["Inbox"]


def test_a_pin_does_not_follow_a_mailbox_into_the_trash(library, root):
    import_paths(library, [write_mboxes(root, {"Inbox": [A], "Work": [B]})])
    pin_sender(library, "ada@example.org", folder(library, "Work"))
    (root / "Trash").mkdir()
    (root / "Work.mbox").rename(root / "Trash/Work.mbox")
    refresh(library)
    assert paths_of(library, 2) == ["Trash/Work"]
    assert list(pins(library).values()) == [folder(library, "Work").id]


@pytest.mark.parametrize("is_copied_first", [False, True])
def test_a_tree_that_has_moved_takes_the_place_of_the_old_one(library, root, tmp_path, is_copied_first):
    import_paths(library, [write_mboxes(root, {"Inbox": [A, B], "Work": [C]})])
    moved = shutil.copytree(root, tmp_path / "moved")
    if not is_copied_first:
        shutil.rmtree(root)
    assert import_paths(library, [moved]).added == 0
    shutil.rmtree(root, ignore_errors=True)
    shutil.rmtree(moved)
    write_mboxes(moved, {"Inbox": [B], "Work": [C, A]})
    report = refresh(library)
    assert (report.moved, report.notes, paths_of(library, 1)) == (1, [], ["Work"])


def test_an_unplugged_disk_is_still_reported(library, root, tmp_path):
    import_paths(library, [write_mboxes(root, {"Inbox": [A]}), write_mboxes(tmp_path / "disk", {"Old": [B]})])
    shutil.rmtree(tmp_path / "disk")
    assert "does not exist" in refresh(library).notes[0]


@pytest.mark.parametrize("is_whole_first", [False, True])
def test_a_mailbox_cut_anywhere_leaves_only_whole_messages(tmp_path, root, is_whole_first):
    file = write_mboxes(root, {"Inbox": [A, B]}) / "Inbox.mbox"
    whole = file.read_bytes()
    start = whole.rindex(b"\nFrom MAILER")
    for length in [*range(start - 3, start + 8), *range(start + 8, len(whole), 7)]:
        with Library(tmp_path / f"library-{length}") as library:
            for data in [whole] * is_whole_first + [whole[:length], whole]:
                file.write_bytes(data)
                import_paths(library, [root])
            found = [original(library, each).rstrip() for each in sorted(all_ids(library))]
            assert found == [A.rstrip(), B.rstrip()], whole[:length][-30:]
            assert len(Searcher(library).search("whole")) == 2


def test_a_longer_alert_does_not_replace_an_earlier_one(library, root):
    short, long = (b"From: a@example.org\nSubject: Load\n\nNow %d\n" % load for load in (1, 12))
    import_paths(library, [write_mboxes(root, {"Inbox": [short]})])
    (root / "Inbox.mbox").unlink()
    assert import_paths(library, [write_mboxes(root, {"Inbox": [long]})]).added == 1


def test_a_mailbox_that_is_compacted_while_read_gives_no_spliced_message(root):
    messages = [mail(f"No. {n}", f"word{n} " * 3000) for n in range(40)]
    file = write_mboxes(root, {"Inbox": messages}) / "Inbox.mbox"
    items = find_sources(root)[0].items()
    read = [next(items)]
    file.write_bytes(file.read_bytes()[len(messages[0]) :])
    *rest, error = items
    assert isinstance(error, UserError) and "rewritten" in str(error)
    assert {each.raw for each in read + rest} <= set(messages)


def test_the_same_id_with_another_attachment_is_another_message(library, root):
    head = (
        b"From: a@example.org\nMessage-ID: <1@x>\nDate: 1 Mar 2026 10:00 GMT\nContent-Type: application/pdf\n"
    )
    copies = [head + b"\nabc", head + b"Content-Transfer-Encoding: base64\n\nYWJjCg==", head + b"\nabd"]
    assert import_paths(library, [write_mboxes(root, {"Inbox": copies})]).added == 2


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({}, (None, None, None)),
        ({"status": "O"}, (True, False, False)),
        ({"status": "RO", "x_status": "AF"}, (False, True, True)),
        ({"status": "5.1.1"}, (None, None, None)),
        ({"x_mozilla_status": "0006", "status": "RO"}, (True, True, True)),
        ({"x_mozilla_status": "0001"}, (False, False, False)),
        ({"x_evolution": "0000002a-0018"}, (False, True, False)),
        ({"x_gmail_labels": "Inbox,Unread,Starred"}, (True, True, None)),
        ({"x_gmail_labels": "Posteingang,Geöffnet"}, (False, False, None)),
    ],
)
def test_flags_in_a_mailbox(library, root, notes, expected):
    import_paths(library, [write_mboxes(root, {"Inbox": [mail("A", **notes)]})])
    assert flags(library) == {"A": expected}


def test_refresh_follows_changed_flags_and_keeps_marks_made_here(library, root, command):
    box = mailbox.Maildir(root)
    keys = [box.add(each) for each in (A, B)]
    import_paths(library, [root])
    assert set(flags(library).values()) == {(True, False, False)}
    set_flags(library, {each: Flags(flagged=True) for each in all_ids(library)})
    (root / "new" / keys[0]).rename(root / "cur" / f"{keys[0]}:2,RS")
    refresh(library)
    assert flags(library) == {"A": (False, True, True), "B": (True, True, False)}
    (listed,) = command("search", "is:unread", "is:flagged", "--json")
    assert [listed[key] for key in ("subject", "unread", "flagged", "answered")] == ["B", True, True, False]
    assert listed["unread"] is True


@pytest.mark.parametrize("format", ["mbox", "maildir"])
def test_an_export_keeps_flags_and_bytes(library, root, tmp_path, format):
    messages = [A, mail("Stale", status="O"), mail("Same", status="RO", x_status="F")]
    import_paths(library, [write_mboxes(root, {"Inbox": messages})])
    set_flags(library, {1: Flags(True, False, True), 2: Flags(unread=False)})
    export(library, tmp_path / "out", format)
    with Library(tmp_path / "second") as second:
        import_paths(second, [tmp_path / "out"])
        assert flags(second) == flags(library)
        assert {original(second, each) for each in all_ids(second)} == set(messages)
    if format == "mbox":
        assert [each.get_flags() for each in mailbox.mbox(tmp_path / "out/Inbox.mbox")] == ["OA", "RO", "ROF"]


def test_a_single_mailbox_is_the_inbox_until_there_is_one(library, root):
    write_mboxes(root, {"Work": [A], "Pile": [B], "Inbox": [C]})
    for name in ("Work", "Pile", "Inbox"):
        import_paths(library, [root / f"{name}.mbox"])
        refresh(library)
        assert [each.path for each in all_folders(library) if each.role is Role.INBOX] == [name]


def test_an_attachment_that_apple_mail_downloads_later_completes_its_message(library, root):
    case = Path(__file__).parents[1] / "cases/apple-partial-attachment/input"
    shutil.copytree(case, root, ignore=shutil.ignore_patterns("Attachments"))
    assert import_paths(library, [root]).added == 1
    assert summaries(library, [1])[0].problem == NOT_DOWNLOADED
    shutil.copytree(case, root, dirs_exist_ok=True)
    assert refresh(library).added == 0
    assert summaries(library, [1])[0].problem is None
    assert render(original(library, 1)).attachments[0].data.startswith(b"%PDF")
