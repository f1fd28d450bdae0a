import shutil

import pytest

from mailassist.gui import advice, session
from mailassist.gui.app import application
from mailassist.gui.pages import review
from mailassist.gui.runner import FIND
from mailassist.gui.session import Session
from mailassist.gui.window import MainWindow
from mailassist.services.importing import SAMPLE_ACCOUNT, import_sample
from mailassist.services.tags import update_tags
from mailassist.services.training import train
from mailassist.store.library import Library
from tests.gui.driving import Driver
from tests.mailboxes import add_mail


@pytest.fixture(scope="session")
def trained_sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    with Library(folder) as library:
        import_sample(library)
        train(library)
        update_tags(library)
    return folder


@pytest.fixture
def sample(trained_sample, tmp_path):
    """A library of its own with the sample in it, trained and tagged."""
    with Library(shutil.copytree(trained_sample, tmp_path / "sample")) as library:
        yield library


@pytest.fixture
def open_window(qtbot):
    """Opens the window on a library. A bug that it reports fails the test."""
    drivers = []

    def open_on(library):
        application()
        drivers.append(Driver(qtbot, MainWindow(Session(library.folder))))
        return drivers[-1]

    yield open_on
    for driver in drivers:
        driver.close()
    assert not [failure.text for driver in drivers for failure in driver.failures if failure.is_bug]


@pytest.fixture
def app(open_window, sample):
    return open_window(sample)


@pytest.fixture
def verdicts(monkeypatch):
    """Has the window take its verdicts from this dict, so that a test chooses what is suggested."""
    scripted = {}
    for module in (advice, review, session):
        monkeypatch.setattr(module, "MODEL", FIND)
        monkeypatch.setattr(
            module, "suggest", lambda library, ids: {i: scripted[i] for i in ids if i in scripted}
        )
    return scripted


@pytest.fixture
def app_with(open_window, sample):
    """Adds these messages to the inbox, and gives the window with the last one open, and their ids."""

    def open_with(*messages):
        ids = add_mail(sample, {"Inbox": messages}, SAMPLE_ACCOUNT)
        update_tags(sample)
        app = open_window(sample)
        app.click_row(app.list, app.ids.index(ids[-1]))
        return app, ids

    return open_with
