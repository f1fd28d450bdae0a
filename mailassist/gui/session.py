"""What every part of the window shares: the library, its runner, news of changes, and its upkeep."""

import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, QObject, QTimer, Signal

from mailassist.gui.calls import Failure, Task, forget_models, suggest
from mailassist.gui.runner import (
    EXPLORE,
    FIND,
    LIBRARY,
    MODEL,
    UPKEEP,
    WRITE,
    Job,
    Otherwise,
    Runner,
    Then,
)
from mailassist.gui.text import tr
from mailassist.log import start_log
from mailassist.records import Account, Folder, Role, Summary
from mailassist.services.library import (
    Library,
    all_accounts,
    all_folders,
    data_version,
    has_untagged,
    last_change,
    last_id,
    pins,
)
from mailassist.services.tags import update_tags
from mailassist.services.training import is_stale, last_trained, train

_POLL_MS = 500

_QUIET_MS = 5000


class Notice(NamedTuple):
    text: str
    button: str = ""
    action: Callable[[], object] | None = None


class Session(QObject):
    changed = Signal()  # anything was written, by any thread or process
    folders_changed = Signal()  # accounts, folders or their sizes
    mail_changed = Signal()  # a message arrived, moved or went
    rules_changed = Signal()  # folders, roles, exclusions or pins: what may be suggested
    trained = Signal()  # by any process
    tags_changed = Signal()
    removing = Signal(object)  # the ids of accounts that are about to go
    closing = Signal()
    noticed = Signal(object)  # a Notice
    failed = Signal(object)  # a Failure

    def __init__(self, folder: Path, *, demo: bool = False) -> None:
        # Without a parent, Python's collector could destroy it on a worker's thread, which crashes Qt.
        super().__init__(QCoreApplication.instance())
        self.demo = demo
        start_log(folder)
        self.library = Library(folder)  # for quick reads only: a write could wait for an import
        self.runner = Runner(folder, self)
        self.runner.failed.connect(self.failed)
        self.runner.ended.connect(self.check)
        self.runner.ended.connect(lambda job: self.check_training() if job.lane.long else None)
        self.trained.connect(self._forget_models)

        self.accounts: dict[int, Account] = {}
        self.folders: dict[int, Folder] = {}
        self.pins: dict[tuple[int, str], int] = {}
        self._version = self._last_change = -1
        self._rules: object = None
        self.trained_at = last_trained(self.library)
        self._today = date.today()
        self._closed = False
        self.check()
        self.wake_model()
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self.check)
        self._poll.timeout.connect(self.check_training)
        self._poll.timeout.connect(self._check_date)
        self._poll.start()

    @property
    def inboxes(self) -> list[Folder]:
        return [folder for folder in self.folders.values() if folder.role is Role.INBOX]

    def is_unfiled(self, message: Summary) -> bool:
        roles = {self.folders[folder].role for folder in message.folders if folder in self.folders}
        return Role.INBOX in roles or roles == {Role.ALL}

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
        self,
        task: Task,
        *arguments: object,
        then: Then | None = None,
        otherwise: Otherwise | None = None,
        stopped: Callable[[], object] | None = None,
        title: str = "",
    ) -> None:
        """Changes the library, in the order asked. `then` sees the session as it is afterwards."""

        def written(result: object) -> None:
            self.check()
            if then:
                then(result)

        def refused(failure: Failure) -> None:
            self.check()
            (otherwise or self.failed.emit)(failure)

        self.runner.run(
            WRITE, task, *arguments, then=written, otherwise=refused, stopped=stopped, title=title
        )

    def wake_model(self) -> None:
        """Has the model load ahead of its first use: at launch, and when the user comes back."""
        self.runner.used_at = time.monotonic()
        if self.accounts and not self._closed and not self.runner.is_awake(MODEL):
            self.runner.run(MODEL, suggest, [last_id(self.library)], otherwise=lambda _: None, key="wake")

    def note_use(self) -> None:
        """Keeps the models loaded, and has imports and syncs give way."""
        self.runner.used_at = time.monotonic()
        self.library.note_use()

    def remember(self, key: str, value: object) -> None:
        self.write(Library.set_setting, key, value)

    def prepare_removal(self, accounts: list[int]) -> None:
        self.runner.cancel_all()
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

    def check_training(self) -> None:
        """Looks for a new training, which writes files and so changes nothing that `check` sees."""
        if not self._closed and (when := last_trained(self.library)) != self.trained_at:
            self.trained_at = when
            if when:
                self.trained.emit()

    def _check_date(self) -> None:
        """Keep ends at midnight, though nothing is written then."""
        if self._today != (today := date.today()):
            self._today = today
            self.mail_changed.emit()
            self.changed.emit()

    def _forget_models(self) -> None:
        if self.runner.is_awake(EXPLORE):
            self.runner.run(EXPLORE, forget_models, urgent=True)

    def close(self) -> None:
        self._closed = True
        self._poll.stop()
        self.closing.emit()
        self.runner.close()
        self.library.close()
        self.deleteLater()


class Upkeep(QObject):
    """Trains and tags in the background whenever enough has changed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._runner = session, session.runner
        self._wanted = True  # This ends when the user cancels a run, or it fails.
        self._soon = QTimer(self, interval=_QUIET_MS, singleShot=True)
        self._soon.timeout.connect(self.look)
        session.mail_changed.connect(self._soon.start)
        session.tags_changed.connect(self._soon.start)
        self._runner.added.connect(self._give_way)
        self._runner.ended.connect(self._resume)

    def look(self) -> None:
        self._runner.run(FIND, _due, then=self._act)

    def train_now(self) -> None:
        if not any(job.task is train and not job.cancelled for job in self._runner.jobs):
            self._stop()
            self._start(tr("Training"), train, self._session.check_training)

    def _act(self, due: Task | None) -> None:
        if not self._wanted or self._runner.in_lane(UPKEEP) or self._runner.in_lane(LIBRARY):
            return
        if due is train:
            self.train_now()
        elif due:
            self._start(tr("Tagging"), due, self._session.tags_changed.emit)

    def _start(self, title: str, task: Task, done: Callable[[], object]) -> None:
        def finish(_: object) -> None:
            self._wanted = True
            done()

        self._wanted = False
        self._runner.run(UPKEEP, task, then=finish, title=title, can_pause=True)

    def _stop(self) -> None:
        for job in self._runner.in_lane(UPKEEP):
            self._runner.cancel(job)

    def _give_way(self, job: Job) -> None:
        if job.lane == LIBRARY:
            self._stop()

    def _resume(self, job: Job) -> None:
        if job.lane == LIBRARY:
            self._wanted = True
        if job.lane in (LIBRARY, UPKEEP):
            self.look()


def _due(library: Library) -> Task | None:
    return train if is_stale(library) else update_tags if has_untagged(library) else None
