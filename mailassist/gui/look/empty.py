"""What a screen shows while it has nothing else: why, and what to do next."""

from collections.abc import Callable

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mailassist.gui.look.icons import draw_icon
from mailassist.gui.look.painting import CENTRE, draw_box
from mailassist.gui.look.widgets import Button, column, label, row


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
