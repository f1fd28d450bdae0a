"""Parses messages into the rows that are stored, and parses again those that an earlier version stored."""

import re
from collections.abc import Iterator
from contextlib import closing

from mailassist.errors import UserError
from mailassist.mail.digest import digest_of
from mailassist.mail.flags import flags_in
from mailassist.mail.headers import one_line, split_message
from mailassist.mail.message import ENCRYPTED, Message
from mailassist.mail.parsing import parse_message
from mailassist.parallel import batches, map_ahead
from mailassist.progress import Progress
from mailassist.records import Flags
from mailassist.store.library import Library, id_list
from mailassist.store.mail import MessageRow, Rows, set_flags, update_rows
from mailassist.store.packing import pack, unpack
from mailassist.store.search import indexed_text

_PREVIEW_LENGTH = 140
# Links and ruled lines would fill a preview without saying anything. The engine skips to the first set.
_CLUTTER = re.compile(
    r"[-_=*<(\[h](?:(?<=[-_=*])[-_=*]{3,}|(?:(?<=h)|(?<=[<(\[]) ?h)ttps?://\S++(?: [>)\]])?)"
)
_MESSAGES, _BYTES = 250, 1_000_000
_WORTH_PROCESSES = 2_000

# A message's id, its packed original, its date, and whether it came from a file.
_Stored = tuple[int, bytes, int | None, bool]


def rows_of(raw: bytes, fallback_date: int | None = None) -> Rows:
    message = parse_message(raw, fallback_date)
    digest = digest_of(message)
    listed = MessageRow(
        message.message_id,
        message.date,
        message.sender.address,
        message.sender.name,
        message.subject,
        _preview(message),
        message.has_attachments,
        message.bulk or None,
        message.problem,
    )
    tokens = (digest.recipients, digest.thread, digest.list_id, digest.subject, digest.body)
    return Rows(message.fingerprint, listed, pack(raw), tokens, indexed_text(message))


def _preview(message: Message) -> str:
    opening = message.body[: _PREVIEW_LENGTH * 4]
    if any(mark in opening for mark in ("://", "----", "____", "====", "****")):
        opening = _CLUTTER.sub(" ", message.body[: _PREVIEW_LENGTH * 10]).strip()[: len(opening)] or opening
    if not opening.strip():
        opening = "Encrypted message" if message.problem == ENCRYPTED else " ".join(message.attachments)
    return one_line(" ".join(opening.split())[:_PREVIEW_LENGTH])


def reread_outdated(library: Library, progress: Progress) -> None:
    """Each batch is one transaction, so it may be stopped at any time, or run by two processes at once."""
    waiting = library.column("SELECT message FROM outdated ORDER BY message")
    packed = batches(_stored(library, waiting), _MESSAGES, _BYTES, lambda row: len(row[1]))
    tasks = (([row[0] for row in batch], batch, sum(len(row[1]) for row in batch)) for batch in packed)
    done = 0
    progress("Upgrading the library", done, len(waiting))
    parsed = map_ahead(_read, tasks, len(waiting) >= _WORTH_PROCESSES, library.is_shared)
    with library.bulk_writes(), closing(parsed) as results:
        for ids, read in results:
            with library.transaction():
                query = "SELECT message FROM outdated WHERE message IN (SELECT value FROM json_each(?))"
                still = [message for message in library.column(query, id_list(ids)) if message in read]
                set_flags(library, {each: read[each][1] for each in still if read[each][1] != Flags()})
                library.db.execute(f"DELETE FROM outdated WHERE message IN ({query})", (id_list(ids),))
                update_rows(library, {message: read[message][0] for message in still})
            done += len(ids)
            progress("Upgrading the library", done, len(waiting))
    with library.transaction():
        library.db.execute("DELETE FROM outdated")  # Any that are left have lost their originals.


def _stored(library: Library, ids: list[int]) -> Iterator[_Stored]:
    query = """SELECT message, packed, date, NOT remote FROM outdated JOIN packed_originals USING (message)
        JOIN messages ON messages.id = message JOIN accounts ON accounts.id = account WHERE message = ?"""
    for message in ids:
        yield from library.db.execute(query, (message,)).fetchall()


def _read(batch: list[_Stored]) -> dict[int, tuple[Rows, Flags]]:
    read = {}
    for message, packed, date, is_imported in batch:
        try:
            raw = unpack(packed)
        except UserError:
            continue  # It stays as it was until its source replaces it.
        # On a server, such headers are left over from wherever the message was before.
        flags = flags_in(split_message(raw)[0]) if is_imported else Flags()
        read[message] = rows_of(raw, date)._replace(packed=b""), flags
    return read
