"""Which mail automatic filing leaves alone."""

import time
from datetime import UTC, datetime

import pytest

from mailassist.records import Action, Suggestion, Verdict
from mailassist.services import filing
from mailassist.services.automatic import mark_seen, set_automatic, unseen_count
from tests.imap.accounts import new_mail
from tests.mailboxes import folder, mail

SEEN = "\\Seen"


@pytest.fixture
def shop(account, library):
    """The model is sure that all mail belongs in Shop, which files by itself."""
    account.fill({"Shop": "", "Home": ""}).put("Inbox", new_mail("earlier"), SEEN).sync()
    target, account.asked = folder(library, "Shop"), []
    set_automatic(library, target, True)

    def suggest(ids):
        account.asked += ids
        return dict.fromkeys(ids, Verdict(Action.FILE, 1.0, "", [Suggestion(target.id, 1.0, "", True)]))

    account.suggest = suggest
    return account


def test_only_new_mail_that_is_read_and_neither_flagged_nor_kept_is_filed(shop, library):
    shop.put("Inbox", new_mail("unread")).put("Inbox", new_mail("kept")).put("Inbox", new_mail("read"), SEEN)
    shop.put("Inbox", new_mail("flagged"), SEEN, "\\Flagged").put("Inbox", mail("uploaded"), SEEN)
    shop.put("Inbox", new_mail("restored"), SEEN, date=datetime(2016, 2, 1, tzinfo=UTC))
    assert shop.sync().filed == 1
    filing.keep(library, [shop.message("kept")])
    shop.other.add_flags(shop.select("Inbox", "unread kept"), [SEEN])
    shop.sync()
    assert shop.on_server() == {"Inbox": "earlier flagged kept restored uploaded", "Shop": "read unread"}
    assert len(shop.asked) == len(set(shop.asked))


def test_mail_that_was_put_back_here_or_elsewhere_stays(shop, library):
    shop.put("Inbox", new_mail("a"), SEEN).put("Inbox", new_mail("b"), SEEN).put(
        "Inbox", new_mail("c")
    ).sync()
    shop.file("a", "Inbox")
    shop.move_elsewhere("b", "Shop", "Inbox")
    shop.move_elsewhere("c", "Inbox", "Home")
    shop.move_elsewhere("c", "Home", "Inbox")
    shop.other.add_flags(shop.select("Inbox", "c"), [SEEN])
    assert shop.sync().filed + shop.sync().filed == 0
    assert shop.on_server() == {"Inbox": "a b c earlier"}


def test_a_folder_may_take_unread_mail_after_a_delay(shop, library, monkeypatch):
    set_automatic(library, folder(library, "Shop"), True, also_unread=True, delay_days=2)
    shop.put("Inbox", new_mail("a"))
    now, filed = time.time(), []
    for hours in (0, 47, 49):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        filed.append(shop.sync().filed)
    assert filed == [0, 0, 1]


def test_one_folders_options_do_not_apply_to_another(shop, library):
    set_automatic(library, folder(library, "Home"), True, also_unread=True)
    shop.put("Inbox", new_mail("a"))
    assert shop.sync().filed + shop.sync().filed == 0
    assert shop.asked == [shop.message("a")]
    shop.other.add_flags(shop.select("Inbox", "a"), [SEEN])
    assert shop.sync().filed == 1


def test_mail_that_is_flagged_while_its_move_waits_stays(shop):
    shop.put("Inbox", new_mail("a"), SEEN).wire.before = lambda sent: "NO Busy" * sent.startswith("UID MOVE")
    assert shop.sync().postponed == 1
    shop.other.add_flags(shop.select("Inbox", "a"), ["\\Flagged"])
    shop.wire.before = lambda sent: None
    shop.sync()
    assert shop.shown() == shop.on_server() == {"Inbox": "a earlier"}


def test_filings_count_as_unseen_until_the_user_has_looked(shop, library):
    shop.put("Inbox", new_mail("a"), SEEN).put("Inbox", new_mail("b"), SEEN).sync()
    assert unseen_count(library) == 2
    mark_seen(library)
    shop.put("Inbox", new_mail("c"), SEEN).sync()
    assert unseen_count(library) == 1


def test_the_options_on_the_command_line(shop, command):
    command("automatic", "on", "Home", "--yes", "--also-unread", "--delay", 3)
    listed = [
        (each["folder"], each["also_unread"], each["delay_days"]) for each in command("automatic", "--json")
    ]
    assert listed == [("Home", True, 3), ("Shop", False, 0)]
