"""Folders proposed for unsorted mail, each with a preview. Nothing moves until one is accepted."""

from functools import partial

from PySide6.QtWidgets import QSplitter

from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import ask_text
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Button, Line, column, panel, row
from mailassist.gui.mailbox.message_list import sender_of, subject_of
from mailassist.gui.pages.page import Page
from mailassist.gui.text import messages, short_date, tr, trn
from mailassist.services.library import ids_within, summaries
from mailassist.services.proposals import Proposal, accept, propose

_MOST_PREVIEWED = 500


class ProposalsPage(Page):
    def __init__(self, context: Context) -> None:
        self.list, self.preview = (
            EntryList(tr("Proposed folders")),
            EntryList(tr("Messages that it would hold")),
        )
        self.name, self.detail = Line(scale=1.15, bold=True), Line(tone="muted", scale=0.92)
        self.accept = Button(tr("Create and File"), lambda: self._accept([self.list.value]), "primary")
        self.rename, self.dismiss = (
            Button(tr("Rename…"), self._ask_name),
            Button(tr("Dismiss"), self._dismiss),
        )
        top = row(
            column(self.name, self.detail, spacing=1),
            self.dismiss,
            self.rename,
            self.accept,
            margins=(10, 4, 8, 4),
        )
        top.setStretch(0, 1)
        columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        columns.addWidget(panel(column(self.list, margins=(14, 10, 8, 0))))
        columns.addWidget(panel(column(top, self.preview, margins=(10, 10, 10, 0))))
        columns.setSizes([340, 700])
        columns.setFocusProxy(self.list)
        super().__init__(context, tr("Proposed folders"), columns)
        self.accept_all = Button(
            tr("Accept All"), lambda: self._accept([entry.value for entry in self.list.entries])
        )
        self.tools.addWidget(self.accept_all)
        self._source: int | None = None
        self._proposals: list[Proposal] = []
        self.list.moved.connect(self._show_preview)
        self.list.activated.connect(self.accept.click)
        context.filer.settled.connect(self._follow_filings)

    def propose_for(self, folder: int) -> None:
        if folder == self._source and (self.is_computing or self.list.entries):
            return
        self.list.set_entries([])
        self._source, self._proposals = folder, []
        self.accept_all.setEnabled(False)
        self.subtitle.setText(
            tr("For the mail in {folder}. Nothing moves until you accept.", folder=self.session.path(folder))
        )
        text = tr("Mail is grouped by its subject matter, senders and lists.")
        self.compute(tr("Proposing folders"), text, propose, folder, then=self._receive)

    def enter(self) -> None:
        self._follow_filings()

    def _receive(self, proposals: list[Proposal]) -> None:
        self._proposals = proposals
        if proposals:
            self._show()
        else:
            text = tr("This folder has too little mail to find groups in.")
            self.placeholder.show_notice("folder", tr("Nothing to propose"), text)

    def _follow_filings(self) -> None:
        if self._proposals and self.isVisible():
            self._show()

    def _unfiled(self, proposal: Proposal) -> list[int]:
        still_there = set(ids_within(self.session.library, proposal.messages, [self._source or 0]))
        return [message for message in proposal.messages if message in still_there]

    def _show(self) -> None:
        """An accepted proposal is out of sight only while its mail is gone, so Undo brings it back."""
        place = max(self.list.currentIndex().row(), 0)
        sizes = ((proposal, len(self._unfiled(proposal))) for proposal in self._proposals)
        self.list.set_entries(
            Entry(each, each.name, "folder-new", f"{size:,}", ", ".join(each.keywords) or " ")
            for each, size in sizes
            if size
        )
        self.list.select_row(min(place, len(self.list.entries) - 1))
        self.accept_all.setEnabled(bool(self.list.entries))
        if self.list.entries:
            self.placeholder.show_content()
        else:
            text = tr("From now on, new mail is suggested for the folders that you accepted.")
            back = partial(self.context.show_folder.emit, self._source)
            self.placeholder.show_notice("check", tr("No proposals left"), text, tr("Back to the Mail"), back)

    def _show_preview(self, proposal: Proposal | None) -> None:
        if proposal:
            ids = self._unfiled(proposal)
            self.name.setText(proposal.name)
            cut = trn(
                "{n} message, of which {shown} are shown",
                "{n} messages, of which {shown} are shown",
                len(ids),
                shown=_MOST_PREVIEWED,
            )
            self.detail.setText(cut if len(ids) > _MOST_PREVIEWED else messages(len(ids)))
            self.preview.set_entries(
                Entry(
                    each.id,
                    subject_of(each),
                    "mail",
                    short_date(each.date),
                    f"{sender_of(each)}  ·  {each.preview}",
                )
                for each in summaries(self.session.library, ids[:_MOST_PREVIEWED])
            )

    def _accept(self, proposals: list[Proposal]) -> None:
        if not self.context.filer.pending:
            self.context.filer.file_with(accept, self._source, proposals)

    def _dismiss(self) -> None:
        self._proposals = [each for each in self._proposals if each is not self.list.value]
        self._show()

    def _ask_name(self) -> None:
        proposal = self.list.value

        def rename(name: str) -> None:
            self._proposals = [
                each._replace(name=name) if each is proposal else each for each in self._proposals
            ]
            self._show()

        hint = tr("A slash makes a subfolder, as in Work/Invoices.")
        ask_text(self, tr("Name the folder"), hint, tr("Rename"), rename, proposal.name)
