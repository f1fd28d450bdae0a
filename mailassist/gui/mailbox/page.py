"""The list beside the reading pane, and the commands that act on its messages."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter

from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look.dialogs import ask_text
from mailassist.gui.look.widgets import literal
from mailassist.gui.mailbox.dragging import drag
from mailassist.gui.mailbox.listing import ListColumn, Listing
from mailassist.gui.mailbox.message_list import subject_of
from mailassist.gui.reading.pane import ReadingPane, show_source
from mailassist.gui.runner import FIND
from mailassist.gui.tags import add_tag
from mailassist.gui.text import messages, tr, trn
from mailassist.records import Role, Summary
from mailassist.services.folders import pin_sender
from mailassist.services.threads import thread_in_folder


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


class MessageCommands(QObject):
    def __init__(self, context: Context, column: ListColumn) -> None:
        super().__init__(column)
        self._context, self._session, commands = context, context.session, context.commands
        self.column, self.list = column, column.list
        self._on_list: dict[QAction, Callable[[], object]] = {
            commands.next: lambda: self.list.step(1),
            commands.previous: lambda: self.list.step(-1),
            commands.select_all: self._select_all,
        }
        self._handlers: dict[QAction, Callable[[Summary], object]] = {
            commands.move: self._pick_folder,
            commands.thread: self._find_thread,
            commands.skip: self._skip,
            commands.similar: lambda message: self.column.open(Listing(similar_to=message.id)),
            commands.sender: lambda message: context.show_person.emit(message.sender),
            commands.pin: self._pin_sender,
            commands.add_tag: self._add_tag,
            commands.source: lambda message: show_source(column, self._session, message.id),
        } | {action: partial(self._accept, place) for place, action in enumerate(commands.accept)}
        for action in (*self._on_list, *self._handlers):
            action.triggered.connect(partial(self._run, action))
        commands.message_menu.aboutToShow.connect(self._name_suggestions)
        column.installEventFilter(self)
        self.enable()

    def enable(self) -> None:
        shown = self.column.isVisible()
        for action in self._on_list:
            action.setEnabled(shown)
        for action in self._handlers:
            action.setEnabled(shown and self.list.selectionModel().hasSelection())

    def file(self, ids: np.ndarray, folder: int) -> None:
        """And goes on to the next message."""
        source = self._session.folders.get(self.column.lister.listing.folder or 0)
        self._context.filer.file(ids.tolist(), folder, source.id if source else None)
        if source and source.id != folder and source.role is not Role.ALL:
            self.column.remove(ids)
        elif len(rows := self.list.messages.rows_of(ids)):
            self.list.select_rows(np.minimum(rows[-1:] + 1, len(self.list.messages.ids) - 1))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self.enable()
        return False

    def _run(self, action: QAction) -> None:
        if action in self._on_list:
            self._on_list[action]()
        elif message := self.list.current:
            self._handlers[action](message)

    def _name_suggestions(self) -> None:
        paths = [self._session.path(choice.folder) for choice in self._context.advice.offer or []]
        for action, path in zip_longest(self._context.commands.accept, paths):
            action.setText(tr("File in {folder}", folder=literal(path)) if path else action.iconText())

    def _select_all(self) -> None:
        self.column.lister.finish()
        self.list.select_rows(
            np.arange(len(self.list.messages.ids)), max(self.list.currentIndex().row(), 0), scroll=False
        )

    def _accept(self, place: int, _: Summary) -> None:
        offer = self._context.advice.offer or []
        if place < len(offer):
            self.file(self.list.selected_ids(), offer[place].folder)

    def _skip(self, _: Summary) -> None:
        self._context.advice.skipped.update(self.list.selected_ids().tolist())
        self.list.step(1)
        self.list.viewport().update()

    def _pick(
        self, title: str, message: Summary, then: Callable[[int], object], pinnable: bool = False
    ) -> None:
        offer = self._context.advice.offer or []
        FolderPicker(
            self.column, self._session, title, then, message.account, offer, only_pinnable=pinnable
        ).open()

    def _pick_folder(self, message: Summary) -> None:
        ids = self.list.selected_ids()
        title = trn("File this message in", "File {n} messages in", len(ids))
        self._pick(title, message, partial(self.file, ids))

    def _find_thread(self, message: Summary) -> None:
        def pick(ids: list[int]) -> None:
            title = trn("File this thread’s one message in", "File this thread’s {n} messages in", len(ids))
            self._pick(title, message, partial(self.file, np.array(ids)))

        inboxes = [inbox.id for inbox in self._session.inboxes if inbox.id in message.folders]
        folder = self.column.lister.listing.folder or next(iter(inboxes + message.folders), 0)
        self._session.runner.run(
            FIND, thread_in_folder, message.id, folder, then=pick, key="thread", urgent=True
        )

    def _pin_sender(self, message: Summary) -> None:
        def pinned(folder: int, _: str) -> None:
            self._context.advice.reconsider()
            path = self._session.path(folder)
            self._session.notify(tr("Pinned {sender} to {folder}", sender=message.sender, folder=path))

        def pin(folder: int) -> None:
            target = self._session.folders[folder]
            self._session.write(pin_sender, message.sender, target, then=partial(pinned, folder))

        if message.sender:
            self._pick(tr("Always suggest for {sender}", sender=message.sender), message, pin, pinnable=True)

    def _add_tag(self, _: Summary) -> None:
        ids = self.list.selected_ids().tolist()
        hint = tr("Tags stay on this computer, and similar mail learns from yours.")
        ask_text(self.column, tr("Add a tag"), hint, tr("Add"), partial(add_tag, self._session, ids))
