"""Every command with its key, and the menus. The shortcut sheet is made from these."""

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from mailassist.gui.text import tr


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window

        self.file_menu = self._menu(tr("&File"))
        self.import_mail = self._add(tr("&Import Mail…"), "Ctrl+I")
        self.refresh = self._add(tr("&Refresh Imported Mail"), "Ctrl+R")
        self.export = self._add(tr("&Export…"), "Ctrl+E")
        self.end_of_sources = self._current.addSeparator()
        self.settings = self._add(tr("&Settings…"), "Ctrl+,")
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.quit = self._add(tr("&Quit"), "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)

        self.edit_menu = self._menu(tr("&Edit"))
        self.undo = self._add(tr("&Undo Filing"), "Ctrl+Z")
        self.redo = self._add(tr("&Redo Filing"), "Ctrl+Shift+Z", "Ctrl+Y")
        self._current.addSeparator()
        self.select_all = self._add(tr("Select &All"), "Ctrl+A")
        self.search = self._add(tr("&Search"), "/", "Ctrl+F")

        self.go_menu = self._menu(tr("&Go"))
        self.next = self._add(tr("&Next Message"), "J", repeats=True)
        self.previous = self._add(tr("&Previous Message"), "K", repeats=True)
        self.go_to_folder = self._add(tr("Go to &Folder…"), "G")
        self._current.addSeparator()
        self.inbox = self._add(tr("&Inbox"), "Ctrl+1")
        self.review = self._add(tr("&Review"), "Ctrl+2")
        self.tags = self._add(tr("&Tags"), "Ctrl+3")
        self.people = self._add(tr("P&eople"), "Ctrl+4")
        self.insights = self._add(tr("In&sights"), "Ctrl+5")
        self.history = self._add(tr("&History"), "Ctrl+6")
        self.places = self.inbox, self.review, self.tags, self.people, self.insights, self.history

        self.message_menu = self._menu(tr("&Message"))
        self.accept = [self._add(tr("File in Suggestion &{n}", n=n), str(n)) for n in (1, 2, 3)]
        self.move = self._add(tr("&File In…"), "M")
        self.thread = self._add(tr("File &Thread In…"), "T")
        self.skip = self._add(tr("&Skip"), "S")
        self._current.addSeparator()
        self.similar = self._add(tr("Simi&lar Messages"), "L")
        self.sender = self._add(tr("About the S&ender"), "P")
        self.pin = self._add(tr("&Pin Sender to Folder…"), "Shift+P")
        self.add_tag = self._add(tr("&Add Tag…"), "A")
        self.source = self._add(tr("&View Source"), "Ctrl+U")

        self.folder_menu = self._menu(tr("F&older"))
        self.new_folder = self._add(tr("&New Folder…"), "Ctrl+Shift+N")
        self.rename_folder = self._add(tr("&Rename…"), "F2")
        self.end_of_folder_items = self._current.addSeparator()
        self.propose = self._add(tr("&Propose Folders…"))
        self.train = self._add(tr("&Train Now"))

        self.help_menu = self._menu(tr("&Help"))
        self.shortcuts = self._add(tr("&Keyboard Shortcuts"), "?", "F1")
        self.about = self._add(tr("&About mailassist"))
        self.about.setMenuRole(QAction.MenuRole.AboutRole)

    def _menu(self, title: str) -> QMenu:
        self._current = QMenu(title, self._window)
        self._window.menuBar().addMenu(self._current)
        return self._current

    def _add(self, text: str, *keys: str, repeats: bool = False) -> QAction:
        """A key that is held down must not file or undo a whole inbox, so few repeat."""
        action = QAction(text, self._window, autoRepeat=repeats)
        action.setIconText(action.iconText().removesuffix("…"))
        action.setShortcuts([QKeySequence(key) for key in keys])
        self._current.addAction(action)
        return action
