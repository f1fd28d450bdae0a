"""The frame of a screen: a title, a line under it, buttons at the right, then content or a notice."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mailassist.gui.calls import Failure, Task
from mailassist.gui.context import Context
from mailassist.gui.look.widgets import Line, Placeholder, column, panel, row
from mailassist.gui.runner import REPORT, Job, Lane, Then
from mailassist.gui.text import tr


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
        """Runs each time the user comes to this screen."""

    def compute(
        self,
        title: str,
        text: str,
        task: Task,
        *arguments: object,
        then: Then,
        within: Placeholder | None = None,
        lane: Lane = REPORT,
    ) -> None:
        """Starts a job in place of this screen's last, with a notice while it runs or if it is stopped."""
        area = within or self.placeholder

        def finish(result: object) -> None:
            self._job = None
            then(result)

        def stopped() -> None:
            if self._job is job:
                self._job = None
                again = partial(
                    self.compute, title, text, task, *arguments, then=then, within=within, lane=lane
                )
                area.show_notice("warning", tr("{job} was stopped", job=title), "", tr("Try Again"), again)

        def fail(failure: Failure) -> None:
            stopped()
            self.session.failed.emit(failure)

        self.stop_computing()
        area.show_notice("history", f"{title}…", text)
        job = self._job = self.session.runner.run(
            lane, task, *arguments, then=finish, otherwise=fail, stopped=stopped, title=title
        )

    def stop_computing(self) -> None:
        if job := self._job:
            self._job = None
            self.session.runner.cancel(job)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.enter()
