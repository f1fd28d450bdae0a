"""The middle column: reads a folder, a search or a message's likes, and keeps the list up to date."""

import time
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from mailassist.gui.calls import Failure, Task, find_similar, on_kept
from mailassist.gui.context import Context
from mailassist.gui.look.widgets import (
    Button,
    Line,
    Placeholder,
    SearchField,
    action_button,
    column,
    icon_button,
    panel,
    row,
    tip,
)
from mailassist.gui.mailbox.message_list import MessageList
from mailassist.gui.runner import EXPLORE, FIND, LIBRARY, Job
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr
from mailassist.records import Folder, Role
from mailassist.services.library import has_untagged, summaries
from mailassist.services.search import Searcher, completes_a_word
from mailassist.services.triage import Mark, listed_ids

_FIRST_ROWS = 20_000  # read on the window's own thread in a few milliseconds
_AFTER_LAUNCH_MS = 4000
_READ_AHEAD = 4000
_STAND_BACK_MS = 60  # Reading ahead would slow the answer to a key.
_KEY, _SIMILAR_KEY = "list", "similar"

_TO_THE_RESULTS = (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class ListChoice(NamedTuple):
    folder: int | None = None
    query: str = ""
    similar_to: int | None = None
    only: Mark | None = None  # of a folder


class Lister(QObject):
    opened = Signal(object)  # the ids of a new listing
    updated = Signal(object)  # newer ids of the same one

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._session, self._filer = context.session, context.filer
        self.listing = ListChoice()
        self.complete = True
        self.refusal = ""  # why the listing cannot be read
        self._shown = self._stale = False
        self._session.mail_changed.connect(self._follow_mail)
        self._session.tags_changed.connect(self._follow_mail)
        self._session.changed.connect(self._follow_marks)
        self._filer.settled.connect(self.reload)
        QTimer.singleShot(_AFTER_LAUNCH_MS, self, self.ready_search)

    def open(self, listing: ListChoice) -> None:
        self.hold()
        self._session.runner.withdraw(_SIMILAR_KEY)
        self.listing, self._shown, self.complete, self.refusal = listing, False, False, ""
        if listing.folder is not None:
            folder = self._session.folders.get(listing.folder)
            if listing.only and folder and folder.size > _FIRST_ROWS:
                self._receive(np.zeros(0, np.int64), complete=False)
            else:
                ids = self._reader()(self._session.library, limit=_FIRST_ROWS)
                self._receive(ids, complete=len(ids) < _FIRST_ROWS)
            if not self.complete:
                self.reload()
        elif listing.similar_to is not None:
            self._session.runner.run(
                EXPLORE,
                find_similar,
                listing.similar_to,
                then=lambda ids: self._receive(np.array(ids, np.int64)),
                otherwise=self._refuse,
                key=_SIMILAR_KEY,
                title=tr("Finding similar messages"),
            )
        elif listing.query:
            # Whole words come several times sooner than every word with that start.
            self._search(as_typed=False)
        else:
            self._receive(np.zeros(0, np.int64))

    def hold(self) -> None:
        """Drops a read under way, which could bring back rows that are being filed."""
        self._session.runner.withdraw(_KEY)

    def reload(self) -> None:
        if self._filer.pending:  # it would bring back rows that are being filed, and follows anyway
            return
        if self.listing.folder is not None:
            self._session.runner.run(FIND, self._reader(), then=self._receive, key=_KEY, urgent=True)
        elif self.listing.query:
            self._search(as_typed=True)

    def finish(self) -> None:
        """Reads the rest of a long folder now, for a command that is about all of it."""
        if not self.complete and self.listing.folder is not None:
            self.hold()
            self._receive(self._reader()(self._session.library))

    def ready_search(self, more: bool = True) -> None:
        """Reads ahead for searches in steps, so that a search can go ahead at any time."""
        if more and time.monotonic() < self._session.runner.used_at + _STAND_BACK_MS / 1000:
            QTimer.singleShot(_STAND_BACK_MS, self, self.ready_search)
        elif more:
            self._session.runner.run(
                FIND, on_kept(Searcher, Searcher.read_ahead), _READ_AHEAD, then=self.ready_search, key="ready"
            )

    def _reader(self) -> Task:
        folder = self.listing.folder or 0
        is_inbox = any(inbox.id == folder for inbox in self._session.inboxes)
        return partial(listed_ids, folder=folder, only=self.listing.only, kept_last=is_inbox)

    def _follow_marks(self) -> None:
        if self.listing.only or "is:" in self.listing.query:
            self._follow_mail()

    def _follow_mail(self) -> None:
        """A slow search is left to finish, or a long import would restart it for ever."""
        self._stale = self._session.runner.is_working_on(_KEY)
        if not self._stale:
            self.reload()

    def _search(self, as_typed: bool) -> None:
        then = self._receive if as_typed else self._receive_whole_words
        self._session.runner.run(
            FIND,
            on_kept(Searcher, partial(Searcher.search, as_typed=as_typed)),
            self.listing.query,
            then=then,
            otherwise=self._refuse,
            key=_KEY,
            urgent=True,
        )

    def _receive_whole_words(self, ids: np.ndarray) -> None:
        more = completes_a_word(self.listing.query)
        if more:
            self._search(as_typed=True)
        if len(ids) or not more:
            self._receive(ids, complete=not more)

    def _receive(self, ids: np.ndarray, complete: bool = True) -> None:
        signal = self.updated if self._shown else self.opened
        self._shown, self.complete = True, complete
        signal.emit(ids)
        if self._stale:
            self._follow_mail()

    def _refuse(self, failure: Failure) -> None:
        self.refusal = tr("Something went wrong") if failure.is_bug else failure.text
        self._receive(np.zeros(0, np.int64))
        if failure.is_bug:
            self._session.failed.emit(failure)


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

        commands = context.commands
        self.filters: dict[Mark, Button] = {
            "unread": action_button(commands.only_unread, "unread"),
            "flagged": action_button(commands.only_flagged, "flag"),
        }
        for button in self.filters.values():
            button.setCheckable(True)
        heading = panel(
            row(
                self.back,
                self.title,
                None,
                self.count,
                *self.filters.values(),
                spacing=4,
                margins=(4, 0, 0, 0),
            )
        )
        heading.setFixedHeight(self.back.sizeHint().height() + 2)
        top = column(self.search, heading, spacing=6, margins=(12, 10, 12, 4))
        self.setLayout(column(top, self.placeholder, spacing=0))
        self.setMinimumWidth(300)
        self.search.textChanged.connect(self._follow_typing)
        self.lister.opened.connect(lambda ids: self._show(ids, afresh=True))
        self.lister.updated.connect(self._show)
        context.filer.settled.connect(self._expect_own_change)
        self._session.runner.ended.connect(self._follow_job)
        self._session.folders_changed.connect(self._describe)

    def open(self, listing: ListChoice) -> None:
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
        if only := self.lister.listing.only:
            self.toggle_filter(only)
        elif self.lister.listing.folder is None:
            self.select_next = self._left_at
            self.open(ListChoice(self.folder))

    def toggle_filter(self, mark: Mark) -> None:
        self.select_next = self.list.selected_ids()[:1].tolist()
        self.open(ListChoice(self.folder, only=None if self.lister.listing.only == mark else mark))

    def remove(self, ids: np.ndarray) -> None:
        """Takes rows off the list ahead of the library, so that the next message is there at once."""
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
            self.open(ListChoice(query=text))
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
        """Says whether an import is running, during which the first row keeps changing."""
        return self.lister.listing.folder is not None and bool(self._session.runner.in_lane(LIBRARY))

    def _expect_own_change(self) -> None:
        self._advances = True

    def _follow_job(self, job: Job) -> None:
        if job.lane == LIBRARY:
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
        for mark, button in self.filters.items():
            button.setVisible(folder is not None)
            button.setChecked(mark == listing.only)
        self.count.setText(self._counted(folder, count) if count else "")
        self.count.setMinimumWidth(self.count.sizeHint().width())
        if count:
            self.placeholder.show_content()
        else:
            self.placeholder.show_notice(*_why_empty(self._session, self.lister))

    def _counted(self, folder: Folder | None, count: int) -> str:
        if self.lister.listing.only == "unread":
            return tr("{n:,} unread", n=count)
        if self.lister.listing.only == "flagged":
            return tr("{n:,} flagged", n=count)
        if folder and folder.role is Role.INBOX and (first := self.list.messages.summary(0)) and first.kept:
            return tr("Only kept mail is left")
        return messages(folder.size if folder and not self.lister.complete else count)


def search_help() -> str:
    return tr(
        'Narrow a search with "a phrase", -word, from:name, subject:word, folder:name, tag:name, '
        "has:attachment, after:2026-03-15, before:2026 or date:2026-03."
    )


def _why_empty(session: Session, lister: Lister) -> tuple[str, str, str]:
    """Says why a list is empty, as an icon, a title and a text."""
    listing = lister.listing
    folder = session.folders.get(listing.folder or 0)
    if not lister.complete:
        return "search", tr("Looking…"), ""
    if lister.refusal:
        return "search", tr("Nothing to show"), lister.refusal
    if "tag:" in listing.query and has_untagged(session.library):
        return "tag", tr("No message matches yet"), tr("Some mail is still waiting to be tagged.")
    if listing.query:
        return "search", tr("No message matches"), search_help()
    if listing.only == "unread":
        return "unread", tr("No unread mail here"), tr("Press Esc for the whole folder.")
    if listing.only == "flagged":
        return "flag", tr("No flagged mail here"), tr("Press Esc for the whole folder.")
    if listing.similar_to is not None:
        return "similar", tr("Nothing is like this message"), ""
    if session.runner.in_lane(LIBRARY):
        return "import", tr("Reading your mail…"), ""
    if folder is None:
        return "folder", tr("No mail yet"), ""
    if folder.role is Role.INBOX:
        return "check", tr("All filed"), tr("There is nothing left in this inbox.")
    return "folder", tr("This folder is empty"), tr("Drag messages onto it, or press M on a message.")
