"""Strokes that the painted rows, cards and plots share."""

import zlib

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from mailassist.gui.look.theme import colour, draw_icon, font, is_dark, strong

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
# More than any line has room for. Measuring a subject of a megabyte would stall painting.
_LONGEST_LINE = 400
_SINGLE_LINE = Qt.TextFlag.TextSingleLine.value


def line_height() -> int:
    return QFontMetrics(font()).height()


def draw_text(
    painter: QPainter,
    area: QRect,
    text: str,
    tone: str = "text",
    face: QFont | None = None,
    align: Qt.AlignmentFlag = LEFT,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> int:
    """Draws one line, shortened to fit, and returns its width."""
    painter.setFont(face or font())
    painter.setPen(colour(tone))
    metrics = painter.fontMetrics()
    shown = metrics.elidedText(text[:_LONGEST_LINE], elide, area.width())
    painter.drawText(area, align.value | _SINGLE_LINE, shown)
    return metrics.horizontalAdvance(shown)


def draw_box(
    painter: QPainter,
    area: QRect,
    fill: str | None,
    edge: str | None = None,
    radius: float = 8,
    width: float = 1,
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour(edge), width) if edge else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(colour(fill) if fill else Qt.BrushStyle.NoBrush)
    inset = width / 2 if edge else 0
    painter.drawRoundedRect(QRectF(area).adjusted(inset, inset, -inset, -inset), radius, radius)


def draw_pill(
    painter: QPainter, area: QRect, icon: str, text: str, tail: str, tone: str, fill: str | None
) -> int:
    """Draws a pill at the right of `area`, and returns its width. Its tail is never shortened."""
    face = font(0.9, QFont.Weight.Medium)
    metrics = QFontMetrics(face)
    tail_width = metrics.horizontalAdvance(tail) + 6 if tail else 0
    width = min(area.width(), metrics.horizontalAdvance(text[:_LONGEST_LINE]) + tail_width + 34)
    height = metrics.height() + 4
    pill = QRect(area.right() - width + 1, area.top() + (area.height() - height) // 2, width, height)
    draw_box(painter, pill, fill, None if fill else "edge", height / 2)
    draw_icon(painter, icon, tone, pill.left() + 7, pill, 12)
    draw_text(painter, pill.adjusted(23, 0, -8 - tail_width, 0), text, tone, face)
    draw_text(painter, pill.adjusted(0, 0, -8, 0), tail, tone, face, RIGHT)
    return width


def draw_tick_box(painter: QPainter, left: int, within: QRect, state: Qt.CheckState) -> None:
    box = QRect(left, within.top() + (within.height() - 16) // 2, 16, 16)
    if state == Qt.CheckState.Unchecked:
        draw_box(painter, box, "raised", "faint", 4)
    else:
        draw_box(painter, box, "fill", radius=4)
        draw_icon(
            painter, "check" if state == Qt.CheckState.Checked else "minus", "on_fill", left + 2, box, 12
        )


def hue_of(name: str, saturation: int, light: int, dark: int) -> QColor:
    """Gives the same colour for a name every time, with a lightness for each theme."""
    return QColor.fromHsl(
        zlib.crc32(name.encode(errors="replace")) % 360, saturation, dark if is_dark() else light
    )


def initials(name: str, address: str) -> str:
    is_nameless = address.startswith(name)  # lists show the address, or its start, in place of a name
    words = (address.partition("@")[0].replace(".", " ") if is_nameless else name).split()
    letters = [word[0] for word in words if word[0].isalnum()]
    return "".join(letters[:1] + letters[1:][-1:]).upper() or "?"


def draw_avatar(painter: QPainter, area: QRect, name: str, address: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(hue_of(address, 70 if is_dark() else 150, 228, 62))
    painter.drawEllipse(area)
    painter.setPen(hue_of(address, 140, 68, 205))
    painter.setFont(strong(area.height() / 38))
    painter.drawText(area, CENTRE, initials(name, address))
