"""A settings page that is a list with buttons under it."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtWidgets import QWidget

from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import Button, column, label, panel, row


class ListPage(QWidget):
    def __init__(self, title: str, explanation: str, empty_icon: str, empty_title: str) -> None:
        super().__init__()
        self.list = EntryList(title)
        self._placeholder = Placeholder(self.list)
        self._when_empty = empty_icon, empty_title
        self._need_a_row: list[Button] = []
        self.buttons = row(None)
        card = panel(column(self._placeholder, margins=6), "card")
        layout = column(
            label(title, "heading"), label(explanation, "muted", wrap=True), 2, card, self.buttons
        )
        layout.setStretchFactor(card, 1)
        self.setLayout(layout)

    def add_row_button(self, text: str, act: Callable[[Any], object], kind: str = "") -> Button:
        """At the right. `act` is given the selected row's value."""
        button = Button(text, lambda: act(self.list.value), kind)
        self.buttons.addWidget(button)
        self._need_a_row.append(button)
        return button

    def show_entries(self, entries: Iterable[Entry]) -> None:
        row = self.list.currentIndex().row()
        self.list.set_entries(entries)
        self.list.select_row(max(min(row, len(self.list.entries) - 1), 0))
        for button in self._need_a_row:
            button.setEnabled(bool(self.list.entries))
        if self.list.entries:
            self._placeholder.show_content()
        else:
            self._placeholder.show_notice(*self._when_empty)
