"""Starts the window, and swaps it between the user's library and the sample's."""

import gc
import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QProgressDialog

from mailassist.errors import Damaged, UserError
from mailassist.gui.calls import failure_of
from mailassist.gui.look import theme
from mailassist.gui.look.dialogs import tell
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.window import MainWindow, offer_repair
from mailassist.progress import Cancelled, Progress
from mailassist.services.importing import import_sample
from mailassist.services.library import Library
from mailassist.services.repairing import damage_in, repair_library

# Each of Qt's calls into Python waits this long for a busy worker thread, and one repaint makes hundreds.
_SWITCH_SECONDS = 0.0005


def run(library_folder: Path, demo: bool = False, paths: Sequence[Path] = ()) -> int:
    """Returns when the window is closed. `paths` are offered for import."""
    # A job that is ended by force leaves semaphores for Python to clean up, which it would announce at exit.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    app = application()
    windows = Windows(library_folder)
    sys.excepthook = windows.report
    signal.signal(signal.SIGINT, lambda *_: app.exit())
    signal.signal(signal.SIGTERM, lambda *_: app.exit())
    try:
        try:
            windows.open_sample() if demo else windows.start(paths or None)
        except Cancelled:
            return 1
        except UserError as error:
            theme.apply("system")
            tell(None, tr("mailassist cannot start"), error.in_window).exec()
            raise
        return app.exec()
    finally:
        windows.close()


def application() -> QApplication:
    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    app.setApplicationName("mailassist")
    app.setDesktopFileName("mailassist")
    sys.setswitchinterval(_SWITCH_SECONDS)
    return app


class Windows(QObject):
    """Shows one main window at a time."""

    def __init__(self, own_folder: Path) -> None:
        super().__init__()
        self._own_folder = own_folder
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self.current: MainWindow | None = None
        self.outcome: QDialog | None = None  # Without a window, nothing else would keep this dialog.

    def start(self, paths: Sequence[Path] | None = None) -> None:
        """Opens the user's library, and offers a repair if it is too damaged for that."""
        try:
            self.open_own(paths)
        except Exception as error:
            is_unexplained = not isinstance(error, (UserError, Cancelled))
            damage = damage_in(self._own_folder) if is_unexplained else error
            if not isinstance(damage, Damaged):
                raise
            theme.apply("system")
            if not offer_repair(None, damage.in_window, lambda: None).exec():
                raise Cancelled from error
            self.repair()

    def repair(self) -> None:
        """Closes the window meanwhile, since nothing may have the library open."""
        QApplication.setQuitOnLastWindowClosed(False)
        self.close()
        try:
            with _progress_dialog(tr("Repairing your library")) as progress:
                result = repair_library(self._own_folder, progress)
            outcome = tr("The library is repaired"), result.summary, "\n".join(result.lost)
        except Cancelled:
            outcome = tr("The repair was stopped"), tr("Nothing was changed."), ""
        except UserError as error:
            outcome = tr("The library could not be repaired"), error.in_window, ""
        try:
            self.open_own()
        except UserError:
            pass  # The outcome says why, and closing it then ends the program.
        finally:
            QApplication.setQuitOnLastWindowClosed(True)
        self.outcome = tell(self.current, *outcome)

    def open_own(self, paths: Sequence[Path] | None = None) -> None:
        """Opens the user's library and, with `paths`, even if there are none, the import dialog."""
        # A new version may have to read the mail again.
        with _progress_dialog(tr("Bringing your library up to date")) as progress:
            Library(self._own_folder, progress).close()
        window = self._show(Session(self._own_folder))
        if paths is not None:
            window.transfers.offer_import(paths)

    def open_sample(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="mailassist-sample-", ignore_cleanup_errors=True)
        with Library(Path(scratch.name)) as library:
            import_sample(library)
        self._show(Session(Path(scratch.name), demo=True))
        self._scratch = scratch

    def close(self) -> None:
        if self.current:
            self.current.close()
            self.current.deleteLater()
        if self._scratch:
            self._scratch.cleanup()
        self.current = self._scratch = None

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if self.current and self.current.isVisible():
            # Later, since a dialog cannot open from inside a paint event.
            QTimer.singleShot(0, self.current, partial(self.current.failures.show, failure_of(error)))
        else:
            sys.__excepthook__(kind, error, trace)

    def _show(self, session: Session) -> MainWindow:
        try:
            window = MainWindow(session)
        except BaseException:
            session.close()
            raise
        if self.current:
            window.restoreGeometry(self.current.saveGeometry())
        window.show()
        self.close()
        self.current = window
        gc.freeze()  # or each full collection would walk all of Qt's classes
        window.welcome.sample_wanted.connect(self.open_sample)
        window.sample_closed.connect(self.open_own)
        window.repair_wanted.connect(self.repair, Qt.ConnectionType.QueuedConnection)
        window.transfers.own_library_wanted.connect(self.open_own)
        return window


@contextmanager
def _progress_dialog(title: str) -> Iterator[Progress]:
    """Shows work that runs on this thread while there is no window."""
    dialogs: list[QProgressDialog] = []

    def report(stage: str, done: int, total: int) -> None:
        if not dialogs:
            theme.apply("system")
            dialogs.append(QProgressDialog(stage, tr("Cancel"), 0, total, minimumDuration=500))
            dialogs[0].setWindowTitle(title)
            dialogs[0].setAutoReset(False)
        dialogs[0].setLabelText(stage)
        dialogs[0].setMaximum(total)
        dialogs[0].setValue(done)
        QApplication.processEvents()
        if dialogs[0].wasCanceled():
            raise Cancelled

    try:
        yield report
    finally:
        for dialog in dialogs:
            dialog.hide()
