import gzip
import random
from pathlib import Path

import pytest

from mailassist.errors import UserError
from mailassist.progress import Cancelled
from mailassist.records import Chooser
from mailassist.services import importing, preparing
from mailassist.services.filing import file_messages, undo
from mailassist.services.folders import rename_folder
from mailassist.services.importing import find_mail, import_mail, refresh
from mailassist.store.folders import all_folders, last_change
from mailassist.store.lessons import DateRange, changed_ids, decisions
from mailassist.store.mail import all_ids, message_count, original, summaries
from tests.mailboxes import folder, mail, paths_of, write_mboxes

A, B, C = (mail(subject) for subject in "ABC")


@pytest.fixture
def files(tmp_path, library):
    """Rewrites the imported mailboxes, as a mail program would, and refreshes."""
    root = tmp_path / "mail"

    def become(**folders):
        is_new = not root.exists()
        for file in root.glob("*"):
            file.unlink()
        write_mboxes(root, folders)
        return import_mail(library, find_mail([root])) if is_new else refresh(library)

    return become


def test_importing_again_adds_only_what_is_new_and_keeps_filings(library, files):
    assert files(Inbox=[A, B], Work=[]).summary == "2 added, 0 already there, 0 unreadable"
    file_messages(library, [(1, folder(library, "Work").id)])
    assert refresh(library).summary == "0 added, 2 already there, 0 unreadable"
    assert files(Inbox=[C, A, B], Work=[]).summary == "1 added, 2 already there, 0 unreadable"
    assert [paths_of(library, message) for message in (1, 2, 3)] == [["Work"], ["Inbox"], ["Inbox"]]
    assert [original(library, message) for message in (1, 2, 3)] == [A, B, C]


def test_a_move_in_the_files_is_followed_and_becomes_a_lesson(library, files):
    files(Inbox=[A, B], Work=[])
    before = last_change(library)
    assert files(Inbox=[B], Work=[A]).moved == 1
    assert paths_of(library, 1) == ["Work"]
    assert [each.folders for each in decisions(library, 1, DateRange(), changed_ids(library, before))] == [
        [folder(library, "Work").id]
    ]
    assert refresh(library).moved == 0


def test_a_copy_is_in_both_folders_and_deleted_mail_is_kept(library, files):
    files(Inbox=[A, B], Work=[])
    assert files(Inbox=[A], Work=[A]).moved == 0
    assert [paths_of(library, message) for message in (1, 2)] == [["Inbox", "Work"], ["Inbox"]]


def test_a_filing_by_hand_outweighs_the_files_until_it_is_undone(library, files):
    files(Inbox=[A], Home=[], Work=[])
    file_messages(library, [(1, folder(library, "Home").id)])
    files(Inbox=[], Home=[], Work=[A])
    assert paths_of(library, 1) == ["Home"]
    undo(library)
    refresh(library)
    assert paths_of(library, 1) == ["Work"]


@pytest.mark.parametrize("chosen", ["Home", "Work"])
def test_an_automatic_filing_stands_until_the_user_moves_the_message(library, files, chosen):
    files(Inbox=[A], Home=[], Work=[])
    file_messages(library, [(1, folder(library, "Home").id)], chooser=Chooser.AUTOMATIC)
    files(Inbox=[A, B], Home=[], Work=[])
    assert paths_of(library, 1) == ["Home"]
    files(**{"Inbox": [B], "Home": [], "Work": []} | {chosen: [A]})
    assert paths_of(library, 1) == [chosen]
    assert next(decisions(library, 1, DateRange(), [1])).folders == [folder(library, chosen).id]


def test_folders_may_be_renamed_on_either_side(library, files):
    files(Old=[A], Mine=[B])
    rename_folder(library, folder(library, "Mine"), "Renamed")
    files(New=[A], Mine=[B, C])
    assert {each.path: each.size for each in all_folders(library)} == {"New": 1, "Renamed": 2}


