"""Files, keeps, marks, undoes and redoes for every screen, and says each time where the mail went."""

from collections.abc import Sequence
from functools import partial
from posixpath import commonpath

from PySide6.QtCore import QObject, Signal

from mailassist.gui.calls import Failure, Task
from mailassist.gui.runner import Then
from mailassist.gui.session import Session
from mailassist.gui.text import day, messages, shortened, tr
from mailassist.progress import Progress
from mailassist.records import Batch, Change, Chooser, Folder, FolderChange, Role
from mailassist.services import filing
from mailassist.services.flags import mark
from mailassist.services.folders import folder_paths, merge_folder
from mailassist.services.library import Library, last_standing, summaries
from mailassist.services.triage import Keeping, set_keeping, undo_keeping

_LONGEST_SUBJECT = 36


class Filer(QObject):
    settled = Signal()  # nothing is waiting to be written
    restored = Signal(object)  # the ids that an undo brought back

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.pending = 0
        self._undone: list[Batch | Keeping] = []
        self._keepings: list[Keeping] = []  # Only the writing thread touches this, so it is in order.

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def file(
        self, ids: Sequence[int], to: int | Role, source: int | None = None, chooser: Chooser = Chooser.USER
    ) -> None:
        """Files in a folder, or in each account's own Archive, Trash or Junk."""
        if isinstance(to, Role):
            self.file_with(filing.file_by_role, ids, to, source, chooser, title=tr("Filing"))
        else:
            self.file_each([(message, to) for message in ids], chooser, source)

    def file_each(self, filings: list[tuple[int, int]], chooser: Chooser, source: int | None = None) -> None:
        self.file_with(
            partial(filing.file_messages, source=source, chooser=chooser), filings, title=tr("Filing")
        )

    def merge(self, folder: Folder, into: Folder) -> None:
        self.file_with(merge_folder, folder, into, title=tr("Merging"))

    def keep(self, ids: Sequence[int], kept: bool = True, until: int | None = None) -> None:
        self._undone.clear()
        self._write(_keep, self._keepings, ids, kept, until, then=self._announce_keeping)

    def mark(self, ids: Sequence[int], *, unread: bool | None = None, flagged: bool | None = None) -> None:
        self._session.write(partial(mark, unread=unread, flagged=flagged), ids)

    def file_with(self, task: Task, *arguments: object, title: str = "") -> None:
        """Runs a task that returns the Batch it filed, or None. With a title it is given `progress=`."""
        self._undone.clear()
        self._write(task, *arguments, then=self._announce, title=title)

    def undo(self, step: int | Keeping | None = None) -> None:
        """Takes back the given batch or use of Keep, or else the last of either."""
        self._write(_undo, self._keepings, step, then=self._announce_undone, title=tr("Undoing"))

    def redo(self) -> None:
        step = self._undone.pop() if self._undone else None
        if isinstance(step, Keeping):
            self._write(
                _keep, self._keepings, step.messages, step.kept, step.until, then=self._announce_keeping
            )
        elif step:
            self._write(filing.redo, step, then=self._announce, title=tr("Redoing"))

    def what(self, batch: Batch | Keeping) -> str:
        ids = batch.messages
        found = summaries(self._session.library, ids) if len(ids) == 1 else []
        if not found or not (subject := found[0].subject):
            return messages(len(ids))
        return tr("“{subject}”", subject=shortened(subject, _LONGEST_SUBJECT))

    def where(self, folders: set[int]) -> str:
        if len(folders) != 1:
            return tr("{n} folders", n=len(folders))
        # A folder that has been deleted still has a name in the history.
        return self._session.path(min(folders)) or folder_paths(self._session.library).get(min(folders), "")

    def _write(self, task: Task, *arguments: object, then: Then, title: str = "") -> None:
        def end(report: Then, result: object) -> None:
            self.pending -= 1
            report(result)
            if not self.pending:
                self.settled.emit()

        def refuse(failure: Failure) -> None:
            self._session.failed.emit(failure)

        self.pending += 1
        self._session.write(
            task,
            *arguments,
            then=partial(end, then),
            otherwise=partial(end, refuse),
            stopped=partial(end, self._session.notify, tr("Stopped. Nothing has moved.")),
            title=title,
        )

    def _announce(self, batch: Batch | None) -> None:
        if batch is None:
            self._session.notify(tr("Already in that folder"))
            return
        targets, folders = {move.target for move in batch.moves}, self._session.folders
        roles = {folders[each].role for each in targets if each in folders}
        what, where = self.what(batch), self.where(targets)
        if change := folder_change(batch.changes):
            text = change
        elif roles and roles <= {Role.ARCHIVE, Role.ALL}:
            text = tr("Archived {what}", what=what)
        elif roles and roles <= {Role.TRASH, Role.JUNK}:
            text = tr("Moved {what} to {folder}", what=what, folder=where)
        else:
            text = tr("Filed {what} in {folder}", what=what, folder=where)
        self._session.notify(text, tr("Undo"), partial(self.undo, batch.id))

    def _announce_keeping(self, keeping: Keeping) -> None:
        what = self.what(keeping)
        if not keeping.kept:
            text = tr("No longer keeping {what}", what=what)
        elif keeping.until:
            text = tr("Keeping {what} until {day}", what=what, day=day(keeping.until))
        else:
            text = tr("Keeping {what} in the inbox", what=what)
        self._session.notify(text, tr("Undo"), partial(self.undo, keeping))

    def _announce_undone(self, batch: Batch | Keeping | None) -> None:
        if batch is None:
            self._session.notify(tr("There is nothing to undo"))
        elif isinstance(batch, Keeping):
            self._undone.append(batch)
            self._session.notify(tr("Undid Keep for {what}", what=self.what(batch)), tr("Redo"), self.redo)
            self.restored.emit(batch.messages)
        elif change := folder_change(batch.changes):
            self._undone.append(batch)
            self._session.notify(tr("Undone: {change}", change=change), tr("Redo"), self.redo)
        elif not batch.moves:
            self._session.notify(tr("That has moved since, so it stays where it is"))
        else:
            self._undone.append(batch)
            where = self.where({move.source for move in batch.moves})
            text = tr("Moved {what} back to {folder}", what=self.what(batch), folder=where)
            self._session.notify(text, tr("Redo"), self.redo)
            self.restored.emit(batch.messages)


