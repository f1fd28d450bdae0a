"""The settings dialog, with its general page and the pinned senders. Every change takes effect at once."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QRadioButton, QStackedWidget, QWidget

from mailassist.gui.accounts import AccountsPage
from mailassist.gui.automatic import AutomaticPage, Measurements
from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look import theme
from mailassist.gui.look.dialogs import Dialog, ask_text, confirm, tell
from mailassist.gui.look.lists import Entry, EntryList, ListPage
from mailassist.gui.look.widgets import Button, column, label, panel, row
from mailassist.gui.runner import LIBRARY
from mailassist.gui.session import Session
from mailassist.gui.tags import BannedTagsPage
from mailassist.gui.text import tr
from mailassist.services.accounts import erase_everything
from mailassist.services.folders import pin_sender, unpin_sender

THEME = "window.theme"


class GeneralPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        names = {"system": tr("Follow the system"), "light": tr("Light"), "dark": tr("Dark")}
        chosen = session.library.setting(THEME, "system")
        self.themes = {choice: QRadioButton(name) for choice, name in names.items()}
        for choice, button in self.themes.items():
            button.setChecked(choice == chosen)
            button.clicked.connect(self._set_theme)
        place = label(str(session.library.folder), wrap=True)
        place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.erase = Button(tr("Delete All Local Data…"), self._confirm_erasing, "danger")
        privacy = tr("Your mail, filings and trained models are kept in this folder, and nowhere else.")
        self.setLayout(
            column(
                label(tr("Appearance"), "heading"),
                row(*self.themes.values(), None, spacing=22),
                22,
                label(tr("Your data"), "heading"),
                label(privacy, "muted", wrap=True),
                place,
                6,
                row(self.erase, None),
                None,
            )
        )

    def _set_theme(self) -> None:
        choice = next(choice for choice, button in self.themes.items() if button.isChecked())
        theme.apply(choice)
        self._session.remember(THEME, choice)

    def _confirm_erasing(self) -> None:
        text = tr(
            "This deletes every account’s mail, filings, tags, saved passwords and trained models from this "
            "computer, and cannot be undone. Imported files and mail on servers are left alone.\n\n"
            "Filings of imported mail exist only here, so export first to keep them."
        )
        confirm(self, tr("Delete all local data?"), text, tr("Delete Everything"), self._erase)

    def _erase(self) -> None:
        session, window = self._session, self.window().parentWidget()

        def finish(notes: list[str]) -> None:
            if notes:
                tell(window, tr("The library’s data was deleted"), " ".join(notes))
            else:
                session.notify(tr("All local data was deleted"))

        session.prepare_removal(list(session.accounts))
        session.runner.run(LIBRARY, erase_everything, then=finish, title=tr("Deleting"), is_atomic=True)
        self.window().close()


class PinsPage(ListPage):
    def __init__(self, session: Session) -> None:
        explanation = tr(
            "A pinned sender’s folder is always the first suggestion. Shift+P pins from a message."
        )
        super().__init__(tr("Pinned senders"), explanation, "pin", tr("No sender is pinned"))
        self._session = session
        self.buttons.insertWidget(0, Button(tr("Pin a Sender…"), self._ask_sender))
        self.unpin = self.add_row_button(tr("Unpin"), self._unpin)
        session.rules_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        pins = self._session.pins.items()
        self.show_entries(Entry(key, key[1], "pin", self._session.path(folder)) for key, folder in pins)

    def _unpin(self, key: tuple[int, str]) -> None:
        self._session.write(unpin_sender, key[1], self._session.folders[self._session.pins[key]])

    def _ask_sender(self) -> None:
        ask_text(
            self,
            tr("Pin a sender"),
            tr("The whole address, like ada@example.org."),
            tr("Next"),
            self._ask_folder,
        )

    def _ask_folder(self, sender: str) -> None:
        def pin(folder: int) -> None:
            self._session.write(pin_sender, sender, self._session.folders[folder])

        title = tr("Always suggest for {sender}", sender=sender)
        FolderPicker(self, self._session, title, pin, only_pinnable=True).open()


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, measurements: Measurements) -> None:
        super().__init__(parent, tr("Settings"))
        session = context.session
        self.sections = EntryList(tr("Sections"))
        self._stack = QStackedWidget()
        self.general, self.accounts = GeneralPage(session), AccountsPage(context)
        self.pins, self.tags = PinsPage(session), BannedTagsPage(session)
        self._add_page(self.general, tr("General"), "settings")
        self._add_page(self.accounts, tr("Accounts"), "inbox")
        self._add_page(self.pins, tr("Pinned senders"), "pin")
        self._add_page(self.tags, tr("Tags"), "tag")
        self.automatic = AutomaticPage(session, measurements)
        self._add_page(self.automatic, tr("Automatic filing"), "spark")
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

    def _add_page(self, page: QWidget, title: str, icon: str) -> None:
        self._stack.addWidget(page)
        self.sections.set_entries([*self.sections.entries, Entry(page, title, icon)])
        self.sections.select_row(0)
