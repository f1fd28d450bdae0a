"""The installed program on an X server, worked by a real pointer and keyboard."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from mailassist.services.folders import inboxes
from mailassist.services.suggestions import Suggester
from mailassist.store.folders import all_folders, folder_by_id
from mailassist.store.mail import ids_in_folder
from tests.mailboxes import add_mail, mail, paths_of

# Within the window as it first opens.
FIRST_ROW, TOP_OF_SIDEBAR = (430, 150), (120, 75)
FOLDER_ROWS = 420, 500


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def environment():
    if missing := [tool for tool in ("Xvfb", "xdotool") if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{' and '.join(missing)} not installed")
    server = "Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-dpi", "96", "-nolisten", "tcp"
    with running(*server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        display = f":{int(xvfb.stdout.readline())}"
        yield os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": "1"}


def eventually(condition, attempt):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        attempt()
        time.sleep(0.5)


@pytest.fixture
def xdotool(environment):
    def run(*words):
        done = subprocess.run(
            ["xdotool", *map(str, words)], env=environment, capture_output=True, check=True, timeout=60
        )
        return done.stdout.decode().strip()

    return run


def test_a_real_drag_moves_a_folder(library, environment, xdotool):
    def drag():
        xdotool("mousemove", "--window", window, 120, FOLDER_ROWS[1], "mousedown", 1)
        for x, y in ((150, FOLDER_ROWS[1]), (140, FOLDER_ROWS[0] + 4), (120, FOLDER_ROWS[0])):
            xdotool("mousemove", "--window", window, x, y, "sleep", 0.1)
        xdotool("mouseup", 1)

    # Any two rows of the tree will do, wherever it begins.
    add_mail(library, {f"Folder {letter}": [mail()] for letter in "ABCDEFGHIJKLMN"})
    with running(sys.executable, "-m", "mailassist", "--library", library.folder, env=environment) as program:
        window = xdotool("search", "--sync", "--onlyvisible", "--name", "^mailassist$")
        xdotool("windowfocus", "--sync", window)
        eventually(lambda: any("/" in each.path for each in all_folders(library)), drag)
        xdotool("key", "ctrl+q")
        assert program.wait(60) == 0
    assert not any("ERROR" in log.read_text() for log in library.folder.glob("*.log"))


def test_a_real_drag_files_a_message_and_undo_brings_it_back(sample, environment, xdotool):
    def drag():
        """Until suggestions have come there is nothing to drop on, and the drag does nothing."""
        xdotool("mousemove", "--window", window, *FIRST_ROW, "mousedown", 1)
        for x, y in ((400, 145), (300, 120), (150, 80), TOP_OF_SIDEBAR):
            xdotool("mousemove", "--window", window, x, y, "sleep", 0.1)
        xdotool("mouseup", 1)

    message = ids_in_folder(sample, inboxes(sample)[0].id)[0]
    suggested = folder_by_id(sample, Suggester(sample).suggest([message])[message].suggestions[0].folder).path
    with running(sys.executable, "-m", "mailassist", "--library", sample.folder, env=environment) as program:
        window = xdotool("search", "--sync", "--onlyvisible", "--name", "^mailassist$")
        xdotool("windowfocus", "--sync", window)
        eventually(lambda: paths_of(sample, message) != ["Inbox"], drag)
        assert paths_of(sample, message) == [suggested]
        eventually(lambda: paths_of(sample, message) == ["Inbox"], lambda: xdotool("key", "ctrl+z"))
        xdotool("key", "ctrl+q")
        assert program.wait(60) == 0
    assert not any("ERROR" in log.read_text() for log in sample.folder.glob("*.log"))
