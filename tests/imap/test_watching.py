import json
import random
import signal
import subprocess
import sys
import time

import pytest

from mailassist.services.accounts import credentials_for
from mailassist.services.automatic import Precision, measure_precision, set_automatic
from mailassist.services.sync import watcher as watching
from mailassist.services.sync.events import State
from mailassist.services.sync.watcher import Watcher
from mailassist.sources.imap.session import ImapSession
from mailassist.store.folders import pin
from mailassist.store.lessons import filed_ids
from tests.imap.accounts import new_mail
from tests.mailboxes import about, filed_by_topic, folder


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def watch(library):
    started = []

    def start(account):
        events = []
        started.append(
            Watcher(library.folder, account.id, credentials_for(library, account.id), events.append)
        )
        started[0].start()
        eventually(lambda: events and events[-1].state is not State.SYNCING)
        return started[0], events

    yield start
    started[0].stop()
    started[0].join(5)
    assert not started[0].is_alive()


def test_idle_brings_mail_and_a_filing_goes_out_unprompted(account, watch):
    watch(account.fill({"Work": ""}))
    eventually(lambda: account.wire.commands[-1] == "IDLE")
    account.fill({"Inbox": "a b"})
    eventually(lambda: account.shown() == {"Inbox": "a b"})
    account.file("a", "Work")
    eventually(lambda: account.on_server() == {"Inbox": "b", "Work": "a"})
    account.move_elsewhere("b", "Inbox", "Work")
    eventually(lambda: account.shown() == {"Work": "a b"})


def test_a_server_without_idle_is_polled(new_account, watch, monkeypatch):
    monkeypatch.setattr(watching, "INBOX_SECONDS", 0.1)
    account = new_account("no move")
    watch(account)
    account.fill({"Inbox": "a"})
    eventually(lambda: account.shown() == {"Inbox": "a"})
    assert "IDLE" not in account.wire.commands


def test_it_reconnects_ever_more_slowly_and_catches_up(account, watch, monkeypatch):
    monkeypatch.setattr(watching, "FIRST_RETRY_SECONDS", 0.02)
    watcher, events = watch(account.fill({"Work": "w"}))
    account.wire.is_down = True
    eventually(lambda: sum(event.state is State.OFFLINE for event in events) >= 3)
    assert watcher._delay >= 0.16
    account.fill({"Inbox": "a"}).file("w", "Inbox")
    account.wire.is_down = False
    eventually(lambda: account.shown() == account.on_server() == {"Inbox": "a w"})


@pytest.fixture
def waits(monkeypatch):
    """The (rest, seconds) of each wait between syncs, on a clock that runs a hundred times as fast."""
    for name in ("TICK_SECONDS", "FIRST_RETRY_SECONDS", "INBOX_SECONDS"):
        monkeypatch.setattr(watching, name, getattr(watching, name) / 100)
    noted, wait = [], Watcher._wait
    monkeypatch.setattr(Watcher, "_wait", lambda *given: (noted.append(given[3:]), wait(*given))[1])
    return noted


def test_a_move_that_is_put_off_is_tried_ever_more_slowly_and_then_arrives(account, watch, waits):
    account.fill({"Inbox": "a", "Work": ""}).sync()
    account.file("a", "Work")
    account.wire.before = lambda command: "NO Server Unavailable. 15" if "MOVE" in command else None
    watch(account)
    eventually(lambda: len(waits) >= 5)
    assert [seconds for _, seconds in waits[:5]] == [0.02, 0.04, 0.08, 0.16, 0.3]
    account.wire.before = lambda command: None
    eventually(lambda: account.on_server() == {"Work": "a"})


def test_a_server_that_keeps_announcing_nothing_makes_no_spin(account, watch, waits, monkeypatch):
    monkeypatch.setattr(ImapSession, "idle", lambda *_: None)
    monkeypatch.setattr(watching, "INBOX_SECONDS", 30)
    watch(account)
    eventually(lambda: len(waits) >= 6)
    assert [rest for rest, _ in waits[:6]] == [0.0025 * 2**power for power in range(6)]


def test_a_server_that_hangs_up_on_idle_is_polled(account, watch, waits):
    account.wire.before = lambda command: "cut" if command == "IDLE" else None
    watch(account)
    eventually(lambda: account.wire.commands.count("IDLE") == 3 and len(waits) >= 6)
    account.fill({"Inbox": "a"})
    eventually(lambda: account.shown() == {"Inbox": "a"})
    assert account.wire.commands.count("IDLE") == 3


