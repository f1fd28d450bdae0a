"""Turns automatic filing on for a folder, once the user has seen how well it would have done."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent

from mailassist.gui.look.dialogs import confirm
from mailassist.gui.look.lists import Entry, ListPage
from mailassist.gui.runner import REPORT
from mailassist.gui.session import Session
from mailassist.gui.text import percent, tr
from mailassist.records import Folder
from mailassist.services.automatic import (
    ENOUGH_TO_TELL,
    Precision,
    automatic_folders,
    eligible_folders,
    measure_precision,
    set_automatic,
)


class Measurements(QObject):
    """They take a while, so they are kept until the next training."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.by_account: dict[int, dict[int, Precision]] = {}
        self._fresh: set[int] = set()
        session.trained.connect(self._fresh.clear)
        session.runner.ended.connect(self.changed)

    @property
    def is_running(self) -> bool:
        return any(job.task is measure_precision for job in self._session.runner.jobs)

    def start(self) -> None:
        if not self.is_running:
            for account in {
                folder.account for folder in eligible_folders(self._session.library)
            } - self._fresh:
                keep = partial(self._keep, account)
                self._session.runner.run(REPORT, measure_precision, account, then=keep, title=tr("Measuring"))
            self.changed.emit()

    def of(self, folder: Folder) -> Precision | None:
        measured = self.by_account.get(folder.account)
        return None if measured is None else measured.get(folder.id, Precision())

    def _keep(self, account: int, measured: dict[int, Precision]) -> None:
        self.by_account[account] = measured
        self._fresh.add(account)
        self.changed.emit()


class AutomaticPage(ListPage):
    def __init__(self, session: Session, measurements: Measurements) -> None:
        explanation = tr(
            "New mail can go straight to a folder when the suggestion is sure. Each figure says how often "
            "that would have matched your own filing."
        )
        super().__init__(tr("Automatic filing"), explanation, "server", tr("This needs an IMAP account"))
        self._session, self._measurements = session, measurements
        self._on: set[int] = set()
        self.toggle = self.add_row_button(tr("Turn On…"), self._toggle)
        self.list.moved.connect(self._follow_selection)
        session.changed.connect(self._refresh)
        measurements.changed.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._measurements.start()

    def select(self, folder: int | None) -> None:
        rows = (row for row, entry in enumerate(self.list.entries) if entry.value.id == folder)
        self.list.select_row(next(rows, 0))

    def _refresh(self) -> None:
        library, chosen = self._session.library, self.list.value
        folders = [folder._replace(size=0) for folder in eligible_folders(library)]
        accounts = {folder.account for folder in folders}
        self._on = {folder for account in accounts for folder in automatic_folders(library, account)}
        entries = [self._entry(folder, named=len(accounts) > 1) for folder in folders]
        if entries != self.list.entries or not entries:
            self.show_entries(entries)
            self.select(chosen and chosen.id)
        self._follow_selection(self.list.value)

    def _entry(self, folder: Folder, named: bool) -> Entry:
        account, is_on = self._session.accounts.get(folder.account), folder.id in self._on
        title = f"{account.name}: {folder.path}" if named and account else folder.path
        return Entry(
            folder, title, "spark" if is_on else "folder", tr("On") if is_on else "", self._verdict(folder)
        )

    def _verdict(self, folder: Folder) -> str:
        precision = self._measurements.of(folder)
        if precision is None:
            return tr("Measuring…") if self._measurements.is_running else tr("Not measured")
        if not precision.filed:
            return tr("Never sure enough so far")
        figures = {
            "share": percent(precision.percent / 100),
            "right": precision.right,
            "filed": precision.filed,
        }
        if precision.filed < ENOUGH_TO_TELL:
            return tr("Right for {right:,} of {filed:,}, too few to tell", **figures)
        return tr("{share} right: {right:,} of {filed:,} messages", **figures)

    def _follow_selection(self, folder: Folder | None) -> None:
        is_on = folder is not None and folder.id in self._on
        self.toggle.setText(tr("Turn Off") if is_on else tr("Turn On…"))
        self.toggle.setEnabled(is_on or (folder is not None and self._measurements.of(folder) is not None))

    def _toggle(self, folder: Folder) -> None:
        if folder.id in self._on:
            self._session.write(set_automatic, folder, False)
            return
        text = tr(
            "{verdict}.\n\nThat is measured on mail you filed, so mail that you like to leave in the inbox "
            "may be moved too. Only new mail is filed, and each filing can be undone from the log.",
            verdict=self._verdict(folder),
        )
        turn_on = partial(self._session.write, set_automatic, folder, True)
        confirm(
            self,
            tr("File in {folder} automatically?", folder=folder.path),
            text,
            tr("Turn On"),
            turn_on,
            "primary",
        )
