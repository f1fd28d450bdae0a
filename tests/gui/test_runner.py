import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mailassist.errors import UserError
from mailassist.gui.calls import Ending, Failure, on_kept
from mailassist.gui.runner import FIND, LIBRARY, MODEL, NETWORK, REPORT, UPKEEP, WRITE, Lane, Runner
from mailassist.store.library import Library
from tests.gui import job_tasks
from tests.gui.driving import PATIENCE_MS


@pytest.fixture
def runner(qapp, library):
    runner = Runner(library.folder, qapp)
    yield runner
    runner.close()


@pytest.fixture
def finish(runner, qtbot):
    return lambda: qtbot.waitUntil(lambda: not runner.jobs, timeout=PATIENCE_MS)


@pytest.fixture
def gate():
    opened = threading.Event()
    yield opened
    opened.set()


@pytest.fixture
def app(open_window, library):
    return open_window(library)


def echo(library, value):
    return value


def test_jobs_take_turns_and_an_urgent_one_goes_next(runner, finish):
    results = []
    for name in ("first", "second", "urgent"):
        runner.run(FIND, echo, name, then=results.append, urgent=name == "urgent")
    finish()
    assert results == ["first", "urgent", "second"]


def test_a_job_replaces_those_with_its_key_whether_they_run_or_wait(runner, finish):
    results, stopped = [], []
    for number in range(3):
        runner.run(FIND, echo, number, then=results.append, stopped=lambda: stopped.append(1), key="same")
    finish()
    assert (results, len(stopped)) == ([2], 2)


def test_a_lane_does_not_wait_for_another(runner, gate, qtbot):
    results = []
    runner.run(NETWORK, lambda library, progress: gate.wait())
    runner.run(NETWORK, lambda library, progress: "beside it", then=results.append)
    runner.run(FIND, echo, "elsewhere", then=results.append)
    qtbot.waitUntil(lambda: sorted(results) == ["beside it", "elsewhere"])
    runner.close()
    assert not gate.is_set()


def test_a_failure_has_the_windows_remedy_and_a_bug_has_no_text(runner, finish):
    def refuse(library):
        raise UserError("No.", command="Use --yes.", window="Press Yes.")

    own, others, secret = [], [], "private"
    runner.failed.connect(others.append)
    runner.run(FIND, refuse, otherwise=own.append)
    runner.run(FIND, lambda library: {}[secret])
    runner.run(MODEL, lambda library: "cannot be pickled")
    finish()
    assert own == [Failure("No. Press Yes.")]
    assert [(each.is_bug, secret in each.text) for each in others] == [(True, False)] * 2


def test_closing_finishes_the_writes(runner, library):
    for number in range(20):
        runner.run(WRITE, Library.set_setting, "last", number)
    runner.close()
    assert library.setting("last") == 19


def test_a_worker_keeps_what_it_has_built(runner, finish):
    class Counter(list):
        def __init__(self, library):
            super().__init__()

        def add(self, value):
            self.append(value)
            return len(self)

    results = []
    for value in "ab":
        runner.run(FIND, on_kept(Counter, Counter.add), value, then=results.append)
    finish()
    assert results == [1, 2]


def test_an_idle_child_ends_and_another_takes_its_place(runner, finish, qtbot):
    lane, children = Lane("brief", in_child=True, idle_seconds=0.05), []
    for _ in range(2):
        runner.run(lane, job_tasks.process_id, then=children.append)
        finish()
        qtbot.wait(500)
    assert len({os.getpid(), *children}) == 3


def test_a_child_outlasts_its_job_only_while_the_user_is_there(runner, finish, qtbot):
    present, away = (Lane(str(seconds), in_child=True, idle_seconds=seconds) for seconds in (7200, 3600))
    runner.used_at -= 3600
    runner.run(present, job_tasks.process_id)
    finish()
    runner.run(away, job_tasks.process_id)
    finish()
    qtbot.waitUntil(lambda: not runner.is_awake(away), timeout=20_000)
    assert runner.is_awake(present)


def test_another_thread_waits_for_its_answer_until_the_runner_closes(runner, gate, qtbot):
    with ThreadPoolExecutor(1) as other:
        answer = other.submit(runner.call, FIND, echo, 7)
        qtbot.waitUntil(answer.done)
        assert answer.result() == Ending(7)
        answer = other.submit(runner.call, NETWORK, lambda library, progress: gate.wait())
        qtbot.waitUntil(lambda: bool(runner.jobs))
        runner.close()
        assert answer.result().cancelled


def test_a_job_is_paused_resumed_and_cancelled_from_the_status_bar(app, qtbot):
    runner, steps = app.session.runner, []
    runner.run(UPKEEP, job_tasks.count, title="Counting", can_pause=True)
    runner.progressed.connect(lambda job, stage, done, total: steps.append(done))
    app.until(lambda: steps)
    app.click_button("Pause")
    qtbot.wait(400)
    with qtbot.assertNotEmitted(runner.progressed, wait=400):
        assert "Counting: paused" in app.texts()
    paused_at = steps[-1]
    app.click_button("Resume")
    app.until(lambda: steps[-1] > paused_at)
    app.click_button("Pause")
    app.click_button("Cancel")
    app.finish_jobs()
    assert not app.failures and "Counting" not in app.texts()


def test_a_job_that_reports_nothing_is_still_cancelled(app, qtbot):
    app.session.runner.run(LIBRARY, job_tasks.never_report, title="Stuck")
    qtbot.waitSignal(app.session.runner.progressed, timeout=PATIENCE_MS).wait()
    app.click_button("Cancel")
    app.finish_jobs()
    assert not app.failures


@pytest.mark.skipif(not hasattr(os, "nice"), reason="Windows has priority classes instead")
def test_long_jobs_have_low_priority(runner, finish):
    results = []
    runner.run(REPORT, job_tasks.niceness, then=results.append)
    finish()
    assert results == [min(os.nice(0) + 10, 19)]


def test_a_job_whose_process_dies_says_so(app):
    app.session.runner.run(REPORT, job_tasks.die, title="Dying")
    app.finish_jobs()
    assert "stopped early" in app.texts()


@pytest.mark.parametrize(
    ("module", "unwanted"), [("app", {"numba", "scipy", "sklearn"}), ("calls", {"PySide6", "numba"})]
)
def test_the_window_imports_no_model_and_its_children_no_qt(module, unwanted):
    program = f"import sys, mailassist.gui.{module}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_an_atomic_job_is_never_killed_and_its_late_result_counts(runner, finish, qtbot):
    results = []
    with qtbot.waitSignal(runner.progressed, timeout=60_000):
        job = runner.run(REPORT, job_tasks.go_on_regardless, then=results.append, title="Job", is_atomic=True)
    runner.cancel(job)
    finish()
    assert results == ["done"]
