"""Files messages, and takes filings back."""

from collections.abc import Iterable

from mailassist.errors import UserError
from mailassist.records import Batch, Chooser, Folder, Move, Role
from mailassist.store import journal
from mailassist.store.folders import all_folders, confirm, placements_of
from mailassist.store.library import Library
from mailassist.store.mail import require


def file_messages(
    library: Library,
    filings: Iterable[tuple[int, int]],
    *,
    source: int | None = None,
    chooser: Chooser = Chooser.USER,
) -> Batch | None:
    """Moves each (message, target folder) as one step of undo. None if all were in place already.

    A message leaves `source` when that is given and is not All Mail. Otherwise it leaves the inbox or,
    if it is not there, the folders that it is filed in.
    """
    targets = dict(filings)
    with library.transaction():
        folders = {folder.id: folder for folder in all_folders(library)}
        moves: list[Move] = []
        for message in require(library, targets):
            target = folders.get(targets[message.id])
            if target is None:
                raise UserError("That folder no longer exists. Choose another.")
            if target.account != message.account:
                raise UserError(f"{target.path} belongs to another account. Choose one of this account's.")
            held_by = placements_of(library, message.id)
            joins = target.id not in held_by
            if not joins and not chooser.is_model:
                confirm(library, message.id, target.id)
            for origin in _origins([folders[folder] for folder in held_by], source):
                leaves = origin.role is not Role.ALL
                if origin.id != target.id and (leaves or joins):
                    moves.append(Move(message.id, origin.id, target.id, leaves, joins, held_by[origin.id]))
                    joins = False
        return journal.record(library, moves, chooser) if moves else None


def undo(library: Library, batch: int | None = None) -> Batch:
    """Takes back the given filing, or the user's last. Returns it with the moves that were reversed."""
    with library.transaction():
        batch = batch or journal.last_standing(library)
        if batch is None or journal.batch_by_id(library, batch).undone:
            raise UserError("There is nothing to undo.")
        return journal.reverse(library, batch)


def redo(library: Library, undone: Batch) -> Batch | None:
    """Files again what `undo` returned."""
    sources = {move.source for move in undone.moves}
    filings = [(move.message, move.target) for move in undone.moves]
    source = sources.pop() if len(sources) == 1 else None
    chooser = Chooser.ACCEPTED if undone.chooser.is_model else undone.chooser
    return file_messages(library, filings, source=source, chooser=chooser)


def _origins(held_by: list[Folder], source: int | None) -> list[Folder]:
    return (
        [folder for folder in held_by if folder.id == source and folder.role is not Role.ALL]
        or [folder for folder in held_by if folder.role is Role.INBOX]
        or [folder for folder in held_by if folder.role is None]
        or [folder for folder in held_by if folder.role is not Role.ALL]
        or held_by
    )
