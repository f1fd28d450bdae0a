"""Past filings, any of which can be undone."""

from mailassist.gui.context import Context
from mailassist.gui.dates import long_date
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import Button, column, panel
from mailassist.gui.pages.page import Page
from mailassist.gui.text import messages, tr
from mailassist.records import PastFiling
from mailassist.services.library import past_filings

_MOST_SHOWN = 2000


class HistoryPage(Page):
    def __init__(self, context: Context) -> None:
        self.list = EntryList(tr("Past filings"))
        content = panel(column(self.list, margins=(16, 10, 12, 0)))
        content.setFocusProxy(self.list)
        super().__init__(context, tr("History"), content)
        self.subtitle.setText(tr("Where your mail went, newest first"))
        self.show_button = Button(tr("Show Message"), self._show_message)
        self.undo = Button(
            tr("Undo This Filing"), lambda: context.filer.undo(self.list.value.batch), icon_name="undo"
        )
        self.tools.addWidget(self.show_button)
        self.tools.addWidget(self.undo)
        self.list.moved.connect(self._enable_buttons)
        self.list.activated.connect(self._show_message)
        self.session.changed.connect(self.enter)
        self._enable_buttons(None)

    def enter(self) -> None:
        if self.isVisible():
            self.session.finder.ask(past_filings, _MOST_SHOWN, then=self._show, key="history", urgent=True)

    def _show(self, filings: list[PastFiling]) -> None:
        entries, chosen = list(map(self._entry, filings)), self.list.value
        if entries != self.list.entries:
            self.list.set_entries(entries)
            self.list.select_row(
                next((row for row, f in enumerate(filings) if chosen and f.batch == chosen.batch), 0)
            )
        if filings:
            self.placeholder.show_content()
        else:
            text = tr("Every filing is listed here, and any of them can be undone.")
            self.placeholder.show_notice("history", tr("Nothing has been filed yet"), text)

    def _entry(self, filing: PastFiling) -> Entry:
        what = filing.subject or tr("(No subject)") if filing.messages == 1 else messages(filing.messages)
        where = self.context.filer.where
        notes = [f"{where(set(filing.sources))}  →  {where(set(filing.targets))}"]
        for applies, note in (
            (filing.automatic, tr("Filed automatically")),
            (filing.undone, tr("Undone")),
            (filing.waiting, tr("Waiting for the server")),
            (filing.failed, tr("The server refused {n:,}", n=filing.failed)),
        ):
            notes += [note] * bool(applies)
        icon = (
            "undo"
            if filing.undone
            else "warning"
            if filing.failed
            else "spark"
            if filing.automatic
            else "folder-move"
        )
        return Entry(filing, what, icon, long_date(filing.made_at), "  ·  ".join(notes))

    def _enable_buttons(self, filing: PastFiling | None) -> None:
        self.show_button.setEnabled(filing is not None)
        self.undo.setEnabled(filing is not None and not filing.undone)

    def _show_message(self) -> None:
        self.context.show_message.emit(self.list.value.first_message)
