"""What the models learn from: digests, and what the user did with each message."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mailassist.mail.digest import Digest, Lesson
from mailassist.parallel import batches
from mailassist.records import Chooser, Role
from mailassist.store.library import Library, id_list
from mailassist.store.mail import IS_KEPT

_PAGE = 500
_DAY = 86_400
# Mail this young may simply be waiting. A filing made this much later was no sign of keeping up.
_GRACE = 7 * _DAY
_WITNESSES = 3  # One stray date proves nothing.
_PRESENT = "id NOT IN (SELECT message FROM gone)"
_LAST_FILING = """FROM moves JOIN batches ON batches.id = batch WHERE moves.message = {message}
    AND state NOT IN ('failed', 'cancelled') AND NOT undone AND reverses IS NULL
    ORDER BY moves.id DESC LIMIT 1"""


class Span(NamedTuple):
    """The dates between which the user was keeping up with their mail."""

    start: int = 0
    end: int = 0


class Decision(NamedTuple):
    message: int
    folders: list[int]  # Where the user put or left it. It is empty while they have not dealt with it.
    is_scored: bool
    is_filed: bool  # It is in an ordinary folder.


class Waiting(NamedTuple):
    """What bears on a message's verdict, apart from its text."""

    account: int
    flagged: bool
    kept: bool


def digests(library: Library, ids: Iterable[int]) -> Iterator[tuple[int, Digest]]:
    """Yields those that exist, in the order asked for. Short reads never hold back the log."""
    for page in batches(ids, _PAGE):
        rows = library.db.execute(
            """SELECT m.id, message_id, date, sender, sender_name, recipients, thread, list_id,
                   d.subject, body
               FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value
               CROSS JOIN digests AS d ON d.message = m.id""",
            (id_list(page),),
        ).fetchall()
        yield from ((row[0], Digest._make(row[1:])) for row in rows)


def lessons(library: Library, decided: Sequence[Decision]) -> Iterator[Lesson]:
    by_message = {each.message: each for each in decided}
    for message, digest in digests(library, by_message):
        yield Lesson(message, digest, by_message[message].folders, by_message[message].is_scored)


def passed_over(library: Library, account: int) -> Span:
    """Finds the dates of the inbox mail that the user saw and left, as against a backlog.

    They had seen a message if they dealt with mail from both before and after it. Clearing a backlog here
    does not show that, since search and Review pick mail from any time.
    """
    now = int(time.time())

    def furthest(order: str) -> list[int]:
        found = library.column(
            f"""SELECT (SELECT json_group_array(date) FROM (
                    SELECT date FROM placements AS p WHERE folder = f.id AND date < ?2 AND NOT automatic
                    AND coalesce((SELECT made_at < min(p.date + ?3, ?2 - ?4)
                        {_LAST_FILING.format(message="p.message")}), 1)
                    ORDER BY date {order} LIMIT ?5))
                FROM folders AS f WHERE account = ?1 AND coalesce(role IN ('archive', 'trash'), 1)""",
            *(account, now, _GRACE, _DAY, _WITNESSES),
        )
        return sorted(date for dates in found for date in json.loads(dates))

    oldest, newest = furthest("ASC"), furthest("DESC")
    if len(oldest) < _WITNESSES:
        return Span()
    return Span(oldest[_WITNESSES - 1], min(newest[-_WITNESSES], now - _GRACE))


def note_passed_over(library: Library, batch: int, until: int) -> None:
    """Records, for a filing that the model chose, which inbox mail had been passed over by then."""
    library.db.execute("UPDATE batches SET passed_over_until = ? WHERE id = ?", (until, batch))


def decisions(
    library: Library, account: int, passed: Span, ids: Iterable[int] | None = None
) -> Iterator[Decision]:
    """Yields what became of the account's incoming mail, or of those messages in it, newest first.

    Ties go by Message-ID, since the order of import would give the folder away.
    """
    roles = dict(library.db.execute("SELECT id, role FROM folders WHERE account = ?", (account,)))
    among = "?2 IS NULL" if ids is None else "id IN (SELECT value FROM json_each(?2))"
    ordered = library.column(
        f"""SELECT id FROM messages WHERE +account = ?1 AND {among}
            ORDER BY date DESC, message_id DESC, fingerprint DESC""",
        account,
        None if ids is None else id_list(ids),
    )
    for page in batches(ordered, _PAGE):
        rows = library.db.execute(
            f"""SELECT m.id, date,
                    (SELECT group_concat(iif(automatic, -folder, folder))
                     FROM placements WHERE message = m.id),
                    (SELECT json_array(chooser, source, target, passed_over_until)
                     {_LAST_FILING.format(message="m.id")})
                FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value""",
            (id_list(page),),
        ).fetchall()
        for message, date, placed, filing in rows:
            if placed and (found := _decision(message, date, placed, filing, roles, passed)):
                yield found


