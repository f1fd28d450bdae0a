"""The open message under its suggestions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.widgets import Line, column, panel
from mailassist.gui.reading.attachments import Attachments
from mailassist.gui.reading.body import Body
from mailassist.gui.reading.header import Header
from mailassist.gui.reading.suggestions import SuggestionBar
from mailassist.gui.reading.topics import TopicsBar
from mailassist.gui.text import tr, trn
from mailassist.gui.work import opening
from mailassist.gui.work.calls import Failure
from mailassist.gui.work.opening import Opened
from mailassist.records import Summary


class ReadingPane(QWidget):
    message_shown = Signal(object)  # its Opened

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session = context.session
        self.suggestions = SuggestionBar(context)
        self.header = Header(context)
        self.note = Line(tone="muted", scale=0.9)
        self.attachments = Attachments(self._session)
        self.extras = column(self.note, self.attachments, spacing=6, margins=(20, 2, 20, 8))
        self.body = Body()
        self.topics = TopicsBar(context)
        self.topics.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        message = column(self.header, self.extras, self.body, self.topics, spacing=0)
        message.setStretchFactor(self.body, 1)
        self.placeholder = Placeholder(panel(message))
        layout = column(self.suggestions, self.placeholder, spacing=0)
        layout.setStretchFactor(self.placeholder, 1)
        self.setLayout(layout)
        self.setMinimumWidth(440)
        self.opened: Opened | None = None
        self._wanted: Summary | None = None
        self._session.tags_changed.connect(self._describe)
        self.show_selection(None, 0)

    def show_selection(self, message: Summary | None, count: int) -> None:
        single = message if count == 1 else None
        before, self._wanted = self._wanted, single
        self.suggestions.setVisible(message is not None)
        self.suggestions.holding = single.folders if single else []
        if single is None:
            self.opened = None
            self._session.viewer.withdraw("open")
            if message:
                title = trn("{n} message selected", "{n} messages selected", count)
                self.placeholder.show_notice("all", title, tr("Press 1, 2 or 3, or drag them onto a folder."))
            else:
                self.placeholder.show_notice(
                    "mail", tr("No message selected"), tr("Press ? to see the keys.")
                )
            return
        self.header.show_summary(single)
        if before is None or before.id != single.id:
            self.reload()

    def reload(self) -> None:
        """Reads the open message from the library again."""
        if self._wanted:
            self._session.viewer.withdraw("topics")
            self._session.viewer.ask(
                opening.open_message, self._wanted.id, then=self._show, otherwise=self._explain, key="open"
            )

    def _show(self, opened: Opened) -> None:
        self.opened, display = opened, opened.display
        self._describe()
        self.header.show_recipients(opened.message.recipients)
        if opened.message.problem:
            note = tr("Part of this message could not be read: {why}", why=opened.message.problem)
        else:
            blocked = display.blocked_pictures
            note = trn("{n} remote picture was not loaded.", "{n} remote pictures were not loaded.", blocked)
        self.note.setText(note)
        self.note.setVisible(bool(opened.message.problem or display.blocked_pictures))
        self.attachments.show_attachments(display.attachments)
        self.placeholder.show_content()
        self.body.show_display(display)
        self.message_shown.emit(opened)

    def _describe(self) -> None:
        if self.opened and self._wanted and self.opened.id == self._wanted.id:
            self._session.viewer.ask(
                opening.topics_of, self.opened, then=self.topics.show_topics, key="topics"
            )

    def _explain(self, failure: Failure) -> None:
        self.placeholder.show_notice("warning", tr("This message cannot be shown"))
        if failure.is_bug:
            self._session.failed.emit(failure)
