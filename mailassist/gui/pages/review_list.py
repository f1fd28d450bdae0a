"""The review's list: ticking, and accepting a group."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QListView

from mailassist.gui.pages.review_groups import Group
from mailassist.gui.pages.review_rows import ReviewModel, ReviewPainter, Row, button_area, tick_state
from mailassist.gui.session import Session
from mailassist.gui.text import tr

_TICK_COLUMN = 56


class ReviewList(QListView):
    accepted = Signal(object)  # a Group
    opened = Signal(object)  # a message's id

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.review = ReviewModel(session, self)
        self.setModel(self.review)
        self.setItemDelegate(ReviewPainter(session, self.review, self))
        self.setAccessibleName(tr("Inbox by suggested folder"))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(20)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_groups(self, groups: list[Group], cursor: Row | None = None) -> None:
        rows: list[Row] = [
            (group, member) for group in groups if group.waiting for member in (None, *group.waiting)
        ]
        if rows != self.review.rows:
            old, scrolled = self.currentIndex().row(), self.verticalScrollBar().value()
            cursor = cursor or (self.review.rows[old] if old >= 0 else None)
            self.review.set_rows(rows)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
            self.setCurrentIndex(self.review.index(rows.index(cursor) if cursor in rows else 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, index = event.key(), self.currentIndex()
        if not index.isValid():
            return
        group, member = self.review.rows[index.row()]
        if key == Qt.Key.Key_Space:
            self._toggle(index.row())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not event.isAutoRepeat():
                self.accepted.emit(group)
        elif key == Qt.Key.Key_O and member:
            self.opened.emit(member.message.id)
        elif step := {Qt.Key.Key_J: 1, Qt.Key.Key_K: -1}.get(Qt.Key(key)):
            self.setCurrentIndex(
                self.review.index(min(max(index.row() + step, 0), len(self.review.rows) - 1))
            )
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        if not index.isValid() or event.button() != Qt.MouseButton.LeftButton:
            return
        group, member = self.review.rows[index.row()]
        on_button = member is None and button_area(self.visualRect(index)).contains(point)
        self.setCurrentIndex(index)
        if on_button:
            self.accepted.emit(group)
        elif point.x() < _TICK_COLUMN:
            self._toggle(index.row())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Never accepts: the next group's button has just moved under the pointer."""
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.position().x() < _TICK_COLUMN:
            self._toggle(index.row())
        elif (
            index.isValid() and index == self.currentIndex() and (member := self.review.rows[index.row()][1])
        ):
            self.opened.emit(member.message.id)

    def _toggle(self, row: int) -> None:
        group, member = self.review.rows[row]
        ticked = tick_state(group, member) != Qt.CheckState.Checked
        for each in [member] if member else group.waiting:
            each.ticked = ticked
        self.review.dataChanged.emit(self.review.index(row), self.review.index(row))
        self.viewport().update()
