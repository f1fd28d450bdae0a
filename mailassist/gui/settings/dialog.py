"""The settings' frame. Every change takes effect at once."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import column, panel, row
from mailassist.gui.session import Session
from mailassist.gui.settings.accounts import AccountsPage
from mailassist.gui.settings.general import GeneralPage
from mailassist.gui.settings.rules import PinsPage, TagsPage
from mailassist.gui.text import tr


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, tr("Settings"))
        self.sections = EntryList(tr("Sections"))
        self._stack = QStackedWidget()
        self.general, self.accounts = GeneralPage(session), AccountsPage(session)
        self.pins, self.tags = PinsPage(session), TagsPage(session)
        self.add_page(self.general, tr("General"), "settings")
        self.add_page(self.accounts, tr("Accounts"), "inbox")
        self.add_page(self.pins, tr("Pinned senders"), "pin")
        self.add_page(self.tags, tr("Tags"), "tag")
        self.add_buttons(tr("Done"), can_cancel=False)
        side = panel(column(self.sections, margins=(8, 14, 8, 8)), "side")
        side.setFixedWidth(190)
        self.setLayout(
            row(side, column(self._stack, self.buttons, spacing=14, margins=(24, 20, 22, 18)), spacing=0)
        )
        self.resize(760, 500)
        self.sections.moved.connect(lambda page: self._stack.setCurrentWidget(page or self.general))
        self.sections.select_row(0)
        self.sections.setFocus()

    def add_page(self, page: QWidget, title: str, icon: str) -> None:
        self._stack.addWidget(page)
        self.sections.set_entries([*self.sections.entries, Entry(page, title, icon)])
        self.sections.select_row(0)
