"""Folders proposed for unsorted mail, each with its messages. Nothing moves until one is accepted."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMenu, QSplitter

from mailassist.gui.calls import Failure, propose
from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import ask_text
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Button, Line, Placeholder, column, literal, panel, row
from mailassist.gui.mailbox.message_list import sender_of, subject_of
from mailassist.gui.pages.page import Page
from mailassist.gui.reading.body import Body
from mailassist.gui.reading.pane import Opened, open_message
from mailassist.gui.runner import READ
from mailassist.gui.text import messages, short_date, tr, trn
from mailassist.records import MOST_STEPS, Proposal
from mailassist.services.filing import accept_proposals
from mailassist.services.library import ids_within, summaries

_MOST_PREVIEWED = 2000
_TICK_WIDTH = 36


class TickList(EntryList):
    """Calls `toggle` with a row's value when its box is clicked or Space is pressed on it."""

    def __init__(self, name: str, toggle: Callable[[int], object]) -> None:
        super().__init__(name)
        self._toggle = toggle

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and _is_space(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_space(event) and self.value is not None:
            self._toggle(self.value)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        is_on_box = event.button() == Qt.MouseButton.LeftButton and point.x() < _TICK_WIDTH
        if is_on_box and (index := self.indexAt(point)).isValid():
            self._toggle(self.entries[index.row()].value)


def _is_space(event: QEvent) -> bool:
    return isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space


class ProposalsPage(Page):
    def __init__(self, context: Context) -> None:
        self.list = EntryList(tr("Proposed folders"))
        self.preview = TickList(tr("Messages that it would hold. Space ticks or unticks one."), self._toggle)
        self.body = Body()
        self._reading = Placeholder(self.body)
        self.name, self.detail = Line(scale=1.15, bold=True), Line(tone="muted", scale=0.92)
        self.accept = Button(tr("Create and File"), lambda: self._accept([self.list.value]), "primary")
        self.merge = Button(tr("Merge Into…"), self._offer_merges)
        rename, dismiss = Button(tr("Rename…"), self._ask_name), Button(tr("Dismiss"), self._dismiss)
        buttons = row(self.accept, rename, self.merge, dismiss, None)
        top = column(self.name, self.detail, 8, buttons, spacing=1, margins=(10, 4, 8, 4))
        rows = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        rows.addWidget(panel(column(top, self.preview, margins=(10, 10, 10, 0))))
        rows.addWidget(self._reading)
        rows.setSizes([420, 240])
        columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        columns.addWidget(panel(column(self.list, margins=(14, 10, 8, 0))))
        columns.addWidget(rows)
        columns.setSizes([340, 700])
        columns.setFocusProxy(self.list)
        super().__init__(context, tr("Proposed folders"), columns)
        self.fewer = Button(tr("Fewer"), partial(self._ask_again, -1))
        self.more = Button(tr("More"), partial(self._ask_again, 1))
        self.accept_all = Button("", lambda: self._accept([entry.value for entry in self.list.entries]))
        for button in (self.fewer, self.more, self.accept_all):
            self.tools.addWidget(button)
        self._source: int | None = None
        self._steps = 0
        self._proposals: list[Proposal] = []
        self._unticked: set[int] = set()
        self.list.moved.connect(self._show_preview)
        self.list.activated.connect(self.accept.click)
        self.preview.moved.connect(self._open)
        context.filer.settled.connect(self._follow_filings)

    def propose_for(self, folder: int) -> None:
        if folder == self._source and (self.is_computing or self.list.entries):
            return
        self._source, self._steps, self._unticked = folder, 0, set()
        self.subtitle.setText(
            tr("For the mail in {folder}. Nothing moves until you accept.", folder=self.session.path(folder))
        )
        self._ask_again(0)

    def enter(self) -> None:
        self._follow_filings()

    def _ask_again(self, steps: int) -> None:
        """Proposes afresh. Mail that the user unticked stays unticked."""
        self._steps += steps
        self._proposals = []
        self.list.set_entries([])
        self.fewer.setEnabled(self._steps > -MOST_STEPS)
        self.more.setEnabled(self._steps < MOST_STEPS)
        self._show_total(0)
        text = tr("Mail is grouped by its subject matter, senders and lists.")
        self.compute(tr("Proposing folders"), text, propose, self._source, self._steps, then=self._receive)

    def _receive(self, proposals: list[Proposal]) -> None:
        self._proposals = proposals
        if proposals:
            self._show()
        else:
            text = tr("Too little of this folder's mail belongs together.")
            self.placeholder.show_notice("folder", tr("Nothing to propose"), text)

    def _follow_filings(self) -> None:
        if self._proposals and self.isVisible():
            self._show()

    def _unfiled(self, proposal: Proposal) -> list[int]:
        still_there = set(ids_within(self.session.library, proposal.messages, [self._source or 0]))
        return [message for message in proposal.messages if message in still_there]

    def _ticked(self, proposal: Proposal) -> list[int]:
        return [message for message in self._unfiled(proposal) if message not in self._unticked]

    def _show(self) -> None:
        """Lists the proposals. An accepted one is hidden only while its mail is gone, so Undo shows it."""
        entries, total = [], 0
        for each in self._proposals:
            unfiled = self._unfiled(each)
            ticked = len(set(unfiled) - self._unticked)
            if ticked or len(unfiled) == len(each.messages):
                icon = "folder" if each.exists else "folder-new"
                entries.append(Entry(each, each.name, icon, f"{ticked:,}", ", ".join(each.keywords) or " "))
                total += ticked
        self.list.replace_entries(entries, lambda proposal: proposal.name)
        self._show_total(total)
        if entries:
            self.placeholder.show_content()
        else:
            text = tr("From now on, new mail is suggested for the folders that you accepted.")
            back = partial(self.context.show_folder.emit, self._source)
            self.placeholder.show_notice("check", tr("No proposals left"), text, tr("Back to the Mail"), back)

    def _show_total(self, total: int) -> None:
        counted = trn("Accept All: Move {n} Message", "Accept All: Move {n} Messages", total)
        self.accept_all.setText(counted if total else tr("Accept All"))
        self.accept_all.setEnabled(bool(total))

    def _show_preview(self, proposal: Proposal | None) -> None:
        if not proposal:
            return
        ids, ticked = self._unfiled(proposal), len(self._ticked(proposal))
        notes = [tr("Your folder") if proposal.exists else tr("New folder"), messages(ticked)]
        if ticked < len(ids):
            notes.append(trn("{n} unticked stays", "{n} unticked stay", len(ids) - ticked))
        if len(ids) > _MOST_PREVIEWED:
            notes.append(trn("{n} is shown", "{n} are shown", _MOST_PREVIEWED))
        self.name.setText(proposal.name)
        self.detail.setText("  ·  ".join(notes))
        self.accept.setText(tr("File") if proposal.exists else tr("Create and File"))
        self.accept.setEnabled(bool(ticked))
        self.merge.setEnabled(len(self.list.entries) > 1)
        entries = [
            Entry(
                each.id,
                subject_of(each),
                "unticked" if each.id in self._unticked else "ticked",
                tr("Stays") if each.id in self._unticked else short_date(each.date),
                f"{sender_of(each)}  ·  {each.preview}",
            )
            for each in summaries(self.session.library, ids[:_MOST_PREVIEWED])
        ]
        if self.preview.value not in ids:
            self.preview.set_entries([])
        self.preview.replace_entries(entries)

    def _toggle(self, message: int) -> None:
        self._unticked ^= {message}
        self._show()

    def _open(self, message: int | None) -> None:
        def show(opened: Opened) -> None:
            self._reading.show_content()
            self.body.show_display(opened.display)

        def explain(failure: Failure) -> None:
            self._reading.show_notice("warning", tr("This message cannot be shown"))
            if failure.is_bug:
                self.session.failed.emit(failure)

        if message is not None:
            self.session.runner.run(READ, open_message, message, then=show, otherwise=explain, key="proposed")

    def _accept(self, proposals: list[Proposal]) -> None:
        if not self.context.filer.pending:
            ticked = [each._replace(messages=self._ticked(each)) for each in proposals]
            self.context.filer.file_with(accept_proposals, self._source, ticked, title=tr("Filing"))

    def _replace(self, old: Proposal, new: Proposal | None) -> None:
        self._proposals = list(filter(None, (new if each is old else each for each in self._proposals)))

    def _dismiss(self) -> None:
        self._replace(self.list.value, None)
        self._show()

    def _offer_merges(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for entry in self.list.entries:
            if entry.value is not self.list.value:
                menu.addAction(literal(entry.text), partial(self._merge, self.list.value, entry.value))
        menu.popup(self.merge.mapToGlobal(self.merge.rect().bottomLeft()))

    def _merge(self, proposal: Proposal, into: Proposal) -> None:
        merged = into._replace(messages=[*proposal.messages, *into.messages])
        self._replace(proposal, None)
        self._replace(into, merged)
        self._show()
        self.list.select(merged)

    def _ask_name(self) -> None:
        proposal = self.list.value

        def rename(name: str) -> None:
            others = (each for each in self._proposals if each is not proposal)
            if namesake := next((each for each in others if each.name.casefold() == name.casefold()), None):
                self._merge(proposal, namesake)
                return
            account = self.session.folders[self._source or 0].account
            paths = {
                each.path.casefold() for each in self.session.folders.values() if each.account == account
            }
            self._replace(proposal, proposal._replace(name=name, exists=name.casefold() in paths))
            self._show()

        hint = tr("A slash makes a subfolder, as in Work/Invoices.")
        ask_text(self, tr("Name the folder"), hint, tr("Rename"), rename, proposal.name)