def folder_change(changes: list[FolderChange]) -> str:
    """Says which folder was merged, deleted or renamed, if any was. Its subfolders go without saying."""
    changes = [change for change in changes if change.kind is not Change.CREATE]
    if not changes:
        return ""
    top = min(changes, key=lambda change: (change.kind is not Change.DELETE, len(change.old_path)))
    if top.merged_into:
        return tr("Merged {folder} into {other}", folder=top.old_path, other=top.new_path)
    if top.kind is Change.DELETE:
        return tr("Deleted the folder {folder}", folder=top.old_path)
    # A heading has no change of its own, so it is found as the start that all the paths share.
    old, new = (
        commonpath([each.old_path for each in changes]),
        commonpath([each.new_path for each in changes]),
    )
    return tr("Renamed {folder} to {other}", folder=old, other=new)


def _keep(
    library: Library, keepings: list[Keeping], ids: Sequence[int], kept: bool, until: int | None
) -> Keeping:
    keepings.append(set_keeping(library, ids, kept, until))
    return keepings[-1]


def _undo(
    library: Library, keepings: list[Keeping], step: int | Keeping | None, progress: Progress
) -> Batch | Keeping | None:
    if step is None:
        batch = last_standing(library)
        step = keepings[-1] if keepings and keepings[-1].after_batch >= (batch or 0) else batch
    if not isinstance(step, Keeping):
        return None if step is None else filing.undo(library, step, progress)
    undo_keeping(library, step)
    keepings[:] = [each for each in keepings if each is not step]
    return step
