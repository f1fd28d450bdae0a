"""The line icons in resources/icons, in the theme's colours and sharp at any scale."""

from functools import cache

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from mailassist.gui.look.theme import colour
from mailassist.gui.text import RESOURCES


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "mailassist.svg"))


def icon(name: str, tone: str = "muted", gap: int = 0) -> QIcon:
    """`gap` is blank space at its right, since Qt sets a button's text hard against its icon."""
    ratio = max(screen.devicePixelRatio() for screen in QApplication.screens())
    result = QIcon(_pixmap(name, colour(tone).name(), 16, ratio, gap))
    result.addPixmap(_pixmap(name, colour("faint").name(), 16, ratio, gap), QIcon.Mode.Disabled)
    return result


def draw_icon(painter: QPainter, name: str, tone: str, left: int, within: QRect, size: int = 16) -> None:
    """Centred on the height of `within`."""
    pixmap = _pixmap(name, colour(tone).name(), size, painter.device().devicePixelRatioF())
    painter.drawPixmap(left, within.top() + (within.height() - size) // 2, pixmap)


@cache
def _pixmap(name: str, ink: str, size: int, ratio: float, gap: int = 0) -> QPixmap:
    drawing = (RESOURCES / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", ink.encode())
    side = round(size * ratio)
    pixmap = QPixmap(round((size + gap) * ratio), side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing).render(painter, QRectF(0, 0, side, side))
    pixmap.setDevicePixelRatio(ratio)
    return pixmap
