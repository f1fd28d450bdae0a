"""The review's rows: a heading with a button for each group, and a line for each message."""

from PySide6.QtCore import QAbstractListModel, QObject, QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from mailassist.gui.dates import short_date
from mailassist.gui.look.icons import draw_icon
from mailassist.gui.look.painting import (
    CENTRE,
    RIGHT,
    draw_box,
    draw_pill,
    draw_text,
    draw_tick_box,
    line_height,
)
from mailassist.gui.look.rows import TOP, Index, RowPainter
from mailassist.gui.look.theme import font, strong
from mailassist.gui.look.widgets import tip
from mailassist.gui.mailbox.model import sender_of, subject_of
from mailassist.gui.pages.review_groups import Candidate, Group
from mailassist.gui.session import Session
from mailassist.gui.text import confidence, messages, tr, trn

Row = tuple[Group, Candidate | None]  # a heading has no candidate

_GAP_ABOVE_GROUP = 12


def button_area(row: QRect) -> QRect:
    width = 9 * line_height()
    return QRect(
        row.right() - width - 22,
        row.top() + _GAP_ABOVE_GROUP + 6,
        width,
        row.height() - _GAP_ABOVE_GROUP - 12,
    )


def tick_state(group: Group, member: Candidate | None) -> Qt.CheckState:
    ticks = {each.ticked for each in ([member] if member else group.waiting)}
    if len(ticks) > 1:
        return Qt.CheckState.PartiallyChecked
    return Qt.CheckState.Checked if True in ticks else Qt.CheckState.Unchecked


class ReviewModel(QAbstractListModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.rows: list[Row] = []

    def set_rows(self, rows: list[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def describe(self, group: Group) -> str:
        count, account = messages(len(group.waiting)), self._session.account_note(group.folder)
        return tr("{messages} in {account}", messages=count, account=account) if account else count

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        group, member = self.rows[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole:
            return tick_state(group, member)
        if role == Qt.ItemDataRole.ToolTipRole and member:
            return tip(f"{member.choice.reason}\n\n{member.message.preview}")
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        if member:
            message = member.message
            return f"{sender_of(message)}, {subject_of(message)}, {confidence(member.choice.confidence)}"
        doubt = [] if group.sure else [tr("not sure")]
        return ", ".join([self._session.path(group.folder), self.describe(group), *doubt])


class ReviewPainter(RowPainter):
    inset = (16, 0)

    def __init__(self, session: Session, model: ReviewModel, view: QWidget) -> None:
        super().__init__(view)
        self._session, self._model = session, model

    def height(self, index: Index) -> int:
        return line_height() + (14 if self._model.rows[index.row()][1] else 26 + _GAP_ABOVE_GROUP)

    def frame(self, row: QRect, index: Index) -> QRect:
        return (
            super()
            .frame(row, index)
            .adjusted(0, 0 if self._model.rows[index.row()][1] else _GAP_ABOVE_GROUP, 0, 0)
        )

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        group, member = self._model.rows[index.row()]
        if member:
            self._draw_member(painter, area.adjusted(42, 0, -12, 0), member)
        else:
            self._draw_heading(painter, area, group, selected)
        draw_tick_box(painter, area.left() + 14, area, tick_state(group, member))

    def _draw_heading(self, painter: QPainter, area: QRect, group: Group, selected: bool) -> None:
        if not selected:
            draw_box(painter, area, "side", "line", 7)
        button, count = button_area(area.adjusted(0, -_GAP_ABOVE_GROUP, self.inset[0], 0)), len(group.ticked)
        draw_box(painter, button, "fill" if count else None, None if count else "edge", 6)
        caption = trn("File {n} message", "File {n} messages", count) if count else tr("None ticked")
        draw_text(painter, button, caption, "on_fill" if count else "muted", strong(0.94), CENTRE)
        draw_icon(painter, "folder", "accent", area.left() + 42, area)
        area = area.adjusted(66, 0, -button.width() - 20, 0)
        path = self._session.path(group.folder).replace("/", " / ")
        area.adjust(draw_text(painter, area, path, face=strong(1.05)) + 10, 0, 0, 0)
        draw_text(painter, area, self._model.describe(group), "muted", font(0.92))
        if not group.sure:
            draw_pill(painter, area, "unsure", tr("Not sure"), "", "warn", "warn_soft")

    def _draw_member(self, painter: QPainter, area: QRect, member: Candidate) -> None:
        message, choice, unit = member.message, member.choice, line_height()
        draw_text(
            painter, area, confidence(choice.confidence), "good" if choice.sure else "warn", font(0.9), RIGHT
        )
        draw_text(
            painter, area.adjusted(0, 0, -3 * unit, 0), short_date(message.date), "muted", font(0.9), RIGHT
        )
        draw_text(painter, QRect(area.left(), area.top(), 10 * unit, area.height()), sender_of(message))
        area = area.adjusted(11 * unit, 0, -9 * unit, 0)
        area.adjust(draw_text(painter, area, subject_of(message)) + 10, 0, 0, 0)
        if area.width() > 3 * unit:
            draw_text(painter, area, message.preview, "muted", font(0.94))
