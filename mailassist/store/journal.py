"""The journal of filings and of changes to folders. One transaction changes what is shown and records it."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mailassist.progress import Progress, reported, silent
from mailassist.records import Batch, Change, Chooser, FolderChange, Move, PastFiling
from mailassist.store import folders
from mailassist.store.folders import place, placements_of, unplace
from mailassist.store.library import Library, id_list

_STANDING = "state NOT IN ('failed', 'cancelled')"
_OPEN = "state IN ('pending', 'started')"
_MOVE = "message, source, target, leaves_source, joins_target, was_automatic"
_CHANGE = "folder, kind, old_path, new_path, merged_into"

# For other queries: a message's filings that stand, and whether it has any.
STANDING_FILINGS = f"""FROM moves JOIN batches ON batches.id = batch
    WHERE moves.message = {{message}} AND {_STANDING} AND NOT undone AND reverses IS NULL"""
FILED_BY_USER = f"EXISTS (SELECT 1 {STANDING_FILINGS})"


def record(
    library: Library,
    moves: Sequence[Move],
    chooser: Chooser,
    changes: Sequence[FolderChange] = (),
    progress: Progress = silent,
) -> Batch:
    """Makes the moves and then the changes to folders, as one step of undo."""
    with library.transaction():
        batch = _open_batch(library, chooser, reverses=None)
        _record_creations(library, batch, {move.target for move in moves})
        for move in reported(moves, "Moving", len(moves), progress):
            # A merge says nothing about the model's filings in it, so they stay no lessons.
            _show(library, move, move.was_automatic if changes else chooser.is_model)
            _append(library, batch, move)
        for change in changes:
            _make_change(library, batch, change)
        return batch_by_id(library, batch)


def reverse(library: Library, batch: int, progress: Progress = silent) -> Batch:
    """Takes a batch back. Returns it with the moves and changes that could still be reversed."""
    with library.transaction():
        reversal = _open_batch(library, Chooser.USER, reverses=batch)
        changes = _reverse_changes(library, batch, reversal)
        moves = _reverse_moves(library, batch, reversal, progress)
        for change in changes:
            if change.kind is Change.CREATE and _is_unused(library, change.folder):
                path = folders.folder_by_id(library, change.folder).path
                _make_change(library, reversal, FolderChange(change.folder, Change.DELETE, path, path))
        library.db.execute("UPDATE batches SET undone = 1 WHERE id = ?", (batch,))
        return batch_by_id(library, batch)._replace(moves=moves, changes=changes)


def _reverse_moves(library: Library, batch: int, reversal: int, progress: Progress) -> list[Move]:
    rows = library.db.execute(
        f"SELECT id, state, {_MOVE} FROM moves WHERE batch = ? AND {_STANDING} ORDER BY id DESC", (batch,)
    ).fetchall()
    reversed_moves = []
    for row, state, *fields in reported(rows, "Moving back", len(rows), progress):
        move = Move(*fields)
        held_by = placements_of(library, move.message)
        if move.target not in held_by:
            continue  # It has moved on since, and that later choice stands.
        joins_source = move.leaves_source and move.source not in held_by
        back = Move(move.message, move.target, move.source, move.joins_target, joins_source)
        _show(library, back, move.was_automatic)
        if state == "pending" and not _has_later_move(library, move.message, row):
            library.db.execute("UPDATE moves SET state = 'cancelled' WHERE id = ?", (row,))
        else:
            _append(library, reversal, back)
        reversed_moves.append(move)
    return reversed_moves[::-1]


def _reverse_changes(library: Library, batch: int, reversal: int) -> list[FolderChange]:
    """Brings deleted folders back, and then gives renamed ones their old paths, parents first."""
    rows = library.db.execute(
        f"""SELECT id, state, pins, {_CHANGE} FROM folder_changes WHERE batch = ?
            AND ({_STANDING} OR merged_into) ORDER BY kind != 'delete', id""",
        (batch,),
    ).fetchall()
    # Later changes start from where these end, so these must then still be carried out.
    is_last = not library.value(f"SELECT 1 FROM folder_changes WHERE batch > ? AND {_OPEN}", batch)
    reversed_changes = []
    for row, state, pins, *fields in rows:
        change = _change(fields)
        folder = folders.folder_by_id(library, change.folder, even_removed=True)
        if change.kind is Change.DELETE:
            if folders.is_removed(library, folder.id):
                folders.set_path(
                    library, folder.id, folders.free_path(library, folder.account, change.old_path)
                )
            folders.show_folder(library, folder.id)
            if change.merged_into:
                folders.move_pins(library, json.loads(pins), change.merged_into, folder.id)
        elif change.kind is Change.RENAME:
            if folder.path != change.new_path:
                continue  # It has been renamed again since.
            path = folders.free_path(library, folder.account, change.old_path)
            if state == "pending" and is_last and path == change.old_path:
                folders.set_path(library, folder.id, path)
                library.db.execute("UPDATE folder_changes SET state = 'cancelled' WHERE id = ?", (row,))
            else:
                _make_change(library, reversal, FolderChange(folder.id, Change.RENAME, folder.path, path))
        reversed_changes.append(change)
    return reversed_changes


def _record_creations(library: Library, batch: int, targets: Iterable[int]) -> None:
    made = "made_for_filing AND id IN (SELECT value FROM json_each(?1))"
    library.db.execute(
        f"""INSERT INTO folder_changes (batch, {_CHANGE}, pins, state)
            SELECT ?2, id, 'create', path, path, NULL, '[]', 'done' FROM folders WHERE {made} AND size = 0""",
        (given := id_list(targets), batch),
    )
    library.db.execute(f"UPDATE folders SET made_for_filing = 0 WHERE {made}", (given,))


def _is_unused(library: Library, folder: int) -> bool:
    """Says whether a folder is still shown, and holds no mail, subfolder or setting."""
    return bool(
        library.value(
            """SELECT 1 FROM folders AS f WHERE id = ? AND size = 0 AND removed_at IS NULL
               AND id NOT IN (SELECT folder FROM pins UNION SELECT folder FROM automatic_folders)
               AND NOT EXISTS (SELECT 1 FROM folders WHERE account = f.account AND removed_at IS NULL
                               AND substr(path, 1, length(f.path) + 1) = f.path || '/')""",
            folder,
        )
    )


def _make_change(library: Library, batch: int, change: FolderChange) -> None:
    pins = folders.senders_pinned_to(library, change.folder) if change.merged_into else []
    if change.kind is Change.RENAME:
        folders.set_path(library, change.folder, change.new_path)
    else:
        folders.move_pins(library, pins, change.folder, change.merged_into or change.folder)
        folders.remove_folder(library, change.folder, change.merged_into)
    # A server needs to hear of it only if it has the folder, or is about to.
    is_for_server = library.value(
        f"""SELECT 1 FROM mailboxes WHERE folder = ?1
            UNION ALL SELECT 1 FROM moves INDEXED BY open_moves WHERE {_OPEN} AND target = ?1 LIMIT 1""",
        change.folder,
    )
    library.db.execute(
        f"INSERT INTO folder_changes (batch, {_CHANGE}, pins, state) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (batch, *change, json.dumps(pins), "pending" if is_for_server else "done"),
    )


def _change(row: Sequence[Any]) -> FolderChange:
    return FolderChange(row[0], Change(row[1]), *row[2:])


def last_standing(library: Library) -> int | None:
    """Returns the user's newest step that has not been undone."""
    batch: int | None = library.value(
        f"""SELECT id FROM batches WHERE reverses IS NULL AND NOT undone AND NOT automatic
            AND (EXISTS (SELECT 1 FROM moves WHERE batch = batches.id AND {_STANDING}) OR EXISTS (
                SELECT 1 FROM folder_changes WHERE batch = batches.id AND kind != 'create' AND {_STANDING}))
            ORDER BY id DESC LIMIT 1"""
    )
    return batch


