"""The journal as the server's side sees it: moves still to be sent, and those that failed."""

from collections.abc import Iterable
from typing import NamedTuple

from mailassist.records import ListedMove
from mailassist.store.folders import place, unplace
from mailassist.store.library import Library, id_list
from mailassist.store.remote import messages_at, unsettle

_OPEN = "state IN ('pending', 'started')"
_OPEN_MOVES = "moves INDEXED BY open_moves CROSS JOIN folders AS origin ON origin.id = source"
_DESCRIBED = """origin.account, message, (SELECT subject FROM messages WHERE id = message),
    origin.path, (SELECT path FROM folders WHERE id = target)"""
_MAX_ERRAND = 500


class Errand(NamedTuple):
    """Moves that one command can make."""

    source: int
    target: int
    leaves_source: bool
    rows: dict[int, int]  # the journal's row for each message
    interruptions: int  # after one, some of it may have happened already


def has_open(library: Library, account: int) -> bool:
    return bool(library.value(f"SELECT 1 FROM {_OPEN_MOVES} WHERE {_OPEN} AND account = ? LIMIT 1", account))


def start_next(library: Library, account: int) -> Errand | None:
    """Commits the oldest open move, and those like it, as started. Undo can no longer cancel them."""
    if not has_open(library, account):
        return None
    with library.transaction():
        query = f"""SELECT moves.id, message, attempts, source, target, leaves_source FROM {_OPEN_MOVES}
            WHERE {_OPEN} AND account = ? ORDER BY moves.id"""
        route, rows, seen, interruptions = None, dict[int, int](), set(), 0
        for row, message, attempts, *its_route in library.db.execute(query, (account,)).fetchall():
            route = route or its_route
            # A message's moves must keep their order.
            if its_route == route and message not in seen and len(rows) < _MAX_ERRAND:
                rows[message], interruptions = row, max(interruptions, attempts)
            seen.add(message)
        if route is None:
            return None
        _update(library, rows.values(), "state = 'started', attempts = attempts + 1")
        return Errand(route[0], route[1], bool(route[2]), rows, interruptions)


def finish(library: Library, rows: Iterable[int]) -> None:
    _update(library, rows, "state = 'done'")


def fail(library: Library, row: int, reason: str) -> None:
    """Puts the message back, unless the user has since sent it on: that move then starts from here."""
    library.db.execute("UPDATE moves SET state = 'failed', error = ? WHERE id = ?", (reason, row))
    library.db.execute(
        f"""INSERT INTO failed_moves (account, message, subject, source, target, reason)
            SELECT {_DESCRIBED}, ? FROM moves JOIN folders AS origin ON origin.id = source
            WHERE moves.id = ?""",
        (reason, row),
    )
    message, source, target, leaves, joins, was_automatic = library.db.execute(
        "SELECT message, source, target, leaves_source, joins_target, was_automatic FROM moves WHERE id = ?",
        (row,),
    ).fetchone()
    unsettle(library, [message])
    onward = library.value(
        f"SELECT min(id) FROM moves WHERE message = ? AND source = ? AND {_OPEN}", message, target
    )
    if onward and not messages_at(library, target, [message]):
        library.db.execute(
            """UPDATE moves SET source = ?1, leaves_source = leaves_source AND ?2, was_automatic = ?3,
                   state = iif(target = ?1, 'cancelled', state) WHERE id = ?4""",
            (source, leaves, was_automatic, onward),
        )
    elif not onward:
        place(library, message, source, automatic=was_automatic)
        if joins:
            unplace(library, message, target)


def pending_moves(library: Library) -> list[ListedMove]:
    """Oldest first."""
    rows = library.db.execute(
        f"SELECT moves.id, {_DESCRIBED} FROM {_OPEN_MOVES} WHERE {_OPEN} ORDER BY moves.id"
    )
    return [ListedMove(*row) for row in rows]


def failed_moves(library: Library, after: int = 0) -> list[ListedMove]:
    """Oldest first, until they are dismissed."""
    return [
        ListedMove(*row) for row in library.db.execute("SELECT * FROM failed_moves WHERE id > ?", (after,))
    ]


def last_failure(library: Library) -> int:
    return int(library.value("SELECT coalesce(max(id), 0) FROM failed_moves"))


def counts(library: Library) -> tuple[int, int]:
    """How many moves are pending, and how many have failed."""
    pending = library.value(f"SELECT count(*) FROM moves INDEXED BY open_moves WHERE {_OPEN}")
    return pending, library.value("SELECT count(*) FROM failed_moves")


def dismiss(library: Library, failures: Iterable[int]) -> None:
    with library.transaction():
        library.db.execute(
            "DELETE FROM failed_moves WHERE id IN (SELECT value FROM json_each(?))", (id_list(failures),)
        )


def _update(library: Library, rows: Iterable[int], change: str) -> None:
    library.db.execute(
        f"UPDATE moves SET {change} WHERE id IN (SELECT value FROM json_each(?))", (id_list(rows),)
    )
