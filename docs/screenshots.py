"""Makes docs/images from the sample mailbox: python docs/screenshots.py

The published ones are set in Inter (Debian: fonts-inter).
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from mailassist.gui.app import application
from mailassist.gui.look import theme
from mailassist.gui.session import Session
from mailassist.gui.window import MainWindow
from mailassist.services.importing import import_sample
from mailassist.services.tags import update_tags
from mailassist.services.training import train
from mailassist.store.library import Library
from mailassist.store.mail import summaries

IMAGES = Path(__file__).with_name("images")
PICTURED, INVITATION = (
    "First look: the marsh steps at high tide",
    "Invitation: Harbor Park site walk, January 7",
)


def photograph(window: MainWindow) -> None:
    session, screens, commands = window.session, window.screens, window.commands

    def save(name: str, *steps: Callable[[], object]) -> None:
        for step in steps:
            step()
            calm_since = time.monotonic()
            while time.monotonic() - calm_since < 0.3:
                application().processEvents()
                if session.runner.jobs:
                    calm_since = time.monotonic()
                time.sleep(0.005)
        window.grab().save(str(IMAGES / f"{name}.png"), quality=0)
        print(IMAGES / f"{name}.png")

    inbox = {each.subject: each for each in summaries(session.library, screens.mail.list.messages.ids)}
    message = inbox[PICTURED]
    save("inbox", lambda: window.context.show_message.emit(message.id))
    save("review", commands.review.trigger)
    save("senders", commands.senders.trigger, commands.next.trigger)
    save("tidy", commands.tidy.trigger)
    save("people", lambda: window.context.show_person.emit(message.sender))
    theme.apply("dark")
    save("inbox-dark", lambda: window.context.show_message.emit(inbox[INVITATION].id))


def main() -> None:
    os.environ |= {
        "QT_QPA_PLATFORM": "offscreen",
        "TZ": "America/New_York",  # The sample's owner lives there.
        "QT_SCALE_FACTOR": "1.5",
        "QT_LOGGING_RULES": "default.warning=false",
    }
    time.tzset()
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        with Library(Path(scratch)) as library:
            import_sample(library)
            train(library)
            update_tags(library)
        application()
        window = MainWindow(Session(Path(scratch), demo=True))
        window.session.failed.connect(lambda failure: print(failure.text, file=sys.stderr))
        window.resize(1280, 720)
        window.show()
        try:
            photograph(window)
        finally:
            window.close()


if __name__ == "__main__":
    main()
