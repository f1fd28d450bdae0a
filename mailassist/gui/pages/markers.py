"""The map's markers. Each kind differs in shape as well as in colour."""

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from mailassist.gui.look.painting import draw_text, line_height
from mailassist.gui.look.theme import colour, font
from mailassist.gui.text import tr

_SHAPES = (
    ("#6570e8", ()),
    ("#e08a1e", ((-4, -4), (4, -4), (4, 4), (-4, 4))),
    ("#22a06b", ((0, -6), (5.5, 4), (-5.5, 4))),
    ("#d9548c", ((0, -6), (6, 0), (0, 6), (-6, 0))),
    ("#2a9fd0", ((0, 6), (5.5, -4), (-5.5, -4))),
    ("#a06be0", ((0, -7), (2, -2), (7, 0), (2, 2), (0, 7), (-2, 2), (-7, 0), (-2, -2))),
)
KINDS = len(_SHAPES)


def draw_marker(painter: QPainter, place: QPointF, kind: int | None) -> None:
    ink, corners = (colour("faint").name(), ()) if kind is None else _SHAPES[kind]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(ink))
    if corners:
        painter.drawPolygon([place + QPointF(*corner) for corner in corners])
    else:
        radius = 3 if kind is None else 4.8
        painter.drawEllipse(place, radius, radius)


def draw_legend(painter: QPainter, within: QRect, names: list[str]) -> None:
    """On two lines at the foot."""
    if not names:
        return
    height = line_height() + 2
    band = QRect(within.left(), within.bottom() - 2 * height - 12, within.width(), 2 * height + 13)
    painter.fillRect(band, colour("base"))
    slot = QRect(14, band.top() + 5, within.width() - 28, height)
    slot.adjust(draw_text(painter, slot, tr("Mostly filed in"), "muted", font(0.85)) + 14, 0, 0, 0)
    for kind, name in enumerate(names):
        if QFontMetrics(font(0.85)).horizontalAdvance(name) + 16 > slot.width():
            slot = QRect(14, slot.top() + height, within.width() - 28, height)
        draw_marker(painter, QPointF(slot.left() + 5, slot.center().y() + 1), kind)
        slot.adjust(draw_text(painter, slot.adjusted(16, 0, 0, 0), name, "text", font(0.85)) + 30, 0, 0, 0)
