"""Labels, buttons and layouts in the house style. Their text is always plain: mail may be in it."""

from collections.abc import Callable, Iterable
from html import escape
from typing import TypeVar

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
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
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from mailassist.gui.look.painting import CENTRE, draw_box, draw_text
from mailassist.gui.look.theme import draw_icon, font, icon, strong
from mailassist.gui.text import tr

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | int | None  # a number is a gap, and None takes up the slack
Margins = int | tuple[int, int, int, int]

_FONTS = {
    "title": (strong, 1.5),
    "heading": (strong, 1.15),
    "strong": (strong, 1.0),
    "caption": (strong, 0.85),
}

_GAP = 5
_WIDEST_CHIP = 200


def tip(text: str) -> str:
    """Escapes text for a tooltip, which would otherwise take markup in it for its own."""
    wrapping = "pre" if len(text) < 70 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{escape(text[:1000])}</p>' if text else ""


def literal(text: str) -> str:
    """Escapes text for a button or menu, which would otherwise take & for a mnemonic."""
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

    _icon_name = ""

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

    def set_marked(self, marked: bool) -> None:
        """Marks the button as the one that is suggested."""
        if marked != bool(self.property("marked")):
            self.setProperty("marked", marked)
            self.setAccessibleDescription(tr("Suggested") if marked else "")
            self.style().polish(self)
            self.update()

    def nextCheckState(self) -> None:
        """Leaves the state alone on a click, since it shows what the library holds."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Counts a double click as one on a button that moves mail, or it would move the next unseen."""
        if self.property("kind") not in ("flat", "primary"):
            super().mouseDoubleClickEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.set_icon(self._icon_name)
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


def chip(
    text: str, clicked: Callable[[], object], kind: str = "chip", hint: str = "", icon: str = ""
) -> Button:
    button = Button(" ", clicked, kind, icon)
    button.setFont(font(0.92))
    button.setText(literal(button.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST_CHIP)))
    button.setAccessibleName(text)
    button.setToolTip(tip(hint))
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    return button


class Flow(QWidget):
    """A row of chips. It wraps like text, or else leaves out those that do not fit."""

    def __init__(self, wraps: bool = True, keeps_last: bool = False) -> None:
        super().__init__()
        self._wraps, self._keeps_last = wraps, keeps_last
        self.items: list[QWidget] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_items(self, items: Iterable[QWidget]) -> None:
        for old in self.items:
            old.hide()
            old.deleteLater()
        self.items = list(items)
        previous: QWidget = self
        for item in self.items:
            item.setParent(self)
            item.show()
            self._follow(previous, item)
            previous = item
        self.updateGeometry()
        self._arrange()

    def sizeHint(self) -> QSize:
        width = 100 if self._wraps else sum(item.sizeHint().width() + _GAP for item in self.items)
        return QSize(width, self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _follow(self, previous: QWidget, item: QWidget) -> None:
        """New widgets join the end of the tab order, and only one that takes focus can be followed."""
        policy = previous.focusPolicy()
        previous.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabOrder(previous, item)
        previous.setFocusPolicy(policy)

    def _arrange(self) -> None:
        left = top = 0
        height = max((item.sizeHint().height() for item in self.items), default=0)
        for item in self.items:
            width = item.sizeHint().width()
            width = min(width, self.width()) if self._wraps else width
            if self._wraps and left and left + width > self.width():
                left, top = 0, top + height + _GAP
            is_before_kept = self._keeps_last and item is not self.items[-1]
            reserved = self.items[-1].sizeHint().width() + _GAP if is_before_kept else 0
            item.setVisible(left + width + reserved <= self.width())
            item.setGeometry(left, top, width, height)
            left += 0 if item.isHidden() else width + _GAP
        self.setFixedHeight(top + height)


class Emblem(QWidget):
    def __init__(self, icon: str, side: int = 56) -> None:
        super().__init__()
        self.icon = icon
        self.setFixedSize(side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        side = self.width()
        with QPainter(self) as painter:
            draw_box(painter, self.rect(), "soft", radius=side / 2)
            draw_icon(painter, self.icon, "accent", side // 4, QRect(self.rect()), side // 2)


class Placeholder(QStackedWidget):
    """Shows its content, or a notice in place of it."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._emblem = Emblem("inbox")
        self.title, self.text = label(kind="heading", wrap=True), label(kind="muted", wrap=True)
        self.button = Button("", lambda: self._action and self._action(), "primary")
        self._action: Callable[[], object] | None = None
        self.title.setAlignment(CENTRE)
        self.text.setAlignment(CENTRE)
        middle = column(
            None, row(self._emblem), 6, self.title, self.text, 6, row(None, self.button, None), None
        )
        notice = QWidget()
        notice.setMaximumWidth(420)
        notice.setLayout(middle)
        centred = QWidget()
        centred.setLayout(row(notice, margins=(24, 0, 24, 40)))
        self.addWidget(content)
        self.addWidget(centred)

    def take_focus(self) -> None:
        (self.currentWidget() or self).setFocus()

    def show_content(self) -> None:
        self._turn_to(0)

    def show_notice(
        self,
        icon: str,
        title: str,
        text: str = "",
        button: str = "",
        action: Callable[[], object] | None = None,
    ) -> None:
        self._emblem.icon, self._action = icon, action
        self._emblem.update()
        self.title.setText(title)
        self.text.setText(text)
        self.button.setText(button)
        self.button.setVisible(bool(button))
        self._turn_to(1)

    def _turn_to(self, index: int) -> None:
        """Focus goes along. Left to Qt it could land in a text field, which would swallow the next keys."""
        focused = self.window().focusWidget()
        had_focus = index != self.currentIndex() and focused is not None and self.isAncestorOf(focused)
        if had_focus:
            self.setFocus()
        self.setCurrentIndex(index)
        if had_focus:
            self.take_focus()
