"""The main window of one library."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from mailassist import __version__
from mailassist.gui.context import Context
from mailassist.gui.dialogs.asking import tell
from mailassist.gui.dialogs.shortcuts import show_shortcuts
from mailassist.gui.failures import Failures
from mailassist.gui.look import theme
from mailassist.gui.look.icons import app_icon
from mailassist.gui.look.toast import Toast
from mailassist.gui.pages.welcome import WelcomePage
from mailassist.gui.screens import Screens
from mailassist.gui.servers.servers import Servers
from mailassist.gui.session import Session
from mailassist.gui.settings.dialog import SettingsDialog
from mailassist.gui.settings.general import THEME
from mailassist.gui.status import StatusBar
from mailassist.gui.text import tr
from mailassist.gui.transfers import Transfers

_LAYOUT = "window.layout"


class MainWindow(QMainWindow):
    sample_closed = Signal()
    settings_opened = Signal(object)  # the SettingsDialog, before it is shown

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session
        self._follow_theme()
        self.setWindowTitle(tr("mailassist (sample)") if session.demo else "mailassist")
        self.setWindowIcon(app_icon())
        self.context = Context(session, self)
        self.commands = self.context.commands
        self.failures = Failures(session.library.folder, self)
        self.transfers = Transfers(session, self)
        self.welcome, self.screens = WelcomePage(self.context), Screens(self.context)
        self.stack = QStackedWidget()
        self.stack.addWidget(self.welcome)
        self.stack.addWidget(self.screens)
        self.setCentralWidget(self.stack)
        self.status = StatusBar(self.context)
        self.setStatusBar(self.status)
        self.toast = Toast(self.stack, self.screens.stack)
        if session.demo:
            self.status.mark_as_sample(self.sample_closed.emit)
        self._connect()
        self.servers = Servers(self)
        self._follow_accounts()
        self._restore_layout()
        self._closed = False
        QTimer.singleShot(0, self, self.context.upkeep.look)

    def show_settings(self) -> SettingsDialog:
        dialog = SettingsDialog(self, self.session)
        self.settings_opened.emit(dialog)
        dialog.finished.connect(self.context.advice.reconsider)
        dialog.open()
        return dialog

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _paths(event.mimeData()):
            event.setDropAction(
                Qt.DropAction.CopyAction
            )  # after a move, the file manager deletes the original
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        QTimer.singleShot(0, self, partial(self.transfers.import_dropped, _paths(event.mimeData())))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._closed:
            self._closed = True
            self.session.remember(_LAYOUT, self._layout())
            self.hide()
            self.session.close()

    def _connect(self) -> None:
        session, commands, filer = self.session, self.commands, self.context.filer
        session.noticed.connect(self.toast.show_notice)
        session.failed.connect(self.failures.show)
        session.folders_changed.connect(self._follow_accounts)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        filer.settled.connect(lambda: commands.redo.setEnabled(filer.can_redo))
        commands.redo.setEnabled(False)
        for action, slot in (
            (commands.import_mail, self.transfers.offer_import),
            (commands.refresh, self.transfers.refresh),
            (commands.export, self.transfers.offer_export),
            (commands.settings, self.show_settings),
            (commands.quit, self.close),
            (commands.undo, filer.undo),
            (commands.redo, filer.redo),
            (commands.train, self.context.upkeep.train_now),
            (commands.shortcuts, partial(show_shortcuts, self, commands)),
            (commands.about, self._show_about),
        ):
            action.triggered.connect(lambda _=False, slot=slot: slot())

    def _follow_theme(self) -> None:
        theme.apply(self.session.library.setting(THEME, "system"))

    def _follow_accounts(self) -> None:
        has_mail, commands = bool(self.session.accounts), self.commands
        for action in (commands.refresh, commands.export, commands.undo, commands.search, commands.train):
            action.setEnabled(has_mail)
        for action in (commands.new_folder, commands.propose, commands.go_to_folder, *commands.places):
            action.setEnabled(has_mail)
        page = self.screens if has_mail else self.welcome
        if page is not self.stack.currentWidget() or not self.isVisible():
            self.stack.setCurrentWidget(page)
            page.take_focus()

    def _show_about(self) -> None:
        text = tr(
            "Suggests folders for your mail, learning on this computer.\n\nBuilt with Qt, under the LGPL."
        )
        tell(self, f"mailassist {__version__}", text)

    def _layout(self) -> dict[str, object]:
        screens = self.screens
        return {
            "geometry": bytes(self.saveGeometry().toHex().data()).decode(),
            "columns": [bytes(each.saveState().toHex().data()).decode() for each in (screens, screens.mail)],
            "collapsed": sorted(screens.sidebar.tree.closed),
            "folder": screens.mail.column.folder,
        }

    def _restore_layout(self) -> None:
        saved, screens = self.session.library.setting(_LAYOUT, {}), self.screens
        if not self.restoreGeometry(QByteArray.fromHex(saved.get("geometry", "").encode())):
            self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() - QSize(0, 30)))
        for splitter, state in zip((screens, screens.mail), saved.get("columns", []), strict=False):
            splitter.restoreState(QByteArray.fromHex(state.encode()))
        screens.sidebar.tree.closed.update(saved.get("collapsed", []))
        screens.sidebar.tree.refresh()
        if saved.get("folder") in self.session.folders:
            screens.show_folder(saved["folder"])
        elif self.session.folders:
            screens.show_inbox()


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
