"""A message's attachments. They are saved where the user says, and never opened."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QStandardPaths, Signal
from PySide6.QtWidgets import QFileDialog, QFrame, QMenu, QWidget

from mailassist.errors import UserError
from mailassist.gui.calls import Failure
from mailassist.gui.context import Context
from mailassist.gui.look.widgets import Button, Flow, Line, chip, column, literal, row
from mailassist.gui.runner import NETWORK
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.mail.display import Attachment
from mailassist.services.attachments import fetch_whole
from mailassist.services.library import Library, trimmed_sizes

_MOST_CHIPS = 5


class Attachments(Flow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def show_attachments(self, attachments: list[Attachment]) -> None:
        chips: list[QWidget] = [
            chip(
                _caption(each),
                partial(self.save, each),
                hint=tr("Save {name}", name=each.name),
                icon="attachment",
            )
            for each in attachments[:_MOST_CHIPS]
        ]
        if rest := attachments[_MOST_CHIPS:]:
            more = chip(tr("{n} more", n=len(rest)), lambda: None)
            menu = QMenu(more)
            for each in rest:
                menu.addAction(literal(_caption(each)), partial(self.save, each))
            more.setMenu(menu)
            chips.append(more)
        self.set_items(chips)
        self.setVisible(bool(chips))

    def save(self, attachment: Attachment) -> None:
        downloads = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
        path, _ = QFileDialog.getSaveFileName(
            self, tr("Save attachment"), str(Path(downloads, attachment.name))
        )
        if path:
            done = tr("Saved {name}", name=Path(path).name)
            self._session.write(
                _write, Path(path), attachment.data, then=lambda _: self._session.notify(done)
            )


def _caption(attachment: Attachment) -> str:
    size = QLocale().formattedDataSize(len(attachment.data), 0, QLocale.DataSizeFormat.DataSizeSIFormat)
    return f"{attachment.name}  ·  {size}"


def _write(_: Library, path: Path, data: bytes) -> None:
    try:
        path.touch(mode=0o600)  # A new file is as private as the library.
        path.write_bytes(data)
    except OSError as error:
        raise UserError(
            tr("Cannot save {path}: {why}. Choose another place.", path=path, why=error.strerror)
        ) from error


class AttachmentsOnServer(QFrame):
    """Stands in for a message's attachments while they are only on the server."""

    fetched = Signal(object)  # the message, whether or not that worked

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session, self._watchers, self._message = context.session, context.watchers, 0
        self._fetching: set[int] = set()
        self.setProperty("kind", "note")
        self.names, self.size_note = Line(), Line(tone="muted", scale=0.9)
        self.download = Button("", self._download, icon_name="attachment")
        texts = column(self.names, self.size_note, spacing=1)
        layout = row(texts, self.download, margins=(12, 8, 10, 8))
        layout.setStretchFactor(texts, 1)
        self.setLayout(layout)
        self.hide()

    def show_message(self, message: int, attachments: list[Attachment]) -> bool:
        """Shows itself if part of the message is only on the server, and says whether that is so."""
        self._message = message
        size = trimmed_sizes(self._session.library, [message]).get(message)
        self.setVisible(size is not None)
        if size is not None:
            self.names.setText(", ".join(each.name for each in attachments) or tr("The rest of this message"))
            amount = QLocale().formattedDataSize(size, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
            self.size_note.setText(tr("{size}, still on the server", size=amount))
            self._show_button()
        return size is not None

    def _show_button(self) -> None:
        is_busy = self._message in self._fetching
        self.download.setText(tr("Downloading…") if is_busy else tr("Download"))
        self.download.setEnabled(not is_busy)

    def _download(self) -> None:
        message = self._message

        def finish(failure: Failure | None = None) -> None:
            self._fetching.discard(message)
            if failure:
                self._session.failed.emit(failure)
            self.fetched.emit(message)

        self._fetching.add(message)
        self._show_button()
        self._session.runner.run(
            NETWORK,
            partial(fetch_whole, credentials=self._watchers.credentials.copy().get),
            [message],
            then=lambda problems: finish(Failure(problems[message]) if problems else None),
            otherwise=finish,
            stopped=finish,
            title=tr("Downloading"),
        )
