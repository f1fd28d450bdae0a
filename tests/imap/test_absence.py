"""What a server stops showing is hidden at once, and erased only after 30 days."""

import pytest

from mailassist.records import Chooser
from mailassist.services import filing
from mailassist.services.tags import add_tag, tagged_ids
from mailassist.sources.imap.backend import ImapBackend
from mailassist.sources.imap.session import ImapSession
from mailassist.store import gone, outbox, tags
from mailassist.store.cache import Cache
from mailassist.store.folders import all_folders, pin, pins, set_excluded
from mailassist.store.lessons import filed_ids
from mailassist.store.mail import all_ids, message_count
from tests.mailboxes import folder, mail


def leave_out(monkeypatch, name):
    def layout(backend, whole=ImapBackend.layout):
        found = whole(backend)
        return found._replace(mailboxes=[each for each in found.mailboxes if each.name != name])

    monkeypatch.setattr(ImapBackend, "layout", layout)


@pytest.mark.parametrize(
    "trouble", ["unlisted", "unreadable", "unlisted and unreadable", "denied", "no hits"]
)
@pytest.mark.parametrize("server", ["modern", "old"])
def test_a_folder_that_is_missing_once_costs_nothing(new_account, library, monkeypatch, server, trouble):
    def answer(command):
        if trouble == "no hits":
            return "OK Nothing" if "SEARCH" in command else None
        is_refused = "Work" in command and trouble != "unlisted"
        return ("NO [NONEXISTENT] Gone" if trouble == "denied" else "NO Busy") * is_refused

    account = new_account(server).fill({"Inbox": "a b", "Work": "c d"})
    account.sync()
    account.file("a", "Work")
    account.sync()
    add_tag(library, [account.message("c")], "mine")
    pin(library, "ada@example.org", folder(library, "Work"))
    set_excluded(library, folder(library, "Work").id, True)
    account.move_elsewhere("b", "Inbox", "Work")
    ids, work = sorted(all_ids(library)), folder(library, "Work")
    with monkeypatch.context() as once:
        if trouble.startswith(("unlisted", "denied")):
            leave_out(once, account.mailbox("Work"))
        account.wire.before = answer
        account.sync()
    account.wire.before = lambda command: None
    account.sync()
    assert account.shown() == {"Work": "a b c d"}
    assert (sorted(all_ids(library)), folder(library, "Work")) == (ids, work._replace(size=4))
    assert tagged_ids(library, "mine") == [account.message("c")]
    assert list(pins(library).values()) == [work.id]
    filing.undo(library)
    account.sync()
    assert account.on_server() == {"Inbox": "a", "Work": "b c d"}


@pytest.mark.parametrize("name", ["Work", "Home"])
def test_a_move_outlasts_a_folder_that_is_missing_once(account, library, monkeypatch, name):
    account.fill({"Work": "a", "Home": ""}).sync()
    account.file("a", "Home")
    with monkeypatch.context() as once:
        leave_out(once, name)
        account.wire.before = lambda command: "NO Busy" if name in command else None
        assert account.sync().failures == []
    account.wire.before = lambda command: None
    account.sync()
    assert account.shown() == account.on_server() == {"Home": "a"}


def test_missing_mail_stays_in_view_for_a_while_if_a_folder_cannot_be_read(account):
    account.fill({"Inbox": "a", "Work": ""}).sync()
    account.move_elsewhere("a", "Inbox", "Work")
    account.wire.before = lambda command: "NO Busy" if command == 'EXAMINE "Work"' else None
    assert [account.sync().removed for _ in range(3)] == [0, 0, 1]


def test_mail_that_is_gone_leaves_at_once_and_comes_back_as_it_was(account, library, command):
    raw = mail("a", "walrus")
    account.fill({"Inbox": [raw], "Work": "b"}).sync()
    message, other = account.message("a"), account.message("b")
    filing.file_messages(library, [(message, folder(library, "Work").id)], chooser=Chooser.AUTOMATIC)
    add_tag(library, [message], "mine")
    account.sync()
    account.move_elsewhere("a", "Work", None)
    assert account.sync().removed == 1
    assert (all_ids(library), message_count(library)) == ([other], 1)
    assert "mine" not in tags.sizes(library)
    assert command("search", "walrus", "--json") == command("automatic", "log", "--json") == []
    account.fill({"Work": [raw]}).sync()
    assert [each["id"] for each in command("search", "walrus tag:mine", "--json")] == [message]
    assert filed_ids(library, account.id) == [other]


def test_after_thirty_days_nothing_of_it_remains(account, library, command):
    account.fill({"Inbox": [mail("zyxwalrus", "qwertynarwhal"), mail("b")], "Work": "", "Old": ""}).sync()
    account.file("zyxwalrus", "Work")
    account.move_elsewhere("zyxwalrus", "Inbox", None, expunge=False)
    account.other.delete_folder("Old")
    account.sync()
    assert outbox.counts(library) == (0, 1)
    Cache(library).save("model", {})

    def age(seconds):
        library.db.execute("UPDATE gone SET since = since - ?", (seconds,))
        library.db.execute("UPDATE folders SET removed_at = removed_at - ?", (seconds,))
        account.sync()
        return [
            library.value(f"SELECT count(*) FROM {table}") for table in ("messages", "folders", "batches")
        ]

    assert age(gone.KEPT_SECONDS - 3600) == [2, 3, 1]
    assert Cache(library).load("model") is not None
    assert age(7200) == [1, 2, 0]
    assert outbox.counts(library) == (0, 0)
    assert [each.path for each in all_folders(library)] == ["Inbox", "Work"]
    everything = b"".join(path.read_bytes() for path in library.folder.rglob("*") if path.is_file())
    assert not list(library.folder.rglob("*.npz"))
    assert b"walrus" not in everything and b"narwhal" not in everything


def test_mail_that_slides_out_of_a_limited_view_is_not_gone(new_account, monkeypatch):
    account = new_account("old").fill({"Inbox": "a b c"})
    account.sync()
    monkeypatch.setattr(ImapSession, "visible_limit", 3)
    account.move_elsewhere("a", "Inbox", None)
    account.other.expunge()
    assert account.fill({"Inbox": "d"}).sync().removed == 0
    assert account.shown() == {"Inbox": "a b c d"}


def test_a_server_that_delivers_nothing_for_now_has_no_message_blamed(account):
    account.fill({"Inbox": " ".join(f"m{number}" for number in range(60))})
    account.wire.before = lambda command: "NO Something odd" if "BODY.PEEK" in command else None
    account.wire.commands.clear()
    assert account.sync().skipped == 0
    assert len(account.wire.commands) < 30
    account.wire.before = lambda command: None
    assert account.sync().added == 60
