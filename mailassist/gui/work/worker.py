"""A queue of short tasks with a thread and a library of its own. Results come back as signals."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from mailassist.gui.work.calls import Caller, Failure, Outcome, Task
from mailassist.gui.work.child import ChildCaller

Then = Callable[[Any], object]
Otherwise = Callable[[Failure], object]


@dataclass
class _Request:
    task: Task
    arguments: tuple[object, ...]
    then: Then | None
    otherwise: Otherwise | None
    key: str | None
    wanted: bool = True


class Worker(QObject):
    failed = Signal(object)  # a Failure that its request had no `otherwise` for
    _ended = Signal(object)

    def __init__(self, caller: Caller | ChildCaller, parent: QObject) -> None:
        super().__init__(parent)
        self._caller = caller
        self._thread = ThreadPoolExecutor(1)
        self._queue: deque[_Request] = deque()
        self._current: _Request | None = None
        self._closed = False
        self.started = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._current is not None or bool(self._queue)

    def is_working_on(self, key: str) -> bool:
        return any(
            request and request.wanted and request.key == key for request in (self._current, *self._queue)
        )

    def ask(
        self,
        task: Task,
        *arguments: object,
        then: Then | None = None,
        otherwise: Otherwise | None = None,
        key: str | None = None,
        urgent: bool = False,
    ) -> None:
        """Calls `task(library, *arguments)`, and `then(result)` on the window's thread.

        A request replaces any earlier one with the same key.
        """
        if self._closed:
            return
        if key:
            self.withdraw(key)
        request = _Request(task, arguments, then, otherwise, key)
        self._queue.insert(0 if urgent else len(self._queue), request)
        self._start_next()

    def withdraw(self, key: str) -> None:
        self._queue = deque(request for request in self._queue if request.key != key)
        if self._current and self._current.key == key:
            self._current.wanted = False
            if isinstance(self._caller, Caller):
                self._caller.interrupt()

    def close(self, *, finish: bool = False) -> None:
        """With `finish`, all that was asked for is still carried out."""
        if self._closed:
            return
        self._closed = True
        if finish:
            for request in self._queue:
                self._thread.submit(self._caller.call, request.task, *request.arguments)
        else:
            self._caller.interrupt()
        self._queue.clear()
        self._thread.submit(self._caller.close)
        self._thread.shutdown()

    def _start_next(self) -> None:
        if self._current is None and self._queue:
            self.started = True
            self._current = self._queue.popleft()
            self._thread.submit(self._run, self._current)

    def _run(self, request: _Request) -> None:
        self._ended.emit(self._caller.call(request.task, *request.arguments))

    def _deliver(self, outcome: Outcome) -> None:
        request, self._current = self._current, None
        self._start_next()
        if self._closed or request is None or not request.wanted or outcome.cancelled:
            return
        if outcome.failure:
            (request.otherwise or self.failed.emit)(outcome.failure)
        elif request.then:
            request.then(outcome.value)
