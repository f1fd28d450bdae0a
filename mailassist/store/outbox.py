"""The journal as the server's side sees it: what is still to be sent, and what failed."""

import json
from collections.abc import Collection, Iterable
from contextlib import closing
from typing import NamedTuple

from mailassist.records import Change, ListedMove
from mailassist.store.flags import newest_mark
from mailassist.store.folders import free_path, place, set_path, show_folder, unplace
from mailassist.store.library import Library, id_list
from mailassist.store.remote import messages_at, unsettle

_OPEN = "state IN ('pending', 'started')"
_OPEN_MOVES = f"""moves INDEXED BY open_moves CROSS JOIN folders AS origin ON origin.id = source
    WHERE {_OPEN}"""
_OPEN_CHANGES = f"""folder_changes AS change INDEXED BY open_folder_changes
    CROSS JOIN folders ON folders.id = folder WHERE {_OPEN}"""
_MOVE_IN_WORDS = """origin.account, message, (SELECT subject FROM messages WHERE id = message),
    origin.path, (SELECT path FROM folders WHERE id = target)"""
_CHANGE_IN_WORDS = """account, 0, iif(kind = 'rename', 'Renaming the folder', 'Deleting the folder'),
    old_path, iif(kind = 'rename', new_path, '')"""
_FAILURE = "failed_moves (account, message, subject, source, target, reason)"


class OpenMove(NamedTuple):
    row: int
    was_started: bool  # so some of it may have happened already
    interruptions: int
    refusals: int
    is_automatic: bool


class MoveGroup(NamedTuple):
    """Moves that one command can make."""

    source: int
    target: int
    leaves_source: bool
    moves: dict[int, OpenMove]  # by message


class UndoneMove(NamedTuple):
    twins: set[int]  # the UIDs at which its target held the message already
    replaced_twin: bool


class OpenFolderChange(NamedTuple):
    row: int
    folder: int
    kind: Change
    old_path: str
    new_path: str
    is_undo: bool


def has_open(library: Library, account: int) -> bool:
    """Says whether any move, mark or change to a folder is still to be sent."""
    return newest_open(library, account) > 0


def newest_open(library: Library, account: int) -> int:
    """Returns a number that grows whenever there is more to send, and is 0 when there is nothing."""
    move = library.value(
        f"SELECT moves.id FROM {_OPEN_MOVES} AND account = ? ORDER BY 1 DESC LIMIT 1", account
    )
    change = library.value(f"SELECT max(change.id) FROM {_OPEN_CHANGES} AND account = ?", account)
    return (move or 0) + (change or 0) + newest_mark(library, account)


def start_next_group(
    library: Library, account: int, passed_over: Collection[int], size: int
) -> MoveGroup | None:
    """Commits the oldest open move, and those like it, as started. Undo can no longer cancel them."""
    if not has_open(library, account):
        return None
    query = f"""SELECT source, target, leaves_source, message, moves.id, state = 'started', attempts,
            refusals, (SELECT automatic FROM batches WHERE id = batch)
        FROM {_OPEN_MOVES} AND account = ? ORDER BY moves.id"""
    group, seen = None, set(passed_over)
    with library.transaction():
        with closing(library.db.execute(query, (account,))) as rows:
            for source, target, leaves, message, *move in rows:
                if message in seen:  # A message's moves must keep their order.
                    continue
                seen.add(message)
                group = group or MoveGroup(source, target, bool(leaves), {})
                if group[:3] == (source, target, leaves):
                    group.moves[message] = OpenMove(*move)
                if len(group.moves) == size:
                    break
        if group:
            _update(library, group.moves.values(), "state = 'started', attempts = attempts + 1")
    return group


def record_copies(library: Library, group: MoveGroup) -> dict[int, set[tuple[int, int]]]:
    """Returns each message's (folder, UID)s as they were noted when its move was first tried."""
    given = id_list(move.row for move in group.moves.values())
    with library.transaction():
        library.db.execute(
            """UPDATE moves SET copies = (SELECT json_group_array(json_array(folder, uid))
                                          FROM live_locations WHERE message = moves.message)
               WHERE copies IS NULL AND id IN (SELECT value FROM json_each(?))""",
            (given,),
        )
    query = "SELECT message, copies FROM moves WHERE id IN (SELECT value FROM json_each(?))"
    rows = library.db.execute(query, (given,))
    return {message: {(folder, uid) for folder, uid in json.loads(copies)} for message, copies in rows}


