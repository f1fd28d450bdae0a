"""Chooses what to import: a store found on this computer, or any file or folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import Button, column, label, panel, row
from mailassist.gui.session import Session
from mailassist.gui.text import tr, trn
from mailassist.services.importing import DEFAULT_ACCOUNT, discover, printable


def default_account(session: Session) -> str:
    local = [account.name for account in session.accounts.values() if not account.remote]
    return local[0] if len(local) == 1 else DEFAULT_ACCOUNT


class ImportDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        paths: Sequence[Path],
        then: Callable[[list[Path], str], object],
    ) -> None:
        super().__init__(parent, tr("Import mail"), 560)
        self.list = EntryList(tr("Mail to import"))
        self.list.set_entries(
            Entry([store.path], store.title, "inbox", detail=_shown(store.path)) for store in discover()
        )
        self._found = Placeholder(self.list)
        self._found.setFixedHeight(200)
        self._found.show_notice(
            "search", tr("No mail was found in the usual places"), tr("Choose a file or folder below.")
        )
        self.account = QLineEdit(default_account(session))
        self.account.setAccessibleName(tr("Account"))
        self.start = self.add_buttons(tr("Import"))
        explanation = tr(
            "mbox files, Thunderbird, Apple Mail, Maildir, Google Takeout and .eml files all work. "
            "The mail is copied, and your files are never changed."
        )
        choosers = (
            Button(tr("Choose Files…"), self._choose_files),
            Button(tr("Choose a Folder…"), self._choose_folder),
        )
        self.lay_out(
            label(explanation, "muted", wrap=True),
            panel(column(self._found, margins=6), "card"),
            row(*choosers, None, label(tr("Into account"), "muted"), self.account),
        )
        self.account.textChanged.connect(self._validate)
        self.accepted.connect(lambda: then(self.list.value, self.account.text().strip()))
        self.choose(list(paths))

    def choose(self, paths: list[Path]) -> None:
        if paths:
            title = printable(paths[0].name) if len(paths) == 1 else trn("{n} file", "{n} files", len(paths))
            chosen = Entry(
                paths, title, "folder" if paths[0].is_dir() else "mail", detail=_shown(paths[0].parent)
            )
            self.list.set_entries([chosen, *(entry for entry in self.list.entries if entry.value != paths)])
        if self.list.entries:
            self._found.show_content()
            self.list.select_row(0)
            self.list.setFocus()
        self._validate()

    def _validate(self) -> None:
        self.start.setEnabled(bool(self.list.entries and self.account.text().strip()))

    def _choose_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, tr("Choose mail files"), str(Path.home()))
        self.choose([Path(name) for name in names])

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, tr("Choose a folder of mail"), str(Path.home())):
            self.choose([Path(name)])


def _shown(path: Path) -> str:
    return printable(str(path.absolute()))
