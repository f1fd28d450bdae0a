import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPlainTextEdit

from mailassist.records import Chooser
from mailassist.services.filing import keep
from mailassist.services.flags import mark
from mailassist.services.library import last_standing
from mailassist.services.senders import inbox_mail
from mailassist.store.journal import batch_by_id
from tests.mailboxes import add_mail, mail


@pytest.fixture
def opened(monkeypatch):
    """The addresses that were handed to other programs."""
    urls = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: urls.append(url.toEncoded().data().decode()) or True
    )
    return urls


def go_to(app, name):
    app.press("Ctrl+8")
    app.finish_jobs()
    app.press(*"J" * [entry.text for entry in app.page.list.entries].index(name))
    return app.page.list.value


def test_senders_are_listed_by_volume_with_the_share_unread(app):
    go_to(app, "Cushion Barn")
    entries = app.page.list.entries
    assert [each.value.messages for each in entries] == sorted(
        (each.value.messages for each in entries), reverse=True
    )
    barn = entries[app.page.list.currentIndex().row()]
    assert (barn.detail, barn.tail) == ("12 messages  ·  3 in the inbox", "83% unread")
    assert "9 in Trash" in app.texts()
    app.page.order.setFocus()
    app.press("Down")
    assert app.page.list.entries[0].text == "Alder Street Neighbors"


@pytest.mark.parametrize(("key", "place"), [("E", "Archive"), ("Del", "Trash")])
def test_a_sender_is_cleared_in_one_step_that_leaves_flagged_and_kept_mail(app, sample, key, place):
    sender = go_to(app, "Alder Street Neighbors")
    flagged, kept, *rest = inbox_mail(sample, sender)
    mark(sample, [flagged], flagged=True)
    keep(sample, [kept])
    app.until(lambda: f"{len(rest)} messages to clear" in app.texts())
    order = [entry.text for entry in app.page.list.entries]
    app.press(key)
    assert [app.paths_of(each) for each in (flagged, kept, *rest)] == [["Inbox"]] * 2 + [[place]] * len(rest)
    assert batch_by_id(sample, last_standing(sample)).chooser is Chooser.GROUP
    app.until(lambda: "8 messages  ·  2 in the inbox" in [entry.detail for entry in app.page.list.entries])
    assert [entry.text for entry in app.page.list.entries] == order and app.page.list.value.key != sender.key
    app.press("Ctrl+Z")
    assert all(app.paths_of(each) == ["Inbox"] for each in rest)


def test_file_all_starts_at_the_senders_usual_folder(app, sample):
    ids = inbox_mail(sample, go_to(app, "Groundwork Weekly"))
    app.press("M", "Return")
    assert [app.paths_of(each) for each in ids] == [["Newsletters"]] * 2


def test_a_sender_is_pinned_to_trash_and_unpinned(app):
    sender = go_to(app, "Linkloop")
    app.press("Shift+P")
    app.type("trash")
    app.press("Return")
    assert app.session.pins == {(sender.account, sender.address): app.folder("Trash").id}
    assert "Pinned to Trash" in app.texts()
    app.click_button("Unpin")
    assert app.session.pins == {}


@pytest.mark.parametrize(
    ("name", "address", "told"),
    [
        ("Cushion Barn", "https://cushionbarn.example/unsubscribe", "a page at cushionbarn.example"),
        (
            "Linkloop",
            "mailto:leave@linkloop.example?subject=unsubscribe",
            "a message to leave@linkloop.example",
        ),
    ],
)
def test_unsubscribe_opens_nothing_until_the_address_has_been_shown(app, opened, name, address, told):
    go_to(app, name)
    app.press("X")
    assert told in app.texts() and app.dialog.findChild(QPlainTextEdit).toPlainText() == address
    app.press("Esc")
    assert opened == []
    app.press("X", "Return")
    assert opened == [address]


def test_unsubscribe_names_the_real_host(open_window, library):
    address = "<https://bank.example@other.example/stop>"
    add_mail(library, {"Inbox": [mail(sender='"<b>News</b>" <news@example.org>', list_unsubscribe=address)]})
    app = open_window(library)
    go_to(app, "<b>News</b>")
    app.press("X")
    assert "a page at other.example." in app.texts()


def test_a_sender_without_an_address_cannot_be_left_and_a_list_cannot_be_pinned(app):
    go_to(app, "Alder Street Neighbors")
    app.press("Shift+P")
    assert not app.dialog
    app.page.list.select_row([entry.text for entry in app.page.list.entries].index("Heron Post"))
    app.press("X")
    assert not app.dialog


def test_without_bulk_mail_the_page_says_so_and_its_keys_do_nothing(open_window, library):
    (message,) = add_mail(library, {"Inbox": [mail()]})
    app = open_window(library)
    app.press("Ctrl+8")
    app.until(lambda: "No bulk mail" in app.texts())
    app.press("Del", "E", "X")
    assert app.paths_of(message) == ["Inbox"] and not app.dialog
