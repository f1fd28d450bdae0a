"""The journal of filings. One transaction changes what is shown and records the moves."""

import json
import time
from collections.abc import Iterable

from mailassist.records import Batch, Chooser, Move, PastFiling
from mailassist.store.folders import place, placements_of, unplace
from mailassist.store.library import Library

_STANDING = "state NOT IN ('failed', 'cancelled')"
_MOVE = "message, source, target, leaves_source, joins_target, was_automatic"

# For other queries: the user has filed this message here, and that filing stands.
FILED_BY_USER = f"""EXISTS (SELECT 1 FROM moves JOIN batches ON batches.id = batch
    WHERE moves.message = {{message}} AND {_STANDING} AND NOT undone AND reverses IS NULL)"""


def record(library: Library, moves: Iterable[Move], chooser: Chooser) -> Batch:
    with library.transaction():
        batch = _open_batch(library, chooser, reverses=None)
        for move in moves:
            _show(library, move, chooser.is_model)
            _append(library, batch, move)
        return batch_by_id(library, batch)


def reverse(library: Library, batch: int) -> Batch:
    """Takes a batch back. Returns it with the moves that could still be reversed."""
    with library.transaction():
        reversal = _open_batch(library, Chooser.USER, reverses=batch)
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
    made_at, chooser, undone = library.db.execute(
        "SELECT made_at, chooser, undone FROM batches WHERE id = ?", (batch,)
    ).fetchone()
    rows = library.db.execute(f"SELECT {_MOVE} FROM moves WHERE batch = ? ORDER BY id", (batch,))
    return Batch(batch, made_at, Chooser(chooser), bool(undone), [Move(*row) for row in rows])


def _open_batch(library: Library, chooser: Chooser, reverses: int | None) -> int:
    insert = "INSERT INTO batches (made_at, chooser, automatic, reverses) VALUES (?, ?, ?, ?) RETURNING id"
    return int(library.value(insert, int(time.time()), chooser, chooser is Chooser.AUTOMATIC, reverses))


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


def past_filings(library: Library, limit: int) -> list[PastFiling]:
    """Newest first."""
    rows = library.db.execute(
        """WITH brief AS (
               SELECT b.id, made_at, automatic, undone, count(DISTINCT message) AS messages,
                   min(message) AS first,
                   json_group_array(DISTINCT source) AS sources, json_group_array(DISTINCT target) AS targets,
                   sum(state IN ('pending', 'started')) AS waiting, sum(state = 'failed') AS failed
               FROM (SELECT * FROM batches WHERE reverses IS NULL ORDER BY id DESC LIMIT ?) AS b
               CROSS JOIN moves ON batch = b.id GROUP BY b.id)
           SELECT brief.id, made_at, automatic, undone, messages, first, subject,
               sources, targets, waiting, failed
           FROM brief CROSS JOIN messages AS m ON m.id = first ORDER BY brief.id DESC""",
        (limit,),
    )
    return [PastFiling._make((*row[:7], json.loads(row[7]), json.loads(row[8]), *row[9:])) for row in rows]
