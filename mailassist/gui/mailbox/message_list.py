"""A list of messages of any length: an array of ids, and the few summaries near the screen.

Qt's own ways of reading and dragging a selection visit every row, so the list has its own.
"""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QDate,
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QObject,
    QPoint,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QHeaderView, QStyleOptionViewItem, QTableView, QWidget

from mailassist.gui.advice import Advice
from mailassist.gui.context import Context
from mailassist.gui.look.lists import TOP, Index, RowPainter
from mailassist.gui.look.painting import RIGHT, draw_avatar, draw_box, draw_pill, draw_text, line_height
from mailassist.gui.look.theme import colour, draw_icon, font, is_dark, strong
from mailassist.gui.session import Session
from mailassist.gui.text import action_name, short_date, sureness, tr
from mailassist.records import Action, Suggestion, Summary, Verdict
from mailassist.services.library import summaries

_READ_AROUND = 20
_MOST_KEPT = 2000

_PICTURES_KEPT = 48
_WORTH_NAMING = 0.25  # A folder this likely says more than "Keep" does.

_MEDIUM = QFont.Weight.Medium
_Flag = QItemSelectionModel.SelectionFlag


def sender_of(message: Summary) -> str:
    return message.sender_name or message.sender or tr("Unknown sender")


def subject_of(message: Summary) -> str:
    return message.subject or tr("(No subject)")


def marks_of(message: Summary) -> list[str]:
    marks = message.unread, message.flagged, message.answered, message.kept
    names = tr("unread"), tr("flagged"), tr("answered"), tr("kept")
    return [name for name, has_it in zip(names, marks, strict=True) if has_it]


def draw_marks(painter: QPainter, area: QRect, message: Summary) -> None:
    """Draws the message's small icons at the right of the area, and narrows the area by their width."""
    for has_it, icon, tone in (
        (message.flagged, "flagged", "danger"),
        (message.answered, "reply", "muted"),
        (message.problem or message.has_attachments, "warning" if message.problem else "attachment", "muted"),
    ):
        if has_it:
            draw_icon(painter, icon, tone, area.right() - 13, area, 14)
            area.adjust(0, 0, -19, 0)


class MessageModel(QAbstractTableModel):
    def __init__(self, session: Session, advice: Advice, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._advice = session, advice
        self.ids = np.zeros(0, np.int64)
        self._summaries: dict[int, Summary | None] = {}
        for signal in (session.mail_changed, session.changed):  # A flag or Keep moves nothing.
            signal.connect(self._summaries.clear)

    def set_ids(self, ids: np.ndarray) -> None:
        self.beginResetModel()
        self.ids = ids
        self.endResetModel()

    def rows_of(self, ids: np.ndarray | list[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.ids, ids))

    def summary(self, row: int) -> Summary | None:
        """Gives a row's summary, or None if the message has been deleted since the list was read."""
        message = int(self.ids[row])
        if message not in self._summaries:
            if len(self._summaries) > _MOST_KEPT:
                self._summaries.clear()
            near = self.ids[max(0, row - _READ_AROUND) : row + _READ_AROUND].tolist()
            self._summaries.update(dict.fromkeys(near))
            self._summaries.update((each.id, each) for each in summaries(self._session.library, near))
        return self._summaries[message]

    def verdict(self, message: Summary) -> Verdict | None:
        return self._advice.for_row(message.id) if self._session.is_unfiled(message) else None

    def top_choice(self, message: Summary) -> Suggestion | None:
        choices = verdict.suggestions if (verdict := self.verdict(message)) else []
        return choices[0] if choices and choices[0].folder in self._session.folders else None

    def action(self, message: Summary) -> Action | None:
        """Gives the action that the row names in place of a folder, if there is one."""
        verdict, choice = self.verdict(message), self.top_choice(message)
        if verdict is None or verdict.action is Action.FILE:
            return None
        if verdict.action is Action.KEEP and (choice is None or choice.confidence >= _WORTH_NAMING):
            return None
        return verdict.action

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.ids)

    def columnCount(self, parent: Index = TOP) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole or not (message := self.summary(index.row())):
            return None
        parts = [sender_of(message), subject_of(message), short_date(message.date), *marks_of(message)]
        if action := self.action(message):
            parts.append(tr("suggested: {folder}", folder=action_name(action)))
        elif choice := self.top_choice(message):
            folder = self._session.path(choice.folder)
            parts += [tr("suggested: {folder}", folder=folder), sureness(choice)]
            parts += [] if choice.sure else [tr("not sure")]
        return ", ".join(parts)


