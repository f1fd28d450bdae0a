"""Tasks for test_runner.py, in a module that a child process can import."""

import os
import time
from contextlib import suppress

from mailassist.progress import Cancelled


def count(library, progress):
    for done in range(6000):
        progress("Counting", done, 6000)
        time.sleep(0.01)


def never_report(library, progress):
    progress("Stuck", 0, 0)
    time.sleep(600)


def niceness(library, progress):
    return os.nice(0)


def die(library, progress):
    os._exit(1)


def process_id(library):
    return os.getpid()


def go_on_regardless(library, progress):
    with suppress(Cancelled):
        count(library, progress)
    time.sleep(1)
    return "done"
