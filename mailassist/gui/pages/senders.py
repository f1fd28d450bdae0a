"""Newsletters, notices and lists, to clear from the inbox, pin or leave, a whole sender at a time."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QHideEvent, QKeySequence, QShortcut, QTextOption
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QSplitter

from mailassist.gui.commands import Handlers
from mailassist.gui.context import Context
from mailassist.gui.folder_picker import FolderPicker
from mailassist.gui.look.dialogs import Dialog, fixed_text
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Button, Line, action_button, column, label, panel, row, tip
from mailassist.gui.mailbox.message_list import subject_of
from mailassist.gui.pages.page import Page
from mailassist.gui.runner import EXPLORE
from mailassist.gui.text import messages, percent, short_date, shortened, tr, trn
from mailassist.records import BulkSender, Chooser, Role
from mailassist.services.folders import pin_sender, unpin_sender
from mailassist.services.library import summaries
from mailassist.services.senders import bulk_senders, inbox_mail

_MOST_SUBJECTS = 100
_QUIET_MS = 250  # A sync changes the library many times a second.
_KEY = "senders"
_DOT = "  ·  "

Order = Callable[[BulkSender], tuple[float, ...]]


def _orders() -> dict[str, Order]:
    return {
        tr("Most mail first"): lambda each: (-each.messages,),
        tr("Most in the inbox first"): lambda each: (-each.in_inbox, -each.messages),
        tr("Least read first"): lambda each: (-(each.unread_share or 0), -each.messages),
    }


class SendersPage(Page):
    def __init__(self, context: Context) -> None:
        commands = context.commands
        self.list = EntryList(tr("Bulk senders"))
        self.name, self.address = Line(scale=1.15, bold=True), Line(tone="muted", scale=0.92)
        self.habit, self.waiting = label(kind="muted", wrap=True), label(kind="caption", wrap=True)
        self.subjects = EntryList(tr("Their mail in the inbox"), context.show_message.emit)
        self.unpin = Button(tr("Unpin"), self._unpin, "flat", "pin")
        self.unsubscribe = Button(tr("Unsubscribe…"), self._offer_to_leave, "flat", "minus")
        pin = action_button(commands.pin, "pin", tr("Pin…"))
        ways_out = row(
            action_button(commands.archive, "archive", tr("Archive All")),
            action_button(commands.trash, "trash", tr("Trash All")),
            action_button(commands.move, "folder-move", tr("File All…")),
            None,
            spacing=2,
        )
        about = column(self.name, self.address, 6, self.habit, spacing=2, margins=(8, 0, 8, 4))
        beside = column(
            about,
            ways_out,
            row(pin, self.unpin, self.unsubscribe, None, spacing=2),
            row(self.waiting, margins=(8, 10, 8, 0)),
            self.subjects,
            spacing=4,
            margins=(12, 16, 12, 0),
        )
        columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        columns.addWidget(panel(column(self.list, margins=(16, 10, 8, 0))))
        columns.addWidget(panel(beside))
        columns.setSizes([620, 424])
        columns.setFocusProxy(self.list)
        super().__init__(context, tr("Senders"), columns)

        self._senders: list[BulkSender] = []
        self.order = QComboBox()
        self.order.setAccessibleName(tr("Order"))
        self.order.addItems(list(_orders()))
        self.order.currentIndexChanged.connect(lambda: self._list_afresh(self._senders))
        self.tools.addWidget(self.order)
        self.unsubscribe.setToolTip(tip(tr("Unsubscribe  (X)")))
        QShortcut(QKeySequence("X"), self, autoRepeat=False).activated.connect(self.unsubscribe.click)
        self.list.moved.connect(self._follow_cursor)
        self.list.activated.connect(lambda: self.subjects.setFocus())
        self._soon = QTimer(self, interval=_QUIET_MS, singleShot=True)
        self._soon.timeout.connect(self._count_again)
        self.session.changed.connect(self._follow_library)
        context.filer.settled.connect(self._follow_library)

    def enter(self) -> None:
        self.context.commands.serve(self, {})
        self.unsubscribe.setEnabled(False)
        self.compute(tr("Counting bulk mail"), "", bulk_senders, then=self._list_afresh, lane=EXPLORE)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.stop_computing()
            self.context.commands.withdraw(self)

    def _follow_library(self) -> None:
        if self.isVisible() and not self.is_computing:
            self._follow_cursor()
            self._soon.start()

    def _count_again(self) -> None:
        if self.session.runner.is_working_on(_KEY):
            self._soon.start()
        elif self.isVisible():
            self.session.runner.run(EXPLORE, bulk_senders, then=self._list_in_place, key=_KEY)

    def _list_afresh(self, senders: list[BulkSender]) -> None:
        self._show(sorted(senders, key=_orders()[self.order.currentText()]))

    def _list_in_place(self, senders: list[BulkSender]) -> None:
        """No row moves, or the next key would act on a sender that the user has not seen."""
        places = {_identity(each): place for place, each in enumerate(self._senders)}
        self._show(sorted(senders, key=lambda each: places.get(_identity(each), len(places))))

    def _show(self, senders: list[BulkSender]) -> None:
        self._senders = senders
        self.list.replace_entries(map(self._entry, senders), _identity)
        self.order.setEnabled(bool(senders))
        self._follow_cursor()
        if not senders:
            self.subtitle.setText("")
            text = tr("Newsletters, notices and mailing lists appear here as they arrive.")
            self.placeholder.show_notice("senders", tr("No bulk mail"), text)
            return
        self.placeholder.show_content()
        waiting = messages(sum(each.in_inbox for each in senders))
        self.subtitle.setText(
            trn(
                "{n} newsletter, notice or list, with {waiting} in the inbox",
                "{n} newsletters, notices and lists, with {waiting} in the inbox",
                len(senders),
                waiting=waiting,
            )
        )

    def _entry(self, sender: BulkSender) -> Entry:
        notes = [messages(sender.messages)]
        if sender.in_inbox:
            notes.append(tr("{n:,} in the inbox", n=sender.in_inbox))
        if len(self.session.accounts) > 1 and sender.account in self.session.accounts:
            notes.append(self.session.accounts[sender.account].name)
        icon = "pin" if self._pinned_to(sender) else "people" if sender.is_list else "mail"
        share = sender.unread_share
        unread = "" if share is None else tr("{share} unread", share=percent(share))
        is_waiting = bool(sender.in_inbox)
        return Entry(
            sender, sender.name, icon, unread, _DOT.join(notes), heads_others=is_waiting, share=share
        )

    def _pinned_to(self, sender: BulkSender) -> int | None:
        return self.session.pins.get((sender.account, sender.address))

    def _follow_cursor(self) -> None:
        sender: BulkSender | None = self.list.value
        if not self.isVisible() or self.is_computing:
            return
        self.unsubscribe.setEnabled(bool(sender and sender.unsubscribe))
        if sender is None:
            self.context.commands.serve(self, {})
            return
        ids = inbox_mail(self.session.library, sender)
        self.name.setText(sender.name)
        self.address.setText(tr("The list {name}", name=sender.key) if sender.is_list else sender.address)
        self.habit.setText(self._habit(sender))
        self.unpin.setVisible(bool(self._pinned_to(sender)))
        self.waiting.setText(
            tr("{messages} to clear. Flagged and kept mail stays.", messages=messages(len(ids)))
            if ids
            else tr("Nothing to clear from the inbox")
        )
        self.subjects.replace_entries(
            Entry(each.id, subject_of(each), tail=short_date(each.date), heads_others=bool(each.unread))
            for each in summaries(self.session.library, ids[:_MOST_SUBJECTS])
        )
        self.subjects.clearSelection()
        self.subjects.setFocusPolicy(Qt.FocusPolicy.StrongFocus if ids else Qt.FocusPolicy.NoFocus)
        self.context.commands.serve(self, self._handlers(sender, ids))

    def _habit(self, sender: BulkSender) -> str:
        places = [
            tr("{n:,} in {folder}", n=count, folder=self.session.path(folder))
            for folder, count in sender.folders[:3]
        ]
        lines = [", ".join(places) or tr("None of it has been filed")]
        if folder := self._pinned_to(sender):
            lines.append(tr("Pinned to {folder}", folder=self.session.path(folder)))
        return "\n".join(lines)

    def _handlers(self, sender: BulkSender, ids: list[int]) -> Handlers:
        commands, clear = self.context.commands, partial(self._clear, ids)
        handlers: Handlers = {
            commands.next: partial(self.list.step, 1),
            commands.previous: partial(self.list.step, -1),
        }
        if ids:
            title = trn("File this message in", "File {n} messages in", len(ids))
            handlers[commands.archive] = partial(clear, Role.ARCHIVE)
            handlers[commands.trash] = partial(clear, Role.TRASH)
            handlers[commands.junk] = partial(clear, Role.JUNK)
            handlers[commands.move] = partial(self._pick, title, sender, clear)
        if sender.address:
            handlers[commands.pin] = partial(self._pick_pin, sender)
            handlers[commands.sender] = partial(self.context.show_person.emit, sender.address)
        return handlers

    def _clear(self, ids: list[int], to: int | Role) -> None:
        self.context.filer.file(ids, to, chooser=Chooser.GROUP)
        self.list.setFocus()
        later = range(self.list.currentIndex().row() + 1, len(self._senders))
        if following := next((place for place in later if self._senders[place].in_inbox), None):
            self.list.select_row(following)

    def _pick(
        self, title: str, sender: BulkSender, then: Callable[[int], object], pinnable: bool = False
    ) -> None:
        usual = [folder for folder, _ in sender.folders]
        FolderPicker(
            self, self.session, title, then, sender.account, only_pinnable=pinnable, usual=usual
        ).open()

    def _pick_pin(self, sender: BulkSender) -> None:
        def pin(folder: int) -> None:
            text = tr("Pinned {sender} to {folder}", sender=sender.address, folder=self.session.path(folder))
            self._change_pin(pin_sender, sender, folder, text)

        title = tr("Always suggest for {sender}", sender=sender.address)
        self._pick(title, sender, pin, pinnable=True)

    def _unpin(self) -> None:
        if (sender := self.list.value) and (folder := self._pinned_to(sender)):
            self.list.setFocus()
            self._change_pin(unpin_sender, sender, folder, tr("Unpinned {sender}", sender=sender.address))

    def _change_pin(self, change: Callable[..., object], sender: BulkSender, folder: int, text: str) -> None:
        def changed(_: object) -> None:
            self.context.advice.reconsider()
            self.session.notify(text)

        self.session.write(change, sender.address, self.session.folders[folder], then=changed)

    def _offer_to_leave(self) -> None:
        """Shows exactly what will be opened, since the sender chose it."""
        sender: BulkSender = self.list.value
        url = QUrl(sender.unsubscribe or "")
        if not url.isValid():
            self.session.notify(tr("Their address for unsubscribing is damaged"))
            return
        encoded = QUrl.ComponentFormattingOption.FullyEncoded
        if url.scheme() == "mailto":
            text = tr("Your mail client will start a message to {to}, for you to send.", to=url.path(encoded))
            button = tr("Open in Mail Client")
        else:
            text = tr("Your browser will open a page at {host}.", host=url.host(encoded))
            button = tr("Open in Browser")
        address = fixed_text(bytes(url.toEncoded().data()).decode(), tr("The address"))
        address.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
        address.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        address.setFixedHeight(5 * address.fontMetrics().height())
        caution = tr("That tells them that your address is read, so do it only if you know the sender.")
        dialog = Dialog(self, tr("Unsubscribe from {sender}", sender=shortened(sender.name, 80)), 520)
        dialog.add_buttons(button).setFocus()
        dialog.lay_out(label(text, wrap=True), address, label(caution, "muted", wrap=True))
        dialog.accepted.connect(partial(self._open, url))
        dialog.open()

    def _open(self, url: QUrl) -> None:
        if not QDesktopServices.openUrl(url):
            self.session.notify(tr("Nothing opened. Choose a default program in your system’s settings."))


def _identity(sender: BulkSender) -> tuple[int, str]:
    return sender.account, sender.key
