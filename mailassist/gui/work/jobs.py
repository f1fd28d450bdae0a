"""Long work with progress and Cancel, each in a process of its own at low priority."""

import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mailassist.gui.work.calls import Outcome, Task
from mailassist.gui.work.child import ChildCaller
from mailassist.gui.work.worker import Otherwise, Then

# Time to stop tidily. Work that reports nothing for longer, such as compiling, is then ended by force.
_GRACE_MS = 700


class Job(QObject):
    progressed = Signal(str, object, object)  # stage, done, total
    ended = Signal(object)  # its Outcome, from its own thread
    finished = Signal(object)  # the same, on the window's

    def __init__(self, folder: Path, title: str, task: Task, arguments: tuple[object, ...], parent: QObject):
        super().__init__(parent)
        self.title = title
        self.lane = title
        self.can_pause = False
        self.can_cancel = True
        self.started = False
        self._caller = ChildCaller(folder, self.progressed.emit)
        self._thread = threading.Thread(target=self._run, args=(task, arguments))

    def start(self) -> None:
        self.started = True
        self._thread.start()

    def set_paused(self, paused: bool) -> None:
        self._caller.order("pause" if paused else "resume")

    def cancel(self) -> None:
        if self.started:
            self._caller.order("cancel")
            QTimer.singleShot(_GRACE_MS, self, self._caller.interrupt)
        else:
            self._caller.interrupt()
            self.start()

    def close(self) -> None:
        if self.started:
            if self.can_cancel:
                self._caller.order("cancel")
                self._thread.join(_GRACE_MS / 1000)
                self._caller.interrupt()
            self._thread.join()

    def _run(self, task: Task, arguments: tuple[object, ...]) -> None:
        outcome = self._caller.call(task, *arguments)
        self._caller.close()
        self.ended.emit(outcome)


class Jobs(QObject):
    added = Signal(object)
    ended = Signal(object)
    failed = Signal(object)

    def __init__(self, folder: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._folder = folder
        self._endings: dict[Job, Callable[[Outcome], None]] = {}

    def in_lane(self, lane: str) -> list[Job]:
        return [job for job in self._endings if job.lane == lane]

    @property
    def busy(self) -> bool:
        return bool(self._endings)

    def start(
        self,
        title: str,
        task: Task,
        *arguments: object,
        then: Then | None = None,
        otherwise: Otherwise | None = None,
        lane: str | None = None,
        can_pause: bool = False,
        can_cancel: bool = True,
    ) -> Job:
        """Calls `task(library, *arguments, progress)`, once earlier jobs of the same lane have ended.

        The task is a module's own function. It, its arguments and its result are pickled.
        """

        def ending(outcome: Outcome) -> None:
            if outcome.failure:
                (otherwise or self.failed.emit)(outcome.failure)
            elif then and not outcome.cancelled:
                then(outcome.value)

        job = Job(self._folder, title, task, arguments, self)
        job.lane, job.can_pause, job.can_cancel = lane or title, can_pause, can_cancel
        job.ended.connect(self._end, Qt.ConnectionType.QueuedConnection)
        self._endings[job] = ending
        self.added.emit(job)
        self._start_first(job.lane)
        return job

    def cancel_all(self) -> None:
        for job in list(self._endings):
            if job.can_cancel:
                job.cancel()

    def close(self) -> None:
        jobs, self._endings = self._endings, {}
        for job in jobs:
            job.close()

    def _start_first(self, lane: str) -> None:
        waiting = self.in_lane(lane)
        if waiting and not waiting[0].started:
            waiting[0].start()

    def _end(self, outcome: Outcome) -> None:
        job = self.sender()
        if isinstance(job, Job) and (ending := self._endings.pop(job, None)):
            self._start_first(job.lane)
            self.ended.emit(job)
            job.close()
            job.deleteLater()
            job.finished.emit(outcome)
            ending(outcome)
