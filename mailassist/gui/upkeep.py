"""Trains and tags in the background whenever enough has changed."""

from PySide6.QtCore import QObject, QTimer, Signal, SignalInstance

from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.work import tasks
from mailassist.gui.work.calls import Task
from mailassist.gui.work.jobs import Job

LIBRARY_LANE = "library"  # imports and other long changes, one at a time
_LANE = "upkeep"
_QUIET_MS = 5000


class Upkeep(QObject):
    state_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.trained_at: float | None = None
        self._wanted = True  # no longer, once the user has cancelled a run or it has failed
        self._soon = QTimer(self, interval=_QUIET_MS, singleShot=True)
        self._soon.timeout.connect(self.look)
        session.mail_changed.connect(self._soon.start)
        session.tags_changed.connect(self._soon.start)
        session.jobs.added.connect(self._give_way)
        session.jobs.ended.connect(self._resume)

    def look(self) -> None:
        self._session.finder.ask(tasks.upkeep_state, then=self._act)

    def train_now(self) -> None:
        if not any(job.title == tr("Training") for job in self._session.jobs.in_lane(_LANE)):
            self._stop()
            self._start(tr("Training"), tasks.train, self._session.trained)

    def _act(self, state: tasks.UpkeepState) -> None:
        if state.trained_at != self.trained_at:
            self.trained_at = state.trained_at
            self.state_changed.emit()
        jobs = self._session.jobs
        if not self._wanted or jobs.in_lane(_LANE) or jobs.in_lane(LIBRARY_LANE):
            return
        if state.training_is_due:
            self.train_now()
        elif state.tagging_is_due:
            self._start(tr("Tagging"), tasks.update_tags, self._session.tags_changed)

    def _start(self, title: str, task: Task, done: SignalInstance) -> None:
        def finish(_: object) -> None:
            self._wanted = True
            done.emit()

        self._wanted = False
        self._session.jobs.start(title, task, then=finish, lane=_LANE, can_pause=True)

    def _stop(self) -> None:
        for job in self._session.jobs.in_lane(_LANE):
            job.cancel()

    def _give_way(self, job: Job) -> None:
        if job.lane == LIBRARY_LANE:
            self._stop()

    def _resume(self, job: Job) -> None:
        if job.lane == LIBRARY_LANE:
            self._wanted = True
        if job.lane in (LIBRARY_LANE, _LANE):
            self.look()
