"""The places above the folder tree."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from mailassist.gui.context import Context
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import action_button, column, row
from mailassist.gui.sidebar.folder_commands import FolderCommands
from mailassist.gui.sidebar.tray import DropTray
from mailassist.gui.sidebar.tree import FolderTree
from mailassist.gui.text import tr


class Sidebar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("kind", "side")
        self._advice, commands = context.advice, context.commands
        icons = {
            commands.review: "review",
            commands.tags: "tag",
            commands.people: "people",
            commands.insights: "insights",
            commands.history: "history",
        }
        self.places = EntryList(tr("Places"), QAction.trigger)
        self.places.set_entries(Entry(action, action.iconText(), icon) for action, icon in icons.items())
        self.places.fit_height()
        self.tree = FolderTree(context.session)
        FolderCommands(context, self.tree)
        foot = row(
            action_button(commands.new_folder, "folder-new", tr("New folder")),
            None,
            action_button(commands.import_mail, "import"),
            action_button(commands.settings, "settings"),
            spacing=0,
            margins=(8, 0, 8, 0),
        )
        self.setLayout(
            column(
                row(self.places, margins=(6, 0, 6, 0)),
                self.tree,
                foot,
                spacing=6,
                margins=(0, 8, 0, 6),
            )
        )
        self.setMinimumWidth(190)
        self.tray = DropTray(context.session, self)
        self._advice.offer_changed.connect(self._show_targets)

    def begin_drag(self, account: int) -> None:
        self.tree.drag_account = account
        self._show_targets()

    def end_drag(self) -> None:
        self.tree.drag_account = None
        self._show_targets()

    def _show_targets(self) -> None:
        offer = [] if self.tree.drag_account is None else self._advice.offer or []
        if offer or self.tray.offer:
            self.tray.offer = offer
            self.tray.setGeometry(0, 0, self.width(), self.tree.y())
            self.tray.setVisible(bool(offer))
            self.tree.painter.suggested = [choice.folder for choice in offer]
            self.tree.viewport().update()
