"""What was filed automatically, to undo or to confirm."""

from mailassist.gui.context import Context
from mailassist.gui.dates import long_date
from mailassist.gui.look.rows import Entry
from mailassist.gui.settings.listing import ListPage
from mailassist.gui.text import tr
from mailassist.services import automatic
from mailassist.services.filing import file_messages

_MOST_SHOWN = 500


class AutomaticLog(ListPage):
    def __init__(self, context: Context) -> None:
        explanation = tr("Newest first. Nothing is learned from these until you confirm them.")
        super().__init__(
            tr("Filed for you"), explanation, "spark", tr("Nothing has been filed automatically")
        )
        self._session = context.session
        self.confirm = self.add_row_button(tr("Confirm"), self._confirm)
        self.undo = self.add_row_button(tr("Undo"), lambda entry: context.filer.undo(entry.batch))
        self.list.moved.connect(self._follow_selection)
        self._session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        entries = list(map(_entry, automatic.log(self._session.library, _MOST_SHOWN)))
        if entries != self.list.entries or not entries:
            chosen = self.list.value
            self.show_entries(entries)
            rows = (row for row, entry in enumerate(entries) if chosen and entry.value.batch == chosen.batch)
            self.list.select_row(next(rows, 0))
        self._follow_selection(self.list.value)

    def _follow_selection(self, entry: automatic.Entry | None) -> None:
        self.confirm.setEnabled(entry is not None and entry.state == "filed")
        self.undo.setEnabled(entry is not None and entry.can_undo)

    def _confirm(self, entry: automatic.Entry) -> None:
        self._session.write(file_messages, [(entry.message, entry.folder)])


def _entry(entry: automatic.Entry) -> Entry:
    icon, note = {
        "filed": ("spark", ""),
        "confirmed": ("check", tr("Confirmed")),
        "undone": ("undo", tr("Undone")),
        "moved on": ("folder-move", tr("Moved since")),
        "failed": ("warning", tr("The server refused")),
    }[entry.state]
    detail = "  ·  ".join(filter(None, (f"{entry.sender}  →  {entry.path}", note)))
    return Entry(entry, entry.subject or tr("(No subject)"), icon, long_date(entry.made_at), detail)
