"""The journal of filings. One transaction changes what is shown and records the moves."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from mailassist.store.library import Library
from mailassist.store.placements import place, placements_of, unplace


class Move(NamedTuple):
    message: int
    source: int
    target: int
    leaves_source: bool = True
    joins_target: bool = True
    was_automatic: bool = False


class Batch(NamedTuple):
    id: int
    made_at: int
    automatic: bool
    undone: bool
    moves: list[Move]

    @property
    def messages(self) -> list[int]:
        return list(dict.fromkeys(move.message for move in self.moves))


_STANDING = "state NOT IN ('failed', 'cancelled')"
_MOVE = "message, source, target, leaves_source, joins_target, was_automatic"

# For other queries: the user has filed this message here, and that filing stands.
FILED_BY_USER = f"""EXISTS (SELECT 1 FROM moves JOIN batches ON batches.id = batch
    WHERE moves.message = {{message}} AND {_STANDING} AND NOT undone AND reverses IS NULL)"""


def record(library: Library, moves: Iterable[Move], *, automatic: bool = False) -> Batch:
    with library.transaction():
        batch = _open_batch(library, automatic, reverses=None)
        for move in moves:
            _show(library, move, automatic)
            _append(library, batch, move)
        return batch_by_id(library, batch)


def reverse(library: Library, batch: int) -> Batch:
    """Takes a batch back. Returns it with the moves that could still be reversed."""
    with library.transaction():
        reversal = _open_batch(library, automatic=False, reverses=batch)
        rows = library.db.execute(
            f"SELECT id, state, {_MOVE} FROM moves WHERE batch = ? AND {_STANDING} ORDER BY id DESC", (batch,)
        ).fetchall()
        reversed_moves = []
        for row, state, *fields in rows:
            move = Move(*fields)
            held_by = placements_of(library, move.message)
            if move.target not in held_by:
                continue  # it has moved on since, and that later choice stands
            joins_source = move.leaves_source and move.source not in held_by
            back = Move(move.message, move.target, move.source, move.joins_target, joins_source)
            _show(library, back, move.was_automatic)
            if state == "pending" and not _has_later_move(library, move.message, row):
                library.db.execute("UPDATE moves SET state = 'cancelled' WHERE id = ?", (row,))
            else:
                _append(library, reversal, back)
            reversed_moves.append(move)
        library.db.execute("UPDATE batches SET undone = 1 WHERE id = ?", (batch,))
        return batch_by_id(library, batch)._replace(moves=reversed_moves[::-1])


def last_standing(library: Library) -> int | None:
    """The user's newest filing that has not been undone."""
    batch: int | None = library.value(
        f"""SELECT id FROM batches WHERE reverses IS NULL AND NOT undone AND NOT automatic
            AND EXISTS (SELECT 1 FROM moves WHERE batch = batches.id AND {_STANDING})
            ORDER BY id DESC LIMIT 1"""
    )
    return batch


def history(library: Library, limit: int) -> list[Batch]:
    """Newest first."""
    ids = library.column("SELECT id FROM batches WHERE reverses IS NULL ORDER BY id DESC LIMIT ?", limit)
    return [batch_by_id(library, batch) for batch in ids]


def batch_by_id(library: Library, batch: int) -> Batch:
    made_at, automatic, undone = library.db.execute(
        "SELECT made_at, automatic, undone FROM batches WHERE id = ?", (batch,)
    ).fetchone()
    rows = library.db.execute(f"SELECT {_MOVE} FROM moves WHERE batch = ? ORDER BY id", (batch,))
    return Batch(batch, made_at, bool(automatic), bool(undone), [Move(*row) for row in rows])


def _open_batch(library: Library, automatic: bool, reverses: int | None) -> int:
    insert = "INSERT INTO batches (made_at, automatic, reverses) VALUES (?, ?, ?) RETURNING id"
    return int(library.value(insert, int(time.time()), automatic, reverses))


def _show(library: Library, move: Move, automatic: bool) -> None:
    if move.joins_target:
        place(library, move.message, move.target, automatic=automatic)
    if move.leaves_source:
        unplace(library, move.message, move.source)


def _append(library: Library, batch: int, move: Move) -> None:
    library.db.execute(
        f"""INSERT INTO moves (batch, {_MOVE}, state) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (
                SELECT iif(remote, 'pending', 'done') FROM accounts JOIN folders ON account = accounts.id
                WHERE folders.id = ?3))""",
        (batch, *move),
    )


def _has_later_move(library: Library, message: int, row: int) -> bool:
    """A later move starts from where this one ends, so this one must still be carried out."""
    return bool(
        library.value(f"SELECT 1 FROM moves WHERE message = ? AND id > ? AND {_STANDING}", message, row)
    )
