"""The frame of a screen: a title, a line under it, buttons at the right, then content or a notice."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.widgets import Line, column, panel, row


class Page(QWidget):
    def __init__(self, context: Context, title: str, content: QWidget) -> None:
        super().__init__()
        self.context, self.session = context, context.session
        self.subtitle = Line(tone="muted")
        self.tools = row()
        self.placeholder = Placeholder(content)
        titles = column(Line(title, scale=1.5, bold=True), self.subtitle, spacing=2)
        top = row(titles, self.tools, margins=(24, 16, 24, 14))
        top.setStretchFactor(titles, 1)
        layout = column(panel(top, "above"), self.placeholder, spacing=0)
        layout.setStretchFactor(self.placeholder, 1)
        self.setLayout(layout)
        self.setAccessibleName(title)

    def take_focus(self) -> None:
        self.placeholder.take_focus()

    def enter(self) -> None:
        """Called each time the user comes to this screen."""

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.enter()
