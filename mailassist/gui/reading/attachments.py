"""A message's attachments. They are saved where the user says, and never opened."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale, QStandardPaths
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from mailassist.errors import UserError
from mailassist.gui.look.flow import Flow, chip
from mailassist.gui.look.widgets import literal
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.mail.display import Attachment
from mailassist.services.library import Library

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
        path.write_bytes(data)
    except OSError as error:
        raise UserError(
            tr("Cannot save {path}: {why}. Choose another place.", path=path, why=error.strerror)
        ) from error
