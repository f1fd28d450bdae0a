"""What every part of the window shares: the library, its workers, and news of changes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from mailassist.gui.work import tasks
from mailassist.gui.work.calls import Caller, Failure, Task, forget_models
from mailassist.gui.work.child import ChildCaller
from mailassist.gui.work.jobs import Jobs
from mailassist.gui.work.worker import Otherwise, Then, Worker
from mailassist.records import Account, Folder, Role
from mailassist.services.library import (
    Library,
    all_accounts,
    all_folders,
    data_version,
    last_change,
    last_id,
    pins,
)

_POLL_MS = 500


class Notice(NamedTuple):
    text: str
    button: str = ""
    action: Callable[[], object] | None = None


class Session(QObject):
    changed = Signal()  # anything was written, by any thread or process
    folders_changed = Signal()  # accounts, folders or their sizes
    mail_changed = Signal()  # a message arrived, moved or went
    rules_changed = Signal()  # folders, roles, exclusions or pins: what may be suggested
    trained = Signal()
    tags_changed = Signal()
    removing = Signal(object)  # the ids of accounts that are about to go
    closing = Signal()
    noticed = Signal(object)  # a Notice
    failed = Signal(object)  # a Failure

    def __init__(self, folder: Path, *, demo: bool = False, models_in_child: bool = True) -> None:
        super().__init__()
        self.demo = demo
        self.library = Library(folder)  # for quick reads only: a write could wait for an import
        self.writer = Worker(Caller(folder), self)
        self.finder = Worker(Caller(folder), self)  # lists and searches
        self.viewer = Worker(Caller(folder), self)  # the open message
        models = ChildCaller if models_in_child else Caller
        self.adviser = Worker(models(folder), self)  # suggestions
        self.explorer = Worker(models(folder), self)  # similar messages and people
        self.jobs = Jobs(folder, self)
        for source in (self.writer, self.finder, self.viewer, self.adviser, self.explorer, self.jobs):
            source.failed.connect(self.failed)
        self.jobs.ended.connect(self.check)
        self.trained.connect(self._forget_models)

        self.accounts: dict[int, Account] = {}
        self.folders: dict[int, Folder] = {}
        self.pins: dict[tuple[int, str], int] = {}
        self._version = self._last_change = -1
        self._rules: object = None
        self._closed = False
        self.check()
        if self.accounts:  # the model loads while the window is being built
            self.adviser.ask(tasks.suggest, [last_id(self.library)], otherwise=lambda _: None)
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self.check)
        self._poll.start()

    @property
    def inboxes(self) -> list[Folder]:
        return [folder for folder in self.folders.values() if folder.role is Role.INBOX]

    def path(self, folder: int) -> str:
        return self.folders[folder].path if folder in self.folders else ""

    def account_note(self, folder: int) -> str:
        """Its account's name, where there are several to tell apart."""
        if len(self.accounts) < 2 or folder not in self.folders:
            return ""
        return self.accounts[self.folders[folder].account].name

    def notify(self, text: str, button: str = "", action: Callable[[], object] | None = None) -> None:
        self.noticed.emit(Notice(text, button, action))

    def write(
        self, task: Task, *arguments: object, then: Then | None = None, otherwise: Otherwise | None = None
    ) -> None:
        """Changes the library, in the order asked. `then` sees the session as it is afterwards."""

        def written(result: object) -> None:
            self.check()
            if then:
                then(result)

        def refused(failure: Failure) -> None:
            self.check()
            (otherwise or self.failed.emit)(failure)

        self.writer.ask(task, *arguments, then=written, otherwise=refused)

    def remember(self, key: str, value: object) -> None:
        self.write(Library.set_setting, key, value)

    def prepare_removal(self, accounts: list[int]) -> None:
        self.jobs.cancel_all()
        self._forget_models()
        self.removing.emit(accounts)

    def check(self) -> None:
        """Announces whatever has changed since the last look."""
        if self._closed or (version := data_version(self.library)) == self._version:
            return
        self._version = version
        before = (self.accounts, self.folders), self._rules, self._last_change
        self._last_change = last_change(self.library)
        self.folders = {folder.id: folder for folder in all_folders(self.library)}
        self.accounts = {account.id: account for account in all_accounts(self.library)}
        self.pins = pins(self.library)
        self._rules = self.pins, [(f.id, f.path, f.role, f.excluded) for f in self.folders.values()]
        after = (self.accounts, self.folders), self._rules, self._last_change
        signals = self.folders_changed, self.rules_changed, self.mail_changed
        for signal, old, new in zip(signals, before, after, strict=True):
            if old != new:
                signal.emit()
        self.changed.emit()

    def _forget_models(self) -> None:
        for worker in (self.viewer, self.explorer):
            if worker.started:
                worker.ask(forget_models, urgent=True)

    def close(self) -> None:
        self._closed = True
        self._poll.stop()
        self.closing.emit()
        self.jobs.close()
        for worker in (self.finder, self.viewer, self.adviser, self.explorer):
            worker.close()
        self.writer.close(finish=True)
        self.library.close()
