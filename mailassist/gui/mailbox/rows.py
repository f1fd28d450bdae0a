"""Paints a message's row: sender and date, subject, then its first words and its suggestion."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from mailassist.gui.context import Context
from mailassist.gui.dates import short_date
from mailassist.gui.look.icons import draw_icon
from mailassist.gui.look.painting import RIGHT, draw_avatar, draw_pill, draw_text, line_height
from mailassist.gui.look.rows import Index, RowPainter
from mailassist.gui.look.theme import font, strong
from mailassist.gui.mailbox.model import MessageModel, sender_of, subject_of
from mailassist.gui.text import confidence, tr
from mailassist.store.messages import Summary


def row_height() -> int:
    return 3 * (line_height() + 3) + 18


class MessagePainter(RowPainter):
    def __init__(self, context: Context, model: MessageModel, view: QWidget) -> None:
        super().__init__(view)
        self._context, self._model = context, model
        self.names_folders = False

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
        taken = self._draw_folder(painter, third.adjusted(third.width() * 3 // 10, 0, 0, 0), message)
        draw_text(painter, third.adjusted(0, 0, -taken - 8, 0), message.preview, "muted", font(0.94))

    def _draw_folder(self, painter: QPainter, area: QRect, message: Summary) -> int:
        folders = self._context.session.folders
        if message.id in self._context.advice.skipped and self._model.is_unfiled(message):
            return draw_pill(painter, area, "skip", tr("Skipped"), "", "muted", None)
        if choice := self._model.top_choice(message):
            icon, tone, fill = ("arrow", "good", "good_soft") if choice.sure else ("unsure", "muted", None)
            return draw_pill(
                painter, area, icon, folders[choice.folder].name, confidence(choice.confidence), tone, fill
            )
        names = [folders[folder].name for folder in message.folders if folder in folders]
        if self.names_folders and names:
            return draw_pill(painter, area, "folder", ", ".join(names), "", "muted", "hover")
        return 0
