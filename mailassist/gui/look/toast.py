"""A notice that floats over the foot of the window for a while, with at most one button."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from mailassist.gui.look.widgets import Button, Line, row
from mailassist.gui.session import Notice

_SHOWN_MS = 8000


class Toast(QFrame):
    def __init__(self, over: QWidget, aligned_with: QWidget) -> None:
        super().__init__(over)
        self.setProperty("kind", "toast")
        self.text = Line(tone="on_fill")
        self.button = Button("", self._act, "toast")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self.text, self.button, spacing=12, margins=(16, 6, 10, 6)))
        self.setMinimumHeight(40)
        self._over, self._aligned_with, self._notice = over, aligned_with, Notice("")
        self._timer = QTimer(self, interval=_SHOWN_MS)
        self._timer.timeout.connect(self._expire)
        over.installEventFilter(self)
        self.hide()

    def show_notice(self, notice: Notice) -> None:
        self._notice = notice
        self.text.setText(notice.text)
        self.button.setText(notice.button)
        self.button.setVisible(bool(notice.button))
        self.show()
        self.raise_()
        self._place()
        self._timer.start()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, notice.text))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        hint = self.sizeHint().expandedTo(self.minimumSize())
        left = 12 + (self._aligned_with.x() if self._aligned_with.isVisible() else 0)
        self.resize(min(hint.width() + 8, self._over.width() - left - 12), hint.height())
        self.move(left, self._over.height() - self.height() - 14)

    def _expire(self) -> None:
        if not self.underMouse():
            self._timer.stop()
            self.hide()

    def _act(self) -> None:
        self.hide()
        if self._notice.action:
            self._notice.action()
