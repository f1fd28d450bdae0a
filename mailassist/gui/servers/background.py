"""A call that waits on a network or a browser. It has a thread to itself, which closing never waits for."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from mailassist.gui.work.calls import Caller, Outcome, Task
from mailassist.progress import Cancelled


class Background(QObject):
    _ended = Signal(object)

    def __init__(self, parent: QObject, then: Callable[[Outcome], object]) -> None:
        super().__init__(parent)
        self._then, self._cancelled = then, threading.Event()
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, folder: Path, task: Task) -> None:
        """Calls `task(library, progress=...)`."""
        threading.Thread(target=self._run, args=(folder, task), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, folder: Path, task: Task) -> None:
        caller = Caller(folder)
        outcome = caller.call(lambda library: task(library, progress=self._check))
        caller.close()
        with suppress(RuntimeError):  # the window has gone
            self._ended.emit(outcome)

    def _check(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def _deliver(self, outcome: Outcome) -> None:
        self.deleteLater()
        if not self._cancelled.is_set():
            self._then(outcome)
