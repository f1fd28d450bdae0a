"""Every command with its key, the menus, and the sheet of keys that is made from them."""

import sys
from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QVBoxLayout, QWidget

from mailassist.gui.look.dialogs import Dialog
from mailassist.gui.look.theme import font
from mailassist.gui.look.widgets import column, label, row
from mailassist.gui.text import tr

Handlers = dict[QAction, Callable[[], object]]


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window

        self.file_menu = self._menu(tr("&File"))
        self.import_mail = self._add(tr("&Import Mail…"), "Ctrl+I")
        self.refresh = self._add(tr("&Refresh Imported Mail"), "Ctrl+R")
        self.export = self._add(tr("&Export…"), "Ctrl+E")
        self.repair = self._add(tr("Re&pair Library…"))
        self._current.addSeparator()
        self.add_account = self._add(tr("&Add Account…"))
        self.sync = self._add(tr("S&ync Now"), "F5")
        self.activity = self._add(tr("Servers and &Moves…"))
        self._current.addSeparator()
        self.settings = self._add(tr("&Settings…"), "Ctrl+,")
        self.settings.setMenuRole(QAction.MenuRole.PreferencesRole)
        self.quit = self._add(tr("&Quit"), "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)

        self.edit_menu = self._menu(tr("&Edit"))
        self.undo = self._add(tr("&Undo"), "Ctrl+Z")
        self.redo = self._add(tr("&Redo"), "Ctrl+Shift+Z", "Ctrl+Y")
        self._current.addSeparator()
        self.select_all = self._add(tr("Select &All"), "Ctrl+A")
        self.search = self._add(tr("&Search"), "/", "Ctrl+F")
        self.only_unread = self._add(tr("List Only U&nread"), "Shift+U")
        self.only_flagged = self._add(tr("List Only &Flagged"), "Shift+F")

        self.go_menu = self._menu(tr("&Go"))
        self.next = self._add(tr("&Next Message"), "J", repeats=True)
        self.previous = self._add(tr("&Previous Message"), "K", repeats=True)
        self.go_to_folder = self._add(tr("Go to &Folder…"), "G")
        self._current.addSeparator()
        self.inbox = self._add(tr("&Inbox"), "Ctrl+1")
        self.review = self._add(tr("&Review"), "Ctrl+2")
        self.tags = self._add(tr("&Tags"), "Ctrl+3")
        self.people = self._add(tr("Pe&ople"), "Ctrl+4")
        self.insights = self._add(tr("In&sights"), "Ctrl+5")
        self.history = self._add(tr("&History"), "Ctrl+6")
        self.filed_for_you = self._add(tr("Filed for &You"), "Ctrl+7")
        self.senders = self._add(tr("S&enders"), "Ctrl+8")
        self.tidy = self._add(tr("Ti&dy"), "Ctrl+9")
        self.places = [
            self.inbox,
            self.review,
            self.tags,
            self.people,
            self.insights,
            self.history,
            self.filed_for_you,
            self.senders,
            self.tidy,
        ]

        self.message_menu = self._menu(tr("&Message"))
        self.agree = self._add(tr("Do as Su&ggested"), "Y")
        self.accept = [self._add(tr("File in Suggestion &{n}", n=n), str(n)) for n in (1, 2, 3)]
        self.move = self._add(tr("&File In…"), "M")
        self.thread = self._add(tr("File &Thread In…"), "T")
        self._current.addSeparator()
        self.archive = self._add(tr("Ar&chive"), "E")
        self.trash = self._add(tr("Tras&h"), "Del", "#", *(["Backspace"] if sys.platform == "darwin" else []))
        self.junk = self._add(tr("&Junk"), "!")
        self.keep = self._add(tr("&Keep"), "S")
        self.keep_until = self._add(tr("Keep Unt&il…"), "Shift+S")
        self._current.addSeparator()
        self.reply = self._add(tr("&Reply in Mail Client"), "R")
        self.unread = self._add(tr("Mark Read or &Unread"), "U")
        self.flag = self._add(tr("Flag &or Unflag"), "F")
        self._current.addSeparator()
        self.similar = self._add(tr("Simi&lar Messages"), "L")
        self.sender = self._add(tr("About the S&ender"), "P")
        self.pin = self._add(tr("&Pin Sender to Folder…"), "Shift+P")
        self.add_tag = self._add(tr("&Add Tag…"), "A")
        self.source = self._add(tr("&View Source"), "Ctrl+U")

        self.folder_menu = self._menu(tr("F&older"))
        self.new_folder = self._add(tr("&New Folder…"), "Ctrl+Shift+N")
        self.rename_folder = self._add(tr("&Rename or Move…"), "F2")
        self.merge_folder = self._add(tr("&Merge Into…"))
        self.delete_folder = self._add(tr("&Delete"))
        self.end_of_folder_items = self._current.addSeparator()
        self.propose = self._add(tr("&Propose Folders…"))
        self.train = self._add(tr("&Train Now"))
        self.automatic = self._add(tr("&Automatic Filing…"))

        self.help_menu = self._menu(tr("&Help"))
        self.shortcuts = self._add(tr("&Keyboard Shortcuts"), "?", "F1")
        self.about = self._add(tr("&About mailassist"))
        self.about.setMenuRole(QAction.MenuRole.AboutRole)

        self._screen: object = None
        self._handlers: Handlers = {}
        on_list = self.next, self.previous, self.select_all, self.only_unread, self.only_flagged
        self._served = [*on_list, *(each for each in self.message_menu.actions() if not each.isSeparator())]
        for action in self._served:
            action.triggered.connect(lambda _=False, action=action: self._handlers[action]())
        self.serve(None, {})

    def serve(self, screen: object, handlers: Handlers) -> None:
        """Gives the commands on messages to the screen in front. Those without a handler are disabled."""
        self._screen, self._handlers = screen, handlers
        for action in self._served:
            action.setEnabled(action in handlers)

    def withdraw(self, screen: object) -> None:
        if screen is self._screen:
            self.serve(None, {})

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


def show_shortcuts(parent: QWidget, commands: Commands) -> None:
    in_list = [
        (tr("Scroll the Message"), tr("Space")),
        (tr("Select More"), tr("Shift+↑ ↓")),
        (tr("Leave a Search"), tr("Esc")),
    ]
    in_review = [
        (tr("Tick or Untick"), tr("Space")),
        (tr("Accept the Ticked"), tr("Enter")),
        (tr("Previous or Next Group"), "← →"),
        (tr("File All Sure"), tr("Ctrl+Enter")),
        (tr("Group by Folder or Sender"), "B"),
        (tr("Look Again"), "L"),
        (tr("Show or Hide the Preview"), "V"),
        (tr("Open the Message"), "O"),
    ]
    in_senders = [(tr("Unsubscribe"), "X")]
    in_tidy = [(tr("Accept"), tr("Enter")), (tr("Decline"), "S"), (tr("Previous or Next List"), "← →")]
    sections = (
        [_menu(commands.message_menu)],
        [_menu(commands.go_menu), _section(tr("In Review"), in_review)],
        [_menu(commands.edit_menu), _section(tr("In the List"), in_list), _menu(commands.help_menu)],
        [
            _menu(commands.folder_menu),
            _menu(commands.file_menu),
            _section(tr("In Senders"), in_senders),
            _section(tr("In Tidy"), in_tidy),
        ],
    )
    columns = (column(*each, None, spacing=16) for each in sections)
    dialog = Dialog(parent, tr("Keyboard shortcuts"), 0)
    dialog.add_buttons(tr("Close"), can_cancel=False)
    dialog.lay_out(4, row(*columns, spacing=28))
    dialog.open()


def _menu(menu: QMenu) -> QVBoxLayout:
    keys = [
        (each.iconText(), each.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        for each in menu.actions()
    ]
    return _section(menu.menuAction().iconText(), [(name, key) for name, key in keys if key])


def _section(title: str, keys: list[tuple[str, str]]) -> QVBoxLayout:
    section = column(label(title, "caption"), spacing=4)
    for name, key in keys:
        cap = label(key, "key")
        cap.setFont(font(0.9))
        section.addLayout(row(label(name), None, cap))
    return section
