"""Marks mail read, unread or flagged when the user asks."""

from collections.abc import Iterable

from mailassist.records import Flags
from mailassist.store.flags import record_mark
from mailassist.store.library import Library
from mailassist.store.mail import require, set_flags


def mark(
    library: Library, ids: Iterable[int], *, unread: bool | None = None, flagged: bool | None = None
) -> None:
    """Shows the marks at once, and leaves them for the next sync to send. None leaves a flag as it is."""
    with library.transaction():
        messages = [each.id for each in require(library, ids)]
        set_flags(library, dict.fromkeys(messages, Flags(unread, flagged)))
        for flag, wanted in (("unread", unread), ("flagged", flagged)):
            if wanted is not None:
                record_mark(library, messages, flag, wanted)
