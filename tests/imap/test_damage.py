import random

from mailassist.services.repairing import repair_library
from mailassist.store.library import Library
from mailassist.store.mail import original
from tests.imap.accounts import with_attachment


def test_sync_replaces_damaged_mail_and_keeps_the_work_on_it(account, library, command):
    account.fill({"Inbox": [with_attachment("big", random.Random(0).randbytes(400_000))], "Work": "a"}).sync()
    ids = [account.message("a"), account.message("big")]
    command("tags", "add", "mine", *ids)
    before = [original(library, each) for each in ids]
    library.db.execute("UPDATE packed_originals SET packed = substr(packed, 1, 40)")
    assert [note.endswith("is replaced.") for note in account.sync().notes] == [True, True]
    assert [original(library, each) for each in ids] == before
    assert len(command("search", "tag:mine", "--json")) == 2 and not account.sync().has_news


def test_after_a_repair_sync_brings_back_what_was_lost_and_sends_the_unsent_move(account, library):
    account.fill({"Inbox": "a b c", "Work": ""}).sync()
    account.file("a", "Work")
    library.db.execute(
        "UPDATE packed_originals SET packed = x'00' WHERE message = ?", (account.message("b"),)
    )
    library.db.execute("DELETE FROM messages WHERE subject = 'c'")
    library.close()
    assert len(repair_library(library.folder).lost) == 1
    with Library(library.folder) as account.library:
        assert (account.sync().sent, account.sync().has_news) == (1, False)
        assert account.shown() == account.on_server() == {"Inbox": "b c", "Work": "a"}
        assert b"Subject: b" in original(account.library, account.message("b"))
