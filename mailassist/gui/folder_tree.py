"""The accounts' folders as a tree, and the commands that change them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import QApplication, QMenu, QTreeWidget, QTreeWidgetItem

from mailassist.gui.calls import Task
from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look.dialogs import ask_text, confirm
from mailassist.gui.look.lists import Index, RowPainter
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_box, draw_text, line_height
from mailassist.gui.look.theme import draw_icon, font, strong
from mailassist.gui.look.widgets import tip
from mailassist.gui.mailbox.dragging import carries_folder, carries_messages, drag
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr
from mailassist.records import Folder, Limits, Role
from mailassist.services.automatic import automatic_folders
from mailassist.services.folders import (
    create_folder,
    delete_folder,
    limits_of,
    path_problem,
    rename_branch,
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

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def path_under(self, parent: "Node") -> str:
        return f"{parent.path}/{self.name}".lstrip("/")


def chevron_end(node: Node) -> int:
    return 24 + _INDENT * min(node.path.count("/"), _DEEPEST_INDENT)


class FolderPainter(RowPainter):
    def __init__(self, session: Session, tree: QTreeWidget, nodes: dict[str, Node]) -> None:
        super().__init__(tree)
        self._session, self._tree, self._nodes = session, tree, nodes
        self.suggested: list[int] = []  # during a drag, best first
        self.aimed_at: Node | None = None

    def height(self, index: Index) -> int:
        return line_height() + 10

    def draw(self, painter: QPainter, area: QRect, index: Index, selected: bool) -> None:
        node = self._nodes[index.data(Qt.ItemDataRole.UserRole)]
        folder = self._session.folders.get(node.folder or 0)
        aimed_at = node == self.aimed_at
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
            draw_text(painter, area, index.data(), "on_fill" if aimed_at else "muted", strong(0.88))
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
    folder_dropped = Signal(object, object)  # this Node, on that one
    deletion_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(0)  # rows indent themselves, so that each is lit from edge to edge
        self.setUniformRowHeights(True)
        self.setAcceptDrops(True)
        self._session = session
        self.closed: set[str] = set()  # the keys of nodes
        self.drag_account: int | None = None
        self.dragged: Node | None = None
        self._pressed: tuple[QPoint, Node] | None = None
        self._dropped_on: Node | None = None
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

    def node_at(self, account: int, path: str) -> Node | None:
        """Ignores case, as most servers do."""
        wanted = account, path.casefold()
        return next(
            (node for node in self._nodes.values() if (node.account, node.path.casefold()) == wanted), None
        )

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
        self._pressed = (event.position().toPoint(), node) if node.path else None
        if item.childCount() and (node.folder is None or event.position().x() < chevron_end(node)):
            item.setExpanded(not item.isExpanded())
        else:
            self._announce(item)
            self.clicked_folder.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():  # a slip of the hand must not open the next folder
            super().mouseMoveEvent(event)
        elif self._pressed:
            start, node = self._pressed
            # Twice the usual distance, since a folder is moved far more rarely than it is clicked.
            if (event.position().toPoint() - start).manhattanLength() >= 2 * QApplication.startDragDistance():
                self._pressed = None
                self._drag(node)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pressed = None
        super().mouseReleaseEvent(event)

    def event(self, event: QEvent) -> bool:
        # Here the key is about the folder, and must not trash the open message.
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Delete:
            if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
                self.deletion_wanted.emit()
            event.accept()
            return True
        return super().event(event)

    def limits(self, node: Node) -> Limits:
        if folder := self._session.folders.get(node.folder or 0):
            return limits_of(self._session.library, folder)
        why = tr("{name} is only a heading. Choose a folder below it.", name=node.name)
        return Limits(rename=None, merge=why, delete=why, receive=why, automatic=why)

    def _drag(self, node: Node) -> None:
        if why := self.limits(node).rename:
            self._session.notify(why)
            return
        self.dragged, self._dropped_on = node, None
        try:
            drag(self, node.name, is_folder=True)
        finally:
            self.dragged = None
        if self._dropped_on:  # Only now, since Qt is still inside its own handler at the drop.
            self.folder_dropped.emit(node, self._dropped_on)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if carries_messages(event.mimeData()) or carries_folder(event.mimeData()):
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
        if node := self._target(event):
            event.accept()
            if self.dragged:
                self._dropped_on = node
            else:
                self.dropped.emit(node.folder)

    def _target(self, event: QDropEvent) -> Node | None:
        node = self.node(self.itemAt(event.position().toPoint()))
        folder = self._session.folders.get(node.folder or 0) if node else None
        if node is None or (folder and folder.is_view):
            return None
        if dragged := self.dragged:
            is_elsewhere = dragged.path_under(node) != dragged.path
            is_outside = not f"{node.path}/".startswith(f"{dragged.path}/")
            return node if node.account == dragged.account and is_elsewhere and is_outside else None
        return node if folder and node.account == self.drag_account else None

    def _aim_at(self, node: Node | None) -> None:
        self.painter.aimed_at = node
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
        self._edits: dict[QAction, tuple[Callable[[Node], object], Callable[[Limits], str | None]]] = {
            commands.rename_folder: (self._rename, lambda limits: limits.rename),
            commands.merge_folder: (self._pick_heir, lambda limits: limits.merge),
            commands.delete_folder: (self._delete, lambda limits: limits.delete),
        }
        for action in self._edits:
            action.triggered.connect(lambda _=False, action=action: self._edit_current(action))
        tree.deletion_wanted.connect(commands.delete_folder.trigger)
        tree.folder_dropped.connect(self._move)
        commands.folder_menu.setToolTipsVisible(True)
        commands.folder_menu.aboutToHide.connect(self._enable_keys)
        commands.folder_menu.aboutToShow.connect(self._fill_menu_bar)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tree.customContextMenuRequested.connect(self._show_menu)

    def _current_account(self) -> int | None:
        node = self._tree.node(self._tree.currentItem())
        return node.account if node else next(iter(self._session.accounts), None)

    def _obstacle(self, action: QAction, node: Node | None) -> str | None:
        if node is None or not node.path:
            return tr("Choose a folder in the sidebar first")
        return self._edits[action][1](self._tree.limits(node))

    def _edit_current(self, action: QAction) -> None:
        node = self._tree.node(self._tree.currentItem())
        if why := self._obstacle(action, node):
            self._session.notify(why)
        elif node:
            self._edits[action][0](node)

    def _enable_keys(self) -> None:
        """A menu shows what is disabled, but a key that does nothing must say why."""
        for action in self._edits:
            action.setEnabled(True)

    def _fill_menu_bar(self) -> None:
        commands = self._context.commands
        for action in self._in_menu_bar:
            commands.folder_menu.removeAction(action)
            (action.menu() or action).deleteLater()
        node = self._tree.node(self._tree.currentItem())
        for action in self._edits:
            _disable_if(action, self._obstacle(action, node))
        self._in_menu_bar = self._settings_of(node, commands.folder_menu) if node and node.path else []
        commands.folder_menu.insertActions(commands.end_of_folder_items, self._in_menu_bar)

    def _show_menu(self, point: QPoint) -> None:
        if not (node := self._tree.node(self._tree.itemAt(point))):
            return
        menu = QMenu(self._tree, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        new = tr("&New Subfolder…") if node.path else tr("&New Folder…")
        menu.addAction(new, partial(self._create, node.account, f"{node.path}/".lstrip("/")))
        if node.path:
            for action, (edit, _) in self._edits.items():
                _disable_if(menu.addAction(action.text(), partial(edit, node)), self._obstacle(action, node))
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
        if not self._tree.limits(node).automatic:
            is_on = folder.id in automatic_folders(self._session.library, folder.account)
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
            create = partial(self._change, partial(create_folder, keep=True), account)
            problem = partial(self._path_problem, Node(account, ""))
            ask_text(self._tree, tr("New folder"), hint, tr("Create"), create, start, problem)

    def _rename(self, node: Node) -> None:
        hint = tr("Change what is before a slash to move it. Its subfolders and what was learned go along.")
        rename, problem = partial(self._give_path, node), partial(self._path_problem, node)
        ask_text(self._tree, tr("Rename or move folder"), hint, tr("Rename"), rename, node.path, problem)

    def _path_problem(self, node: Node, path: str) -> str | None:
        other = self._tree.node_at(node.account, path)
        if other and other != node and other.folder:
            return tr("There is already a folder called {path}.", path=other.path)
        return path_problem(self._session.library, node.account, path)

    def _give_path(self, node: Node, path: str) -> None:
        if path != node.path:
            self._context.filer.file_with(rename_branch, node.account, node.path, path)

    def _move(self, node: Node, parent: Node) -> None:
        namesake = self._tree.node_at(node.account, node.path_under(parent))
        if namesake and namesake.folder and not self._tree.limits(node).merge:
            self._offer_merge(self._folder(node), namesake.folder)
        else:
            self._give_path(node, node.path_under(parent))

    def _pick_heir(self, node: Node) -> None:
        folder = self._folder(node)

        def suits(other: Folder) -> bool:
            return other.is_label == folder.is_label and not other.is_within(folder.path)

        title, offer = tr("Merge {folder} into", folder=node.path), partial(self._offer_merge, folder)
        FolderPicker(self._tree, self._session, title, offer, node.account, only=suits).open()

    def _offer_merge(self, folder: Folder, heir: int) -> None:
        into = self._session.folders[heir]
        text = tr(
            "The {messages} of {folder} will move to {into}, with any subfolders and pinned senders. "
            "Then {folder} is deleted. Undo brings it all back.",
            messages=messages(folder.size),
            folder=folder.path,
            into=into.path,
        )
        merge = partial(self._context.filer.merge, folder, into)
        confirm(self._tree, tr("Merge the two folders?"), text, tr("Merge"), merge, "primary")

    def _delete(self, node: Node) -> None:
        self._context.filer.file_with(delete_folder, self._folder(node))


def _disable_if(action: QAction, obstacle: str | None) -> None:
    action.setEnabled(obstacle is None)
    action.setToolTip(tip(obstacle or ""))
