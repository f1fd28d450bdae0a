"""Puts the parts for IMAP accounts into the main window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from mailassist.gui.look.widgets import Button
from mailassist.gui.servers.activity import ActivityDialog
from mailassist.gui.servers.attachments import AttachmentsOnServer
from mailassist.gui.servers.automatic import AutomaticPage, Measurements
from mailassist.gui.servers.automatic_log import AutomaticLog
from mailassist.gui.servers.status import SyncStatus
from mailassist.gui.servers.watchers import Watchers
from mailassist.gui.settings.dialog import SettingsDialog
from mailassist.gui.text import messages, tr, trn
from mailassist.records import Account, Folder
from mailassist.services.automatic import automatic_folders, eligible_folders
from mailassist.services.library import failed_moves, last_failure
from mailassist.services.sync.events import SyncReport

if TYPE_CHECKING:
    from mailassist.gui.servers.account_dialog import AccountDialog
    from mailassist.gui.window import MainWindow


class Servers(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        session = window.session
        self.watchers, self._measurements = Watchers(session, window), Measurements(session)
        self.attachments = AttachmentsOnServer(session, self.watchers, window.screens.mail.pane)
        self.status = SyncStatus(session, self.watchers, self.show_activity)
        window.status.addPermanentWidget(self.status)
        self.status.refresh()
        self._add_commands()
        detail = tr("Gmail, Outlook, iCloud or any IMAP server, beside your mail client")
        window.welcome.add_way(
            "server", tr("Connect to your mail server"), detail, self.edit_account, place=1
        )
        window.settings_opened.connect(self._extend_settings)
        window.context.folder_menu_wanted.connect(self._extend_folder_menu)
        window.transfers.credentials = self.watchers.credentials
        self.watchers.reported.connect(self._announce_filings)
        self._last_failure = last_failure(session.library)
        session.changed.connect(self._announce_failures)
        QTimer.singleShot(0, self, self.watchers.follow_accounts)

    def edit_account(self, account: Account | None = None, parent: QWidget | None = None) -> "AccountDialog":
        """Or adds one."""
        from mailassist.gui.servers.account_dialog import AccountDialog

        dialog = AccountDialog(parent or self._window, self._session, self.watchers, account)
        dialog.added.connect(self._window.screens.await_inbox)
        dialog.open()
        return dialog

    def show_activity(self) -> ActivityDialog:
        dialog: ActivityDialog = ActivityDialog(
            self._window,
            self._window.context,
            self.watchers,
            lambda account: self.edit_account(account, dialog),
        )
        dialog.open()
        return dialog

    def show_automatic(self, folder: int | None = None) -> AutomaticPage:
        self._window.show_settings().sections.select(self._automatic)
        self._automatic.select(folder)
        self._automatic.list.setFocus()
        return self._automatic

    def show_log(self) -> AutomaticLog:
        self._window.show_settings().sections.select(self._log)
        self._log.list.setFocus()
        return self._log

    def _add_commands(self) -> None:
        window, commands = self._window, self._window.commands
        self.add = QAction(tr("&Add IMAP Account…"), window)
        self.sync = QAction(tr("S&ync Now"), window, shortcut=QKeySequence("F5"))
        self.activity = QAction(tr("Servers and &Moves…"), window)
        self.automatic = QAction(tr("&Automatic Filing…"), window)
        self.add.triggered.connect(lambda: self.edit_account())
        self.sync.triggered.connect(self.watchers.sync_now)
        self.activity.triggered.connect(self.show_activity)
        self.automatic.triggered.connect(lambda: self.show_automatic())
        commands.file_menu.insertSeparator(commands.end_of_sources)
        commands.file_menu.insertActions(commands.end_of_sources, [self.add, self.sync, self.activity])
        commands.folder_menu.addAction(self.automatic)
        self._session.folders_changed.connect(self._enable_commands)
        self._enable_commands()

    def _enable_commands(self) -> None:
        for action in (self.sync, self.activity, self.automatic):
            action.setEnabled(any(account.remote for account in self._session.accounts.values()))
        self.add.setEnabled(not self._session.demo)  # the sample's library is thrown away

    def _extend_settings(self, dialog: SettingsDialog) -> None:
        page = dialog.accounts
        add = Button(tr("Add IMAP Account…"), partial(self.edit_account, None, dialog))
        add.setEnabled(self.add.isEnabled())
        edit = Button(tr("Edit…"), lambda: self.edit_account(page.list.value, dialog))
        page.buttons.insertWidget(0, add)
        page.buttons.insertWidget(page.buttons.count() - 1, edit)
        page.list.moved.connect(lambda account: edit.setEnabled(bool(account and account.remote)))
        page.list.moved.emit(page.list.value)
        self._automatic = AutomaticPage(self._session, self._measurements)
        self._log = AutomaticLog(self._window.context)
        dialog.add_page(self._automatic, tr("Automatic filing"), "spark")
        dialog.add_page(self._log, tr("Filed for you"), "history")

    def _extend_folder_menu(self, folder: Folder, menu: QMenu, actions: list[QAction]) -> None:
        library = self._session.library
        if any(each.id == folder.id for each in eligible_folders(library)):
            is_on = folder.id in automatic_folders(library, folder.account)
            action = QAction(tr("File &Here Automatically…"), menu, checkable=True, checked=is_on)
            action.triggered.connect(lambda: self.show_automatic(folder.id))
            actions.append(action)

    def _announce_filings(self, report: SyncReport) -> None:
        if report.filed and not report.failures:
            text = tr("Filed {messages} automatically", messages=messages(report.filed))
            self._session.notify(text, tr("Show"), self.show_log)
        elif report.skipped:
            text = trn(
                "The server could not deliver {n} message",
                "The server could not deliver {n} messages",
                report.skipped,
            )
            self._session.notify(text, tr("Details"), self.show_activity)

    def _announce_failures(self) -> None:
        """Whichever process sent the move."""
        if failed := failed_moves(self._session.library, after=self._last_failure):
            self._last_failure = failed[-1].id
            text = trn(
                "{n} message moved back. {why}",
                "{n} messages moved back. {why}",
                len(failed),
                why=failed[0].reason,
            )
            self._session.notify(text, tr("Details"), self.show_activity)
