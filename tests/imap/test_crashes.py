"""However a sync ends, no message is lost or duplicated."""

import os
import random
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import pytest

from mailassist.errors import UserError
from mailassist.services import filing
from mailassist.store import outbox
from tests.mailboxes import mail

FOLDERS = ["Inbox", "Work", "Home"]
SEEDS = range(int(os.environ.get("MAILASSIST_TEST_SEEDS", 1)))  # Raise it for a longer search.
CHANGING_MAIL = ("UID MOVE", "UID COPY", "UID STORE", "UID EXPUNGE", "CREATE", "DELETE")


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


@pytest.mark.parametrize("command", ["UID COPY", "UID STORE"])
@pytest.mark.parametrize(
    ("source", "target", "after_copy", "after_flag"),
    [
        ("Work", "Home", {"Home": "a"}, {"Home": "a"}),
        ("Work", "Inbox", {"Work": "a"}, {"Work": "a"}),
        ("Work", "Trash", {"Work": "a", "Trash": "a"}, {"Trash": "a"}),
        ("Work", None, {"Work": "a"}, {}),
        ("Inbox", "Home", {"Home": "a"}, {"Work": "a"}),
        ("Inbox", "Work", {"Work": "a"}, {"Work": "a"}),
        ("Inbox", "Trash", {"Work": "a", "Trash": "a"}, {"Work": "a"}),
    ],
)
def test_another_client_acts_on_a_half_done_move(
    new_account, command, source, target, after_copy, after_flag
):
    account = new_account("no move").fill({"Inbox": "a", "Work": "", "Home": "", "Trash": ""})
    account.sync()
    account.file("a", "Work")
    assert cut_sync(account, "after", lambda sent: sent.startswith(command))
    account.move_elsewhere("a", source, target)
    recover(account)
    assert account.shown() == account.on_server() == (after_copy if command == "UID COPY" else after_flag)


@pytest.mark.parametrize(
    ("second", "after"), [("Home", {"Home": "a"}), ("Other", {"Home": "a", "Other": "a"})]
)
def test_another_client_moves_both_halves_of_a_move(new_account, second, after):
    account = new_account("no move").fill({"Inbox": "a", "Work": "", "Home": "", "Other": ""})
    account.sync()
    account.file("a", "Work")
    cut_sync(account, "after", lambda sent: sent.startswith("UID COPY"))
    account.move_elsewhere("a", "Inbox", "Home")
    account.move_elsewhere("a", "Work", second)
    recover(account)
    assert account.shown() == account.on_server() == after


def test_undo_makes_no_copy_of_a_twin_that_was_never_replaced(any_account, library):
    raw = mail("a")
    any_account.fill({"Inbox": [raw], "Work": [raw]}).sync()
    any_account.file("a", "Work")
    any_account.move_elsewhere("a", "Inbox", "Work")
    any_account.sync()
    filing.undo(library)
    any_account.sync()
    assert any_account.on_server() == {"Inbox": "a", "Work": "a"}


def test_a_flag_that_is_set_on_the_original_during_a_cut_is_kept(new_account):
    account = new_account("no move").fill({"Inbox": "a", "Work": ""})
    account.sync()
    account.file("a", "Work")
    cut_sync(account, "after", lambda sent: sent.startswith("UID COPY"))
    account.other.add_flags(account.select("Inbox", "a"), ["\\Flagged", "later"])
    recover(account)
    assert [copy[:3] for copy in account.copies()] == [("Work", "a", {"\\Flagged", "later"})]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("server", ["modern", "no move", "old", "Cyrus", "Courier"])
def test_filing_undoing_and_crashing_at_random_beside_another_client(new_account, library, server, seed):
    """Only mailassist moves `ours`, both clients move `shared`, and each of `twins` is there twice."""
    account, chance = new_account(server), random.Random(f"{server} {seed}")
    ours, shared, twins = list("abcd"), list("wxyz"), list("st")
    account.fill({"Inbox": "doomed", "Work": "", "Home": ""})
    account.move_elsewhere("doomed", "Inbox", None, expunge=False)
    keywords = [] if server == "Courier" else ["one", "two", "three"]  # Its own are off by default.
    for day, subject in enumerate(ours + shared + twins, 1):
        raw = mail(subject)
        for path in FOLDERS[: 1 + (subject in twins)]:
            flags = chance.sample(["\\Seen", "\\Flagged", "\\Answered", *keywords], 2)
            account.put(path, raw, *flags, date=datetime(2024, 1, day, tzinfo=UTC))
    account.sync()
    at_first, wanted, history = account.copies(), dict.fromkeys(ours, "Inbox"), []

    def other_client_acts():
        path, subject, *_ = chance.choice([copy for copy in account.copies() if copy[1] in shared + twins])
        account.move_elsewhere(subject, path, chance.choice([each for each in FOLDERS if each != path]))

    def facts(copies):
        return {(subject, fact) for _, subject, flags, date in copies for fact in (date, *flags)}

    for step in range(12):
        for _ in range(chance.randint(1, 3)):
            if history and chance.random() < 0.35:
                batch, before = history.pop()
                filing.undo(library, batch)
                wanted |= before
                continue
            subjects = chance.sample(ours + shared + twins, chance.randint(1, 4))
            target = chance.choice([*FOLDERS, "New"])
            if batch := account.file(" ".join(subjects), target):
                history.append((batch.id, {each: wanted[each] for each in subjects if each in ours}))
                wanted |= dict.fromkeys(history[-1][1], target)
        other_client_acts()
        is_due = at_command(chance.randrange(5, 120))
        if chance.random() < 0.5:
            is_due = lambda command: command.startswith(CHANGING_MAIL) and chance.random() < 0.4  # noqa: E731
        if step == 5:
            killed_sync(account, chance.choice(["before", "after"]), is_due)
        elif chance.random() < 0.25:
            account.wire.before = lambda command, is_due=is_due: "NO [UNAVAILABLE] Later" * is_due(command)
            account.wire.after = lambda command: None
            with suppress(UserError):
                account.sync()
        else:
            cut_sync(account, chance.choice(["before", "after"]), is_due)
        assert facts(account.copies()) == facts(at_first), step

    recover(account)
    recover(account)
    at_last = account.copies()
    assert facts(at_last) == facts(at_first)
    counts = Counter(subject for _, subject, *_ in at_last)
    assert [each for each in counts if counts[each] > 1 + (each in twins)] == []
    assert {subject: path for path, subject, *_ in at_last if subject in ours} == wanted
    held = {path: " ".join(sorted(set(subjects.split()))) for path, subjects in account.on_server().items()}
    assert account.shown() == held
    assert outbox.counts(library)[0] == 0
    assert "doomed" in account.on_server("DELETED")["Inbox"]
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
