import pytest

from mailassist.records import Role
from mailassist.services import filing
from mailassist.services.folders import merge_folder, rename_folder
from mailassist.store.folders import all_folders
from mailassist.store.mail import message_count, summaries
from tests.imap.accounts import Account
from tests.imap.dovecot import make_certificate
from tests.imap.gmail import ALL, TRASH, Gmail
from tests.mailboxes import folder, mail, paths_of


@pytest.fixture
def gmail(tmp_path):
    server = Gmail(make_certificate(tmp_path))
    server.deliver(mail("new"), "INBOX", "[Google Mail]/Wichtig")
    server.deliver(mail("labelled"), "INBOX", "Work", "Travel")
    server.deliver(mail("archived"))
    yield server
    assert not {"STORE", "EXPUNGE"} & set(server.commands)
    assert sorted(server.downloads) == [0, 1, 2]
    server.close()


@pytest.fixture
def account(library, gmail):
    made = Account(library, "ana", gmail.port, gmail.certificate)
    made.sync()
    return made


def test_labels_are_folders_and_each_message_is_downloaded_once(account, library):
    roles = {each.path: each.role for each in all_folders(library)}
    assert roles == {"Inbox": Role.INBOX, "Work": None, "Travel": None, ALL: Role.ALL, TRASH: Role.TRASH}
    assert message_count(library) == 3
    assert paths_of(library, account.message("labelled")) == ["Inbox", "Travel", "Work", ALL]


@pytest.mark.parametrize(
    ("subject", "target", "index", "after"),
    [
        ("new", "Receipts", 0, ["Receipts", ALL, "[Google Mail]/Wichtig"]),
        ("labelled", "Work", 1, ["Travel", "Work", ALL]),
        ("labelled", ALL, 1, ["Travel", "Work", ALL]),
        ("archived", "Work", 2, ["Work", ALL]),
        ("archived", TRASH, 2, [TRASH]),
    ],
)
def test_filing_takes_it_out_of_the_inbox_and_undo_restores_its_labels(
    account, gmail, library, subject, target, index, after
):
    before, shown = gmail.labels_of(index), account.shown()
    account.file(subject, target)
    assert account.sync().failures == []
    assert gmail.labels_of(index) == after
    assert paths_of(library, account.message(subject)) == [each for each in after if "Wichtig" not in each]
    filing.undo(library)
    assert account.sync().failures == []
    assert (gmail.labels_of(index), account.shown()) == (before, shown)


def test_filing_from_all_mail_also_leaves_the_inbox(account, gmail, library):
    work, everything = folder(library, "Work").id, folder(library, ALL).id
    filing.file_messages(library, [(account.message("new"), work)], source=everything)
    account.sync()
    assert "INBOX" not in gmail.labels_of(0) and "Work" in gmail.labels_of(0)


def test_labels_changed_in_another_client_are_followed(account, gmail, library):
    gmail.unlabel(0, "INBOX")
    gmail.label(0, "Travel")
    account.sync()
    assert paths_of(library, account.message("new")) == ["Travel", ALL]


def test_a_quiet_account_is_surveyed_without_opening_each_label(account, gmail):
    gmail.commands.clear()
    account.sync()
    assert {"ID", "ENABLE"} <= set(gmail.commands)
    assert gmail.commands.count("EXAMINE") <= 1 and "STATUS" not in gmail.commands


def test_merging_and_renaming_labels_keeps_the_others(account, gmail, library):
    account.file("new", "Work")
    merge_folder(library, folder(library, "Work"), folder(library, "Travel"))
    rename_folder(library, folder(library, "Travel"), "Trips")
    assert account.sync().failures == []
    assert gmail.labels_of(1) == ["INBOX", "Trips", ALL]
    assert account.shown()["Trips"] == "labelled new"
    assert not {"Work", "Travel"} & set(gmail.labels)


def test_a_mark_in_the_inbox_counts_for_every_label_at_once(account, gmail, library):
    gmail.set_flags(1, ["\\Seen"])
    account.sync(inbox_only=True)
    assert not summaries(library, [account.message("labelled")])[0].unread
