"""Reads the ids of a folder, a search or a message's likes, and again whenever they may have changed."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from mailassist.gui.context import Context
from mailassist.gui.text import tr
from mailassist.gui.work import exploring, tasks
from mailassist.gui.work.calls import Failure
from mailassist.services.library import folder_ids
from mailassist.services.search import completes_a_word

_FIRST_ROWS = 20_000  # read on the window's own thread in a few milliseconds
_AFTER_LAUNCH_MS = 4000
_KEY = "list"


class Listing(NamedTuple):
    folder: int | None = None
    query: str = ""
    similar_to: int | None = None


class Lister(QObject):
    opened = Signal(object)  # the ids of a new listing
    updated = Signal(object)  # newer ids of the same one

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._session, self._filer = context.session, context.filer
        self.listing = Listing()
        self.complete = True
        self.refusal = ""  # why the listing cannot be read
        self._shown = self._stale = False
        self._session.mail_changed.connect(self._follow_mail)
        self._session.tags_changed.connect(self._follow_mail)
        self._filer.settled.connect(self.reload)
        QTimer.singleShot(_AFTER_LAUNCH_MS, self, self.ready_search)

    def open(self, listing: Listing) -> None:
        self.hold()
        self._session.explorer.withdraw(_KEY)
        self.listing, self._shown, self.complete, self.refusal = listing, False, False, ""
        if listing.folder is not None:
            ids = folder_ids(self._session.library, listing.folder, _FIRST_ROWS)
            self._receive(ids, complete=len(ids) < _FIRST_ROWS)
            if not self.complete:
                self.reload()
        elif listing.similar_to is not None:
            self._session.explorer.ask(
                exploring.similar, listing.similar_to, then=self._receive, otherwise=self._refuse, key=_KEY
            )
        elif listing.query:
            # Whole words come several times sooner than every word with that start.
            self._search(as_typed=False)
        else:
            self._receive(np.zeros(0, np.int64))

    def hold(self) -> None:
        """Drops a read under way, which could bring back rows that are being filed."""
        self._session.finder.withdraw(_KEY)

    def reload(self) -> None:
        if self._filer.pending:  # it would bring back rows that are being filed, and follows anyway
            return
        if self.listing.folder is not None:
            self._session.finder.ask(
                folder_ids, self.listing.folder, then=self._receive, key=_KEY, urgent=True
            )
        elif self.listing.query:
            self._search(as_typed=True)

    def finish(self) -> None:
        """Reads the rest of a long folder now, for a command that is about all of it."""
        if not self.complete and self.listing.folder is not None:
            self.hold()
            self._receive(folder_ids(self._session.library, self.listing.folder))

    def ready_search(self, more: bool = True) -> None:
        """In steps, so that a search can go ahead at any time."""
        if more:
            self._session.finder.ask(tasks.ready_search, then=self.ready_search, key="ready")

    def _follow_mail(self) -> None:
        """A slow search is left to finish, or a long import would restart it for ever."""
        self._stale = self._session.finder.is_working_on(_KEY)
        if not self._stale:
            self.reload()

    def _search(self, as_typed: bool) -> None:
        then = self._receive if as_typed else self._receive_whole_words
        self._session.finder.ask(
            tasks.search,
            self.listing.query,
            as_typed,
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
