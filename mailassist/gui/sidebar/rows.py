"""Paints the folder tree's rows."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QTreeWidget

from mailassist.gui.look.icons import draw_icon
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_box, draw_text, line_height
from mailassist.gui.look.rows import Index, RowPainter
from mailassist.gui.look.theme import font, strong
from mailassist.gui.session import Session
from mailassist.records import Role

_INDENT = 14
_DEEPEST_INDENT = 6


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
