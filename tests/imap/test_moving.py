import shutil

import pytest

from mailassist.errors import UserError
from mailassist.services import filing
from mailassist.store import outbox
from tests.imap.accounts import with_attachment
from tests.mailboxes import mail


@pytest.mark.parametrize(
    ("server", "commands", "left_flagged"),
    [
        ("modern", ["UID MOVE"], "theirs"),
        ("no move", ["UID COPY", "UID STORE", "UID EXPUNGE"], "theirs"),
        ("old", ["UID COPY", "UID STORE"], "a b theirs"),
    ],
)
def test_each_server_gets_the_safest_commands_it_knows(new_account, server, commands, left_flagged):
    account = new_account(server).fill({"Inbox": "a b c theirs", "Work": ""})
    account.move_elsewhere("theirs", "Inbox", None, expunge=False)
    account.sync()
    account.file("a", "Work")
    account.file("b", "Work")
    assert account.shown() == {"Inbox": "c", "Work": "a b"}
    assert account.sync().sent == 2
    assert [each for each in account.wire.changes() if each != "SELECT"] == commands
    assert account.shown() == account.on_server() == {"Inbox": "c", "Work": "a b"}
    assert account.on_server("DELETED") == {"Inbox": left_flagged}
    assert account.on_server("SEEN") == {}
    assert server != "old" or not any(
        "MODSEQ" in each or "CONDSTORE" in each for each in account.wire.commands
    )


def test_undo_after_and_before_the_move_is_sent(any_account, library):
    any_account.fill({"Inbox": [mail("a"), with_attachment("big", bytes(400_000))], "Work": ""}).sync()
    any_account.file("a big", "Work")
    filing.undo(library)
    any_account.sync()
    assert any_account.wire.changes() == []
    any_account.file("a big", "Work")
    any_account.sync()
    assert any_account.on_server() == {"Work": "a big"}
    filing.undo(library)
    assert any_account.shown() == {"Inbox": "a big"}
    any_account.sync()
    assert any_account.shown() == any_account.on_server() == {"Inbox": "a big"}


def test_filing_offline_on_the_command_line(account, command):
    account.fill({"Inbox": "a", "Work": "", "Home": ""}).sync()
    account.wire.is_down = True
    command("file", account.message("a"), "--to", "Work")
    command("file", account.message("a"), "--to", "Home")
    command("sync", fails=True)
    listed = [(move["state"], move["from"], move["to"]) for move in command("moves", "--json")]
    assert listed == [("pending", "Inbox", "Work"), ("pending", "Work", "Home")]
    account.wire.is_down = False
    command("sync")
    assert command("moves", "--json") == []
    assert account.shown() == account.on_server() == {"Home": "a"}


def test_a_folder_is_created_when_mail_is_filed_in_it(any_account):
    any_account.fill({"Inbox": "a b", "Büro": ""}).sync()
    any_account.file("a", "Büro/Verträge & 日本語")
    any_account.file("b", "New/Deep")
    any_account.sync()
    assert not any_account.sync().has_news
    assert any_account.shown() == any_account.on_server() == {"Büro/Verträge & 日本語": "a", "New/Deep": "b"}
    assert any_account.mailbox("New/Deep") in [name for *_, name in any_account.other.list_sub_folders()]


def test_a_name_that_the_server_would_split_is_refused(new_account):
    account = new_account("old").fill({"Inbox": "a"})
    account.sync()
    with pytest.raises(UserError, match=r"allows no '\.'"):
        account.file("a", "Release 2.0")


def test_a_full_mailbox_sends_the_move_back_with_the_reason(new_account, command):
    account = new_account("no move", kind="full").fill({"Inbox": "a b", "Work": ""})
    account.sync()
    account.file("a", "Work")
    error = command("sync", fails=True).stderr
    assert "mailbox is full" in error and "Delete some mail" in error
    assert account.shown() == account.on_server() == {"Inbox": "a b"}
    (failed,) = command("moves", "--json", "--dismiss")
    assert (failed["state"], failed["subject"]) == ("failed", "a") and "full" in failed["reason"]
    assert command("moves", "--json") == []


@pytest.mark.parametrize("rights", ["lr", "lrwsi"])
def test_nothing_is_copied_out_of_a_folder_that_cannot_be_emptied(any_account, rights):
    any_account.fill({"Shared": "a", "Work": ""})
    permissions = any_account.dovecot.maildir(any_account.name) / ".Shared" / "dovecot-acl"
    permissions.write_text(f"owner {rights}\n")
    shutil.chown(permissions, any_account.dovecot.owner)
    any_account.sync()
    any_account.file("a", "Work")
    assert "for access" in any_account.sync().failures[0]
    assert any_account.shown() == any_account.on_server() == {"Shared": "a"}


