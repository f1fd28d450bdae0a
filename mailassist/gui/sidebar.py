"""The left column: the places above the folder tree, and the suggestions that cover them during a drag."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QFrame, QWidget

from mailassist.gui.context import Context
from mailassist.gui.folder_tree import FolderCommands, FolderTree
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_box, draw_text, line_height
from mailassist.gui.look.theme import colour, font, strong
from mailassist.gui.look.widgets import action_button, column, row
from mailassist.gui.mailbox.dragging import carries_messages
from mailassist.gui.session import Session
from mailassist.gui.text import sureness, tr
from mailassist.records import Suggestion
from mailassist.services.automatic import unseen_count


class Sidebar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("kind", "side")
        self._advice, commands = context.advice, context.commands
        self._session, self._commands = context.session, commands
        self._icons = {
            commands.inbox: "inbox",
            commands.review: "review",
            commands.filed_for_you: "spark",
            commands.senders: "senders",
            commands.tidy: "tidy",
            commands.tags: "tag",
            commands.people: "people",
            commands.insights: "insights",
            commands.history: "history",
        }
        self.places = EntryList(tr("Places"), QAction.trigger)
        self.places.set_padding(9)
        self._list_places()
        context.session.changed.connect(self._list_places)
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

    def _list_places(self) -> None:
        commands = self._commands
        counts = {
            commands.inbox: sum(inbox.size for inbox in self._session.inboxes),
            commands.filed_for_you: unseen_count(self._session.library),
        }
        has_server = any(account.remote for account in self._session.accounts.values())
        entries = [
            Entry(
                action,
                action.iconText(),
                icon,
                f"{counts[action]:,}" if counts.get(action) else "",
                heads_others=bool(counts.get(action)),
            )
            for action, icon in self._icons.items()
            if has_server or action is not commands.filed_for_you
        ]
        if entries != self.places.entries:
            chosen = self.places.value
            self.places.set_entries(entries)
            self.places.select(chosen)
            self.places.fit_height()

    def _show_targets(self) -> None:
        offer = [] if self.tree.drag_account is None else self._advice.offer or []
        if offer or self.tray.offer:
            self.tray.offer = offer
            self.tray.setGeometry(0, 0, self.width(), self.tree.y())
            self.tray.setVisible(bool(offer))
            self.tree.painter.suggested = [choice.folder for choice in offer]
            self.tree.viewport().update()


class DropTray(QWidget):
    dropped = Signal(object)  # on this folder

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, acceptDrops=True)
        self._session = session
        self.offer: list[Suggestion] = []
        self._aimed_at: int | None = None
        self.setAccessibleName(tr("Suggested folders"))
        self.hide()

    def target(self, place: int) -> QRect:
        top = line_height() + 12
        height = (self.height() - top) // 3
        return QRect(6, top + place * height, self.width() - 12, height - 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("side"))
            caption = QRect(12, 4, self.width() - 24, line_height() + 6)
            draw_text(painter, caption, tr("Drop on a suggestion"), "muted", strong(0.88))
            for place, choice in enumerate(self.offer):
                self._draw_target(painter, place, choice)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(carries_messages(event.mimeData()))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self._aim_at(self._folder_at(event))
        event.setAccepted(self._aimed_at is not None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim_at(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim_at(None)
        if (folder := self._folder_at(event)) is not None:
            event.accept()
            self.dropped.emit(folder)

    def _folder_at(self, event: QDropEvent) -> int | None:
        point = event.position().toPoint()
        hits = (
            choice.folder for place, choice in enumerate(self.offer) if self.target(place).contains(point)
        )
        return next(hits, None)

    def _aim_at(self, folder: int | None) -> None:
        self._aimed_at = folder
        self.update()

    def _draw_target(self, painter: QPainter, place: int, choice: Suggestion) -> None:
        area, aimed_at = self.target(place), choice.folder == self._aimed_at
        text, quiet = ("on_fill", "on_fill") if aimed_at else ("text", "accent")
        draw_box(painter, area, "fill" if aimed_at else "soft", "fill")
        key = QRect(area.left() + 9, area.center().y() - 8, 18, 18)
        draw_box(painter, key, "fill", radius=5)
        draw_text(painter, key, str(place + 1), "on_fill", strong(0.85), CENTRE)
        area = area.adjusted(36, 0, -10, 0)
        area.adjust(0, 0, -6 - draw_text(painter, area, sureness(choice), quiet, font(0.9), RIGHT), 0)
        parent, _, name = self._session.path(choice.folder).rpartition("/")
        shift = line_height() // 2 - 1 if parent else 0
        draw_text(painter, area.translated(0, -shift), name, text, strong())
        below = area.translated(0, shift + 1)
        draw_text(
            painter, below, parent.replace("/", " / "), quiet, font(0.82), elide=Qt.TextElideMode.ElideLeft
        )
