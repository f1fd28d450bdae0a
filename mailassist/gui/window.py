"""The main window of one library."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QObject, QSize, Qt, QTimer, Signal, qVersion
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialogButtonBox,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QSystemTrayIcon,
    QWidget,
)

from mailassist import __version__
from mailassist.gui.accounts import AccountDialog
from mailassist.gui.automatic import AutomaticPage, Measurements
from mailassist.gui.calls import Failure
from mailassist.gui.commands import show_shortcuts
from mailassist.gui.context import Context
from mailassist.gui.look import theme
from mailassist.gui.look.dialogs import Dialog, confirm, tell
from mailassist.gui.look.theme import app_icon
from mailassist.gui.look.widgets import Button, label
from mailassist.gui.pages.welcome import WelcomePage
from mailassist.gui.screens import Screens
from mailassist.gui.session import Session
from mailassist.gui.settings import THEME, SettingsDialog
from mailassist.gui.status import StatusBar
from mailassist.gui.syncing import ActivityDialog, SyncNotices
from mailassist.gui.text import tr
from mailassist.gui.transfers import Transfers
from mailassist.log import LOG_NAME, versions
from mailassist.records import Account
from mailassist.services.automatic import automatic_folders
from mailassist.services.servers import Server

_LAYOUT = "window.layout"
_INPUT = {QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel}

_log = logging.getLogger(__name__)
_LOGGED_CHARACTERS = 1800  # The end of a traceback says the most.


class MainWindow(QMainWindow):
    sample_closed = Signal()
    repair_wanted = Signal()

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
        self.transfers = Transfers(session, self.context.watchers, self)
        self._measurements = Measurements(session)
        self.welcome, self.screens = WelcomePage(self.context), Screens(self.context)
        self.stack = QStackedWidget()
        self.stack.addWidget(self.welcome)
        self.stack.addWidget(self.screens)
        self.setCentralWidget(self.stack)
        self.status = StatusBar(self.context)
        self.setStatusBar(self.status)
        self.toast = self.status.toast
        if session.demo:
            self.status.mark_as_sample(self.sample_closed.emit)
            self.commands.repair.setEnabled(False)
        self._connect()
        SyncNotices(self.context)
        self.tray = Tray(self)
        self._follow_accounts()
        self._restore_layout()
        self._closed = False
        QTimer.singleShot(0, self, self.context.upkeep.look)
        QTimer.singleShot(0, self, self.context.watchers.follow_accounts)

    def show_settings(self) -> SettingsDialog:
        dialog = SettingsDialog(self, self.context, self._measurements)
        dialog.finished.connect(self.context.advice.reconsider)
        dialog.open()
        return dialog

    def show_automatic(self, folder: int | None = None) -> AutomaticPage:
        dialog = self.show_settings()
        dialog.sections.select(dialog.automatic)
        dialog.automatic.select(folder)
        dialog.automatic.list.setFocus()
        return dialog.automatic

    def edit_account(self, account: Account | None = None) -> AccountDialog:
        """Opens the dialog for an account on a server, or for a new one."""
        parent = QApplication.activeModalWidget() or self
        dialog = AccountDialog(parent, self.session, self.context.watchers, account)
        dialog.added.connect(self.screens.await_inbox)
        dialog.open()
        return dialog

    def _connect_account(self, known: tuple[str, Server] | None) -> None:
        dialog = self.edit_account()
        if known:
            dialog.offer(*known)

    def showEvent(self, event: QShowEvent) -> None:
        self.windowHandle().installEventFilter(self)  # All input passes there, and few other events.
        super().showEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self.session.note_use()
        return False

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session.wake_model()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _paths(event.mimeData()):
            event.setDropAction(
                Qt.DropAction.CopyAction
            )  # after a move, the file manager deletes the original
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        QTimer.singleShot(0, self, partial(self.transfers.offer_import, _paths(event.mimeData())))

    def closeEvent(self, event: QCloseEvent) -> None:
        """Offers to keep running when the user closes the window, though not when they quit."""
        if event.spontaneous() and self._files_automatically() and not _is_logging_out():
            event.ignore()
            self.tray.offer()
        elif not self._closed:
            self.tray.hide()
            self._closed = True
            self.session.remember(_LAYOUT, self._layout())
            self.hide()
            self.session.close()

    def _files_automatically(self) -> bool:
        session = self.session
        return not self._closed and any(automatic_folders(session.library, each) for each in session.accounts)

    def _connect(self) -> None:
        session, commands, filer = self.session, self.commands, self.context.filer
        session.noticed.connect(self.toast.show_notice)
        session.failed.connect(self.failures.show)
        session.folders_changed.connect(self._follow_accounts)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        filer.settled.connect(lambda: commands.redo.setEnabled(filer.can_redo))
        commands.redo.setEnabled(False)
        commands.add_account.setEnabled(not session.demo)  # The sample's library is thrown away.
        self.context.edit_account.connect(self.edit_account)
        self.welcome.account_wanted.connect(self._connect_account)
        self.transfers.account_wanted.connect(self._connect_account)
        self.context.show_automatic.connect(self.show_automatic)
        for action, slot in (
            (commands.import_mail, self.transfers.offer_import),
            (commands.refresh, self.transfers.refresh),
            (commands.export, self.transfers.offer_export),
            (commands.repair, partial(offer_repair, self, "", self.repair_wanted.emit)),
            (commands.add_account, self.edit_account),
            (commands.sync, self.context.watchers.sync_now),
            (commands.activity, lambda: ActivityDialog(self, self.context).open()),
            (commands.automatic, self.show_automatic),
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
        for action in (commands.sync, commands.activity, commands.automatic):
            action.setEnabled(any(account.remote for account in self.session.accounts.values()))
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


class Tray(QObject):
    """Keeps automatic filing running behind an icon in the system tray, or minimised where there is none."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.icon: QSystemTrayIcon | None = None

    def offer(self) -> None:
        dialog = Dialog(self._window, tr("Keep filing new mail?"))
        has_tray = QSystemTrayIcon.isSystemTrayAvailable()
        dialog.add_buttons(tr("Keep Running in the Tray") if has_tray else tr("Keep Running, Minimised"))
        leave = Button(tr("Quit"), dialog.reject)
        leave.clicked.connect(self._window.close)
        dialog.buttons.addButton(leave, QDialogButtonBox.ButtonRole.DestructiveRole)
        dialog.lay_out(label(tr("Automatic filing works only while mailassist is running."), wrap=True))
        dialog.accepted.connect(self._enter if has_tray else self._window.showMinimized)
        dialog.open()

    def hide(self) -> None:
        if self.icon:
            self.icon.hide()
        QGuiApplication.setQuitOnLastWindowClosed(True)

    def _enter(self) -> None:
        if self.icon is None:
            self.icon, menu = QSystemTrayIcon(app_icon(), self), QMenu(self._window)
            menu.addAction(tr("&Open mailassist"), self._leave)
            menu.addAction(tr("&Quit"), self._quit)
            self.icon.setContextMenu(menu)
            self.icon.setToolTip(tr("mailassist is filing new mail"))
            self.icon.activated.connect(self._follow_click)
        QGuiApplication.setQuitOnLastWindowClosed(False)
        self.icon.show()
        self._window.hide()

    def _quit(self) -> None:
        self._window.close()
        QGuiApplication.exit()

    def _follow_click(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason != QSystemTrayIcon.ActivationReason.Context:
            self._leave()

    def _leave(self) -> None:
        self._window.show()
        self._window.activateWindow()
        self.hide()


def _is_logging_out() -> bool:
    app = QGuiApplication.instance()
    return isinstance(app, QGuiApplication) and app.isSavingSession()


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def offer_repair(parent: QWidget | None, reason: str, repair: Callable[[], object]) -> Dialog:
    text = tr(
        "A repair saves all the mail, filings and tags that can still be read, and names what is lost. "
        "The present file is kept, so it needs as much free space again."
    )
    title = tr("Repair the library?")
    return confirm(parent, title, f"{reason}\n\n{text}".strip(), tr("Repair"), repair, "primary")


class Failures(QObject):
    """Tells the user what went wrong. Bugs are also logged, without any of their mail."""

    def __init__(self, folder: Path, window: MainWindow) -> None:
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
            _log.error("%s, Qt %s\n%s", versions(), qVersion(), failure.text[-_LOGGED_CHARACTERS:])
            text = tr("Your mail is safe. The details, which hold none of it, are in {log}.", log=self._log)
            dialog = tell(self._window, tr("Something went wrong"), text, details=failure.text)
        elif failure.is_damage:
            dialog = offer_repair(self._window, failure.text, self._window.repair_wanted.emit)
        else:
            dialog = tell(self._window, tr("That did not work"), failure.text)
        self._on_screen.add(failure)
        dialog.finished.connect(lambda: self._on_screen.discard(failure))
