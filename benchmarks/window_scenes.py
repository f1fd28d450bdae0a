"""What window.py has the window do. Prints its measurements as JSON."""

import json
import multiprocessing
import os
import random
import sys
import time
from collections import defaultdict
from pathlib import Path

RUNS = 40
BUSY_SECONDS = 20


class Stage:
    def __init__(self, folder: Path, sample: bool = False) -> None:
        from PySide6.QtCore import QTimer

        from mailassist.gui.app import Windows, application

        self.app, self.windows = application(), Windows(folder)
        self.windows.open_sample() if sample else self.windows.open_own()
        self.window = self.windows.current
        self.session, self.mail = self.window.session, self.window.screens.mail
        self.advice, self.pane = self.window.context.advice, self.mail.pane
        self.session.failed.connect(lambda failure: (print(failure.text, file=sys.stderr), os._exit(1)))
        self.times = defaultdict(list)
        self.ticks = []
        self._ticker = QTimer(interval=5)
        self._ticker.timeout.connect(lambda: self.ticks.append(time.perf_counter()))
        self._ticker.start()

    def until(self, condition) -> None:
        from PySide6.QtCore import QEvent, QEventLoop

        while not condition():
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            self.app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.app.processEvents()  # paints

    def rest(self, seconds: float = 0.15) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def press(self, key: str) -> None:
        from PySide6.QtGui import QKeySequence
        from PySide6.QtTest import QTest

        QTest.keySequence((self.app.activeModalWidget() or self.window).windowHandle(), QKeySequence(key))

    def timed(self, act, *steps) -> None:
        """Each step is a name, and what must hold for it to be done."""
        start = time.perf_counter()
        act()
        for name, condition in steps:
            self.until(condition)
            self.times[name].append((time.perf_counter() - start) * 1000)
        self.rest()

    def is_open(self) -> bool:
        current = self.mail.list.current
        return current is None or (self.pane.opened is not None and self.pane.opened.id == current.id)

    def is_advised(self) -> bool:
        return self.advice.offer is not None

    def is_filed(self) -> bool:
        return self.is_open() and not self.window.context.filer.pending

    def get_ready(self) -> None:
        self.window.activateWindow()
        self.until(lambda: self.is_open() and self.is_advised() and self.window.isActiveWindow())
        self.rest(1)
        self.session.runner.cancel_all()  # An earlier scene's filings may have made a training due.
        self.until(lambda: not self.session.runner.jobs)


def launch(stage: Stage, started: float) -> dict:
    times = {}
    for name, condition in (
        ("Folders, list and first message", stage.is_open),
        ("Its suggestions", stage.is_advised),
    ):
        stage.until(condition)
        times[name] = time.time() - started
    return times


def sample(stage: Stage, started: float) -> dict:
    stage.until(lambda: stage.advice.offer)
    return {"The sample's first suggestion, with no kernel compiled yet": time.time() - started}


def actions(stage: Stage, started: float) -> dict:
    from mailassist.store.mail import summaries

    stage.get_ready()
    stage.mail.column.lister.ready_search()  # as it does by itself a few seconds after launch
    stage.until(lambda: not stage.session.runner.jobs)
    chance, column, screens = random.Random(0), stage.mail.column, stage.window.screens
    for key, name in (("J", "Open a message"), ("1", "File and open the next"), ("Ctrl+Z", "Undo")):
        for _ in range(RUNS):
            stage.timed(
                lambda key=key: stage.press(key),
                (name, stage.is_filed),
                (f"{name}, with suggestions", stage.is_advised),
            )
    subjects = []
    for folder in chance.choices(list(stage.session.folders), k=RUNS):
        stage.timed(lambda folder=folder: screens.show_folder(folder), ("Switch folder", stage.is_open))
        subjects += summaries(stage.session.library, stage.mail.list.messages.ids[:1])

    stage.press("/")
    shown = []
    column.lister.opened.connect(shown.append)
    words = [
        word for each in subjects for word in each.preview.split()[:3] if word.isalpha() and len(word) > 3
    ]
    for name, queries in {
        "Search, a word": [f"{word} " for word in chance.choices(words, k=RUNS)],
        "Search, the start of a word": [word[:4] for word in chance.choices(words, k=RUNS)],
        "Search, from: and a date": [f"from:{each.sender[:6]} after:2001" for each in subjects],
        "Search, all mail": [f"before:{2500 + run}" for run in range(5)],
    }.items():
        for query in dict.fromkeys(queries):
            shown.clear()
            steps = (name, lambda: shown), (f"{name}, all its endings", lambda: column.lister.complete)
            stage.timed(lambda query=query: column.search.setText(query), *steps[: 1 + ("start" in name)])
    stage.press("Down")
    for _ in range(10):
        stage.timed(lambda: stage.press("Ctrl+A"), (f"Select all of {len(shown[0]):,}", lambda: True))
        stage.press("Home")
        stage.rest()
    return stage.times


