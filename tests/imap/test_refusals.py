"""Whichever command a server refuses for now, nothing is lost, nothing goes back, and nothing spins."""

from contextlib import suppress
from itertools import count

import pytest

from mailassist.errors import UserError
from mailassist.sources.imap.server import SignInFailed
from mailassist.store.outbox import failed_moves

THROTTLED = "NO Request is throttled. Suggested Backoff Time: 1 milliseconds"


@pytest.mark.parametrize(
    ("server", "answer", "times"),
    [
        ("modern", "NO Not just now", 1),
        ("modern", "BAD Command Error. 12", 1000),
        ("no move", THROTTLED, 1000),
        ("no move", "NO [UNAVAILABLE] Backend down", 1),
    ],
)
def test_each_command_of_a_sync_is_refused_in_turn(new_account, library, server, answer, times):
    account = new_account(server).fill({"Inbox": "a", "A": "", "B": "b"})
    account.sync()
    ids, sent = [account.message("a"), account.message("b")], account.wire.commands
    for first in count(1):
        target = "AB"[first % 2]
        account.fill({"Inbox": f"new{first}"}).file("a", target)
        sent.clear()
        refused = range(first + 1, first + 1 + times)
        account.wire.before = lambda command, refused=refused: answer if len(sent) in refused else None
        with suppress(UserError):
            try:
                account.sync()
            except SignInFailed:
                pytest.fail(f"{sent[first]} signed the user out")
        commands = list(sent)
        assert times == 1 or len(commands) <= first + (2 if answer == THROTTLED else 40), commands
        account.wire.before = lambda command: None
        account.sync()
        held = account.on_server()
        assert (account.shown(), failed_moves(library)) == (held, []), commands[: first + 1]
        assert " ".join(held.values()).split().count("a") == 1 and "a" in held[target].split()
        assert [account.message("a"), account.message("b")] == ids
        if len(commands) <= first:
            assert first > 10
            break
