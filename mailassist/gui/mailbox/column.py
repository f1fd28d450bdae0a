"""The middle column: the search field, what is listed, and the list."""

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.widgets import Line, SearchField, column, icon_button, panel, row, tip
from mailassist.gui.mailbox.emptiness import search_help, why_empty
from mailassist.gui.mailbox.lister import Lister, Listing
from mailassist.gui.mailbox.view import MessageList
from mailassist.gui.text import messages, tr
from mailassist.gui.upkeep import LIBRARY_LANE
from mailassist.gui.work.jobs import Job
from mailassist.services.library import summaries

_TO_THE_RESULTS = (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class ListColumn(QWidget):
    listing_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self.lister = Lister(context)
        self.search = SearchField(tr("Search all mail"))
        self.search.setToolTip(tip(search_help()))
        self.search.installEventFilter(self)
        self.back = icon_button("back", tr("Back to the folder"), self.leave_results)
        self.title, self.count = Line(scale=1.15, bold=True), Line(tone="muted", scale=0.92)
        self.list = MessageList(context)
        self.list.installEventFilter(self)
        self.placeholder = Placeholder(self.list)
        self.placeholder.installEventFilter(self)
        self.folder: int | None = None  # the last one shown
        self.select_next: list[int] = []  # once they are listed
        self._left_at: list[int] = []
        self._advances = False

        heading = panel(row(self.back, self.title, None, self.count, spacing=6, margins=(4, 0, 4, 0)))
        heading.setFixedHeight(self.back.sizeHint().height() + 2)
        top = column(self.search, heading, spacing=6, margins=(12, 10, 12, 4))
        self.setLayout(column(top, self.placeholder, spacing=0))
        self.setMinimumWidth(300)
        self.search.textChanged.connect(self._follow_typing)
        self.lister.opened.connect(lambda ids: self._show(ids, afresh=True))
        self.lister.updated.connect(self._show)
        context.filer.settled.connect(self._expect_own_change)
        self._session.jobs.ended.connect(self._follow_job)
        self._session.folders_changed.connect(self._describe)

    def open(self, listing: Listing) -> None:
        if self.lister.listing.folder is not None and listing.folder is None:
            self._left_at = self.list.selected_ids()[:1].tolist()
        self.folder = self.folder if listing.folder is None else listing.folder
        if self.search.text() != listing.query:
            self.search.blockSignals(True)
            self.search.setText(listing.query)
            self.search.blockSignals(False)
        self.list.painter.names_folders = listing.folder is None
        if listing.similar_to is not None:
            self.list.show_ids(np.zeros(0, np.int64))
        self.lister.open(listing)
        self._describe()
        self.listing_changed.emit()

    def leave_results(self) -> None:
        if self.lister.listing.folder is None:
            self.select_next = self._left_at
            self.open(Listing(self.folder))

    def remove(self, ids: np.ndarray) -> None:
        """Ahead of the library, so that the next message is there at once."""
        self.lister.finish()
        self.lister.hold()
        listed = self.list.messages.ids
        self.list.update_ids(listed[~np.isin(listed, ids)], advance=True)
        self._describe()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.search and event.type() == QEvent.Type.FocusIn:
            self.lister.ready_search()
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.leave_results()
        elif watched is not self.search or event.key() not in _TO_THE_RESULTS:
            return False
        self.placeholder.take_focus()
        return True

    def _follow_typing(self, text: str) -> None:
        if text.strip():
            self.open(Listing(query=text))
        else:
            self.leave_results()

    def _show(self, ids: np.ndarray, afresh: bool = False) -> None:
        still_typing = self.search.hasFocus() and self.list.currentIndex().row() <= 0
        if afresh or (still_typing and self.lister.listing.query):
            self.list.show_ids(ids, select_first=not self._importing)
        else:
            # If another program moves the open message, the key meant for it must not file the next.
            advances = self._advances or not len(self.list.messages.ids)
            self.list.update_ids(ids, advance=advances and not self._importing)
        self._advances = False
        if self.select_next and len(rows := self.list.messages.rows_of(self.select_next)):
            self.list.select_rows(rows[:1])
        if self.lister.complete:
            self.select_next = []
        self._describe()

    @property
    def _importing(self) -> bool:
        """Then the first row keeps changing, and its suggestions would know only part of the mail."""
        return self.lister.listing.folder is not None and bool(self._session.jobs.in_lane(LIBRARY_LANE))

    def _expect_own_change(self) -> None:
        self._advances = True

    def _follow_job(self, job: Job) -> None:
        if job.lane == LIBRARY_LANE:
            self._advances = True
            self.lister.reload()

    def _describe(self) -> None:
        listing, count = self.lister.listing, len(self.list.messages.ids)
        folder = self._session.folders.get(listing.folder or 0)
        if listing.similar_to is not None:
            subjects = [each.subject for each in summaries(self._session.library, [listing.similar_to])]
            self.title.setText(tr("Like “{subject}”", subject="".join(subjects)))
        else:
            self.title.setText(folder.name if folder else tr("Search results") if listing.query else "")
        self.back.setVisible(listing.folder is None and self.folder is not None)
        self.count.setText(
            messages(folder.size if folder and not self.lister.complete else count) if count else ""
        )
        self.count.setMinimumWidth(self.count.sizeHint().width())
        if count:
            self.placeholder.show_content()
        else:
            self.placeholder.show_notice(*why_empty(self._session, self.lister))
