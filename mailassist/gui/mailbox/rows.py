"""Paints a message's row: sender and date, subject, then its first words and its suggestion."""

from typing import NamedTuple

from PySide6.QtCore import QDate, QRect
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QStyleOptionViewItem, QWidget

from mailassist.gui.context import Context
from mailassist.gui.dates import short_date
from mailassist.gui.look.icons import draw_icon
from mailassist.gui.look.painting import RIGHT, draw_avatar, draw_pill, draw_text, line_height
from mailassist.gui.look.rows import Index, RowPainter
from mailassist.gui.look.theme import colour, font, is_dark, strong
from mailassist.gui.mailbox.model import MessageModel, sender_of, subject_of
from mailassist.gui.text import confidence, tr
from mailassist.records import Summary

_PICTURES_KEPT = 48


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
        """From a picture if the row is unchanged, as all but two are after a filing."""
        if not (message := self._model.summary(index.row())):
            return
        area, ratio = option.rect, painter.device().devicePixelRatioF()
        key = (
            message.id,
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

        first.adjust(
            0, 0, -6 - draw_text(painter, first, short_date(message.date), "muted", font(0.9), RIGHT), 0
        )
        if message.problem or message.has_attachments:
            draw_icon(
                painter,
                "warning" if message.problem else "attachment",
                "muted",
                first.right() - 13,
                first,
                14,
            )
            first.adjust(0, 0, -20, 0)
        draw_text(painter, first, sender_of(message), face=strong())
        draw_text(painter, second, subject_of(message))
        if pill := self._pill(message):
            third.adjust(
                0, 0, -8 - draw_pill(painter, third.adjusted(third.width() * 3 // 10, 0, 0, 0), *pill), 0
            )
        draw_text(painter, third, message.preview, "muted", font(0.94))

    def _pill(self, message: Summary) -> _Pill | None:
        folders = self._context.session.folders
        if message.id in self._context.advice.skipped and self._model.is_unfiled(message):
            return _Pill("skip", tr("Skipped"))
        if choice := self._model.top_choice(message):
            name, share = folders[choice.folder].name, confidence(choice.confidence)
            return (
                _Pill("arrow", name, share, "good", "good_soft")
                if choice.sure
                else _Pill("unsure", name, share)
            )
        names = [folders[folder].name for folder in message.folders if folder in folders]
        return _Pill("folder", ", ".join(names), fill="hover") if self.names_folders and names else None
