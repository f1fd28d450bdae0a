import os

import pytest

from tests.gui import job_tasks


@pytest.fixture
def app(open_window, library):
    return open_window(library)


def test_a_job_is_paused_resumed_and_cancelled_from_the_status_bar(app, qtbot):
    job, steps = app.session.jobs.start("Counting", job_tasks.count, can_pause=True), []
    job.progressed.connect(lambda stage, done, total: steps.append(done))
    app.until(lambda: steps)
    app.click_button("Pause")
    qtbot.wait(400)
    with qtbot.assertNotEmitted(job.progressed, wait=400):
        assert "Counting: paused" in app.texts()
    paused_at = steps[-1]
    app.click_button("Resume")
    app.until(lambda: steps[-1] > paused_at)
    app.click_button("Pause")
    app.click_button("Cancel")
    app.finish_jobs()
    assert not app.failures and "Counting" not in app.texts()


def test_a_job_that_reports_nothing_is_still_cancelled(app, qtbot):
    job = app.session.jobs.start("Stuck", job_tasks.never_report)
    qtbot.waitSignal(job.progressed, timeout=60_000).wait()
    app.click_button("Cancel")
    app.finish_jobs()
    assert not app.failures


@pytest.mark.skipif(not hasattr(os, "nice"), reason="Windows has priority classes instead")
def test_jobs_have_low_priority(app):
    results = []
    app.session.jobs.start("Asking", job_tasks.niceness, then=results.append)
    app.finish_jobs()
    assert results == [min(os.nice(0) + 10, 19)]


def test_a_job_whose_process_dies_says_so(app):
    app.session.jobs.start("Dying", job_tasks.die)
    app.finish_jobs()
    assert "stopped early" in app.texts()
