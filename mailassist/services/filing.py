"""Files, archives, trashes or keeps messages, and takes filings back."""

from collections.abc import Iterable, Sequence

from mailassist.errors import UserError
from mailassist.progress import Progress, reported, silent
from mailassist.records import Batch, Change, Chooser, Folder, Move, Proposal, Role
from mailassist.services.folders import create_folder, limits_of, redo_changes
from mailassist.store import journal
from mailassist.store.folders import all_folders, confirm, ensure_folder, folder_by_id, placements_of
from mailassist.store.lessons import mark_well_filed, note_passed_over, passed_over
from mailassist.store.library import Library
from mailassist.store.mail import clear_kept, ids_in_folder, require, set_kept


def file_messages(
    library: Library,
    filings: Iterable[tuple[int, int]],
    *,
    source: int | None = None,
    chooser: Chooser = Chooser.USER,
    progress: Progress = silent,
) -> Batch | None:
    """Moves each (message, target folder) as one step of undo. None if all were in place already.

    A message leaves `source` when that is given and is not All Mail. Otherwise it leaves the inbox or,
    if it is not there, the folders that it is filed in.
    """
    targets = dict(filings)
    with library.transaction():
        folders = {folder.id: folder for folder in all_folders(library)}
        moves: list[Move] = []
        for message in reported(require(library, targets), "Checking", len(targets), progress):
            target = folders.get(targets[message.id])
            if target is None:
                raise UserError("That folder no longer exists. Choose another.")
            if target.account != message.account:
                raise UserError(f"{target.path} belongs to another account. Choose one of this account's.")
            if target.is_view:
                raise UserError(str(limits_of(library, target).receive))
            held_by = placements_of(library, message.id)
            joins = target.id not in held_by
            if not joins and not chooser.is_model:
                confirm(library, message.id, target.id)
            for origin in _origins([folders[folder] for folder in held_by], source):
                leaves = origin.role is not Role.ALL and (origin.is_label or not target.is_label)
                if origin.id != target.id and (leaves or joins):
                    moves.append(Move(message.id, origin.id, target.id, leaves, joins, held_by[origin.id]))
                    joins = False
        if not moves:
            return None
        batch = journal.record(library, moves, chooser, progress=progress)
        if chooser.is_model:
            accounts = {folders[move.target].account for move in moves}
            note_passed_over(library, batch.id, max(passed_over(library, each).end for each in accounts))
        return batch


def file_by_role(
    library: Library,
    ids: Iterable[int],
    role: Role,
    source: int | None = None,
    chooser: Chooser = Chooser.USER,
    progress: Progress = silent,
) -> Batch | None:
    """Moves each message to its account's Archive, Trash or Junk, which is created if there is none."""
    with library.transaction():
        messages = require(library, ids)
        targets = {account: _role_folder(library, account, role) for account in {m.account for m in messages}}
        filings = [(message.id, targets[message.account]) for message in messages]
        return file_messages(library, filings, source=source, chooser=chooser, progress=progress)


def folder_with_role(folders: Iterable[Folder], account: int, role: Role) -> Folder | None:
    """The account's own folder for a role. Gmail has no Archive, and archives into All Mail."""
    roles: list[Role] = [role, Role.ALL] if role is Role.ARCHIVE else [role]
    found = [folder for folder in folders if folder.account == account and folder.role in roles]
    found = [folder for folder in found if not folder.is_view]
    # Folders inside Trash share its role, and a second client may have left a Trash of its own.
    outermost = [
        each for each in found if not any(each != other and each.is_within(other.path) for other in found)
    ]
    return min(outermost, key=lambda each: (roles.index(each.role or role), -each.size), default=None)


def keep(library: Library, ids: Iterable[int], until: int | None = None) -> None:
    """Leaves messages out of Review and of all filing in bulk, for good or until a moment."""
    with library.transaction():
        set_kept(library, [message.id for message in require(library, ids)], until)


def unkeep(library: Library, ids: Iterable[int]) -> None:
    with library.transaction():
        clear_kept(library, ids)


def confirm_folder(library: Library, ids: Iterable[int]) -> None:
    """Remembers that these messages are right where they are, so that they never look misfiled again."""
    with library.transaction():
        mark_well_filed(library, ids)


def accept_proposals(
    library: Library, folder: int, proposals: Sequence[Proposal], progress: Progress = silent
) -> Batch | None:
    """Creates the folders and files their mail, as one step of undo. Mail filed in the meantime stays."""
    with library.transaction():
        account, unsorted = folder_by_id(library, folder).account, set(ids_in_folder(library, folder))
        filings = []
        for proposal in proposals:
            if messages := [message for message in proposal.messages if message in unsorted]:
                target = create_folder(library, account, proposal.name).id
                filings += [(message, target) for message in messages]
        return file_messages(library, filings, source=folder, chooser=Chooser.GROUP, progress=progress)


def undo(library: Library, batch: int | None = None, progress: Progress = silent) -> Batch:
    """Takes back the given filing, or the user's last. Returns it with the moves that were reversed."""
    with library.transaction():
        batch = batch or journal.last_standing(library)
        if batch is None or journal.batch_by_id(library, batch).undone:
            raise UserError("There is nothing to undo.")
        return journal.reverse(library, batch, progress)


def redo(library: Library, undone: Batch, progress: Progress = silent) -> Batch | None:
    """Does again what `undo` returned."""
    if any(change.kind is not Change.CREATE for change in undone.changes):
        return redo_changes(library, undone.changes, progress)
    sources = {move.source for move in undone.moves}
    filings = [(move.message, move.target) for move in undone.moves]
    source = sources.pop() if len(sources) == 1 else None
    chooser = Chooser.ACCEPTED if undone.chooser.is_model else undone.chooser
    with library.transaction():
        for change in undone.changes:
            made = folder_by_id(library, change.folder, even_removed=True)
            ensure_folder(library, made.account, made.path, for_filing=True)
        return file_messages(library, filings, source=source, chooser=chooser, progress=progress)


def _role_folder(library: Library, account: int, role: Role) -> int:
    folders = all_folders(library)
    if found := folder_with_role(folders, account, role):
        return found.id
    return ensure_folder(library, account, role.title(), for_filing=True)


def _origins(held_by: list[Folder], source: int | None) -> list[Folder]:
    return (
        [folder for folder in held_by if folder.id == source and folder.role is not Role.ALL]
        or [folder for folder in held_by if folder.role is Role.INBOX]
        or [folder for folder in held_by if folder.role is None and not folder.is_label]
        or [folder for folder in held_by if folder.role is not Role.ALL and not folder.is_label]
        or held_by
    )