def record_replaced_twins(library: Library, moves: Iterable[OpenMove]) -> None:
    with library.transaction():
        _update(library, moves, "replaced_twin = 1")


def undone_move(library: Library, row: int) -> UndoneMove | None:
    """Returns what was noted of the move that this one undoes, if there is one."""
    found = library.db.execute(
        """SELECT undone.target, undone.copies, undone.replaced_twin
           FROM moves AS this JOIN batches ON batches.id = this.batch
           JOIN moves AS undone INDEXED BY moves_by_message ON undone.message = this.message
           WHERE this.id = ? AND undone.batch = reverses AND undone.source = this.target
           AND undone.copies NOT NULL""",
        (row,),
    ).fetchone()
    if found is None:
        return None
    target, copies, replaced_twin = found
    return UndoneMove({uid for folder, uid in json.loads(copies) if folder == target}, bool(replaced_twin))


def finish_moves(library: Library, moves: Iterable[OpenMove]) -> None:
    _update(library, moves, "state = 'done'")


def postpone_move(library: Library, move: OpenMove, *, is_untouched: bool, was_refused: bool) -> None:
    """Keeps a move for later. While the server is untouched by it, undo can cancel it again."""
    change = f"attempts = attempts - 1, refusals = refusals + {int(was_refused)}"
    _update(library, [move], change + ", state = 'pending', copies = NULL" * is_untouched)


def onward_move(library: Library, row: int) -> int | None:
    """Returns the open move that starts where this one ends."""
    onward: int | None = library.value(
        """SELECT min(later.id) FROM moves AS this JOIN moves AS later
           ON later.message = this.message AND later.source = this.target AND later.id > this.id
           WHERE this.id = ? AND later.state IN ('pending', 'started')""",
        row,
    )
    return onward


def fail_move(library: Library, row: int, reason: str) -> None:
    """Puts the message back, unless the user has since sent it on: that move then starts from here."""
    library.db.execute("UPDATE moves SET state = 'failed', error = ? WHERE id = ?", (reason, row))
    library.db.execute(
        f"""INSERT INTO {_FAILURE} SELECT {_MOVE_IN_WORDS}, ?
            FROM moves JOIN folders AS origin ON origin.id = source WHERE moves.id = ?""",
        (reason, row),
    )
    message, source, target, leaves, joins, was_automatic = library.db.execute(
        "SELECT message, source, target, leaves_source, joins_target, was_automatic FROM moves WHERE id = ?",
        (row,),
    ).fetchone()
    unsettle(library, [message])
    onward = onward_move(library, row)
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


def start_next_folder_change(library: Library, account: int) -> OpenFolderChange | None:
    """Commits the oldest open change as started, unless it is a deletion that still waits for moves."""
    if not library.value(f"SELECT 1 FROM {_OPEN_CHANGES} AND account = ? LIMIT 1", account):
        return None
    with library.transaction():
        row = library.db.execute(
            f"""SELECT change.id, folder, kind, old_path, new_path,
                    (SELECT reverses NOT NULL FROM batches WHERE id = batch)
                FROM {_OPEN_CHANGES} AND account = ? ORDER BY change.id LIMIT 1""",
            (account,),
        ).fetchone()
        if row is None:
            return None
        change = OpenFolderChange(row[0], row[1], Change(row[2]), *row[3:])
        in_use = f"SELECT 1 FROM {_OPEN_MOVES} AND ? IN (source, target) LIMIT 1"
        if change.kind is Change.DELETE and library.value(in_use, change.folder):
            return None
        _set_change_state(library, change, "started")
        return change