class _Pill(NamedTuple):
    icon: str
    text: str
    tail: str = ""
    tone: str = "muted"
    fill: str | None = None


def row_height() -> int:
    return 3 * (line_height() + 3) + 18


class MessagePainter(RowPainter):
    def __init__(self, context: Context, model: MessageModel, view: QWidget) -> None:
        super().__init__(view)
        self._context, self._model = context, model
        self.names_folders = False
        self._pictures: dict[object, QPixmap] = {}  # least lately used first

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        """Paints from a picture if the row is unchanged, as all but two are after a filing."""
        if not (message := self._model.summary(index.row())):
            return
        area, ratio = option.rect, painter.device().devicePixelRatioF()
        key = (
            message.id,
            (message.unread, message.flagged, message.answered),
            self._pill(message),
            option.state,
            area.width(),
            ratio,
            is_dark(),
            QDate.currentDate(),
        )
        if (picture := self._pictures.pop(key, None)) is None:
            picture = QPixmap(area.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            picture.fill(colour("base"))
            with QPainter(picture) as on_picture:
                on_picture.translate(-area.topLeft())
                super().paint(on_picture, option, index)
        self._pictures[key] = picture
        if len(self._pictures) > _PICTURES_KEPT:
            del self._pictures[next(iter(self._pictures))]
        painter.drawPixmap(area.topLeft(), picture)

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        if not (message := self._model.summary(index.row())):
            return
        draw_avatar(
            painter, QRect(area.left() + 9, area.top() + 11, 32, 32), message.sender_name, message.sender
        )
        step = line_height() + 3
        first = QRect(area.left() + 51, area.top() + 7, area.width() - 61, step)
        second, third = first.translated(0, step), first.translated(0, 2 * step + 1)

        tone, face = ("accent", strong(0.9)) if message.unread else ("muted", font(0.9))
        first.adjust(0, 0, -6 - draw_text(painter, first, short_date(message.date), tone, face, RIGHT), 0)
        draw_marks(painter, first, message)
        if message.unread:
            draw_box(painter, QRect(area.left() + 21, third.center().y() - 3, 8, 8), "fill", radius=4)
        draw_text(painter, first, sender_of(message), face=strong() if message.unread else font(1, _MEDIUM))
        draw_text(painter, second, subject_of(message), face=strong() if message.unread else font())
        if pill := self._pill(message):
            third.adjust(
                0, 0, -8 - draw_pill(painter, third.adjusted(third.width() * 3 // 10, 0, 0, 0), *pill), 0
            )
        draw_text(painter, third, message.preview, "muted", font(0.94))

    def _pill(self, message: Summary) -> _Pill | None:
        folders = self._context.session.folders
        if message.kept and self._context.session.is_unfiled(message):
            return _Pill("keep", tr("Kept"), tone="accent", fill="soft")
        if action := self._model.action(message):
            return _Pill(action, action_name(action))
        if choice := self._model.top_choice(message):
            name, share = folders[choice.folder].name, sureness(choice)
            return (
                _Pill("arrow", name, share, "good", "good_soft")
                if choice.sure
                else _Pill("unsure", name, share)
            )
        names = [folders[folder].name for folder in message.folders if folder in folders]
        return _Pill("folder", ", ".join(names), fill="hover") if self.names_folders and names else None


class MessageList(QTableView):
    selection_changed = Signal()
    drag_wanted = Signal()
    page_wanted = Signal(int)  # Space scrolls the open message: 1 down, -1 up

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.messages = MessageModel(context.session, context.advice, self)
        self.painter = MessagePainter(context, self.messages, self)
        self.setModel(self.messages)
        self.setItemDelegate(self.painter)
        self.setAccessibleName(tr("Messages"))
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(row_height())
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(row_height() // 3)
        self._pressed_at: QPoint | None = None
        self._selecting = False
        self.selectionModel().selectionChanged.connect(self._announce)
        context.advice.rows_changed.connect(self.viewport().update)
        context.session.changed.connect(self.viewport().update)

    @property
    def current(self) -> Summary | None:
        """Gives the selected message that the cursor is on, or else the first selected."""
        ranges, row = self._ranges(), self.currentIndex().row()
        if not ranges:
            return None
        return self.messages.summary(row if any(top <= row < end for top, end in ranges) else ranges[0][0])

    def selected_ids(self) -> np.ndarray:
        ids = self.messages.ids
        return np.concatenate([ids[:0], *(ids[top:end] for top, end in self._ranges())])

    def show_ids(self, ids: np.ndarray, select_first: bool = True) -> None:
        """Starts at the top."""
        self.messages.set_ids(ids)
        self.scrollToTop()
        self.select_rows(np.arange(min(select_first, len(ids))))

    def update_ids(self, ids: np.ndarray, advance: bool) -> None:
        """Keeps the selection and the rows in sight. With `advance`, a lost selection goes to the next."""
        old = self.messages.ids
        if np.array_equal(ids, old):
            if advance and not self.selectionModel().hasSelection():
                self.step(0)
            return
        selected, cursor, bar = (
            self.selected_ids(),
            max(self.currentIndex().row(), 0),
            self.verticalScrollBar(),
        )
        top, offset = divmod(bar.value(), row_height())
        kept = np.isin(old, ids)
        self.messages.set_ids(ids)
        self.updateGeometries()
        if top or offset:
            bar.setValue(self._row_after(old, kept, top) * row_height() + offset)
        rows = self.messages.rows_of(selected)
        cursor = self._row_after(old, kept, cursor)
        if len(rows):
            self.select_rows(rows, cursor, scroll=False)
        elif advance:
            self.select_rows(np.array([cursor if len(selected) else 0][: len(ids)]))
        else:
            if len(selected):
                self.selectionModel().setCurrentIndex(self.messages.index(cursor, 0), _Flag.NoUpdate)
            self._announce()

    def select_rows(self, rows: np.ndarray, cursor: int | None = None, scroll: bool = True) -> None:
        selection, index = QItemSelection(), self.messages.index
        if len(rows):
            for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
                selection.append(QItemSelectionRange(index(int(run[0]), 0), index(int(run[-1]), 0)))
            self.setAutoScroll(scroll)
            self.selectionModel().setCurrentIndex(
                index(int(rows[0]) if cursor is None else cursor, 0), _Flag.NoUpdate
            )
            self.setAutoScroll(True)
        self._selecting = True
        self.selectionModel().select(selection, _Flag.ClearAndSelect)
        self._selecting = False
        self._announce()

    def step(self, by: int) -> None:
        if count := len(self.messages.ids):
            by *= self.selectionModel().hasSelection()
            self.select_rows(np.array([min(max(self.currentIndex().row() + by, 0), count - 1)]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.page_wanted.emit(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and not event.modifiers():
            self.step(len(self.messages.ids) * (1 if event.key() == Qt.Key.Key_End else -1))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would read every row."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        self._pressed_at = event.position().toPoint() if plain and index.isValid() else None
        if not index.isValid() or (plain and self.selectionModel().isSelected(index)):
            self.setFocus()  # the selection stays, in case this begins a drag
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            super().mouseMoveEvent(event)
        elif self._pressed_at is not None:
            distance = (event.position().toPoint() - self._pressed_at).manhattanLength()
            if distance >= QApplication.startDragDistance():
                self._pressed_at = None
                self.drag_wanted.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is not None and (row := self.indexAt(self._pressed_at).row()) >= 0:
            self.select_rows(np.array([row]))
        self._pressed_at = None

    def _ranges(self) -> list[tuple[int, int]]:
        selection = self.selectionModel().selection()
        return sorted((each.top(), each.bottom() + 1) for each in map(selection.at, range(selection.count())))

    def _row_after(self, old: np.ndarray, kept: np.ndarray, row: int) -> int:
        """Finds where the first survivor from this old row on now is, or else the last row."""
        survivors = old[row:][kept[row:]]
        if len(survivors):
            return int(np.argmax(self.messages.ids == survivors[0]))
        return max(len(self.messages.ids) - 1, 0) if kept.any() else 0

    def _announce(self) -> None:
        if not self._selecting:
            self.selection_changed.emit()
