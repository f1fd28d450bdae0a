"""Dragging messages or a folder onto folders. The drag carries only a mark, and no mail."""

from PySide6.QtCore import QMimeData, QPoint, QRect, Qt
from PySide6.QtGui import QDrag, QFontMetrics, QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from mailassist.gui.look.painting import draw_box, draw_text
from mailassist.gui.look.theme import draw_icon, font

_MESSAGES, _FOLDER = "application/x-mailassist-messages", "application/x-mailassist-folder"


def dragged_messages() -> QMimeData:
    return _marked(_MESSAGES)


def dragged_folder() -> QMimeData:
    return _marked(_FOLDER)


def carries_messages(data: QMimeData) -> bool:
    return data.hasFormat(_MESSAGES)


def carries_folder(data: QMimeData) -> bool:
    return data.hasFormat(_FOLDER)


def _marked(kind: str) -> QMimeData:
    data = QMimeData()
    data.setData(kind, b"")
    return data


def drag(source: QWidget, text: str, *, is_folder: bool = False) -> None:
    """Returns when the button is let go."""
    metrics, ratio = QFontMetrics(font()), source.devicePixelRatioF()
    area = QRect(0, 0, min(metrics.horizontalAdvance(text[:100]), 190) + 46, metrics.height() + 12)
    picture = QPixmap(area.size() * ratio)
    picture.setDevicePixelRatio(ratio)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        draw_box(painter, area, "toast", radius=4)
        draw_icon(painter, "folder" if is_folder else "mail", "on_fill", 10, area)
        draw_text(painter, area.adjusted(33, 0, -10, 0), text, "on_fill")
    dragging = QDrag(source)
    dragging.setMimeData(dragged_folder() if is_folder else dragged_messages())
    dragging.setPixmap(picture)
    dragging.setHotSpot(QPoint(-18, -22))  # clear of the folder under the pointer
    dragging.exec(Qt.DropAction.MoveAction)