def _decision(
    message: int,
    date: int | None,
    placed: str,
    filing: str | None,
    roles: dict[int, Role | None],
    passed: Span,
) -> Decision | None:
    """`placed` lists the message's folders, and those that the model chose are negative."""
    own: dict[Role | None, list[int]] = {}
    for folder in map(int, placed.split(",")):
        if folder > 0:
            own.setdefault(roles.get(folder), []).append(folder)
    chooser, source, target, passed_until = json.loads(filing) if filing else (Chooser.USER, 0, 0, None)
    if None in own:
        return Decision(message, own[None], chooser != Chooser.GROUP, True)
    # What the model filed stays the evidence that it was, so that its guesses never confirm each other.
    if "-" in placed or (Chooser(chooser).is_model and own == {Role.ALL: [target]}):
        was_left = roles.get(source) == Role.INBOX and passed.start <= (date or -1) < min(
            passed_until or 0, passed.end
        )
        return Decision(message, [source] if was_left else [], True, False)
    if Role.INBOX in own:
        return Decision(
            message, own[Role.INBOX][:1] if passed.start <= (date or -1) < passed.end else [], True, False
        )
    if own.keys().isdisjoint((Role.SENT, Role.DRAFTS, Role.JUNK)):
        folders = own.get(Role.ARCHIVE) or own.get(Role.TRASH) or own[Role.ALL]
        return Decision(message, folders[:1], True, False)
    return None


def filed_ids(library: Library, account: int) -> list[int]:
    """Gives the mail that a person put in an ordinary folder, oldest first."""
    return [each.message for each in decisions(library, account, Span()) if each.is_filed][::-1]


def changed_ids(library: Library, since: int) -> list[int]:
    """Gives the messages that arrived, moved or went after `last_change` was `since`."""
    return library.column("SELECT DISTINCT message FROM placement_changes WHERE id > ?", since)


def ids_between(library: Library, account: int, one: Span, other: Span) -> list[int]:
    """Gives the inbox mail that may be within one span and not the other."""
    return [
        message
        for ends in zip(one, other, strict=True)
        for message in library.column(
            """SELECT message FROM folders CROSS JOIN placements ON folder = id
               WHERE account = ? AND role = 'inbox' AND date >= ? AND date < ?""",
            account,
            *sorted(ends),
        )
    ]


def waiting(library: Library, ids: Iterable[int]) -> dict[int, Waiting]:
    """Leaves out mail that no longer exists."""
    rows = library.db.execute(
        f"""SELECT id, account, flagged, {IS_KEPT.format(message="messages.id")} FROM messages
            WHERE id IN (SELECT value FROM json_each(?)) AND {_PRESENT}""",
        (id_list(ids),),
    )
    return {message: Waiting(account, bool(flagged), bool(kept)) for message, account, flagged, kept in rows}


def newest_ids(library: Library, limit: int, before: int | None = None) -> list[int]:
    """Gives the newest of all mail, filed or not, or of that older than a date. The oldest comes first."""
    return library.column(
        f"""SELECT id FROM messages WHERE (?2 IS NULL OR date < ?2) AND {_PRESENT}
            ORDER BY date DESC, message_id DESC, fingerprint DESC LIMIT ?1""",
        limit,
        before,
    )[::-1]


def ids_after(library: Library, message: int) -> list[int]:
    """Gives the messages added since that one."""
    return library.column("SELECT id FROM messages WHERE id > ?", message)


def mark_well_filed(library: Library, ids: Iterable[int]) -> None:
    library.db.execute(
        """INSERT OR IGNORE INTO well_filed SELECT message, folder FROM placements
           WHERE message IN (SELECT value FROM json_each(?))""",
        (id_list(ids),),
    )


def well_filed_ids(library: Library) -> set[int]:
    """Gives the mail that the user has said is right where it still is."""
    return set(library.column("SELECT message FROM well_filed JOIN placements USING (message, folder)"))
