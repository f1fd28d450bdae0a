"""The whole job on every make of server: fetch, file, undo, and follow another client."""

import pytest

from mailassist.services import filing
from mailassist.store.folders import all_folders
from tests.imap.accounts import with_attachment
from tests.mailboxes import folder


@pytest.fixture
def account(account_anywhere):
    return account_anywhere


def settled(account):
    """Syncs twice, and returns what both sides then hold."""
    report = account.sync()
    assert (report.failures, report.notes) == ([], [])
    assert not account.sync().has_news
    assert account.shown() == account.on_server()
    return account.shown()


def flags_in(account, path):
    account.other.select_folder(account.mailbox(path), readonly=True)
    flags = account.other.get_flags(account.other.search("UNDELETED")).values()
    return [set(each) - {b"\\Recent"} for each in flags]


def test_mail_is_fetched_filed_and_put_back(account, library):
    account.fill({"Inbox": "a b newest", "Work": "w", "Work/Verträge & Co": "v"})
    before = settled(account)
    assert before == {"Inbox": "a b newest", "Work": "w", "Work/Verträge & Co": "v"}
    assert account.wire.changes() == [] and flags_in(account, "Inbox") == [set()] * 3

    account.file("newest", "Work")
    assert settled(account) == before | {"Inbox": "a b", "Work": "newest w"}
    account.file("a b", "Home/Счета")
    assert settled(account) == {"Home/Счета": "a b", "Work": "newest w", "Work/Verträge & Co": "v"}
    filing.undo(library)
    filing.undo(library)
    assert settled(account) == before


def test_a_filing_keeps_flags_and_spares_what_another_client_flagged_for_deletion(account):
    account.fill({"Inbox": "a theirs", "Work": ""})
    account.other.add_flags(account.select("Inbox", "a"), [b"\\Flagged", b"\\Answered", b"Mine"])
    account.move_elsewhere("theirs", "Inbox", None, expunge=False)
    account.sync()
    account.file("a", "Work")
    assert settled(account) == {"Work": "a"}
    assert flags_in(account, "Work") == [{b"\\Flagged", b"\\Answered", b"Mine"}]
    assert "theirs" in account.on_server("ALL")["Inbox"]


def test_another_clients_moves_deletions_and_renames_are_followed(account, library):
    account.fill({"Inbox": "a b c", "Work": "w"}).sync()
    message, work = account.message("a"), folder(library, "Work").id
    account.move_elsewhere("a", "Inbox", "Work")
    account.move_elsewhere("c", "Inbox", None)
    account.fill({"Inbox": "d"})
    assert settled(account) == {"Inbox": "b d", "Work": "a w"}
    account.select("Inbox", "")
    account.other.rename_folder(account.mailbox("Work"), account.mailbox("Office"))
    assert settled(account) == {"Inbox": "b d", "Office": "a w"}
    assert (account.message("a"), folder(library, "Office").id) == (message, work)


def test_a_move_that_is_cut_off_is_finished_once(account):
    account.fill({"Inbox": "a b", "Work": ""}).sync()
    account.file("a", "Work")
    account.wire.after = lambda command: "cut" if command.startswith(("UID MOVE", "UID COPY")) else None
    with pytest.raises(Exception, match="was lost"):
        account.sync()
    account.wire.after = lambda command: None
    assert settled(account) == {"Inbox": "b", "Work": "a"}


def test_a_large_attachment_comes_on_demand(account, command, tmp_path):
    plans = bytes(range(256)) * 2000
    account.fill({"Inbox": [with_attachment("big", plans)]}).sync()
    assert account.wire.bytes_down < len(plans) / 10
    command("attachments", account.message("big"), "--save", tmp_path)
    assert (tmp_path / "plans.pdf").read_bytes() == plans


@pytest.mark.parametrize("server", ["Cyrus", "classic Cyrus"])
def test_other_peoples_mailboxes_are_left_out_unless_asked_for(new_account, library, command, server):
    mine, theirs = (
        new_account(server).fill({"Work": "w"}),
        new_account(server).fill({"Inbox": "x", "Team": "t"}),
    )
    for name in ("Inbox", "Team"):
        theirs.other.setacl(theirs.mailbox(name), mine.name, "lrs")
    mine.sync()
    assert [each.path for each in all_folders(library) if each.account == mine.id] == ["Inbox", "Work"]
    command("account", "edit", mine.name, "--folders", "shared")
    mine.sync()
    assert sorted(mine.shown().values()) == ["t", "w", "x"]
    assert [each.path for each in all_folders(library) if each.account == mine.id and each.role] == ["Inbox"]
