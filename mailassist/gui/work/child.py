"""Calls tasks in a child process, where they cannot hold up the window."""

import ctypes
import multiprocessing
import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Literal

from mailassist.gui.text import tr
from mailassist.gui.work.calls import Caller, Failure, Outcome, Task
from mailassist.progress import Cancelled, Progress

Order = Literal["pause", "resume", "cancel"]

_NICENESS = 10
_BELOW_NORMAL_PRIORITY_CLASS = 0x4000
_SECONDS_BETWEEN_REPORTS = 0.1


class ChildCaller:
    """With `progress`, the process has low priority and each task gets a callback as its last argument."""

    def __init__(self, folder: Path, progress: Progress | None = None) -> None:
        self._folder, self._progress = folder, progress
        self._running: tuple[BaseProcess, Connection] | None = None
        self._killed = False
        self._lock = threading.Lock()

    def call(self, task: Task, *arguments: object) -> Outcome:
        try:
            with self._lock:
                if self._killed:
                    return Outcome(cancelled=True)
                _, pipe = self._running = self._running or self._start()
                pipe.send((task, arguments))
            while not isinstance(answer := pipe.recv(), Outcome):
                if self._progress:
                    self._progress(*answer)
            return answer
        except (EOFError, OSError):
            self.close()
            if self._killed:
                return Outcome(cancelled=True)
            text = tr(
                "Background work stopped early, perhaps for lack of memory. Your mail is safe; try again."
            )
            return Outcome(failure=Failure(text))

    def order(self, order: Order) -> None:
        """From any thread. The task obeys when it next reports its progress."""
        with self._lock, suppress(OSError):
            if self._running:
                self._running[1].send(order)

    def interrupt(self) -> None:
        """From any thread, and for good. The library is made to survive this at any moment."""
        with self._lock:
            self._killed = True
            if self._running:
                self._running[0].kill()

    def close(self) -> None:
        with self._lock:
            running, self._running = self._running, None
        if running:
            process, pipe = running
            pipe.close()
            process.kill()
            process.join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._folder, theirs, self._progress is not None))
        process.start()
        theirs.close()
        return process, ours


def _serve(folder: Path, pipe: Connection, in_background: bool) -> None:
    if in_background:
        _lower_priority()
    from mailassist.services.preparing import serve_parent

    serve_parent()
    caller = Caller(folder)
    with suppress(EOFError, OSError):
        while True:
            if isinstance(request := pipe.recv(), tuple):  # anything else is an order that came too late
                task, arguments = request
                pipe.send(caller.call(task, *arguments, *([_reporter(pipe)] if in_background else [])))


def _reporter(pipe: Connection) -> Progress:
    reported_at = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at < _SECONDS_BETWEEN_REPORTS:
            return
        reported_at = time.monotonic()
        pipe.send((stage, done, total))
        order = None
        while order == "pause" or pipe.poll():
            if (order := pipe.recv()) == "cancel":
                raise Cancelled

    return progress


def _lower_priority() -> None:
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL_PRIORITY_CLASS)  # -1 is this process
    else:
        os.nice(_NICENESS)
