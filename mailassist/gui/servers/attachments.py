"""Stands in for a message's attachments while they are only on the server."""

from functools import partial

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QFrame

from mailassist.gui.look.widgets import Button, Line, column, row
from mailassist.gui.reading.pane import ReadingPane
from mailassist.gui.servers.background import Background
from mailassist.gui.servers.watchers import Watchers
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.work.calls import Failure, Outcome
from mailassist.gui.work.opening import Opened
from mailassist.services.library import trimmed_sizes


class AttachmentsOnServer(QFrame):
    def __init__(self, session: Session, watchers: Watchers, pane: ReadingPane) -> None:
        super().__init__()
        self._session, self._watchers, self._pane = session, watchers, pane
        self._fetching: set[int] = set()
        self.setProperty("kind", "note")
        self.names, self.size_note = Line(), Line(tone="muted", scale=0.9)
        self.download = Button("", self._download, icon_name="attachment")
        texts = column(self.names, self.size_note, spacing=1)
        layout = row(texts, self.download, margins=(12, 8, 10, 8))
        layout.setStretchFactor(texts, 1)
        self.setLayout(layout)
        pane.extras.addWidget(self)
        pane.message_shown.connect(self._show)
        self.hide()

    def _show(self, opened: Opened) -> None:
        size = trimmed_sizes(self._session.library, [opened.id]).get(opened.id)
        self.setVisible(size is not None)
        if size is not None:
            self._pane.attachments.show_attachments([])  # they hold placeholders, which must not be saved
            names = ", ".join(each.name for each in opened.display.attachments)
            self.names.setText(names or tr("The rest of this message"))
            amount = QLocale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
            self.size_note.setText(tr("{size}, still on the server", size=amount))
            is_busy = opened.id in self._fetching
            self.download.setText(tr("Downloading…") if is_busy else tr("Download"))
            self.download.setEnabled(not is_busy)

    def _download(self) -> None:
        from mailassist.services.attachments import fetch_whole

        if opened := self._pane.opened:
            self._fetching.add(opened.id)
            self._show(opened)
            fetch = partial(fetch_whole, ids=[opened.id], credentials=self._watchers.credentials.copy().get)
            Background(self, partial(self._finish, opened.id)).start(self._session.library.folder, fetch)

    def _finish(self, message: int, outcome: Outcome) -> None:
        self._fetching.discard(message)
        if outcome.failure or outcome.value:
            self._session.failed.emit(outcome.failure or Failure(outcome.value[message]))
        if self._pane.opened and self._pane.opened.id == message:
            self._pane.reload()