def path_to_create(library: Library, folder: int) -> str | None:
    """Returns the path that a new folder has at this point of the journal, or None if it is too early."""
    is_early = library.value(
        f"""SELECT 1 FROM {_OPEN_CHANGES} AND account = (SELECT account FROM folders WHERE id = ?1)
            AND batch < (SELECT min(batch) FROM {_OPEN_MOVES} AND target = ?1)""",
        folder,
    )
    then = library.value(f"SELECT old_path FROM {_OPEN_CHANGES} AND folder = ? ORDER BY change.id", folder)
    return None if is_early else then or library.value("SELECT path FROM folders WHERE id = ?", folder)


def finish_folder_change(library: Library, change: OpenFolderChange) -> None:
    _set_change_state(library, change, "done")


def postpone_folder_change(library: Library, change: OpenFolderChange) -> None:
    """Keeps a change for later, and lets undo cancel it again."""
    update = "UPDATE folder_changes SET state = 'pending' WHERE id = ? AND state = 'started'"
    library.db.execute(update, (change.row,))


def fail_folder_change(
    library: Library, change: OpenFolderChange, reason: str, subfolders: list[int]
) -> None:
    """Shows the folder as it was, and likewise the subfolders that were to be renamed along with it."""
    # Undo only tidies up after itself, and a folder that is in use after all is no failure.
    if not (change.is_undo and change.kind is Change.DELETE):
        library.db.execute(
            f"INSERT INTO {_FAILURE} SELECT {_CHANGE_IN_WORDS}, ? FROM {_OPEN_CHANGES} AND change.id = ?",
            (reason, change.row),
        )
    if change.kind is Change.DELETE:
        _set_change_state(library, change, "failed")
        show_folder(library, change.folder)
        return
    renames = library.db.execute(
        f"""SELECT change.id, account, folder, old_path, path = new_path FROM {_OPEN_CHANGES}
            AND kind = 'rename' AND batch = (SELECT batch FROM folder_changes WHERE id = ?)
            AND folder IN (SELECT value FROM json_each(?))""",
        (change.row, id_list([change.folder, *subfolders])),
    ).fetchall()
    for row, account, folder, old_path, is_latest in renames:
        library.db.execute("UPDATE folder_changes SET state = 'failed' WHERE id = ?", (row,))
        if is_latest:
            set_path(library, folder, free_path(library, account, old_path))


def pending_moves(library: Library) -> list[ListedMove]:
    """Lists the unsent moves, oldest first, and then the unsent changes to folders."""
    moves = f"SELECT moves.id, {_MOVE_IN_WORDS} FROM {_OPEN_MOVES} ORDER BY 1"
    changes = f"SELECT -change.id, {_CHANGE_IN_WORDS} FROM {_OPEN_CHANGES} ORDER BY change.id"
    return [ListedMove(*row) for query in (moves, changes) for row in library.db.execute(query)]


def failed_moves(library: Library, after: int = 0) -> list[ListedMove]:
    """Lists the failures that have not been dismissed, oldest first."""
    rows = library.db.execute("SELECT * FROM failed_moves WHERE id > ?", (after,))
    return [ListedMove(*row) for row in rows]


def last_failure(library: Library) -> int:
    return int(library.value("SELECT coalesce(max(id), 0) FROM failed_moves"))


def counts(library: Library) -> tuple[int, int]:
    """Says how many moves and changes to folders are pending, and how many have failed."""
    pending = library.value(f"SELECT count(*) FROM moves INDEXED BY open_moves WHERE {_OPEN}")
    pending += library.value(f"SELECT count(*) FROM {_OPEN_CHANGES}")
    return pending, library.value("SELECT count(*) FROM failed_moves")


def dismiss(library: Library, failures: Iterable[int]) -> None:
    with library.transaction():
        library.db.execute(
            "DELETE FROM failed_moves WHERE id IN (SELECT value FROM json_each(?))", (id_list(failures),)
        )


def _update(library: Library, moves: Iterable[OpenMove], change: str) -> None:
    library.db.execute(
        f"UPDATE moves SET {change} WHERE id IN (SELECT value FROM json_each(?))",
        (id_list(move.row for move in moves),),
    )


def _set_change_state(library: Library, change: OpenFolderChange, state: str) -> None:
    library.db.execute("UPDATE folder_changes SET state = ? WHERE id = ?", (state, change.row))