def test_a_copy_is_taken_back_if_the_original_will_not_go(new_account):
    account = new_account("no move").fill({"Inbox": "x a", "Work": ""})
    account.sync()
    account.file("a", "Work")
    account.wire.before = lambda command: (
        "NO [CANNOT] Not today" if command.startswith("UID STORE 2 +") else None
    )
    assert "Not today" in account.sync().failures[0]
    assert account.shown() == account.on_server("ALL") == {"Inbox": "a x"}


def test_a_copy_that_the_server_only_pretends_to_make_deletes_nothing(new_account):
    account = new_account("no move").fill({"Inbox": "a", "Work": ""})
    account.sync()
    account.file("a", "Work")
    account.wire.before = lambda command: "OK Done" if command.startswith("UID COPY") else None
    assert "original was kept" in account.sync().failures[0]
    assert account.shown() == account.on_server() == {"Inbox": "a"}


def test_filing_in_an_alias_of_the_same_folder_deletes_nothing(account):
    account.fill({"Original": "a"})
    (account.dovecot.maildir(account.name) / ".Alias").symlink_to(".Original")
    account.sync()
    assert account.shown() == {"Alias": "a", "Original": "a"}
    account.file("a", "Alias")
    assert account.sync().failures
    assert account.shown() == account.on_server() == {"Alias": "a", "Original": "a"}


def test_after_a_refusal_later_moves_start_from_where_the_message_is(account, library):
    account.fill({"Inbox": "a", "Locked": "", "Work": ""}).sync()
    account.file("a", "Locked")
    account.file("a", "Work")
    account.wire.before = lambda command: "NO [NOPERM] Denied" if 'MOVE 1 "Locked"' in command else None
    assert len(account.sync().failures) == 1
    assert account.shown() == account.on_server() == {"Work": "a"}


def test_another_client_gets_there_first(any_account, library):
    any_account.fill({"Inbox": "same other deleted copied", "Work": "", "Home": ""}).sync()
    any_account.file("same other deleted copied", "Work")
    any_account.move_elsewhere("same", "Inbox", "Work")
    any_account.move_elsewhere("other", "Inbox", "Home")
    any_account.move_elsewhere("deleted", "Inbox", None, expunge=False)
    any_account.other.copy(any_account.select("Inbox", "copied"), any_account.mailbox("Work"))
    any_account.sync()
    assert any_account.shown() == any_account.on_server() == {"Home": "other", "Work": "copied same"}
    assert sorted(move.subject for move in outbox.failed_moves(library)) == ["deleted", "other"]
    assert "deleted" in any_account.on_server("DELETED")["Inbox"]


def test_the_copy_already_there_is_checked_before_the_original_goes(account):
    both = mail("a")
    account.fill({"Inbox": [both], "Work": [both]}).sync()
    account.file("a", "Work")
    account.move_elsewhere("a", "Work", None)
    account.sync()
    assert account.shown() == account.on_server() == {"Work": "a"}


def test_undo_restores_a_message_that_was_in_both_folders(any_account, library):
    both = mail("a")
    any_account.fill({"Inbox": [both], "Work": [both]}).sync()
    any_account.file("a", "Work")
    any_account.sync()
    assert any_account.on_server() == {"Work": "a"}
    filing.undo(library)
    any_account.sync()
    assert any_account.shown() == any_account.on_server() == {"Inbox": "a", "Work": "a"}


def test_a_move_follows_a_renamed_folder_and_fails_with_a_deleted_one(account, library):
    account.fill({"Inbox": "a b", "Work": "w", "Doomed": ""}).sync()
    account.file("a", "Work")
    account.file("b", "Doomed")
    account.other.rename_folder("Work", "Job")
    account.other.delete_folder("Doomed")
    account.sync()
    assert account.shown() == account.on_server() == {"Inbox": "b", "Job": "a w"}
    assert not account.other.folder_exists("Doomed")
    (failed,) = outbox.failed_moves(library)
    assert failed.target == "Doomed" and "deleted on the server" in failed.reason


def test_a_move_that_always_breaks_the_connection_is_given_up(account, library):
    account.fill({"Inbox": "a", "Work": ""}).sync()
    account.file("a", "Work")
    account.wire.before = lambda command: "cut" if command.startswith("UID MOVE") else None
    for _ in range(8):
        with pytest.raises(UserError, match="was lost"):
            account.sync()
    assert "broke every time" in account.sync().failures[0]
    assert account.shown() == account.on_server() == {"Inbox": "a"}
