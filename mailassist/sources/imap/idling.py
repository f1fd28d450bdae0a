"""Waits for the server to announce a change in the open mailbox."""

import select
import time
from collections.abc import Callable

from imapclient.exceptions import IMAPClientError

from mailassist.sources.imap.session import Session

TICK_SECONDS = 0.25


def idle(session: Session, seconds: float, interrupted: Callable[[], bool]) -> None:
    """Returns when the server says anything, when `interrupted` holds, or when the time is up."""
    deadline = time.monotonic() + seconds
    with session.talking() as client:
        # Not imapclient's idle(), which fails on news already waiting and spins once the line is dead.
        imap, news = client._imap, False
        tag = imap._command("IDLE")
        while imap._get_response() is not None:
            news = True
            if imap.tagged_commands[tag]:
                raise IMAPClientError(f"IDLE failed: {imap.tagged_commands.pop(tag)[1]}")
        while not (news or interrupted() or time.monotonic() > deadline):
            news = bool(select.select([client.socket()], [], [], TICK_SECONDS)[0])
        imap.send(b"DONE\r\n")
        imap._command_complete("IDLE", tag)
