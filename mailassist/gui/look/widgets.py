"""Labels, buttons and layouts in the house style. Their text is always plain: mail may be in it."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from mailassist.gui.look.icons import draw_icon, icon
from mailassist.gui.look.painting import draw_text
from mailassist.gui.look.theme import font, strong

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | int | None  # a number is a gap, and None takes up the slack
Margins = int | tuple[int, int, int, int]

_FONTS = {
    "title": (strong, 1.5),
    "heading": (strong, 1.15),
    "strong": (strong, 1.0),
    "caption": (strong, 0.85),
}


def tip(text: str) -> str:
    """For a tooltip, which would otherwise take markup in the text for its own."""
    wrapping = "pre" if len(text) < 70 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{escape(text[:1000])}</p>' if text else ""


def literal(text: str) -> str:
    """For a button or menu, which would otherwise take & for a mnemonic."""
    return text.replace("&", "&&")


def label(text: str = "", kind: str = "", *, wrap: bool = False) -> QLabel:
    """`kind` is title, heading, strong, caption, muted, danger or nothing."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("kind", kind)
    if kind in _FONTS:
        face, scale = _FONTS[kind]
        result.setFont(face(scale))
    return result


class Line(QLabel):
    """One line of text that is shortened to fit, rather than widening the window."""

    def __init__(self, text: str = "", tone: str = "text", scale: float = 1.0, *, bold: bool = False) -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.tone = tone
        self.setFont(strong(scale) if bold else font(scale))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_text(painter, self.rect(), self.text(), self.tone, self.font())


class Button(QPushButton):
    """`kind` is primary, danger, flat, link or nothing."""

    def __init__(
        self, text: str, clicked: Callable[[], object] | None = None, kind: str = "", icon_name: str = ""
    ) -> None:
        super().__init__(text)
        self.setProperty("kind", kind)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_icon(icon_name)
        if clicked:
            self.clicked.connect(lambda: clicked())

    def set_icon(self, name: str) -> None:
        self._icon_name = name
        if name:
            tone = {"primary": "on_fill", "link": "accent"}.get(self.property("kind"), "muted")
            gap = 4 if self.text() else 0
            self.setIcon(icon(name, tone, gap))
            self.setIconSize(QSize(16 + gap, 16))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.set_icon(getattr(self, "_icon_name", ""))
        super().changeEvent(event)


def icon_button(icon_name: str, name: str, clicked: Callable[[], object] | None = None) -> Button:
    button = Button("", clicked, "icon", icon_name)
    button.setAccessibleName(name)
    button.setToolTip(tip(name))
    return button


def action_button(action: QAction, icon_name: str, text: str = "") -> Button:
    """Does what the menu's action does, and names its key in the tooltip."""
    button = Button(text, action.trigger, "flat" if text else "icon", icon_name)
    key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    button.setAccessibleName(action.iconText())
    button.setToolTip(tip(f"{action.iconText()}  ({key})" if key else action.iconText()))
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    return button


class SearchField(QLineEdit):
    def __init__(self, name: str) -> None:
        super().__init__(placeholderText=name, clearButtonEnabled=True)
        self.setAccessibleName(name)
        self.setTextMargins(22, 0, 0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            draw_icon(painter, "search", "muted", 10, QRect(self.rect()), 15)


def row(*items: Item, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def panel(layout: QLayout, kind: str = "") -> QFrame:
    """`kind` is card, side, note, above (a rule below it), below (a rule above it) or nothing."""
    frame = QFrame()
    frame.setProperty("kind", kind)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(panel(layout))
    return area


def wide(widget: QWidget) -> QWidget:
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, widget.sizePolicy().verticalPolicy())
    return widget


def empty_out(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty_out(inner)


def _filled(box: Box, items: tuple[Item, ...], spacing: int, margins: Margins) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box