def pages(stage: Stage, started: float) -> dict:
    """Times each page from its command until all of its work is done."""
    stage.get_ready()
    commands, runner = stage.window.commands, stage.session.runner
    stage.timed(commands.similar.trigger, ("Similar messages", lambda: not runner.jobs))
    stage.press("Escape")
    for action in (*commands.places[1:], commands.propose, commands.inbox):
        stage.timed(action.trigger, (action.iconText(), lambda: not runner.jobs))
        if action is commands.review:
            review = stage.window.screens.stack.currentWidget()
            stage.timed(review.grouping.click, ("Review, by sender", lambda: True))
            stage.timed(lambda: stage.press("E"), ("Review, archive a group", lambda: not runner.jobs))
            stage.timed(lambda: stage.press("Ctrl+Z"), ("Review, undo that", lambda: not runner.jobs))
    return stage.times


def idle(stage: Stage, started: float) -> dict:
    """Measures the resident memory after some searching, reading and filing, and again when idle."""
    from mailassist.gui.calls import suggest
    from mailassist.gui.runner import EXPLORE, MODEL

    stage.get_ready()
    stage.mail.column.lister.ready_search()
    for key in ("J", "1", "Ctrl+Z") * 5:
        stage.press(key)
        stage.until(lambda: not stage.session.runner.jobs)

    def resident() -> list[float]:
        children = sum(megabytes(each.pid, "VmRSS") for each in multiprocessing.active_children())
        return [megabytes(os.getpid(), "VmRSS"), children]

    sizes = {"In use": resident()}
    stage.rest(max(EXPLORE.idle_seconds, MODEL.idle_seconds) + 2)
    sizes["Idle for a minute"] = resident()
    stage.session.runner.run(MODEL, suggest, stage.mail.list.messages.ids[-1:].tolist())
    stage.until(lambda: not stage.session.runner.jobs)
    sizes["While new mail is judged, as for automatic filing"] = resident()
    stage.rest(3)
    return sizes | {"Three seconds later": resident()}


def keep_working(stage: Stage, is_busy) -> dict:
    import numpy as np

    start = time.perf_counter()
    stage.ticks.clear()
    while is_busy() and time.perf_counter() - start < BUSY_SECONDS:
        for key in ("J", "1", "Ctrl+Z"):
            stage.until(stage.is_advised)
            stage.timed(lambda key=key: stage.press(key), (key, stage.is_filed))
    return {
        "seconds": time.perf_counter() - start,
        "stall": np.diff(stage.ticks).max() * 1000,
        "filing": np.percentile(stage.times["1"], 95),
    }


def training(stage: Stage, started: float) -> dict:
    stage.get_ready()
    stage.window.commands.train.trigger()
    return keep_working(stage, lambda: stage.session.runner.busy)


def importing(stage: Stage, started: float, mbox: str) -> dict:
    from mailassist.gui.runner import LIBRARY

    stage.get_ready()
    stage.window.transfers.import_paths([Path(mbox)], "More")
    return keep_working(stage, lambda: stage.session.runner.in_lane(LIBRARY))


def syncing(stage: Stage, started: float) -> dict:
    from mailassist.services.sync.events import State

    stage.window.activateWindow()
    stage.until(lambda: stage.is_open() and stage.window.isActiveWindow())
    states = stage.window.context.watchers.states
    return keep_working(stage, lambda: any(event.state is State.SYNCING for event in states.values()))


def megabytes(process: int, field: str = "VmHWM") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def main() -> None:
    started, scene, folder, *rest = sys.argv[1:]
    stage = Stage(Path(folder), sample=scene == "sample")
    times = globals()[scene](stage, float(started), *rest)
    own = megabytes(os.getpid())
    # Jobs run at low priority, and have benchmarks of their own.
    children = [each.pid for each in multiprocessing.active_children()]
    models = [each for each in children if os.getpriority(os.PRIO_PROCESS, each) == os.nice(0)]
    print(json.dumps({"times": times, "megabytes": [own, own + sum(map(megabytes, models))]}))
    stage.windows.close()


if __name__ == "__main__":
    main()