def test_the_source_is_left_as_it_was(library, tmp_path):
    file = write_mboxes(tmp_path / "mail", {"Inbox": [A]}) / "Inbox.mbox"
    before = file.read_bytes(), file.stat().st_mtime_ns
    import_mail(library, find_mail([tmp_path]))  # which holds the library too
    assert (file.read_bytes(), file.stat().st_mtime_ns, list(file.parent.iterdir())) == (*before, [file])
    assert message_count(library) == 1


def test_a_bad_path_gets_one_line_and_nothing_is_imported(library, command, tmp_path):
    good = write_mboxes(tmp_path / "mail", {"Inbox": [A]})
    (line,) = command("import", good, tmp_path / "missing", fails=True).stderr.splitlines()
    assert "missing does not exist" in line
    assert message_count(library) == 0


def test_an_unreadable_message_is_kept_and_reported(library, command, tmp_path):
    junk = b"\x01\x02 no headers\n"
    (report,) = command("import", write_mboxes(tmp_path / "mail", {"Inbox": [A, junk, B]}), "--json")
    assert (report["added"], report["unreadable"]) == (2, 1)
    assert report["notes"] == ["Message 2 in Inbox is unreadable: it has no mail headers."]
    assert original(library, 2) == junk


def test_a_file_that_cannot_be_read_stops_nothing_and_is_tried_again(library, tmp_path):
    root = tmp_path / "Saved"
    root.mkdir()
    for name, raw in zip("abc", (A, B, C), strict=True):
        (root / f"{name}.eml").write_bytes(raw)
    found = find_mail([root])
    (root / "b.eml").rename(tmp_path / "away")
    report = import_mail(library, found)
    assert report.added == 2 and "b.eml does not exist" in report.failures[0]
    (tmp_path / "away").rename(root / "b.eml")
    assert refresh(library).summary == "1 added, 2 already there, 0 unreadable"


def test_a_cut_archive_gives_what_it_has_and_fails(library, command, tmp_path):
    messages = [mail(body=random.Random(n).randbytes(9000).hex("\n", 30)) for n in range(8)]
    whole = gzip.compress((write_mboxes(tmp_path, {"a": messages}) / "a.mbox").read_bytes())
    (tmp_path / "a.gz").write_bytes(whole[: len(whole) // 2])
    assert "cut short" in command("import", tmp_path / "a.gz", fails=True).stderr
    assert [original(library, each) for each in sorted(all_ids(library))] == messages[:3]


@pytest.mark.parametrize("worth_processes", [0, 10**9])
def test_a_cancelled_import_resumes(library, tmp_path, monkeypatch, worth_processes):
    monkeypatch.setattr(importing, "_MESSAGES", 4)
    monkeypatch.setattr(preparing, "_WORTH_PROCESSES", worth_processes)
    messages = [mail() for _ in range(10)]
    found = find_mail([write_mboxes(tmp_path / "mail", {"Inbox": messages})])

    def cancel(stage, done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        import_mail(library, found, cancel)
    assert import_mail(library, found).summary == "6 added, 4 already there, 0 unreadable"
    assert [original(library, each) for each in sorted(all_ids(library))] == messages


def test_refresh_works_from_any_directory_and_names_a_missing_path(library, tmp_path, monkeypatch):
    root = write_mboxes(tmp_path / "mail", {"Inbox": [A]})
    monkeypatch.chdir(root)
    import_mail(library, find_mail([Path("Inbox.mbox")]))
    monkeypatch.chdir(tmp_path)
    assert refresh(library).already_there == 1
    (root / "Inbox.mbox").unlink()
    with pytest.raises(UserError, match="does not exist"):
        refresh(library)
    assert paths_of(library, 1) == ["Inbox"]


def test_a_preview_has_words_and_not_links_or_ruled_lines(library, files):
    files(Inbox=[mail(body=f"Logo <https://example.org/{'x' * 40}>\n{'-' * 70}\nYour parcel is here.")])
    assert summaries(library, [1])[0].preview == "Logo Your parcel is here."
