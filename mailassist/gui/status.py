"""The status bar: notices, each running job, and the state of the servers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar, QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.painting import line_height
from mailassist.gui.look.theme import strong
from mailassist.gui.look.widgets import Button, Line, label, panel, row, tip
from mailassist.gui.runner import Job, Runner
from mailassist.gui.session import Notice
from mailassist.gui.syncing import SyncStatus
from mailassist.gui.text import long_date, tr

_SHOWN_MS = 8000

_QUICK_MS = 400
_STEPS = 1000


class Toast(QFrame):
    """Shows a notice for a while, with at most one button. In the status bar it covers nothing."""

    shown = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "toast")
        self.text = Line(tone="on_fill", scale=0.96)
        self.button = Button("", self._act, "toast")
        self.setLayout(row(self.text, self.button, margins=(12, 1, 6, 1)))
        self._notice = Notice("")
        self._timer = QTimer(self, interval=_SHOWN_MS)
        self._timer.timeout.connect(self._expire)
        self.hide()

    def show_notice(self, notice: Notice) -> None:
        self._notice = notice
        self.text.setText(notice.text)
        self.setToolTip(tip(notice.text))
        self.button.setText(notice.button)
        self.button.setVisible(bool(notice.button))
        self.show()
        self.shown.emit(True)
        self._timer.start()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, notice.text))

    def _dismiss(self) -> None:
        self._timer.stop()
        self.hide()
        self.shown.emit(False)

    def _expire(self) -> None:
        if not self.underMouse() and not self.button.hasFocus():
            self._dismiss()

    def _act(self) -> None:
        self._dismiss()
        if self._notice.action:
            self._notice.action()


class JobProgress(QWidget):
    def __init__(self, runner: Runner, job: Job) -> None:
        super().__init__()
        self._runner, self._job, self._paused = runner, job, False
        self.text = Line(job.title, "muted", 0.92)
        self.bar = QProgressBar(textVisible=False, maximum=0)
        self.bar.setFixedWidth(120)
        self.bar.setAccessibleName(job.title)
        self.pause = Button(tr("Pause"), self._toggle_pause, "link")
        self.cancel = Button(tr("Cancel"), self._cancel, "link")
        self.setLayout(row(self.text, self.bar, self.pause, self.cancel, spacing=6, margins=(8, 0, 4, 0)))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.pause.setVisible(job.can_pause)
        runner.progressed.connect(self._show)

    def _show(self, job: Job, stage: str, done: int, total: int) -> None:
        if job is not self._job or self._paused or not self.cancel.isEnabled():
            return
        title = self._job.title
        self.text.setText(
            title if stage in title else tr("{job}: {stage}", job=title, stage=stage[:1].lower() + stage[1:])
        )
        self.bar.setMaximum(_STEPS if total else 0)
        self.bar.setValue(min(_STEPS * done // total, _STEPS) if total else 0)

    def _toggle_pause(self) -> None:
        self._paused = not self._paused
        self._runner.set_paused(self._job, self._paused)
        self.bar.setMaximum(_STEPS)
        self.pause.setText(tr("Resume") if self._paused else tr("Pause"))
        self.text.setText(tr("{job}: paused", job=self._job.title) if self._paused else self._job.title)

    def _cancel(self) -> None:
        self.text.setText(tr("Stopping…"))
        self.pause.setEnabled(False)
        self.cancel.setEnabled(False)
        self._runner.cancel(self._job)


class StatusBar(QStatusBar):
    def __init__(self, context: Context) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = context.session
        self.summary = Line(tone="muted", scale=0.92)
        self.jobs: dict[Job, JobProgress] = {}
        self.setContentsMargins(10, 0, 6, 0)
        self.setFixedHeight(Button("x", kind="link").sizeHint().height() + 8)
        self.toast = Toast()
        self.toast.shown.connect(self.summary.setHidden)
        self._left = row(self.toast, self.summary, None)
        self.addWidget(panel(self._left), 1)
        self.sync = SyncStatus(context.session, context.watchers, context.commands.activity.trigger)
        self.addPermanentWidget(self.sync)
        self.sync.refresh()
        context.session.runner.added.connect(self._add)
        context.session.runner.ended.connect(self._remove)
        context.session.trained.connect(self._summarise)
        self._summarise()

    def mark_as_sample(self, leave: Callable[[], object]) -> None:
        badge = label(tr("Sample mailbox"), "badge")
        badge.setFont(strong(0.88))
        badge.setFixedHeight(line_height() + 3)
        self.leave_sample = Button(tr("Use my own mail"), leave, "link")
        self._left.insertWidget(0, badge)
        self.addPermanentWidget(self.leave_sample)

    def _summarise(self) -> None:
        when = self._session.trained_at
        if self._session.demo:
            self.summary.setText(tr("Invented mail. Changes are not kept."))
        else:
            self.summary.setText(tr("Last trained {when}", when=long_date(int(when))) if when else "")

    def _add(self, job: Job) -> None:
        if job.lane.long:
            self._show_job(job)
        else:  # Most of these are over before they could be seen.
            QTimer.singleShot(_QUICK_MS, self, partial(self._show_job, job))

    def _show_job(self, job: Job) -> None:
        if job in self._session.runner.jobs:
            self.jobs[job] = JobProgress(self._session.runner, job)
            self.addPermanentWidget(self.jobs[job])

    def _remove(self, job: Job) -> None:
        if widget := self.jobs.pop(job, None):
            self.removeWidget(widget)
            widget.deleteLater()
