"""Turns automatic filing on for a folder, once the user has seen how well it would have done."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from mailassist.gui.look.dialogs import Dialog
from mailassist.gui.look.lists import Entry, ListPage
from mailassist.gui.look.widgets import label, row
from mailassist.gui.runner import REPORT
from mailassist.gui.session import Session
from mailassist.gui.text import percent, tr, trn
from mailassist.records import AutomaticRule, Folder
from mailassist.services.automatic import (
    ENOUGH_TO_TELL,
    MAX_DELAY_DAYS,
    Precision,
    automatic_folders,
    eligible_folders,
    measure_precision,
    set_automatic,
)


class Measurements(QObject):
    """Holds each folder's precision until the next training, since measuring takes a while."""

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


class RuleDialog(Dialog):
    """Asks which of a folder's new mail may be filed, and when."""

    def __init__(self, parent: QWidget, folder: Folder, verdict: str, rule: AutomaticRule | None) -> None:
        super().__init__(parent, tr("File in {folder} automatically?", folder=folder.path), 480)
        self.also_unread = QCheckBox(tr("Also unread mail, as for newsletters"))
        self.delay = QSpinBox(maximum=MAX_DELAY_DAYS)
        self.delay.setAccessibleName(tr("Days in the inbox"))
        self.delay.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        if rule:
            self.also_unread.setChecked(rule.also_unread)
            self.delay.setValue(rule.delay_days)
        text = tr(
            "{verdict}.\n\nMail that arrives from now on is filed once you have read it. Mail that you flag, "
            "keep or put back stays in the inbox. Each filing can be undone under Filed for You.",
            verdict=verdict,
        )
        self.add_buttons(tr("Save") if rule else tr("Turn On"))
        delay = row(label(tr("Days to leave it in the inbox first")), self.delay, None)
        self.lay_out(label(text, wrap=True), self.also_unread, delay)
        self.resize(
            self.minimumWidth(), self.heightForWidth(self.minimumWidth())
        )  # It would cut wrapped text.


class AutomaticPage(ListPage):
    def __init__(self, session: Session, measurements: Measurements) -> None:
        explanation = tr(
            "New mail can go straight to a folder when the suggestion is sure. Each figure says how often "
            "that would have matched your own filing."
        )
        super().__init__(
            tr("Automatic filing"), explanation, "server", tr("This needs an account that syncs")
        )
        self._session, self._measurements = session, measurements
        self._on: dict[int, AutomaticRule] = {}
        self.options = self.add_row_button(tr("Options…"), self._ask)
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
        self._on = {
            folder: rule for each in accounts for folder, rule in automatic_folders(library, each).items()
        }
        entries = [self._entry(folder, named=len(accounts) > 1) for folder in folders]
        if entries != self.list.entries or not entries:
            self.show_entries(entries)
            self.select(chosen and chosen.id)
        self._follow_selection(self.list.value)

    def _entry(self, folder: Folder, named: bool) -> Entry:
        account, rule = self._session.accounts.get(folder.account), self._on.get(folder.id)
        title = f"{account.name}: {folder.path}" if named and account else folder.path
        return Entry(
            folder,
            title,
            "spark" if rule else "folder",
            _in_brief(rule) if rule else "",
            self._verdict(folder),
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
        self.options.setEnabled(is_on)
        self.toggle.setText(tr("Turn Off") if is_on else tr("Turn On…"))
        self.toggle.setEnabled(is_on or (folder is not None and self._measurements.of(folder) is not None))

    def _toggle(self, folder: Folder) -> None:
        if folder.id in self._on:
            self._session.write(set_automatic, folder, False)
        else:
            self._ask(folder)

    def _ask(self, folder: Folder) -> None:
        dialog = RuleDialog(self, folder, self._verdict(folder), self._on.get(folder.id))
        dialog.accepted.connect(
            lambda: self._session.write(
                set_automatic, folder, True, dialog.also_unread.isChecked(), dialog.delay.value()
            )
        )
        dialog.open()


def _in_brief(rule: AutomaticRule) -> str:
    which = tr("On, also unread") if rule.also_unread else tr("On")
    delay = trn("after {n} day", "after {n} days", rule.delay_days)
    return f"{which}, {delay}" if rule.delay_days else which
