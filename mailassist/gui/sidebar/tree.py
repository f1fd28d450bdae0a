"""The accounts' folders as a tree."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDragMoveEvent, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from mailassist.gui.look.widgets import tip
from mailassist.gui.mailbox.dragging import carries_messages
from mailassist.gui.session import Session
from mailassist.gui.sidebar.rows import FolderPainter, Node, chevron_end
from mailassist.gui.text import messages, tr
from mailassist.records import Folder, Role
from mailassist.services.folders import suggestible

_EXPAND_MS = 600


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
