"""Creating, renaming and excluding folders, and correcting their roles."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from mailassist.gui.context import Context
from mailassist.gui.dialogs.asking import ask_text
from mailassist.gui.sidebar.rows import Node
from mailassist.gui.sidebar.tree import FolderTree
from mailassist.gui.text import tr
from mailassist.gui.work.calls import Task
from mailassist.records import Folder, Role
from mailassist.services.folders import create_folder, rename_folder, set_excluded, set_role, topmost


def role_names() -> dict[Role | None, str]:
    return {
        None: tr("An Ordinary Folder"),
        Role.INBOX: tr("The Inbox"),
        Role.SENT: tr("Sent Mail"),
        Role.DRAFTS: tr("Drafts"),
        Role.ARCHIVE: tr("The Archive"),
        Role.TRASH: tr("Trash"),
        Role.JUNK: tr("Junk"),
        Role.ALL: tr("All Mail"),
    }


class FolderCommands(QObject):
    def __init__(self, context: Context, tree: FolderTree) -> None:
        super().__init__(tree)
        self._context, self._session, self._tree = context, context.session, tree
        self._in_menu_bar: list[QAction] = []
        commands = context.commands
        commands.new_folder.triggered.connect(lambda: self._create(self._current_account(), ""))
        commands.rename_folder.triggered.connect(lambda: self._with_current(self._rename))
        commands.folder_menu.aboutToShow.connect(self._fill_menu_bar)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tree.customContextMenuRequested.connect(self._show_menu)

    def _current_account(self) -> int | None:
        node = self._tree.node(self._tree.currentItem())
        return node.account if node else next(iter(self._session.accounts), None)

    def _with_current(self, act: Callable[[Node], object]) -> None:
        if (node := self._tree.node(self._tree.currentItem())) and node.path:
            act(node)

    def _fill_menu_bar(self) -> None:
        commands = self._context.commands
        for action in self._in_menu_bar:
            commands.folder_menu.removeAction(action)
            (action.menu() or action).deleteLater()
        node = self._tree.node(self._tree.currentItem())
        self._in_menu_bar = self._settings_of(node, commands.folder_menu) if node and node.path else []
        commands.folder_menu.insertActions(commands.end_of_folder_items, self._in_menu_bar)

    def _show_menu(self, point: QPoint) -> None:
        if not (node := self._tree.node(self._tree.itemAt(point))):
            return
        menu = QMenu(self._tree)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        new = tr("&New Subfolder…") if node.path else tr("&New Folder…")
        menu.addAction(new, partial(self._create, node.account, f"{node.path}/".lstrip("/")))
        if node.path:
            menu.addAction(tr("&Rename…"), partial(self._rename, node))
            menu.addSeparator()
            menu.addActions(self._settings_of(node, menu))
        menu.popup(self._tree.viewport().mapToGlobal(point))

    def _settings_of(self, node: Node, menu: QMenu) -> list[QAction]:
        folder = self._folder(node)
        branch = topmost(list(self._session.folders.values()), node.account, node.path)
        excluded = all(each.excluded for each in branch)
        exclude = QAction(tr("Never &Suggest It or Its Subfolders"), menu, checkable=True, checked=excluded)
        exclude.triggered.connect(lambda: self._change(set_excluded, branch, not excluded))
        roles = QMenu(tr("&Use As"), menu)
        roles.setEnabled(node.folder is not None)
        for role, name in role_names().items():
            action = roles.addAction(name, partial(self._change, set_role, folder.id, role))
            action.setCheckable(True)
            action.setChecked(role is folder.role)
        actions = [exclude, roles.menuAction()]
        self._context.folder_menu_wanted.emit(folder, menu, actions)
        return actions

    def _folder(self, node: Node) -> Folder:
        """A parent that holds no mail has no row of its own, and gets a stand-in."""
        return self._session.folders.get(node.folder or 0) or Folder(
            0, node.account, node.path, None, False, 0
        )

    def _change(self, task: Task, *arguments: object) -> None:
        self._session.write(task, *arguments, then=lambda _: self._context.advice.reconsider())

    def _create(self, account: int | None, start: str) -> None:
        if account is not None:
            hint = tr("A slash makes a subfolder, as in Work/Invoices.")
            ask_text(
                self._tree,
                tr("New folder"),
                hint,
                tr("Create"),
                partial(self._change, create_folder, account),
                start,
            )

    def _rename(self, node: Node) -> None:
        hint = tr("Its subfolders follow, and what was learned about it is kept.")
        rename = partial(self._change, rename_folder, self._folder(node))
        ask_text(self._tree, tr("Rename folder"), hint, tr("Rename"), rename, node.path)