def batch_by_id(library: Library, batch: int) -> Batch:
    made_at, chooser, undone = library.db.execute(
        "SELECT made_at, chooser, undone FROM batches WHERE id = ?", (batch,)
    ).fetchone()
    rows = library.db.execute(f"SELECT {_MOVE} FROM moves WHERE batch = ? ORDER BY id", (batch,))
    moves = [Move(*row) for row in rows]
    rows = library.db.execute(f"SELECT {_CHANGE} FROM folder_changes WHERE batch = ? ORDER BY id", (batch,))
    return Batch(batch, made_at, Chooser(chooser), bool(undone), moves, list(map(_change, rows)))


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
    """Lists filings and changes to folders, newest first."""
    newest = "(SELECT * FROM batches WHERE reverses IS NULL ORDER BY id DESC LIMIT ?) AS b"
    changes, states = defaultdict(list), defaultdict(list)
    query = f"SELECT b.id, state, {_CHANGE} FROM {newest} CROSS JOIN folder_changes ON batch = b.id"
    for batch, state, *fields in library.db.execute(f"{query} WHERE kind != 'create'", (limit,)).fetchall():
        changes[batch].append(_change(fields))
        states[batch].append(state)
    rows = library.db.execute(
        f"""WITH brief AS (
               SELECT b.id, made_at, automatic, undone, count(DISTINCT message) AS messages,
                   min(message) AS first,
                   json_group_array(DISTINCT source) AS sources, json_group_array(DISTINCT target) AS targets,
                   total(state IN ('pending', 'started')) AS waiting, total(state = 'failed') AS failed
               FROM {newest} LEFT JOIN moves ON batch = b.id GROUP BY b.id)
           SELECT brief.id, made_at, automatic, undone, messages, first, coalesce(subject, ''),
               sources, targets, waiting, failed
           FROM brief LEFT JOIN messages AS m ON m.id = first ORDER BY brief.id DESC""",
        (limit,),
    )
    filings = []
    for *start, sources, targets, waiting, failed in rows:
        own = states[start[0]]
        folders = ([each for each in json.loads(listed) if each] for listed in (sources, targets))
        counts = int(waiting) + own.count("pending") + own.count("started"), int(failed) + own.count("failed")
        filings.append(PastFiling._make((*start, *folders, *counts, changes[start[0]])))
    return [filing for filing in filings if filing.messages or filing.changes]
