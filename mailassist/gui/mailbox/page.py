"""The list beside the reading pane, and the commands that act on the selected messages."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSplitter

from mailassist.gui.context import Context
from mailassist.gui.dialogs.asking import ask_text
from mailassist.gui.dialogs.folder_picker import FolderPicker
from mailassist.gui.dialogs.source import show_source
from mailassist.gui.mailbox.column import ListColumn
from mailassist.gui.mailbox.dragging import drag
from mailassist.gui.mailbox.lister import Listing
from mailassist.gui.mailbox.model import subject_of
from mailassist.gui.reading.pane import ReadingPane
from mailassist.gui.tag_edits import add_tag
from mailassist.gui.text import messages, tr, trn
from mailassist.mail.roles import Role
from mailassist.services.threads import thread_in_folder
from mailassist.store import folders
from mailassist.store.messages import Summary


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

        commands = context.commands
        self._handlers: dict[QAction, Callable[[Summary], object]] = {
            commands.next: lambda _: self.list.step(1),
            commands.previous: lambda _: self.list.step(-1),
            commands.select_all: self._select_all,
            commands.move: self._pick_folder,
            commands.thread: self._find_thread,
            commands.skip: self._skip,
            commands.similar: lambda message: self.column.open(Listing(similar_to=message.id)),
            commands.sender: lambda message: context.show_person.emit(message.sender),
            commands.pin: self._pin_sender,
            commands.add_tag: self._add_tag,
            commands.source: lambda message: show_source(self, self._session, message.id),
        } | {action: partial(self._accept, place) for place, action in enumerate(commands.accept)}
        for action in self._handlers:
            action.setEnabled(False)
            action.triggered.connect(partial(self._run, action))
        self.list.selection_changed.connect(self._follow_selection)
        self.list.drag_wanted.connect(self._drag)
        self.list.page_wanted.connect(self.pane.body.turn_page)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        context.filer.settled.connect(self._follow_selection)
        context.filer.restored.connect(self._select_restored)

    def take_focus(self) -> None:
        self.column.placeholder.take_focus()

    def file(self, ids: np.ndarray, folder: int) -> None:
        """And goes on to the next message."""
        source = self._session.folders.get(self.column.lister.listing.folder or 0)
        self._context.filer.file(ids.tolist(), folder, source.id if source else None)
        if source and source.id != folder and source.role is not Role.ALL:
            self.column.remove(ids)
        elif len(rows := self.list.messages.rows_of(ids)):
            self.list.select_rows(np.minimum(rows[-1:] + 1, len(self.list.messages.ids) - 1))

    def drop_on(self, folder: int) -> None:
        """Filed when the drag has ended, since Qt is still inside its drop handler here."""
        self._dropped_on = folder

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._enable_commands()
        return super().event(event)

    def _run(self, action: QAction) -> None:
        if message := self.list.current:
            self._handlers[action](message)

    def _enable_commands(self) -> None:
        usable = self.isVisible() and self.list.selectionModel().hasSelection()
        for action in self._handlers:
            action.setEnabled(usable)

    def _follow_selection(self) -> None:
        ids = self.list.selected_ids()
        self._enable_commands()
        self.pane.show_selection(self.list.current, len(ids))
        self._context.advice.select(ids)

    def _select_restored(self, ids: list[int]) -> None:
        self.column.select_next = ids

    def _select_all(self, _: Summary) -> None:
        self.column.lister.finish()
        self.list.select_rows(
            np.arange(len(self.list.messages.ids)), self.list.currentIndex().row(), scroll=False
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
        self, title: str, message: Summary, then: Callable[[int], object], suggestible: bool = False
    ) -> None:
        offer = self._context.advice.offer or []
        FolderPicker(
            self, self._session, title, then, message.account, offer, only_suggestible=suggestible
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
        self._session.finder.ask(thread_in_folder, message.id, folder, then=pick, key="thread", urgent=True)

    def _pin_sender(self, message: Summary) -> None:
        def pinned(folder: int, _: None) -> None:
            self._context.advice.reconsider()
            path = self._session.path(folder)
            self._session.notify(tr("Pinned {sender} to {folder}", sender=message.sender, folder=path))

        def pin(folder: int) -> None:
            target = self._session.folders[folder]
            self._session.write(folders.pin, message.sender, target, then=partial(pinned, folder))

        if message.sender:
            self._pick(
                tr("Always suggest for {sender}", sender=message.sender), message, pin, suggestible=True
            )

    def _add_tag(self, _: Summary) -> None:
        ids = self.list.selected_ids().tolist()
        hint = tr("Tags stay on this computer, and similar mail learns from yours.")
        ask_text(self, tr("Add a tag"), hint, tr("Add"), partial(add_tag, self._session, ids))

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
            self.file(ids, self._dropped_on)
