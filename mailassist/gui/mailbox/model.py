"""A list of any length: an array of ids, and the few summaries near the screen."""

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from mailassist.gui.advice import Advice
from mailassist.gui.dates import short_date
from mailassist.gui.look.rows import TOP, Index
from mailassist.gui.session import Session
from mailassist.gui.text import confidence, tr
from mailassist.records import Role, Suggestion, Summary
from mailassist.services.library import summaries

_READ_AROUND = 20
_MOST_KEPT = 2000


def sender_of(message: Summary) -> str:
    return message.sender_name or message.sender or tr("Unknown sender")


def subject_of(message: Summary) -> str:
    return message.subject or tr("(No subject)")


class MessageModel(QAbstractTableModel):
    def __init__(self, session: Session, advice: Advice, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._advice = session, advice
        self.ids = np.zeros(0, np.int64)
        self._summaries: dict[int, Summary | None] = {}
        session.mail_changed.connect(self._summaries.clear)

    def set_ids(self, ids: np.ndarray) -> None:
        self.beginResetModel()
        self.ids = ids
        self.endResetModel()

    def rows_of(self, ids: np.ndarray | list[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.ids, ids))

    def summary(self, row: int) -> Summary | None:
        """None if the message has been deleted since the list was read."""
        message = int(self.ids[row])
        if message not in self._summaries:
            if len(self._summaries) > _MOST_KEPT:
                self._summaries.clear()
            near = self.ids[max(0, row - _READ_AROUND) : row + _READ_AROUND].tolist()
            self._summaries.update(dict.fromkeys(near))
            self._summaries.update((each.id, each) for each in summaries(self._session.library, near))
        return self._summaries[message]

    def is_unfiled(self, message: Summary) -> bool:
        folders = self._session.folders
        roles = {folders[folder].role for folder in message.folders if folder in folders}
        return Role.INBOX in roles or roles == {Role.ALL}

    def top_choice(self, message: Summary) -> Suggestion | None:
        choices = self._advice.for_row(message.id) if self.is_unfiled(message) else None
        return choices[0] if choices and choices[0].folder in self._session.folders else None

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = TOP) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole or not (message := self.summary(index.row())):
            return None
        parts = [sender_of(message), subject_of(message), short_date(message.date)]
        if choice := self.top_choice(message):
            folder = self._session.path(choice.folder)
            parts += [tr("suggested: {folder}", folder=folder), confidence(choice.confidence)]
            parts += [] if choice.sure else [tr("not sure")]
        return ", ".join(parts)
