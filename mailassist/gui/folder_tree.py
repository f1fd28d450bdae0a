"""The accounts' folders as a tree, and the commands that change them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem

from mailassist.gui.calls import Task
from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import ask_text
from mailassist.gui.look.lists import Index, RowPainter
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_box, draw_text, line_height
from mailassist.gui.look.theme import draw_icon, font, strong
from mailassist.gui.look.widgets import tip
from mailassist.gui.mailbox.dragging import carries_messages
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr
from mailassist.records import Folder, Role
from mailassist.services.automatic import automatic_folders, eligible_folders
from mailassist.services.folders import (
    create_folder,
    rename_folder,
    set_excluded,
    set_role,
    suggestible,
    topmost,
)

_INDENT = 14
_DEEPEST_INDENT = 6

_EXPAND_MS = 600


class Node(NamedTuple):
    account: int
    path: str  # empty for the account's own row
    folder: int | None = None  # None for a parent that holds no mail itself
    excluded: bool = False


def chevron_end(node: Node) -> int:
    return 24 + _INDENT * min(node.path.count("/"), _DEEPEST_INDENT)


class FolderPainter(RowPainter):
    def __init__(self, session: Session, tree: QTreeWidget, nodes: dict[str, Node]) -> None:
        super().__init__(tree)
        self._session, self._tree, self._nodes = session, tree, nodes
        self.suggested: list[int] = []  # during a drag, best first
        self.aimed_at: int | None = None

    def height(self, index: Index) -> int:
        return line_height() + 12

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        node = self._nodes[index.data(Qt.ItemDataRole.UserRole)]
        folder = self._session.folders.get(node.folder or 0)
        aimed_at = folder is not None and folder.id == self.aimed_at
        place = self.suggested.index(folder.id) + 1 if folder and folder.id in self.suggested else 0
        if aimed_at or place:
            draw_box(painter, area, "fill" if aimed_at else "soft", "fill", 7)
        quiet = "on_fill" if aimed_at else "accent" if selected or place else "muted"

        area = QRect(chevron_end(node), area.top(), area.right() - chevron_end(node) - 8, area.height())
        if index.model().hasChildren(index):
            draw_icon(
                painter,
                "down" if self._tree.isExpanded(index) else "right",
                quiet,
                area.left() - 15,
                area,
                12,
            )
        if not node.path:
            draw_text(painter, area, index.data(), "muted", strong(0.88))
            return
        icon = "folder-off" if node.excluded else folder.role if folder and folder.role else "folder"
        draw_icon(painter, icon, quiet, area.left(), area)
        area.adjust(24, 0, 0, 0)
        is_inbox = folder is not None and folder.role is Role.INBOX
        if place:
            key = QRect(area.right() - 16, area.center().y() - 8, 18, 18)
            draw_box(painter, key, "fill", radius=5)
            draw_text(painter, key, str(place), "on_fill", strong(0.85), CENTRE)
            area.adjust(0, 0, -24, 0)
        elif folder and folder.size:
            face = strong(0.9) if is_inbox else font(0.9)
            area.adjust(0, 0, -8 - draw_text(painter, area, f"{folder.size:,}", quiet, face, RIGHT), 0)
        tone = "on_fill" if aimed_at else "muted" if node.excluded else "text"
        draw_text(painter, area, index.data(), tone, strong() if is_inbox or place else font())


class FolderTree(QTreeWidget):
    folder_chosen = Signal(object)
    clicked_folder = Signal()
    dropped = Signal(object)  # on this folder

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(0)  # rows indent themselves, so that each is lit from edge to edge
        self.setUniformRowHeights(True)
        self.setAcceptDrops(True)
        self._session = session
        self.closed: set[str] = set()  # the keys of nodes
        self.drag_account: int | None = None
        self.items: dict[int, QTreeWidgetItem] = {}  # by folder
        self._nodes: dict[str, Node] = {}
        self._shape: object = None
        self._counted: set[Folder] = set()
        self.painter = FolderPainter(session, self, self._nodes)
        self.setItemDelegate(self.painter)
        self.setAccessibleName(tr("Folders"))
        self.setMouseTracking(True)
        self.setAutoExpandDelay(_EXPAND_MS)
        self.setAutoScrollMargin(28)
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.currentItemChanged.connect(self._announce)
        self.itemCollapsed.connect(lambda item: self.closed.add(_key(item)))
        self.itemExpanded.connect(lambda item: self.closed.discard(_key(item)))
        session.folders_changed.connect(self.refresh)

    def node(self, item: QTreeWidgetItem | None) -> Node | None:
        return self._nodes.get(_key(item)) if item else None

    def mark(self, folder: int | None) -> None:
        """Shows which folder is open, without opening it."""
        self.blockSignals(True)
        item = self.items.get(folder or 0)
        self.setCurrentIndex(self.indexFromItem(item) if item else self.rootIndex())
        self.blockSignals(False)

    def refresh(self) -> None:
        folders = list(self._session.folders.values())
        shape = self._session.accounts, [(f.id, f.path, f.role, f.excluded) for f in folders]
        if shape != self._shape:
            self._shape = shape
            self._build(folders)
            self._counted.clear()
        for folder in set(folders) - self._counted:
            text = f"{folder.name}, {messages(folder.size)}"  # setting it also repaints the row
            self.items[folder.id].setData(0, Qt.ItemDataRole.AccessibleTextRole, text)
        self._counted = set(folders)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        node = self.node(item)
        if event.button() != Qt.MouseButton.LeftButton or item is None or node is None:
            return
        if item.childCount() and (node.folder is None or event.position().x() < chevron_end(node)):
            item.setExpanded(not item.isExpanded())
        else:
            self._announce(item)
            self.clicked_folder.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():  # a slip of the hand must not open the next folder
            super().mouseMoveEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if carries_messages(event.mimeData()):
            self.setState(QTreeWidget.State.DraggingState)
            event.accept()
        else:
            event.ignore()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # scrolls at the edges, and opens a parent that is lingered on
        self._aim_at(self._target(event))
        event.setAccepted(self.painter.aimed_at is not None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        super().dragLeaveEvent(event)
        self._aim_at(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragLeaveEvent(QDragLeaveEvent())
        if (folder := self._target(event)) is not None:
            event.accept()
            self.dropped.emit(folder)

    def _target(self, event: QDropEvent) -> int | None:
        node = self.node(self.itemAt(event.position().toPoint()))
        return node.folder if node and node.account == self.drag_account else None

    def _aim_at(self, folder: int | None) -> None:
        self.painter.aimed_at = folder
        self.viewport().update()

    def _announce(self, item: QTreeWidgetItem | None) -> None:
        if (node := self.node(item)) and node.folder is not None:
            self.folder_chosen.emit(node.folder)

    def _build(self, folders: list[Folder]) -> None:
        current, scrolled = self.node(self.currentItem()), self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self._nodes.clear()
        self.items.clear()
        made: dict[str, QTreeWidgetItem] = {}

        def item_for(account: int, path: str) -> QTreeWidgetItem:
            key = f"{account}/{path}"
            if key not in made:
                parent, _, name = path.rpartition("/")
                above = item_for(account, parent) if path else self.invisibleRootItem()
                made[key] = item = QTreeWidgetItem(above, [name or self._session.accounts[account].name])
                item.setData(0, Qt.ItemDataRole.UserRole, key)
                item.setToolTip(0, tip(path if len(path) > 18 else ""))
                self._nodes[key] = Node(account, path)
            return made[key]

        offered = set(suggestible(folders))
        for folder in sorted(folders, key=_order):
            self.items[folder.id] = item = item_for(folder.account, folder.path)
            excluded = folder.role is None and folder not in offered
            self._nodes[_key(item)] = Node(folder.account, folder.path, folder.id, excluded)
        for key, item in made.items():
            item.setExpanded(key not in self.closed)
        self.blockSignals(False)
        self.mark(current.folder if current else None)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)


def _key(item: QTreeWidgetItem) -> str:
    return str(item.data(0, Qt.ItemDataRole.UserRole))


def _order(folder: Folder) -> tuple[int, int, list[str]]:
    """The inbox, the user's own folders, then the mail program's."""
    place = (
        0 if folder.role is Role.INBOX else 1 if folder.role is None else 1 + list(Role).index(folder.role)
    )
    return folder.account, place, folder.path.casefold().split("/")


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
        library = self._session.library
        if any(each.id == folder.id for each in eligible_folders(library)):
            is_on = folder.id in automatic_folders(library, folder.account)
            automatic = QAction(tr("File &Here Automatically…"), menu, checkable=True, checked=is_on)
            automatic.triggered.connect(lambda: self._context.show_automatic.emit(folder.id))
            actions.append(automatic)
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
