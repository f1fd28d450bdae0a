"""Runs all of the window's background work, as jobs queued in named lanes."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mailassist.gui.calls import Caller, ChildCaller, Ending, Failure, Task
from mailassist.progress import Cancelled

Then = Callable[[Any], object]
Otherwise = Callable[[Failure], object]

# This is the time to stop tidily. Work that reports nothing for longer, such as compiling, is then killed.
_GRACE_MS = 700
_LINGER_SECONDS = 2  # Jobs for new mail come a few at a time.
_SECONDS_BETWEEN_SIGNALS = 0.05


@dataclass(frozen=True)
class Lane:
    """Says where jobs run. They take turns, in the order asked, unless the lane runs them side by side."""

    name: str
    in_child: bool = (
        False  # The task is then a module's own function, and what it takes and gives is pickled.
    )
    long: bool = False  # Each job has a worker to itself, and its task is given `progress=`.
    side_by_side: bool = False
    # Once the user has been away for this long, an idle worker lets go of its models and its process.
    idle_seconds: float | None = None


WRITE = Lane("write")  # Changes, in order. Closing waits for them.
FIND = Lane("find")  # Lists and searches.
READ = Lane("read")  # The open message.
MODEL = Lane("model", in_child=True, idle_seconds=60)  # Suggestions, also for automatic filing.
EXPLORE = Lane("explore", in_child=True, idle_seconds=60)  # Keywords, tags, similar messages and people.
LIBRARY = Lane("library", in_child=True, long=True)  # Imports and other long changes.
UPKEEP = Lane("upkeep", in_child=True, long=True)  # Training and tagging.
REPORT = Lane("report", in_child=True, long=True, side_by_side=True)  # Long work that changes no mail.
NETWORK = Lane("network", long=True, side_by_side=True)  # Waits on a server. Closing never waits for it.


@dataclass(eq=False)
class Job:
    lane: Lane
    task: Task
    arguments: tuple[object, ...]
    then: Then | None = None
    otherwise: Otherwise | None = None
    stopped: Callable[[], object] | None = None
    key: str | None = None
    title: str = ""
    can_pause: bool = False
    # Like a write, it is then never killed, and a cancellation either takes all of it back or comes too late.
    is_atomic: bool = False
    cancelled: bool = False
    worker: "_Worker | None" = None  # It has one while it runs.


class Runner(QObject):
    # These three tell of the jobs that have a title.
    added = Signal(object)
    progressed = Signal(object, str, object, object)  # the job, stage, done, total
    ended = Signal(object)
    failed = Signal(object)  # a Failure that its job had no `otherwise` for
    _returned = Signal(object, object)
    _wanted = Signal(object)

    def __init__(self, folder: Path, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.folder = folder
        self.jobs: list[Job] = []  # running or waiting
        self._workers: dict[Lane, _Worker] = {}
        self._awaited: set[Future[Ending]] = set()
        self._closed = False
        self.used_at = time.monotonic()  # This is when the user last did anything.
        self._returned.connect(self._end, Qt.ConnectionType.QueuedConnection)
        self._wanted.connect(self._queue, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        lane: Lane,
        task: Task,
        *arguments: object,
        then: Then | None = None,
        otherwise: Otherwise | None = None,
        stopped: Callable[[], object] | None = None,
        key: str | None = None,
        urgent: bool = False,
        title: str = "",
        can_pause: bool = False,
        is_atomic: bool = False,
    ) -> Job:
        """Calls `task(library, *arguments)`, and then one of the three callbacks on the window's thread.

        `then` gets the result and `otherwise` a Failure; `stopped` follows a cancellation. A job replaces
        any earlier one with its key. One with a title is given `progress=`, and shows in the status bar.
        """
        job = Job(
            lane, task, arguments, then, otherwise, stopped, key, title, can_pause, is_atomic or lane == WRITE
        )
        if key:
            self.withdraw(key)
        self._queue(job, urgent)
        return job

    def call(self, lane: Lane, task: Task, *arguments: object) -> Ending:
        """Runs a job and waits for it, so it is for any thread but the window's."""
        answer: Future[Ending] = Future()
        self._awaited.add(answer)
        try:
            if self._closed:
                return Ending(cancelled=True)
            self._wanted.emit(
                Job(
                    lane,
                    task,
                    arguments,
                    then=lambda value: answer.set_result(Ending(value)),
                    otherwise=lambda failure: answer.set_result(Ending(failure=failure)),
                    stopped=lambda: answer.set_result(Ending(cancelled=True)),
                )
            )
            return answer.result()
        finally:
            self._awaited.discard(answer)

    @property
    def busy(self) -> bool:
        """Says whether any job shows in the status bar."""
        return any(job.title for job in self.jobs)

    def in_lane(self, lane: Lane) -> list[Job]:
        return [job for job in self.jobs if job.lane == lane]

    def is_awake(self, lane: Lane) -> bool:
        """Says whether the lane has a worker that has not let go of its models."""
        return lane in self._workers and not self._workers[lane].is_resting

    def is_working_on(self, key: str) -> bool:
        return any(job.key == key and not job.cancelled for job in self.jobs)

    def withdraw(self, key: str) -> None:
        for job in [job for job in self.jobs if job.key == key]:
            self.cancel(job)

    def cancel(self, job: Job) -> None:
        """Stops the job if that is possible, and drops its result unless it is atomic and went through."""
        if job not in self.jobs or job.cancelled:
            return
        job.cancelled = True
        if job.worker is None:
            self._end(job, Ending(cancelled=True))
        elif not isinstance(caller := job.worker.caller, ChildCaller):
            if job.lane not in (WRITE, NETWORK):
                caller.interrupt()
        elif job.lane.long:
            caller.order("cancel")
            if not job.is_atomic:
                QTimer.singleShot(_GRACE_MS, self, caller.interrupt)

    def cancel_all(self) -> None:
        """Cancels the long jobs, except those that are atomic."""
        for job in [job for job in reversed(self.jobs) if job.title and not job.is_atomic]:
            self.cancel(job)

    def set_paused(self, job: Job, paused: bool) -> None:
        if job.worker and isinstance(job.worker.caller, ChildCaller):
            job.worker.caller.order("pause" if paused else "resume")

    def close(self) -> None:
        """Finishes the atomic jobs, and stops the rest. No callback follows."""
        self._closed = True
        for answer in list(self._awaited):
            if not answer.done():
                answer.set_result(Ending(cancelled=True))
        jobs, self.jobs = self.jobs, []
        for job in jobs:
            if job.lane == WRITE and job.worker is None:
                self._workers[WRITE].give(job)
            elif job.lane.long and job.worker:
                job.cancelled = not job.is_atomic
                job.worker.retire()
                if isinstance(caller := job.worker.caller, ChildCaller):
                    if not job.is_atomic:
                        caller.order("cancel")
                        job.worker.join(_GRACE_MS / 1000)
                        caller.interrupt()
                    job.worker.join()
        for lane, worker in self._workers.items():
            worker.retire()
            if lane != WRITE:
                worker.caller.interrupt()
        for worker in self._workers.values():
            worker.join()

    def _queue(self, job: Job, urgent: bool = False) -> None:
        if not self._closed:
            self.jobs.insert(0 if urgent else len(self.jobs), job)
            if job.title:
                self.added.emit(job)
            self._start(job.lane)

    def _start(self, lane: Lane) -> None:
        jobs = self.in_lane(lane)
        waiting = [job for job in jobs if job.worker is None]
        if waiting and (lane.side_by_side or len(waiting) == len(jobs)):
            worker = self._workers.get(lane) or _Worker(self, lane)
            if not lane.long:
                self._workers[lane] = worker
            worker.give(waiting[0])

    def _end(self, job: Job, outcome: Ending) -> None:
        if job not in self.jobs:
            return
        self.jobs.remove(job)
        if job.worker and job.lane.long:
            job.worker.retire()
        self._start(job.lane)
        if job.title:
            self.ended.emit(job)
        if outcome.cancelled or (job.cancelled and not job.is_atomic):
            if job.stopped:
                job.stopped()
        elif outcome.failure:
            (job.otherwise or self.failed.emit)(outcome.failure)
        elif job.then:
            job.then(outcome.value)


