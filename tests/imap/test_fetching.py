import random
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest

from mailassist.errors import UserError
from mailassist.mail.display import render
from mailassist.progress import Cancelled
from mailassist.records import Role
from mailassist.services.attachments import fetch_whole
from mailassist.services.sync import reading, syncer
from mailassist.sources.imap import session
from mailassist.store.mail import message_count, original, summaries
from mailassist.store.remote import trimmed_sizes
from tests.imap.accounts import with_attachment
from tests.mailboxes import folder, mail

PLANS = random.Random(0).randbytes(600_000)


def numbered(prefix, count):
    return " ".join(f"{prefix}{number:02}" for number in range(count))


def test_a_sync_copies_every_folder_and_changes_nothing(any_account):
    folders = {"Inbox": "a b", "Work/R&D": "c", "Verträge/日本語": "d", 'Odd "name"': "e", "2024": "f"}
    assert any_account.fill(folders).sync().added == 6
    assert any_account.shown() == folders
    assert any_account.wire.changes() == []
    assert any_account.on_server("UNSEEN") == folders


def test_a_message_without_a_date_gets_the_servers(account, library):
    account.other.append("INBOX", b"Subject: a\r\n\r\nText", msg_time=datetime(2024, 3, 5, tzinfo=UTC))
    account.sync()
    assert summaries(library, [1])[0].date == 1_709_596_800


def test_a_server_says_which_folders_are_its_own(account, library):
    account.fill({"Outgoing": "a", "Trash": "b", "Work": "c"}).sync()
    roles = [folder(library, path).role for path in ("Inbox", "Outgoing", "Trash", "Work")]
    assert roles == [Role.INBOX, Role.SENT, Role.TRASH, None]


def test_a_sync_with_nothing_new_costs_the_same_however_much_mail_there_is(any_account):
    def commands_when_idle():
        any_account.sync()
        any_account.wire.commands.clear()
        assert not any_account.sync().has_news
        return list(any_account.wire.commands)

    any_account.fill({"Inbox": "a", "Work": "b"})
    few = commands_when_idle()
    any_account.fill({"Inbox": numbered("i", 15), "Work": numbered("w", 15)})
    assert commands_when_idle() == few
    assert not any("FETCH" in command for command in few)


def test_with_condstore_only_changes_are_listed(account):
    account.fill({"Inbox": "a b", "Work": "c"}).sync()
    account.fill({"Inbox": "new"}).wire.commands.clear()
    assert account.sync().added == 1
    assert "UID SEARCH UNDELETED" not in account.wire.commands
    assert 'EXAMINE "Work"' not in account.wire.commands
    assert any("MODSEQ" in command for command in account.wire.commands if "SEARCH" in command)


def test_the_inbox_and_the_newest_mail_come_first(account, library, monkeypatch):
    monkeypatch.setattr(syncer, "_INBOX_FIRST", 2)
    monkeypatch.setattr(syncer, "_ROUNDS", (1,))
    account.fill({"Archive": "a1 a2", "Trash": "t1", "Inbox": "i1 i2 i3 i4", "Work": "w1 w2"}).sync()
    order = [each.subject for each in summaries(library, range(1, 10))]
    assert order[:3] == ["i4", "i3", "i2"]
    assert set(order[3:5]) == {"a2", "w2"}
    assert order[-1] == "t1"


def test_an_interrupted_sync_goes_on_where_it_stopped(account, library, monkeypatch):
    def stop_at_six(stage, done, total):
        if done >= 6:
            raise Cancelled

    monkeypatch.setattr(reading, "_BATCH_MESSAGES", 3)
    monkeypatch.setattr(session, "_SEARCH_WINDOW", 4)
    account.fill({"Inbox": numbered("m", 10)})
    with pytest.raises(Cancelled):
        account.sync(stop_at_six)
    assert message_count(library) == 6
    account.wire.commands.clear()
    assert account.sync().added == 4
    assert account.shown() == {"Inbox": numbered("m", 10)}
    assert [command.split()[2] for command in account.wire.commands if "BODY" in command] == ["4,3,2", "1"]


def test_a_filing_does_not_wait_for_the_first_sync(account, library, monkeypatch):
    counts = []

    def file_once(stage, done, total):
        if done >= 2 and not counts:
            counts.append(account.file("a", "Work"))

    monkeypatch.setattr(reading, "_BATCH_MESSAGES", 2)
    monkeypatch.setattr(syncer, "_MOVES_SECONDS", 0)
    account.fill({"Inbox": "a", "Big": numbered("b", 10), "Work": "w"}).sync(file_once)
    commands = account.wire.commands
    moved_at = next(index for index, command in enumerate(commands) if command.startswith("UID MOVE"))
    assert sum("BODY" in command for command in commands[moved_at:]) >= 3
    assert account.shown() == account.on_server() == {"Big": numbered("b", 10), "Work": "a w"}


