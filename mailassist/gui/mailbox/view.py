"""The message list. Qt's own ways of reading and dragging a selection visit every row, so it has its own."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from mailassist.gui.context import Context
from mailassist.gui.mailbox.model import MessageModel
from mailassist.gui.mailbox.rows import MessagePainter, row_height
from mailassist.gui.text import tr
from mailassist.records import Summary

_Flag = QItemSelectionModel.SelectionFlag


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

    @property
    def current(self) -> Summary | None:
        """The selected message that the cursor is on, or else the first selected."""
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
        """Where the first survivor from this old row on now is, or else the last row."""
        survivors = old[row:][kept[row:]]
        if len(survivors):
            return int(np.argmax(self.messages.ids == survivors[0]))
        return max(len(self.messages.ids) - 1, 0) if kept.any() else 0

    def _announce(self) -> None:
        if not self._selecting:
            self.selection_changed.emit()
