"""Chooses where and how to export."""

from collections.abc import Callable
from datetime import date
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QRadioButton, QWidget

from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.widgets import Button, label, row
from mailassist.gui.text import tr


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, then: Callable[[Path, str], object]) -> None:
        super().__init__(parent, tr("Export mail"), 520)
        self.target = QLineEdit(str(_new_folder_in(Path.home())))
        self.target.setAccessibleName(tr("Folder to export to"))
        self.mbox = QRadioButton(tr("mbox files, for Thunderbird, Apple Mail and most others"))
        self.mbox.setChecked(True)
        self.maildir = QRadioButton(tr("Maildir, with a file for each message"))
        start = self.add_buttons(tr("Export"))
        self.lay_out(
            label(
                tr("Writes your folders as they are now filed. Nothing is overwritten."), "muted", wrap=True
            ),
            4,
            label(tr("To a new or empty folder"), "caption"),
            row(self.target, Button(tr("Choose…"), self._choose)),
            4,
            label(tr("As"), "caption"),
            self.mbox,
            self.maildir,
        )
        self.target.textChanged.connect(lambda text: start.setEnabled(bool(text.strip())))
        self.accepted.connect(lambda: then(self._path(), "mbox" if self.mbox.isChecked() else "maildir"))

    def _path(self) -> Path:
        return Path.home() / self.target.text().strip().removeprefix("~/")

    def _choose(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, tr("Export into"), str(Path.home())):
            self.target.setText(str(_new_folder_in(Path(name))))


def _new_folder_in(parent: Path) -> Path:
    name = tr("Mail export {date}", date=date.today())
    candidates = (parent / (name if number == 1 else f"{name} ({number})") for number in count(1))
    return next(path for path in candidates if not path.exists())