@pytest.mark.parametrize("trouble", ["NO [UNAVAILABLE] Server error", "cut", "OK nothing"])
def test_a_message_that_cannot_be_fetched_is_reported_skipped_and_tried_again(account, trouble):
    def spoil_the_third(command):
        return trouble if "BODY" in command and "3" in command.split()[2].split(",") else None

    account.fill({"Inbox": "a b c d e"}).wire.before = spoil_the_third
    report = account.sync()
    assert (report.added, report.skipped) == (4, 1)
    assert "UID 3 in Inbox" in report.notes[0]
    account.wire.before = lambda command: None
    assert account.sync().added == 1
    assert account.shown() == {"Inbox": "a b c d e"}


def test_a_file_that_dovecot_cannot_read_is_skipped(account):
    account.fill({"Inbox": [mail("a"), mail("spoilt"), mail("c")]})
    files = account.dovecot.maildir(account.name).glob("[nc][eu][wr]/*")
    next(file for file in files if b"spoilt" in file.read_bytes()).chmod(0)
    assert account.sync().skipped == 1
    assert account.shown() == {"Inbox": "a c"}


def test_a_folder_that_cannot_be_read_does_not_stop_the_rest(account):
    account.fill({"Inbox": "a", "Locked": "b", "Work": "c"})
    account.wire.before = lambda command: "NO [NOPERM] Denied" if "Locked" in command else None
    assert "Could not read Locked" in account.sync().notes[0]
    assert account.shown() == {"Inbox": "a", "Work": "c"}


def test_large_attachments_come_on_demand_and_the_message_stays_the_same(any_account, library):
    raw = with_attachment("big", PLANS)
    any_account.fill({"Inbox": [raw], "Work": ""}).sync()
    message = any_account.message("big")
    assert any_account.wire.bytes_down < 20_000
    display = render(original(library, message))
    assert "Grüße" in display.text and "<b>plans</b>" in display.html
    assert [each.name for each in display.attachments] == ["plans.pdf", "note.bin"]
    assert display.attachments[1].data == b"tiny"

    assert fetch_whole(library, [message]) == {}
    assert original(library, message) == raw.replace(b"\n", b"\r\n")
    any_account.move_elsewhere("big", "Inbox", "Work")
    assert any_account.sync().moved == 1
    assert any_account.message("big") == message
    assert render(original(library, message)).attachments[0].data == PLANS
    assert trimmed_sizes(library, [message]) == {}
    assert any_account.on_server("UNSEEN") == {"Work": "big"}


def test_a_message_that_is_one_large_file_or_one_large_text(account, library):
    scan = EmailMessage()
    scan["From"], scan["Subject"] = "scanner@example.org", "scan"
    scan.set_content(PLANS, maintype="application", subtype="pdf", filename="scan.pdf")
    account.fill({"Inbox": [scan.as_bytes(), mail("long", "word\n" * 80_000)]}).sync()
    scanned, long = account.message("scan"), account.message("long")
    assert list(trimmed_sizes(library, [scanned, long])) == [scanned]
    fetch_whole(library, [scanned])
    assert render(original(library, scanned)).attachments[0].data == PLANS


def test_a_forwarded_message_brings_its_text_but_not_its_attachment(account, library):
    forward = EmailMessage()
    forward["From"], forward["Subject"] = "bo@example.org", "forward"
    forward.set_content("See below.")
    inner = message_from_bytes(with_attachment("big", PLANS), policy=policy.default)
    forward.add_attachment(inner, disposition="inline")
    account.fill({"Inbox": [forward.as_bytes()]}).sync()
    assert account.wire.bytes_down < 20_000
    assert render(original(library, 1)).text == render(forward.as_bytes()).text
    assert "plans are enclosed" in render(original(library, 1)).text


def test_an_export_is_whole_or_says_that_it_is_not(account, library, command, tmp_path):
    raw = with_attachment("big", PLANS)
    account.fill({"Inbox": [raw]}).sync()
    account.wire.is_down = True
    command("export", tmp_path / "out", fails=True)
    assert "missing from 1" in command("export", tmp_path / "out", "--offline").stderr
    account.wire.is_down = False
    command("export", tmp_path / "whole")
    assert raw in (tmp_path / "whole" / "Inbox.mbox").read_bytes().replace(b"\r\n", b"\n")


def test_saving_attachments_on_the_command_line(account, command, tmp_path):
    account.fill({"Inbox": [with_attachment("big", PLANS)]}).sync()
    command("attachments", account.message("big"), "--save", tmp_path)
    assert (tmp_path / "plans.pdf").read_bytes() == PLANS
    assert "exists" in command("attachments", account.message("big"), "--save", tmp_path, fails=True).stderr


def test_attachments_of_a_message_that_has_gone(account, library):
    account.fill({"Inbox": [with_attachment("big", PLANS)]}).sync()
    account.move_elsewhere("big", "Inbox", None)
    assert "Sync, and try again" in fetch_whole(library, [account.message("big")])[account.message("big")]


def test_an_empty_list_of_folders_deletes_nothing(account):
    account.fill({"Inbox": "a", "Work": "b"}).sync()
    account.wire.before = lambda command: "OK done" if command.startswith("LIST") else None
    with pytest.raises(UserError, match="lists no inbox"):
        account.sync()
    assert account.shown() == {"Inbox": "a", "Work": "b"}
