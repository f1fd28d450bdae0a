"""The light and dark themes, and icons in their colours. Painted widgets ask `colour`; the rest follow
resources/styles/window.qss."""

from functools import cache
from string import Template

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from mailassist.gui.text import RESOURCES

# Each tone in the light theme, then in the dark.
_TONES = {
    "base": ("#ffffff", "#1c1d24"),
    "side": ("#f5f6fa", "#16171d"),
    "raised": ("#ffffff", "#262833"),
    "hover": ("#eceef5", "#2a2c38"),
    "line": ("#e3e5ed", "#2e303c"),
    "edge": ("#cdd1de", "#434657"),
    "text": ("#1b1d2a", "#e8e9f0"),
    "muted": ("#5f657b", "#a0a5b8"),
    "faint": ("#9ba0b3", "#686c80"),
    "accent": ("#4651c8", "#a3abff"),
    "fill": ("#4f5bd5", "#5a66dd"),
    "fill_hover": ("#434ec2", "#6974e6"),
    "on_fill": ("#ffffff", "#ffffff"),
    "soft": ("#e8eafc", "#2c3052"),
    "good": ("#14693f", "#7fd8a8"),
    "good_soft": ("#dff3e8", "#1d382c"),
    "warn": ("#835400", "#f0c36b"),
    "warn_soft": ("#fcf0d5", "#3d321b"),
    "danger": ("#b9252f", "#ff9099"),
    "toast": ("#262838", "#3b3e50"),
    "on_toast": ("#b9c0ff", "#c3c9ff"),
}
_Role = QPalette.ColorRole
_PALETTE = {
    "base": (_Role.Window, _Role.Base),
    "side": (_Role.AlternateBase,),
    "raised": (_Role.Button, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Link, _Role.LinkVisited),
    "fill": (_Role.Highlight, _Role.Accent),
    "on_fill": (_Role.HighlightedText,),
}
_colours: dict[str, QColor] = {}


def colour(tone: str) -> QColor:
    return _colours[tone]


def is_dark() -> bool:
    return colour("base").lightness() < 128


@cache
def font(scale: float = 1.0, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    scaled = QApplication.font()
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    scaled.setWeight(weight)
    return scaled


def strong(scale: float = 1.0) -> QFont:
    return font(scale, QFont.Weight.DemiBold)


def apply(choice: str) -> None:
    """`choice` is "light", "dark" or "system"."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = choice == "dark" or (choice == "system" and system_is_dark)
    if not _colours:
        app.setStyle("Fusion")
        _replace_fallback_font()
        font.cache_clear()
    elif dark == is_dark():
        return
    tones = {tone: pair[dark] for tone, pair in _TONES.items()}
    _colours.update({tone: QColor(value) for tone, value in tones.items()})
    palette = QPalette(colour("raised"), colour("base"))
    for tone, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, colour(tone))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("faint"))
    app.setPalette(palette)
    sheet = Template((RESOURCES / "styles" / "window.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(tones, styles=str(RESOURCES / "styles").replace("\\", "/")))


def _replace_fallback_font() -> None:
    """A desktop's own font is respected. Without one, Qt's choice is small and wide."""
    if QApplication.font().family() in ("Sans Serif", "DejaVu Sans"):
        QApplication.setFont(QFont(["Inter", "Noto Sans", "Cantarell", "Liberation Sans", "Sans Serif"], 10))


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "mailassist.svg"))


def icon(name: str, tone: str = "muted", gap: int = 0) -> QIcon:
    """`gap` is blank space at its right, since Qt sets a button's text hard against its icon."""
    ratio = max(screen.devicePixelRatio() for screen in QApplication.screens())
    result = QIcon(_pixmap(name, colour(tone).name(), 16, ratio, gap))
    result.addPixmap(_pixmap(name, colour("faint").name(), 16, ratio, gap), QIcon.Mode.Disabled)
    return result


def draw_icon(painter: QPainter, name: str, tone: str, left: int, within: QRect, size: int = 16) -> None:
    """Draws an icon centred on the height of `within`."""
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
