"""The list beside the reading pane, and the commands that act on its messages."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QSplitter

from mailassist.gui.advice import ROLES, proposed_action
from mailassist.gui.commands import Handlers
from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look.dialogs import ask_text, ask_until
from mailassist.gui.look.widgets import column, literal, panel
from mailassist.gui.mailbox.dragging import drag
from mailassist.gui.mailbox.listing import ListChoice, ListColumn
from mailassist.gui.mailbox.message_list import subject_of
from mailassist.gui.reading.pane import ReadingPane, load_charsets, reading_handlers
from mailassist.gui.reading.suggestions import SuggestionBar
from mailassist.gui.runner import FIND
from mailassist.gui.tags import add_tag
from mailassist.gui.text import messages, tr, trn
from mailassist.records import Action, Chooser, Role, Summary
from mailassist.services.folders import pin_sender
from mailassist.services.threads import thread_in_folder

_AFTER_LAUNCH_MS = 800


class MailPage(QSplitter):
    drag_started = Signal(object)  # the account of the dragged messages
    drag_ended = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._context, self._session = context, context.session
        self.column = ListColumn(context)
        self.list = self.column.list
        self.suggestions = SuggestionBar(context)
        self.pane = ReadingPane(context)
        reading = column(self.suggestions, self.pane, spacing=0)
        reading.setStretch(1, 1)
        self.addWidget(self.column)
        self.addWidget(panel(reading))
        self.setStretchFactor(1, 1)
        self.setSizes([380, 664])
        self._dropped_on: int | None = None

        self._commands = MessageCommands(context, self.column)
        self.list.selection_changed.connect(self._follow_selection)
        self.list.drag_wanted.connect(self._drag)
        self.list.page_wanted.connect(self.pane.body.turn_page)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        context.filer.settled.connect(self._follow_selection)
        self._session.changed.connect(self._follow_marks)
        context.filer.restored.connect(self._select_restored)
        QTimer.singleShot(_AFTER_LAUNCH_MS, self, partial(self._session.runner.run, FIND, load_charsets))

    def take_focus(self) -> None:
        self.column.placeholder.take_focus()

    def drop_on(self, folder: int) -> None:
        """Notes the folder for when the drag has ended, since Qt is still inside its drop handler."""
        self._dropped_on = folder

    def _follow_selection(self) -> None:
        ids = self.list.selected_ids()
        self._commands.enable()
        self.suggestions.show_selection(self.list.current, len(ids))
        self.pane.show_selection(self.list.current, len(ids))
        self._context.advice.select(ids)

    def _follow_marks(self) -> None:
        if self.list.current != self.pane.summary:
            self._follow_selection()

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
    """Carries out the commands that act on the list and its selected messages."""

    def __init__(self, context: Context, listed: ListColumn) -> None:
        super().__init__(listed)
        self._context, self._session = context, context.session
        self.column, self.list = listed, listed.list
        context.commands.message_menu.aboutToShow.connect(self._name_suggestions)
        listed.installEventFilter(self)

    def enable(self) -> None:
        commands = self._context.commands
        if not self.column.isVisible():
            commands.withdraw(self)
            return
        handlers: Handlers = {
            commands.next: partial(self.list.step, 1),
            commands.previous: partial(self.list.step, -1),
            commands.select_all: self._select_all,
            commands.only_unread: partial(self.column.toggle_filter, "unread"),
            commands.only_flagged: partial(self.column.toggle_filter, "flagged"),
        }
        if message := self.list.current:
            handlers |= self._handlers_for(message)
        commands.serve(self, handlers)

    def file(self, ids: np.ndarray, to: int | Role, chooser: Chooser = Chooser.USER) -> None:
        """Files the messages, and goes on to the next."""
        source = self._session.folders.get(self.column.lister.listing.folder or 0)
        self._context.filer.file(ids.tolist(), to, source.id if source else None, chooser)
        if source and to not in (source.id, source.role) and source.role is not Role.ALL:
            self.column.remove(ids)
        else:
            self._go_past(ids)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self.enable()
        return False

    def _handlers_for(self, message: Summary) -> Handlers:
        context, commands, selected = self._context, self._context.commands, self.list.selected_ids
        handlers: Handlers = {
            commands.agree: partial(self._agree, message),
            **{action: partial(self._accept, place) for place, action in enumerate(commands.accept)},
            commands.move: partial(self._pick_folder, message),
            commands.thread: partial(self._find_thread, message),
            commands.archive: lambda: self.file(selected(), Role.ARCHIVE),
            commands.trash: lambda: self.file(selected(), Role.TRASH),
            commands.junk: lambda: self.file(selected(), Role.JUNK),
            commands.similar: lambda: self.column.open(ListChoice(similar_to=message.id)),
            commands.pin: partial(self._pin_sender, message),
            commands.add_tag: self._add_tag,
        }
        if self._session.is_unfiled(message):
            handlers[commands.keep] = lambda: self._keep(selected(), not message.kept)
            handlers[commands.keep_until] = lambda: ask_until(
                self.column, partial(self._keep, selected(), True)
            )
        return handlers | reading_handlers(self.column, context, message, lambda: selected().tolist())

    def _go_past(self, ids: np.ndarray) -> None:
        if len(rows := self.list.messages.rows_of(ids)):
            self.list.select_rows(np.minimum(rows[-1:] + 1, len(self.list.messages.ids) - 1))

    def _keep(self, ids: np.ndarray, kept: bool, until: int | None = None) -> None:
        self._context.filer.keep(ids.tolist(), kept, until)
        if kept:
            self._go_past(ids)

    def _name_suggestions(self) -> None:
        offer = self._context.advice.offer if self.column.isVisible() else None
        paths = [self._session.path(choice.folder) for choice in offer or []]
        for action, path in zip_longest(self._context.commands.accept, paths):
            action.setText(tr("File in {folder}", folder=literal(path)) if path else action.iconText())

    def _select_all(self) -> None:
        self.column.lister.finish()
        self.list.select_rows(
            np.arange(len(self.list.messages.ids)), max(self.list.currentIndex().row(), 0), scroll=False
        )

    def _agree(self, message: Summary) -> None:
        action = proposed_action(self._context.advice.verdict, self._session.is_unfiled(message))
        if action is Action.KEEP:
            self._keep(self.list.selected_ids(), True)
        elif action:
            self._file_as_suggested(ROLES[action])
        else:
            self._accept(0)

    def _accept(self, place: int) -> None:
        offer = self._context.advice.offer or []
        if place < len(offer):
            self._file_as_suggested(offer[place].folder)

    def _file_as_suggested(self, to: int | Role) -> None:
        """A guess that is accepted for many messages at once stays the model's, and teaches nothing."""
        ids = self.list.selected_ids()
        self.file(ids, to, Chooser.USER if len(ids) == 1 else Chooser.ACCEPTED)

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

    def _add_tag(self) -> None:
        ids = self.list.selected_ids().tolist()
        hint = tr("Tags stay on this computer, and similar mail learns from yours.")
        ask_text(self.column, tr("Add a tag"), hint, tr("Add"), partial(add_tag, self._session, ids))