def test_it_pauses_for_as_long_as_a_throttling_server_asks(account, watch, waits):
    throttled = "NO Request is throttled. Suggested Backoff Time: 90000 milliseconds"
    account.wire.before = lambda command: throttled if command.startswith("LIST") else None
    _, events = watch(account)
    time.sleep(0.2)
    assert [event.state for event in events if event.state is not State.SYNCING] == [State.OFFLINE]


def test_a_refused_password_is_not_tried_again_until_asked(account, watch, monkeypatch):
    monkeypatch.setattr(watching, "FIRST_RETRY_SECONDS", 0.01)
    account.wire.before = lambda command: "NO [AUTHENTICATIONFAILED] No" if "LOGIN" in command else None
    watcher, events = watch(account)
    time.sleep(0.2)
    assert [event.state for event in events] == [State.SYNCING, State.SIGNED_OUT]
    account.wire.before = lambda command: None
    watcher.wake()
    eventually(lambda: events[-1].state is State.WAITING)


@pytest.fixture
def pinned(account, library):
    """Mail from Ada is sure to belong in Work, and mail from Bo in Home."""
    account.fill({"Inbox": "old", "Work": "", "Home": ""}).sync()
    pin(library, "ada@example.org", folder(library, "Work"))
    pin(library, "bo@example.org", folder(library, "Home"))
    return account


def test_automatic_filing_is_off_by_default(pinned):
    pinned.fill({"Inbox": "a"}).sync()
    assert pinned.wire.changes() == []


def test_only_sure_new_mail_for_a_chosen_folder_is_filed_and_undo_is_final(pinned, library, command):
    set_automatic(library, folder(library, "Work"), True, also_unread=True)
    others = [
        new_mail("bo", sender="bo@example.org"),
        new_mail("unsure", "Who knows", sender="cy@example.net"),
    ]
    assert pinned.fill({"Inbox": [new_mail("a"), *others]}).sync().filed == 1
    assert pinned.on_server() == {"Inbox": "bo old unsure", "Work": "a"}
    assert filed_ids(library, pinned.id) == []

    (entry,) = command("automatic", "log", "--json")
    assert (entry["subject"], entry["folder"], entry["state"]) == ("a", "Work", "filed")
    command("automatic", "undo", entry["id"])
    command("automatic", "undo", entry["id"], fails=True)
    command("automatic", "off", "Work")
    pinned.fill({"Inbox": [new_mail("b")]}).sync()
    assert pinned.on_server() == {"Inbox": "a b bo old unsure"}
    assert command("automatic", "log", "--json")[0]["state"] == "undone"


def test_sync_watch_files_without_the_window(pinned, library):
    set_automatic(library, folder(library, "Work"), True, also_unread=True)
    command = [sys.executable, "-m", "mailassist", "--library", library.folder, "sync", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["added"] == 0
            pinned.fill({"Inbox": [new_mail("a")]})
            assert json.loads(process.stdout.readline())["filed"] == 1
            process.send_signal(signal.SIGINT)
            assert (process.wait(20), process.stderr.read()) == (0, b"")
        finally:
            process.kill()
    assert pinned.on_server() == {"Inbox": "old", "Work": "a"}


def test_the_precision_counts_mistakes_and_is_shown_before_turning_it_on(account, library, command):
    folders = filed_by_topic(40)
    folders["Money"].append(about("Garden", random.Random(0)))
    account.fill(folders).sync()
    garden = measure_precision(library, account.id)[folder(library, "Garden").id]
    assert garden.right == garden.filed - 1 > 0
    assert str(garden) in command("automatic", "on", "Garden", fails=True).stderr
    assert library.value("SELECT count(*) FROM automatic_folders") == 0
    command("automatic", "on", "Inbox", "--yes", fails=True)
    command("automatic", "on", "Garden", "--yes")
    assert [each["folder"] for each in command("automatic", "--json") if each["on"]] == ["Garden"]


def test_one_mistake_never_rounds_to_perfect():
    assert str(Precision(1000, 999)) == "99% right (999 of 1,000)"
    assert str(Precision(3, 3)) == "100% right (3 of 3, too few to tell)"
