"""Files, undoes and redoes for every screen, and says each time where the mail went."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from mailassist.gui.calls import Failure, Task
from mailassist.gui.runner import Then
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr
from mailassist.records import Batch
from mailassist.services import filing
from mailassist.services.library import Library, last_standing, summaries

_SLOW_FROM = 2000  # messages
_LONGEST_SUBJECT = 24


class Filer(QObject):
    settled = Signal()  # nothing is waiting to be written
    restored = Signal(object)  # the ids that an undo brought back

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.pending = 0
        self._undone: list[Batch] = []

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def file(self, ids: Sequence[int], folder: int, source: int | None = None) -> None:
        if len(ids) > _SLOW_FROM:
            self._session.notify(tr("Filing {messages}…", messages=messages(len(ids))))
        self.file_with(_file, ids, folder, source)

    def file_with(self, task: Task, *arguments: object) -> None:
        """For a task that returns the Batch it filed, or None."""
        self._undone.clear()
        self._write(task, *arguments, then=self._announce)

    def undo(self, batch: int | None = None) -> None:
        self._write(_undo, batch, then=self._announce_undone)

    def redo(self) -> None:
        if self._undone:
            self._write(filing.redo, self._undone.pop(), then=self._announce)

    def what(self, batch: Batch) -> str:
        ids = batch.messages
        found = summaries(self._session.library, ids) if len(ids) == 1 else []
        if not found or not (subject := found[0].subject):
            return messages(len(ids))
        short = (
            subject if len(subject) <= _LONGEST_SUBJECT else subject[: _LONGEST_SUBJECT - 1].rstrip() + "…"
        )
        return tr("“{subject}”", subject=short)

    def where(self, folders: set[int]) -> str:
        return self._session.path(min(folders)) if len(folders) == 1 else tr("{n} folders", n=len(folders))

    def _write(self, task: Task, *arguments: object, then: Then) -> None:
        def end(report: Then, result: object) -> None:
            self.pending -= 1
            report(result)
            if not self.pending:
                self.settled.emit()

        def refuse(failure: Failure) -> None:
            self._session.failed.emit(failure)

        self.pending += 1
        self._session.write(task, *arguments, then=partial(end, then), otherwise=partial(end, refuse))

    def _announce(self, batch: Batch | None) -> None:
        if batch is None:
            self._session.notify(tr("Already in that folder"))
            return
        where = self.where({move.target for move in batch.moves})
        text = tr("Filed {what} in {folder}", what=self.what(batch), folder=where)
        self._session.notify(text, tr("Undo"), partial(self.undo, batch.id))

    def _announce_undone(self, batch: Batch | None) -> None:
        if batch is None:
            self._session.notify(tr("There is nothing to undo"))
        elif not batch.moves:
            self._session.notify(tr("That mail has moved since, so it stays where it is"))
        else:
            self._undone.append(batch)
            where = self.where({move.source for move in batch.moves})
            text = tr("Moved {what} back to {folder}", what=self.what(batch), folder=where)
            self._session.notify(text, tr("Redo"), self.redo)
            self.restored.emit(batch.messages)


def _file(library: Library, ids: Sequence[int], folder: int, source: int | None) -> Batch | None:
    return filing.file_messages(library, ((message, folder) for message in ids), source=source)


def _undo(library: Library, batch: int | None) -> Batch | None:
    batch = batch or last_standing(library)
    return None if batch is None else filing.undo(library, batch)
