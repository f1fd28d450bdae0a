import pytest

from mailassist.services.flags import mark
from mailassist.store import outbox
from mailassist.store.mail import summaries
from tests.mailboxes import add_mail, mail


def flags_of(account, subject):
    (found,) = summaries(account.library, [account.message(subject)])
    return found.unread, found.flagged, found.answered


@pytest.mark.parametrize("path", ["Inbox", "Work"])
def test_other_clients_marks_are_followed_without_a_download(account_anywhere, path):
    account = account_anywhere.put(path, mail("a")).put(path, mail("b"), "\\Seen", "\\Flagged")
    account.sync()
    assert (flags_of(account, "a"), flags_of(account, "b")) == ((True, False, False), (False, True, False))
    account.other.add_flags(account.select(path, "a"), ["\\Seen", "\\Answered"])
    account.other.remove_flags(account.select(path, "b"), ["\\Flagged"])
    account.wire.commands.clear()
    assert account.sync().marked == 2
    assert (flags_of(account, "a"), flags_of(account, "b")) == ((False, False, True), (False, False, False))
    assert not any("BODY" in command for command in account.wire.commands)
    assert account.wire.changes() == []


def test_a_mark_shows_at_once_and_changes_that_flag_alone_on_every_copy(account_anywhere, command):
    raw = mail("a")
    account = account_anywhere.put("Inbox", raw).put("Work", raw, "\\Answered")
    account.sync()
    command("mark", account.message("a"), "--read")
    assert flags_of(account, "a") == (False, False, True)
    account.other.add_flags(account.select("Inbox", "a"), ["\\Flagged"])
    account.sync()
    assert [copy[2] for copy in account.copies()] == [{"\\Seen", "\\Flagged"}, {"\\Seen", "\\Answered"}]
    assert flags_of(account, "a") == (False, True, True)
    for path in ("Inbox", "Work"):
        account.other.remove_flags(account.select(path, "a"), ["\\Seen"])
    account.sync()
    assert flags_of(account, "a") == (True, True, True)


def test_a_mark_finds_a_message_that_has_been_moved(any_account, library):
    any_account.fill({"Inbox": "a b", "Work": "", "Home": ""}).sync()
    any_account.file("a", "Work")
    mark(library, [any_account.message("a"), any_account.message("b")], flagged=True)
    any_account.move_elsewhere("b", "Inbox", "Home")
    any_account.sync()
    assert any_account.on_server("FLAGGED UNDELETED") == {"Work": "a", "Home": "b"}
    assert not outbox.has_open(library, any_account.id)


@pytest.mark.parametrize(
    ("answer", "is_kept"), [("NO Busy", True), ("NO [NOPERM] Denied", False), ("OK Ignored", False)]
)
def test_a_refused_mark_is_kept_unless_that_is_final(account, library, answer, is_kept):
    account.fill({"Inbox": "a"}).sync()
    mark(library, [account.message("a")], flagged=True)
    account.wire.before = lambda command: answer if command.startswith("UID STORE") else None
    assert account.sync().notes
    assert flags_of(account, "a")[1] == outbox.has_open(library, account.id) == is_kept


def test_imported_mail_is_marked_in_the_library_alone(library, command):
    (message,) = add_mail(library, {"Inbox": [mail()]})
    command("mark", message, fails=True)
    command("mark", message, "--unread", "--flag")
    (listed,) = command("list", "--json")
    assert (listed["unread"], listed["flagged"]) == (True, True)
    assert not outbox.has_open(library, 1)
