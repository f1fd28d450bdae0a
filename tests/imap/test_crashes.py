"""However a sync ends, no message is lost or duplicated."""

import random
import subprocess
import sys
from contextlib import suppress
from itertools import count

import pytest

from mailassist.errors import UserError
from mailassist.services import filing
from mailassist.store import outbox

FOLDERS = ["Inbox", "Work", "Home"]


def interrupt(account, moment, is_due, action=lambda: None):
    """Cuts the line once, just before or after the first command that `is_due`. Returns that command."""
    struck = []

    def strike(command):
        if struck or not is_due(command):
            return None
        struck.append(command)
        action()
        return "cut"

    account.wire.before = account.wire.after = lambda command: None
    setattr(account.wire, moment, strike)
    return struck


def at_command(number):
    numbers = count()
    return lambda command: next(numbers) == number


def killed_sync(account, moment, is_due):
    """Runs the real command, and kills it."""
    struck = interrupt(account, moment, is_due, lambda: (process.kill(), process.wait()))
    command = [sys.executable, "-m", "mailassist", "--library", account.library.folder, "sync"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    process.wait()
    return struck


def cut_sync(account, moment, is_due):
    struck = interrupt(account, moment, is_due)
    with suppress(UserError):
        account.sync()
    return struck


def recover(account):
    interrupt(account, "before", lambda command: False)
    return account.sync()


def test_the_line_is_cut_after_every_command_of_a_move(any_account, library):
    """A cut before a command leaves the server as a cut after the one before it does."""
    any_account.fill({"Inbox": "a b", "Work": ""}).sync()
    states = set()
    for number in count():
        target = ["Work", "Inbox"][number % 2]
        any_account.file("a b", target)
        struck = cut_sync(any_account, "after", at_command(number))
        states.add(library.value("SELECT state FROM moves ORDER BY id DESC"))
        assert recover(any_account).failures == [], struck
        which = "ALL" if any_account.other.has_capability("UIDPLUS") else "UNDELETED"
        assert any_account.shown() == any_account.on_server(which) == {target: "a b"}, struck
        if not struck or "done" in states:
            break
    assert states == {"pending", "started", "done"}


@pytest.mark.parametrize(
    ("server", "moment", "command", "state"),
    [
        ("modern", "after", "LIST", "pending"),
        ("modern", "after", "CREATE", "started"),
        ("modern", "before", "UID MOVE", "started"),
        ("modern", "after", "UID MOVE", "started"),
        ("modern", "before", "LOGOUT", "done"),
        ("no move", "after", "UID STORE", "started"),
        ("no move", "after", "UID EXPUNGE", "started"),
        ("old", "after", "UID COPY", "started"),
    ],
)
def test_the_process_is_killed(new_account, library, server, moment, command, state):
    account = new_account(server).fill({"Inbox": "a b"})
    account.sync()
    account.file("a", "New")
    assert killed_sync(account, moment, lambda sent: sent.startswith(command))
    assert library.value("SELECT state FROM moves") == state
    assert recover(account).failures == []
    which = "UNDELETED" if server == "old" else "ALL"
    assert account.shown() == account.on_server(which) == {"Inbox": "b", "New": "a"}


@pytest.mark.parametrize(("server", "seed"), [("modern", 0), ("no move", 1), ("old", 2)])
def test_filing_undoing_and_crashing_at_random_beside_another_client(new_account, library, server, seed):
    account, chance = new_account(server), random.Random(seed)
    ours, theirs = list("abcde"), list("xyz")
    account.fill({"Inbox": " ".join([*ours, *theirs, "flagged"]), "Work": "", "Home": ""})
    account.move_elsewhere("flagged", "Inbox", None, expunge=False)
    account.sync()
    wanted, history = dict.fromkeys(ours + theirs, "Inbox"), []

    def other_client_acts():
        subject, target = chance.choice(theirs), chance.choice(FOLDERS)
        if target != wanted[subject]:
            account.move_elsewhere(subject, wanted[subject], target, expunge=chance.random() < 0.5)
            wanted[subject] = target

    for step in range(10):
        for _ in range(chance.randint(1, 3)):
            if history and chance.random() < 0.35:
                filing.undo(library)
                wanted |= history.pop()
                continue
            subjects, target = chance.sample(ours, chance.randint(1, 3)), chance.choice([*FOLDERS, "New"])
            if account.file(" ".join(subjects), target):
                history.append({subject: wanted[subject] for subject in subjects})
                wanted |= dict.fromkeys(subjects, target)
        other_client_acts()
        crash = killed_sync if step == 5 else cut_sync
        crash(account, chance.choice(["before", "after"]), at_command(chance.randrange(5, 70)))
        held = " ".join(account.on_server().values()).split()
        assert set(held) == set(wanted)

    account.wire.before = lambda command: other_client_acts() if chance.random() < 0.1 else None
    account.wire.after = lambda command: None
    account.sync()
    recover(account)
    expected = {path: " ".join(sorted(s for s in wanted if wanted[s] == path)) for path in wanted.values()}
    assert account.on_server() == expected
    assert account.shown() == expected
    assert outbox.counts(library) == (0, 0)
    assert "flagged" in account.on_server("DELETED")["Inbox"]
    assert not {"EXPUNGE", "CLOSE"} & set(account.wire.changes())


def test_two_processes_at_once_send_a_move_once(new_account):
    account = new_account("old").fill({"Inbox": "a b", "Work": ""})
    account.sync()
    account.file("a", "Work")
    command = [sys.executable, "-m", "mailassist", "--library", account.library.folder, "sync"]
    rivals = []

    def start_a_rival(sent):
        if sent.startswith("UID COPY") and not rivals:
            rivals.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            with suppress(subprocess.TimeoutExpired):
                rivals[0].wait(1.5)

    account.wire.before = start_a_rival
    account.sync()
    assert rivals[0].wait() == 0
    assert account.on_server() == {"Inbox": "b", "Work": "a"}
