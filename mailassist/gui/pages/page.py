"""The frame of a screen: a title, a line under it, buttons at the right, then content or a notice."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.widgets import Line, column, panel, row
from mailassist.gui.text import tr
from mailassist.gui.work.calls import Outcome, Task
from mailassist.gui.work.jobs import Job
from mailassist.gui.work.worker import Then


class Page(QWidget):
    def __init__(self, context: Context, title: str, content: QWidget) -> None:
        super().__init__()
        self.context, self.session = context, context.session
        self.subtitle = Line(tone="muted")
        self.tools = row()
        self._job: Job | None = None
        self.placeholder = Placeholder(content)
        titles = column(Line(title, scale=1.5, bold=True), self.subtitle, spacing=2)
        top = row(titles, self.tools, margins=(24, 16, 24, 14))
        top.setStretchFactor(titles, 1)
        layout = column(panel(top, "above"), self.placeholder, spacing=0)
        layout.setStretchFactor(self.placeholder, 1)
        self.setLayout(layout)
        self.setAccessibleName(title)

    @property
    def is_computing(self) -> bool:
        return self._job is not None

    def take_focus(self) -> None:
        self.placeholder.take_focus()

    def enter(self) -> None:
        """Called each time the user comes to this screen."""

    def compute(
        self,
        title: str,
        text: str,
        task: Task,
        *arguments: object,
        then: Then,
        within: Placeholder | None = None,
    ) -> None:
        """Starts a job in place of this screen's last, with a notice while it runs or if it is stopped."""
        area = within or self.placeholder

        def ended(outcome: Outcome) -> None:
            if self._job is job:
                self._job = None
                if outcome.cancelled or outcome.failure:
                    again = partial(self.compute, title, text, task, *arguments, then=then, within=within)
                    area.show_notice(
                        "warning", tr("{job} was stopped", job=title), "", tr("Try Again"), again
                    )
                else:
                    then(outcome.value)

        self.stop_computing()
        area.show_notice("history", f"{title}…", text)
        job = self._job = self.session.jobs.start(title, task, *arguments)
        job.finished.connect(ended)

    def stop_computing(self) -> None:
        if job := self._job:
            self._job = None
            job.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.enter()
