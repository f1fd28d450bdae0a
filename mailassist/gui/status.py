"""The status bar: each running job with its progress, Pause and Cancel."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QWidget

from mailassist.gui.context import Context
from mailassist.gui.dates import long_date
from mailassist.gui.look.painting import line_height
from mailassist.gui.look.theme import strong
from mailassist.gui.look.widgets import Button, Line, label, panel, row
from mailassist.gui.text import tr
from mailassist.gui.work.jobs import Job

_STEPS = 1000


class JobProgress(QWidget):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job, self._paused = job, False
        self.text = Line(job.title, "muted", 0.92)
        self.bar = QProgressBar(textVisible=False, maximum=0)
        self.bar.setFixedWidth(120)
        self.bar.setAccessibleName(job.title)
        self.pause = Button(tr("Pause"), self._toggle_pause, "link")
        self.cancel = Button(tr("Cancel"), self._cancel, "link")
        self.setLayout(row(self.text, self.bar, self.pause, self.cancel, spacing=6, margins=(8, 0, 4, 0)))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.pause.setVisible(job.can_pause)
        self.cancel.setVisible(job.can_cancel)
        job.progressed.connect(self._show)

    def _show(self, stage: str, done: int, total: int) -> None:
        if self._paused or not self.cancel.isEnabled():
            return
        title = self._job.title
        self.text.setText(
            title if stage in title else tr("{job}: {stage}", job=title, stage=stage[:1].lower() + stage[1:])
        )
        self.bar.setMaximum(_STEPS if total else 0)
        self.bar.setValue(min(_STEPS * done // total, _STEPS) if total else 0)

    def _toggle_pause(self) -> None:
        self._paused = not self._paused
        self._job.set_paused(self._paused)
        self.bar.setMaximum(_STEPS)
        self.pause.setText(tr("Resume") if self._paused else tr("Pause"))
        self.text.setText(tr("{job}: paused", job=self._job.title) if self._paused else self._job.title)

    def _cancel(self) -> None:
        self.text.setText(tr("Stopping…"))
        self.pause.setEnabled(False)
        self.cancel.setEnabled(False)
        self._job.cancel()


class StatusBar(QStatusBar):
    def __init__(self, context: Context) -> None:
        super().__init__(sizeGripEnabled=False)
        self._upkeep = context.upkeep
        self.summary = Line(tone="muted", scale=0.92)
        self.jobs: dict[Job, JobProgress] = {}
        self.setContentsMargins(10, 0, 6, 0)
        self.setFixedHeight(Button("x", kind="link").sizeHint().height() + 8)
        self.addWidget(self.summary)
        context.session.jobs.added.connect(self._add)
        context.session.jobs.ended.connect(self._remove)
        context.upkeep.state_changed.connect(self._summarise)

    def mark_as_sample(self, leave: Callable[[], object]) -> None:
        badge = label(tr("Sample mailbox"), "badge")
        badge.setFont(strong(0.88))
        badge.setFixedHeight(line_height() + 3)
        self.leave_sample = Button(tr("Use my own mail"), leave, "link")
        text = Line(tr("Invented mail. Changes are not kept."), "muted", 0.92)
        self.insertWidget(0, panel(row(badge, text, self.leave_sample)))
        self.removeWidget(self.summary)

    def _summarise(self) -> None:
        when = self._upkeep.trained_at
        self.summary.setText(tr("Last trained {when}", when=long_date(int(when))) if when else "")

    def _add(self, job: Job) -> None:
        self.jobs[job] = JobProgress(job)
        self.addPermanentWidget(self.jobs[job])

    def _remove(self, job: Job) -> None:
        widget = self.jobs.pop(job)
        self.removeWidget(widget)
        widget.deleteLater()
