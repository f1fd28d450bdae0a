"""Past filings, the user's and the automatic ones. Any of them can be undone."""

from PySide6.QtCore import QEvent

from mailassist.gui.context import Context
from mailassist.gui.filer import folder_change
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Button, column, panel
from mailassist.gui.pages.page import Page
from mailassist.gui.runner import FIND
from mailassist.gui.text import long_date, messages, tr
from mailassist.records import AutomaticFiling, PastFiling
from mailassist.services.automatic import automatic_log, mark_seen, unseen_count
from mailassist.services.filing import file_messages
from mailassist.services.library import past_filings

_MOST_SHOWN = 2000


class HistoryPage(Page):
    def __init__(self, context: Context) -> None:
        self.list = EntryList(tr("Past filings"))
        content = panel(column(self.list, margins=(16, 10, 12, 0)))
        content.setFocusProxy(self.list)
        super().__init__(context, tr("History"), content)
        self.subtitle.setText(tr("Where your mail went and how folders changed, newest first"))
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
            self.session.runner.run(
                FIND, past_filings, _MOST_SHOWN, then=self._show, key="history", urgent=True
            )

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
        if filing.changes:
            what, notes = (
                folder_change(filing.changes),
                [messages(filing.messages) if filing.messages else tr("No mail moved")],
            )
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
        self.show_button.setEnabled(bool(filing and filing.first_message))
        self.undo.setEnabled(filing is not None and not filing.undone)

    def _show_message(self) -> None:
        if message := self.list.value.first_message:
            self.context.show_message.emit(message)


class FiledForYouPage(Page):
    """Lists what was filed automatically, to undo or to confirm."""

    def __init__(self, context: Context) -> None:
        self.list = EntryList(tr("Automatic filings"))
        content = panel(column(self.list, margins=(16, 10, 12, 0)))
        content.setFocusProxy(self.list)
        super().__init__(context, tr("Filed for you"), content)
        self.subtitle.setText(tr("Newest first. Nothing is learned from these until you confirm them."))
        self.show_button = Button(tr("Show Message"), self._show_message)
        self.confirm = Button(tr("Confirm"), lambda: self._confirm(self.list.value), icon_name="check")
        self.undo = Button(tr("Undo"), lambda: context.filer.undo(self.list.value.batch), icon_name="undo")
        for button in (self.show_button, self.confirm, self.undo):
            self.tools.addWidget(button)
        self.list.activated.connect(self._show_message)
        self.list.moved.connect(self._follow_selection)
        self.session.changed.connect(self.enter)

    def enter(self) -> None:
        if not self.isVisible():
            return
        entries = list(map(_logged, automatic_log(self.session.library, _MOST_SHOWN)))
        if entries != self.list.entries or not entries:
            chosen = self.list.value
            self.list.set_entries(entries)
            rows = (row for row, entry in enumerate(entries) if chosen and entry.value.batch == chosen.batch)
            self.list.select_row(next(rows, 0))
        self._follow_selection(self.list.value)
        if unseen_count(self.session.library) and self.isActiveWindow():
            self.session.write(mark_seen)
        if entries:
            self.placeholder.show_content()
        else:
            text = tr("Turn it on for the folders where the suggestions have earned your trust.")
            setting = self.context.commands.automatic
            button = setting.iconText() if setting.isEnabled() else ""
            self.placeholder.show_notice(
                "spark", tr("Nothing has been filed automatically"), text, button, setting.trigger
            )

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowActivate:
            self.enter()
        return super().event(event)

    def _show_message(self) -> None:
        self.context.show_message.emit(self.list.value.message)

    def _follow_selection(self, entry: AutomaticFiling | None) -> None:
        self.show_button.setEnabled(entry is not None)
        self.confirm.setEnabled(entry is not None and entry.state == "filed")
        self.undo.setEnabled(entry is not None and entry.can_undo)

    def _confirm(self, entry: AutomaticFiling) -> None:
        self.session.write(file_messages, [(entry.message, entry.folder)])


def _logged(entry: AutomaticFiling) -> Entry:
    icon, note = {
        "filed": ("spark", ""),
        "confirmed": ("check", tr("Confirmed")),
        "undone": ("undo", tr("Undone")),
        "moved on": ("folder-move", tr("Moved since")),
        "failed": ("warning", tr("The server refused")),
    }[entry.state]
    detail = "  ·  ".join(filter(None, (f"{entry.sender}  →  {entry.path}", note)))
    return Entry(entry, entry.subject or tr("(No subject)"), icon, long_date(entry.made_at), detail)