class _Worker(threading.Thread):
    """Runs the jobs that it is given, or waits while its child process does."""

    def __init__(self, runner: Runner, lane: Lane) -> None:
        super().__init__(name=lane.name, daemon=True)
        self._runner, self._lane = runner, lane
        self._reported_at = 0.0
        self.is_resting = False
        self._given: SimpleQueue[Job | None] = SimpleQueue()
        self.caller = ChildCaller(runner.folder, lane.long) if lane.in_child else Caller(runner.folder)
        self.start()

    def give(self, job: Job) -> None:
        job.worker, self.is_resting = self, False
        self._given.put(job)

    def retire(self) -> None:
        self._given.put(None)

    def run(self) -> None:
        while job := self._next():
            progress = partial(self._report, job) if self._lane.long or job.title else None
            outcome = self.caller.call(job.task, job.arguments, progress)
            if self._lane.long:
                self.caller.close()
            with suppress(RuntimeError):  # The window has gone.
                self._runner._returned.emit(job, outcome)
        self.caller.close()

    def _next(self) -> Job | None:
        if idle := self._lane.idle_seconds:
            wait = min(idle, _LINGER_SECONDS)
            while wait > 0:
                with suppress(Empty):
                    return self._given.get(timeout=wait)
                wait = self._runner.used_at + idle - time.monotonic()
            self.is_resting = True
            self.caller.close()
        return self._given.get()

    def _report(self, job: Job, stage: str, done: int, total: int) -> None:
        if job.cancelled and not self._lane.in_child:
            raise Cancelled
        if job.title and time.monotonic() - self._reported_at > _SECONDS_BETWEEN_SIGNALS:
            self._reported_at = time.monotonic()
            self._runner.progressed.emit(job, stage, done, total)
