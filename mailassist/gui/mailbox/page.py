"""The list beside the reading pane."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QSplitter

from mailassist.gui.context import Context
from mailassist.gui.mailbox.column import ListColumn
from mailassist.gui.mailbox.dragging import drag
from mailassist.gui.mailbox.message_commands import MessageCommands
from mailassist.gui.mailbox.model import subject_of
from mailassist.gui.reading.pane import ReadingPane
from mailassist.gui.text import messages


class MailPage(QSplitter):
    drag_started = Signal(object)  # the account of the dragged messages
    drag_ended = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._context, self._session = context, context.session
        self.column = ListColumn(context)
        self.list = self.column.list
        self.pane = ReadingPane(context)
        self.addWidget(self.column)
        self.addWidget(self.pane)
        self.setStretchFactor(1, 1)
        self.setSizes([400, 640])
        self._dropped_on: int | None = None

        self._commands = MessageCommands(context, self.column)
        self.list.selection_changed.connect(self._follow_selection)
        self.list.drag_wanted.connect(self._drag)
        self.list.page_wanted.connect(self.pane.body.turn_page)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        context.filer.settled.connect(self._follow_selection)
        context.filer.restored.connect(self._select_restored)

    def take_focus(self) -> None:
        self.column.placeholder.take_focus()

    def drop_on(self, folder: int) -> None:
        """Filed when the drag has ended, since Qt is still inside its drop handler here."""
        self._dropped_on = folder

    def _follow_selection(self) -> None:
        ids = self.list.selected_ids()
        self._commands.enable()
        self.pane.show_selection(self.list.current, len(ids))
        self._context.advice.select(ids)

    def _select_restored(self, ids: list[int]) -> None:
        self.column.select_next = ids

    def _show_menu(self, point: QPoint) -> None:
        self._context.commands.message_menu.popup(self.list.viewport().mapToGlobal(point))

    def _drag(self) -> None:
        ids, message = self.list.selected_ids(), self.list.current
        if message is None:
            return
        self._dropped_on = None
        self.drag_started.emit(message.account)
        try:
            drag(self.list, subject_of(message) if len(ids) == 1 else messages(len(ids)))
        finally:
            self.drag_ended.emit()
        if self._dropped_on is not None:
            self._commands.file(ids, self._dropped_on)
