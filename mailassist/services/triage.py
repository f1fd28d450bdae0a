"""Helps to finish an inbox: lists what is left, keeps mail with a way back, and starts replies."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from mailassist.errors import UserError
from mailassist.mail.addresses import parse_sender
from mailassist.mail.headers import REPLY_PREFIX, one_line, split_message, unfolded
from mailassist.mail.parsing import parse_message
from mailassist.services.filing import keep, unkeep
from mailassist.store.journal import last_standing
from mailassist.store.library import Library
from mailassist.store.mail import folder_ids, original, summaries
from mailassist.store.triage import Mark as Mark
from mailassist.store.triage import kept_ids, marked_ids
from mailassist.store.triage import kept_until as kept_until
from mailassist.store.triage import mailing_lists as mailing_lists

_LONGEST_LINK = 1900  # Windows passes no longer address to a mail client.
_LONGEST_FIELD = 700
_ADDRESS = re.compile(r"[^\s@,;<>]{1,64}@[^\s@,;<>]{1,190}")


class Keeping(NamedTuple):
    """One use of Keep. It moves nothing, so the journal does not hold it."""

    messages: list[int]
    kept: bool  # This is false when the user has stopped keeping them.
    until: int | None
    before: dict[int, int | None]
    after_batch: int  # This is the newest filing that stood then, which orders it among the steps of undo.


def listed_ids(
    library: Library, folder: int, only: Mark | None = None, kept_last: bool = False, limit: int = -1
) -> np.ndarray:
    """Lists a folder newest first. With `kept_last`, what the user has yet to deal with comes first."""
    ids = marked_ids(library, folder, only) if only else folder_ids(library, folder, limit)
    if kept_last and len(kept := kept_ids(library)):
        is_kept = np.isin(ids, kept)
        return np.concatenate([ids[~is_kept], ids[is_kept]])
    return ids


def set_keeping(library: Library, ids: Sequence[int], kept: bool, until: int | None = None) -> Keeping:
    with library.transaction():
        keeping = Keeping(list(ids), kept, until, kept_until(library, ids), last_standing(library) or 0)
        keep(library, ids, until) if kept else unkeep(library, ids)
    return keeping


def undo_keeping(library: Library, keeping: Keeping) -> None:
    with library.transaction():
        unkeep(library, keeping.messages)
        for message in summaries(library, keeping.before):
            keep(library, [message.id], keeping.before[message.id])


def reply_link(library: Library, message: int) -> str:
    """Makes the mailto address that has a mail client start a reply, quoting as much as fits.

    Every part is percent-encoded, so nothing in the message can add a recipient, a header or an attachment.
    """
    raw = original(library, message)
    parsed = parse_message(raw)
    reply_to = parse_sender(unfolded(split_message(raw)[0].get(b"reply-to", b""))).address
    address = next(filter(_ADDRESS.fullmatch, (reply_to, parsed.sender.address)), None)
    if address is None:
        raise UserError("This message has no address to reply to.")
    subject = parsed.subject if re.match(REPLY_PREFIX, parsed.subject, re.I) else f"Re: {parsed.subject}"
    link = f"mailto:{quote(address, safe='@')}?subject={_encoded(one_line(subject), _LONGEST_FIELD)}"
    if parsed.message_id and len(earlier := quote(f"<{parsed.message_id}>", safe="")) < _LONGEST_FIELD:
        link += f"&In-Reply-To={earlier}"
    quoted = "".join(f"\r\n> {one_line(line)}" for line in parsed.body[:_LONGEST_LINK].strip().splitlines())
    return f"{link}&body=%0D%0A{_encoded(quoted, _LONGEST_LINK - len(link) - 12)}" if quoted else link


def _encoded(text: str, room: int) -> str:
    """Percent-encodes as many whole characters as fit."""
    encoded = ""
    for character in text:
        if len(longer := encoded + quote(character, safe="", errors="replace")) > room:
            break
        encoded = longer
    return encoded
