"""What the models learn from: digests, and what the user did with each message."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from mailassist.mail.digest import Digest, Lesson
from mailassist.parallel import batches
from mailassist.records import Chooser, Role
from mailassist.store.journal import STANDING_FILINGS
from mailassist.store.library import Library, id_list
from mailassist.store.mail import IS_KEPT

_PAGE = 500
_DAY = 86_400
# Mail this young may simply be waiting. A filing made this much later was no sign of keeping up.
_GRACE = 7 * _DAY
_WITNESSES = 3  # One stray date proves nothing.
_PRESENT = "id NOT IN (SELECT message FROM gone)"
_LAST_FILING = f"{STANDING_FILINGS} ORDER BY moves.id DESC LIMIT 1"


class DateRange(NamedTuple):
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


def passed_over(library: Library, account: int) -> DateRange:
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
        return DateRange()
    return DateRange(oldest[_WITNESSES - 1], min(newest[-_WITNESSES], now - _GRACE))


def note_passed_over(library: Library, batch: int, until: int) -> None:
    """Records, for a filing that the model chose, which inbox mail had been passed over by then."""
    library.db.execute("UPDATE batches SET passed_over_until = ? WHERE id = ?", (until, batch))


def decisions(
    library: Library, account: int, passed: DateRange, ids: Iterable[int] | None = None
) -> Iterator[Decision]:
    """Yields what became of the account's incoming mail, or of those messages in it, newest first.

    Ties go by Message-ID, since the order of import would give the folder away.
    """
    decider = _Decider(library, account, passed)
    among = "?2 IS NULL" if ids is None else "id IN (SELECT value FROM json_each(?2))"
    ordered = library.column(
        f"""SELECT id FROM messages WHERE +account = ?1 AND {among}
            ORDER BY date DESC, message_id DESC, fingerprint DESC""",
        account,
        None if ids is None else id_list(ids),
    )
    for page in batches(ordered, _PAGE):
        rows = library.db.execute(
            f"""SELECT m.id, date, flagged, unread, bulk, sender,
                    (SELECT group_concat(iif(automatic, -folder, folder))
                     FROM placements WHERE message = m.id),
                    (SELECT json_array(chooser, source, target, passed_over_until)
                     {_LAST_FILING.format(message="m.id")})
                FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value""",
            (id_list(page),),
        ).fetchall()
        yield from filter(None, (decider.decide(_Placed._make(row)) for row in rows))


class _Placed(NamedTuple):
    message: int
    date: int | None
    flagged: bool | None
    unread: bool | None
    bulk: str | None
    sender: str
    folders: str | None  # Those that the model chose are negative.
    filing: str | None  # The last one made here.


class _Decider:
    def __init__(self, library: Library, account: int, passed: DateRange) -> None:
        self._library, self._account, self._passed = library, account, passed
        self._roles = dict(library.db.execute("SELECT id, role FROM folders WHERE account = ?", (account,)))
        self._filed_until = cache(self._last_filed_elsewhere)

    def decide(self, mail: _Placed) -> Decision | None:
        """Gives None for mail that is gone, junk or the user's own."""
        if not mail.folders:
            return None
        own: dict[Role | None, list[int]] = {}
        for folder in map(int, mail.folders.split(",")):
            if folder > 0 and folder in self._roles:
                own.setdefault(self._roles[folder], []).append(folder)
        chooser, source, target, until = json.loads(mail.filing) if mail.filing else (Chooser.USER, 0, 0, 0)
        if None in own:
            return Decision(mail.message, own[None], chooser != Chooser.GROUP, True)
        # What the model filed stays the evidence that it was, so that its guesses never confirm each other.
        if "-" in mail.folders or (Chooser(chooser).is_model and own == {Role.ALL: [target]}):
            was_left = self._roles.get(source) == Role.INBOX and self._was_passed_over(mail, until or 0)
            folders = [source] if was_left else []
        elif Role.INBOX in own:
            folders = own[Role.INBOX] if self._was_passed_over(mail, self._passed.end) else []
        elif own and own.keys().isdisjoint((Role.SENT, Role.DRAFTS, Role.JUNK)):
            folders = own.get(Role.ARCHIVE) or own.get(Role.TRASH) or own[Role.ALL]
        else:
            return None
        return Decision(mail.message, folders[:1], True, False)

    def _was_passed_over(self, mail: _Placed, until: int) -> bool:
        if (
            mail.date is None
            or mail.flagged
            or not self._passed.start <= mail.date < min(until, self._passed.end)
        ):
            return False
        # People who keep up with the rest may let a list, or someone's unread mail, pile up to file later.
        if mail.bulk or mail.unread:
            last = self._filed_until(*(("bulk", mail.bulk) if mail.bulk else ("sender", mail.sender)))
            return last is None or mail.date <= last
        return True

    def _last_filed_elsewhere(self, column: str, value: str) -> int | None:
        """Gives the date up to which a list or a sender was filed in another client, if it ever was."""
        date: int | None = self._library.value(
            f"""SELECT date FROM messages AS m WHERE account = ? AND {column} = ? AND date < ?
                AND EXISTS (SELECT 1 FROM placements JOIN folders ON id = folder
                            WHERE message = m.id AND role IS NULL)
                AND NOT EXISTS (SELECT 1 FROM moves WHERE message = m.id)
                ORDER BY date DESC LIMIT 1 OFFSET ?""",
            *(self._account, value, int(time.time()), _WITNESSES - 1),
        )
        return date


def filed_ids(library: Library, account: int, newest: int | None = None) -> list[int]:
    """Gives the mail that a person put in an ordinary folder, oldest first."""
    filed = (each.message for each in decisions(library, account, DateRange()) if each.is_filed)
    return list(islice(filed, newest))[::-1]


def changed_ids(library: Library, since: int) -> list[int]:
    """Gives the messages that arrived, moved or went after `last_change` was `since`."""
    return library.column("SELECT DISTINCT message FROM placement_changes WHERE id > ?", since)


def ids_between(library: Library, account: int, one: DateRange, other: DateRange) -> list[int]:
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


def mark_well_filed(library: Library, ids: Iterable[int]) -> None:
    library.db.execute(
        """INSERT OR IGNORE INTO well_filed SELECT message, folder FROM placements
           WHERE message IN (SELECT value FROM json_each(?))""",
        (id_list(ids),),
    )


def well_filed_ids(library: Library) -> set[int]:
    """Gives the mail that the user has said is right where it still is."""
    return set(library.column("SELECT message FROM well_filed JOIN placements USING (message, folder)"))
