"""Mail coming in from files and going out to them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mailassist.gui.dialogs.asking import confirm, tell
from mailassist.gui.dialogs.exporting import ExportDialog
from mailassist.gui.dialogs.importing import ImportDialog, default_account
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr
from mailassist.gui.upkeep import LIBRARY_LANE
from mailassist.gui.work import tasks
from mailassist.gui.work.calls import Failure
from mailassist.services.library import any_trimmed, imported_paths
from mailassist.services.servers import Credentials

if TYPE_CHECKING:
    from mailassist.services.importing import ImportReport


class Transfers(QObject):
    # The sample's library is thrown away, so the user's own mail must not go into it.
    own_library_wanted = Signal(object)  # to import these paths

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.credentials: dict[int, Credentials] = {}  # for the attachments that an export must fetch

    def offer_import(self, paths: Sequence[Path] = ()) -> None:
        if self._session.demo:
            self.own_library_wanted.emit(list(paths))
        else:
            ImportDialog(self._window, self._session, paths, self.import_paths).open()

    def import_dropped(self, paths: list[Path]) -> None:
        if self._session.demo:
            self.own_library_wanted.emit(paths)
        else:
            self.import_paths(paths, default_account(self._session))

    def import_paths(self, paths: list[Path], account: str) -> None:
        self._session.jobs.start(
            tr("Importing"), tasks.import_paths, paths, account, then=self._report, lane=LIBRARY_LANE
        )

    def refresh(self) -> None:
        if not imported_paths(self._session.library):
            self._session.notify(tr("No files have been imported"), tr("Import"), self.offer_import)
            return
        self._session.jobs.start(tr("Importing"), tasks.refresh, then=self._report, lane=LIBRARY_LANE)

    def offer_export(self) -> None:
        ExportDialog(self._window, self._export).open()

    def _export(self, target: Path, form: str, whole: bool = True) -> None:
        def report(result: tuple[int, list[str]]) -> None:
            count, notes = result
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

        copies = {account: held.for_another_process() for account, held in self.credentials.items()}
        arguments = target, form, copies if whole else None
        self._session.jobs.start(tr("Exporting"), tasks.export, *arguments, then=report, otherwise=offer_less)

    def _report(self, report: "ImportReport") -> None:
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
