"""Tells the user what went wrong. Bugs are also logged, without any of their mail."""

import platform
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from PySide6.QtCore import QObject, qVersion
from PySide6.QtWidgets import QWidget

from mailassist import __version__
from mailassist.gui.dialogs.asking import tell
from mailassist.gui.text import tr
from mailassist.gui.work.calls import Failure

LOG_NAME = "errors.log"
_MAX_LOG_BYTES = 1_000_000


class Failures(QObject):
    def __init__(self, folder: Path, window: QWidget) -> None:
        super().__init__(window)
        self._log, self._window = folder / LOG_NAME, window
        self._on_screen: set[Failure] = set()
        self._known_bugs: set[Failure] = set()

    def show(self, failure: Failure) -> None:
        # A fault in painting or polling comes again many times a second.
        if failure in self._on_screen or failure in self._known_bugs:
            return
        if failure.is_bug:
            self._known_bugs.add(failure)
            self._write(failure.text)
            text = tr("Your mail is safe. The details, which hold none of it, are in {log}.", log=self._log)
            dialog = tell(self._window, tr("Something went wrong"), text, details=failure.text)
        else:
            dialog = tell(self._window, tr("That did not work"), failure.text)
        self._on_screen.add(failure)
        dialog.finished.connect(lambda: self._on_screen.discard(failure))

    def _write(self, trace: str) -> None:
        versions = f"mailassist {__version__}, Python {platform.python_version()}, Qt {qVersion()}"
        with suppress(OSError):  # the dialog has the details too
            self._log.touch(mode=0o600)
            with self._log.open(
                "w" if self._log.stat().st_size > _MAX_LOG_BYTES else "a", encoding="utf-8"
            ) as log:
                log.write(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} {versions}\n{trace}\n\n")
