"""Reads again the mail that an earlier version parsed. It is the step of a migration that SQL cannot do."""

from collections.abc import Iterator
from contextlib import closing

from mailassist.errors import UserError
from mailassist.mail.flags import flags_in
from mailassist.mail.headers import split_message
from mailassist.parallel import batches, map_ahead
from mailassist.progress import Progress
from mailassist.records import Flags
from mailassist.store.library import Library, id_list
from mailassist.store.mail import Rows, rows_of, set_flags, update_rows
from mailassist.store.packing import unpack

_MESSAGES, _BYTES = 250, 1_000_000
_WORTH_PROCESSES = 2_000

# A message's id, its packed original, its date, and whether it came from a file.
_Stored = tuple[int, bytes, int | None, bool]


def reread_outdated(library: Library, progress: Progress) -> None:
    """Each batch is one transaction, so it may be stopped at any time, or run by two processes at once."""
    waiting = library.column("SELECT message FROM outdated ORDER BY message")
    packed = batches(_stored(library, waiting), _MESSAGES, _BYTES, lambda row: len(row[1]))
    tasks = (([row[0] for row in batch], batch, sum(len(row[1]) for row in batch)) for batch in packed)
    done = 0
    progress("Upgrading the library", done, len(waiting))
    with library.bulk_writes(), closing(map_ahead(_read, tasks, len(waiting) >= _WORTH_PROCESSES)) as results:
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
