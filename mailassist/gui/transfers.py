"""Mail coming in from files and going out to them."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QRadioButton, QWidget

from mailassist.gui.calls import Failure
from mailassist.gui.look.dialogs import Dialog, confirm, tell
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Button, Placeholder, column, label, literal, panel, row
from mailassist.gui.runner import LIBRARY, REPORT
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr, trn
from mailassist.gui.watchers import Watchers
from mailassist.services.accounts import server_of
from mailassist.services.attachments import fetch_whole
from mailassist.services.exporting import ExportReport, export
from mailassist.services.importing import (
    DEFAULT_ACCOUNT,
    ImportReport,
    discover,
    import_paths,
    printable,
    refresh,
)
from mailassist.services.library import any_trimmed, imported_paths
from mailassist.services.servers import Server, thunderbird_accounts


class Transfers(QObject):
    # The sample's library is thrown away, so the user's own mail must not go into it.
    own_library_wanted = Signal(object)  # to import these paths
    account_wanted = Signal(object)  # an address and its Server, or None

    def __init__(self, session: Session, watchers: Watchers, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._watchers = watchers

    def offer_import(self, paths: Sequence[Path] = ()) -> None:
        if self._session.demo:
            self.own_library_wanted.emit(list(paths))
        else:
            dialog = ImportDialog(self._window, self._session, paths, self.import_paths)
            dialog.account_wanted.connect(self.account_wanted)
            dialog.open()

    def import_paths(self, paths: list[Path], account: str) -> None:
        self._session.runner.run(
            LIBRARY, import_paths, paths, account, then=self._report, title=tr("Importing")
        )

    def refresh(self) -> None:
        if not imported_paths(self._session.library):
            self._session.notify(tr("No files have been imported"), tr("Import"), self.offer_import)
            return
        self._session.runner.run(LIBRARY, refresh, then=self._report, title=tr("Importing"))

    def offer_export(self) -> None:
        ExportDialog(self._window, self._export).open()

    def _export(self, target: Path, form: str, whole: bool = True) -> None:
        def report(result: ExportReport) -> None:
            count, notes = result.messages, result.notes
            text = tr("Exported {messages} to {folder}", messages=messages(count), folder=target)
            if notes:
                tell(self._window, tr("Export finished"), "\n\n".join([text, *notes]))
            else:
                self._session.notify(text)

        def offer_less(failure: Failure) -> None:
            if failure.is_bug or not whole or not any_trimmed(self._session.library):
                self._session.failed.emit(failure)
                return
            text = tr("{why}\n\nSome large attachments are only on the server.", why=failure.text)
            retry = partial(self._export, target, form, whole=False)
            confirm(self._window, tr("That did not work"), text, tr("Export Without Them"), retry, "primary")

        copies = {account: held.for_another_process() for account, held in self._watchers.credentials.items()}
        task = partial(export, complete=partial(fetch_whole, credentials=copies.get) if whole else None)
        self._session.runner.run(
            REPORT, task, target, form, then=report, otherwise=offer_less, title=tr("Exporting")
        )

    def _report(self, report: ImportReport) -> None:
        text = tr(
            "{added:,} added, {known:,} already there, {unreadable:,} unreadable",
            added=report.added,
            known=report.already_there,
            unreadable=report.unreadable,
        )
        if report.moved:
            text = tr("{counts}, {moved:,} moved", counts=text, moved=report.moved)
        details = "\n".join(report.failures + report.notes)
        if report.failures:
            tell(self._window, tr("Some mail could not be imported"), text, details)
        elif details:
            self._session.notify(
                text, tr("Details"), partial(tell, self._window, tr("Import finished"), text, details)
            )
        else:
            self._session.notify(text)


def default_account(session: Session) -> str:
    local = [account.name for account in session.accounts.values() if not account.remote]
    return local[0] if len(local) == 1 else DEFAULT_ACCOUNT


class ImportDialog(Dialog):
    account_wanted = Signal(object)  # an address and its Server, or None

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
        self._found.setFixedHeight(190)
        self._found.show_notice(
            "search", tr("No mail was found in the usual places"), tr("Choose a file or folder below.")
        )
        self.account = QLineEdit(default_account(session))
        self.account.setAccessibleName(tr("Account"))
        self.start = self.add_buttons(tr("Import"))
        explanation = tr("From Thunderbird, Apple Mail, Google Takeout, mbox, Maildir or .eml files.")
        warning = tr(
            "Importing makes a copy, and your files are never changed. So what you file here never reaches "
            "your mail client or your server. To file mail there, connect its account."
        )
        remote = (server_of(session.library, each.id) for each in session.accounts.values() if each.remote)
        connected = {(server.host, server.user) for server in remote}
        known = next((it for it in thunderbird_accounts() if (it[1].host, it[1].user) not in connected), None)
        offer = (
            tr("Connect {address} Instead…", address=known[0]) if known else tr("Connect an Account Instead…")
        )
        instead = Button(literal(offer), partial(self._connect_instead, known), "link")
        choosers = (
            Button(tr("Choose Files…"), self._choose_files),
            Button(tr("Choose a Folder…"), self._choose_folder),
        )
        self.lay_out(
            label(explanation, "muted", wrap=True),
            panel(column(self._found, margins=6), "card"),
            row(*choosers, None, label(tr("Into account"), "muted"), self.account),
            panel(
                column(label(warning, wrap=True), row(None, instead), spacing=2, margins=(12, 10, 12, 6)),
                "note",
            ),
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

    def _connect_instead(self, known: tuple[str, Server] | None) -> None:
        self.reject()
        self.account_wanted.emit(known)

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
