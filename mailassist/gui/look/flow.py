"""A row of chips that wraps like text."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mailassist.gui.look.theme import font
from mailassist.gui.look.widgets import Button, literal, tip

_GAP = 5
_WIDEST_CHIP = 200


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
    def __init__(self) -> None:
        super().__init__()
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
        self._arrange()

    def sizeHint(self) -> QSize:
        return QSize(100, self.minimumHeight())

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
            width = min(item.sizeHint().width(), self.width())
            if left and left + width > self.width():
                left, top = 0, top + height + _GAP
            item.setGeometry(left, top, width, height)
            left += width + _GAP
        self.setFixedHeight(top + height)
