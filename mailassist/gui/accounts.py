"""Lists, adds, edits, checks and removes accounts."""

from copy import copy
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QPlainTextEdit,
    QWidget,
)

from mailassist.gui.account_form import PASSWORD, AccountForm
from mailassist.gui.calls import Failure, Task
from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import Dialog, confirm, fixed_text, tell
from mailassist.gui.look.lists import Entry, ListPage
from mailassist.gui.look.widgets import Button, label, row
from mailassist.gui.runner import LIBRARY, NETWORK, Job, Then
from mailassist.gui.session import Session
from mailassist.gui.text import messages, tr, trn
from mailassist.gui.watchers import Watchers
from mailassist.log import LOG_NAME, versions
from mailassist.progress import Progress
from mailassist.records import Account, Diagnosis
from mailassist.services.accounts import credentials_for, remove_account, save_account, server_of
from mailassist.services.diagnosis import check_account
from mailassist.services.library import Library
from mailassist.services.servers import (
    Credentials,
    Discovered,
    Server,
    Untrusted,
    find_server,
)
from mailassist.services.sync.events import State


class AccountDialog(Dialog):
    added = Signal(object)  # the new account's id

    def __init__(
        self, parent: QWidget, session: Session, watchers: Watchers, account: Account | None
    ) -> None:
        super().__init__(parent, tr("Edit account") if account else tr("Add an account"), 600)
        self._session, self._watchers, self._account = session, watchers, account and account.id
        self._attempt: Job | None = None
        self._is_holding = False
        self._last_field: QWidget | None = None
        state = watchers.states.get(self._account or 0)
        self._was_signed_out = state is not None and state.state is State.SIGNED_OUT
        self.form = AccountForm()
        if account:
            self.form.show_account(account.name, server_of(session.library, account.id))
        self.waiting, self.problem = label(kind="muted", wrap=True), label(kind="danger", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.found = label(wrap=True)
        self._untrusted = ""  # This is the fingerprint of the certificate that stopped the last attempt.
        self.review = Button(tr("Review the Certificate…"), self._review_certificate)
        self.submit = self.add_buttons("")
        if account:
            self.check = Button(tr("Check…"), lambda: CheckDialog(self, session, watchers, account).open())
            self.buttons.addButton(self.check, QDialogButtonBox.ButtonRole.ResetRole)
        promise = tr("Keep using your usual mail client. Nothing on the server moves until you file it.")
        outcome = (self.waiting, self.found, self.problem, row(self.review, None))
        self.lay_out(label(promise, "muted", wrap=True), 4, self.form, None, *outcome)
        self.form.changed.connect(self._refresh)
        self.form.host.textChanged.connect(self._clear_outcome)
        self.form.port.valueChanged.connect(self._clear_outcome)
        self._refresh()
        self.form.user.setFocus()

    def offer(self, address: str, server: Server) -> None:
        """Fills the form with a known server, and leaves the user to check it and give the secret."""
        self.form.offer(address, server)
        (self.form.password if self.form.method.currentData() == PASSWORD else self.form.client_id).setFocus()

    def accept(self) -> None:
        if self._attempt:
            return
        if self.form.lacks_only_server:
            self._look_up(self.form.user.text().strip())
        elif self.form.is_complete:
            self._save()

    def _look_up(self, address: str) -> None:
        def show(discovered: Discovered) -> None:
            self._attempt = None
            self.form.offer(address, discovered.server)
            text = tr(
                "Found {host} in {source}. No password has been sent: connect if that is your server.",
                host=discovered.server.host,
                source=discovered.source,
            )
            self.found.setText(text)
            self._refresh()
            self.form.host.setFocus()

        waiting = tr("Looking for the server…")
        self._start(lambda library, progress: find_server(address), show, waiting)

    def _save(self) -> None:
        server, secret, ask = self.form.server, self.form.secret, self._watchers.prompts.ask
        name, account = self.form.account_name, self._account
        is_new = bool(secret) or self._was_signed_out

        def save(library: Library, progress: Progress) -> tuple[Account, Credentials] | Untrusted:
            try:
                return save_account(
                    library,
                    name,
                    server,
                    lambda question: secret or ask(question),
                    account=account,
                    new_secret=is_new,
                    progress=progress,
                )
            except Untrusted as error:
                return error

        if not self._is_holding:
            self._is_holding = True
            self._watchers.hold(self._account)
        in_browser = tr("Waiting for you to sign in, in your browser…")
        waiting = in_browser if server.oauth else tr("Connecting to {host}…", host=server.host or name)
        self._start(save, self._finish, waiting)

    def _start(self, task: Task, then: Then, waiting: str) -> None:
        self._last_field = self.focusWidget()  # Disabling the form takes the focus away.
        self._attempt = self._session.runner.run(NETWORK, task, then=then, otherwise=self._explain)
        self.waiting.setText(waiting)
        self._clear_outcome()

    def _clear_outcome(self) -> None:
        self._untrusted = ""
        self.found.clear()
        self.problem.clear()
        self._refresh()

    def _review_certificate(self) -> None:
        fingerprint = self._untrusted

        def trust() -> None:
            self.form.trust(fingerprint)
            self.accept()

        text = tr(
            "Trust it only if this SHA-256 fingerprint is the one that the server’s owner, or your bridge, "
            "shows. Whoever holds the certificate will receive your password.\n\n{first}\n{second}",
            first=fingerprint[:48],
            second=fingerprint[48:],
        )
        title = tr("Trust the certificate of {host}?", host=self.form.server.host)
        confirm(self, title, text, tr("Trust and Connect"), trust)

    def reject(self) -> None:
        if self._attempt:
            self._session.runner.cancel(self._attempt)
        if self._is_holding:
            self._is_holding = False
            self._watchers.release()
        super().reject()

    def _finish(self, saved: tuple[Account, Credentials] | Untrusted) -> None:
        if isinstance(saved, Untrusted):
            self._untrusted = saved.fingerprint
            self._explain(Failure(saved.in_window))
            return
        account, credentials = saved
        self._attempt, self._is_holding = None, False
        self._watchers.release(account.id, credentials)
        if not credentials.is_kept:
            self._session.notify(tr("There is no keyring, so you will be asked to sign in at each start"))
        if self._account is None:
            self.added.emit(account.id)
        super().accept()

    def _explain(self, failure: Failure) -> None:
        self._attempt = None
        if failure.is_bug:
            self._session.failed.emit(failure)
        else:
            self.problem.setText(failure.text)
        self._refresh()
        (self._last_field or self.submit).setFocus()

    def _refresh(self) -> None:
        is_busy = self._attempt is not None
        self.form.setEnabled(not is_busy)
        self.submit.setEnabled(not is_busy and (self.form.is_complete or self.form.lacks_only_server))
        purpose = tr("Save") if self._account else tr("Connect")
        self.submit.setText(tr("Find Server") if self.form.lacks_only_server else purpose)
        self.found.setVisible(bool(self.found.text()))
        self.review.setVisible(bool(self._untrusted))
        self.waiting.setVisible(is_busy)
        self.problem.setVisible(bool(self.problem.text()))
        QTimer.singleShot(0, self, self._fit)

    def _fit(self) -> None:
        """Rows come and go, and wrapped text does not make a window grow by itself."""
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))


class CheckDialog(Dialog):
    """Shows what `account check` does, for the account as it is saved."""

    def __init__(self, parent: QWidget, session: Session, watchers: Watchers, account: Account) -> None:
        super().__init__(parent, tr("Check {account}", account=account.name), 720)
        self._session = session
        self.verdict = label(tr("Checking…"), wrap=True)
        self.report = fixed_text("", tr("Report"))
        self.report.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
        self.report.setMinimumHeight(340)
        path = session.library.folder / LOG_NAME
        log = label(
            tr("It holds no mail and no secret. Nor does the log, {log}.", log=path), "muted", wrap=True
        )
        self.add_buttons(tr("Done"), can_cancel=False)
        self.lay_out(self.verdict, self.report, log)
        held = watchers.credentials.get(account.id)
        credentials = copy(held) or credentials_for(session.library, account.id, watchers.prompts.ask)
        job = session.runner.run(
            NETWORK,
            lambda library, progress: check_account(credentials, progress),
            then=self._show,
            otherwise=self._explain,
        )
        self.finished.connect(lambda _: session.runner.cancel(job))

    def _show(self, found: Diagnosis) -> None:
        self.verdict.setText(found.faults[0] if found.faults else tr("The account works."))
        self.report.setPlainText(f"{versions()}\n{found}")

    def _explain(self, failure: Failure) -> None:
        self.verdict.setText(tr("The check could not be made.") if failure.is_bug else failure.text)
        if failure.is_bug:
            self._session.failed.emit(failure)


class AccountsPage(ListPage):
    def __init__(self, context: Context) -> None:
        explanation = tr("Mail is only ever filed within its own account.")
        super().__init__(tr("Accounts"), explanation, "inbox", tr("No accounts yet"))
        self._session = session = context.session
        add = Button(tr("Add Account…"), context.commands.add_account.trigger)
        add.setEnabled(context.commands.add_account.isEnabled())
        self.buttons.insertWidget(0, add)
        self.edit = self.add_row_button(tr("Edit…"), context.edit_account.emit)
        self.list.moved.connect(self._follow_selection)
        self.remove = self.add_row_button(tr("Remove…"), self._confirm_removal, "danger")
        session.folders_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.show_entries(map(self._entry, self._session.accounts.values()))
        self._follow_selection(self.list.value)

    def _follow_selection(self, account: Account | None) -> None:
        self.edit.setEnabled(bool(account and account.remote))

    def _entry(self, account: Account) -> Entry:
        sizes = [folder.size for folder in self._session.folders.values() if folder.account == account.id]
        detail = trn(
            "{messages} in {n} folder", "{messages} in {n} folders", len(sizes), messages=messages(sum(sizes))
        )
        icon, kind = ("server", tr("Synced")) if account.remote else ("inbox", tr("Imported"))
        return Entry(account, account.name, icon, kind, detail)

    def _confirm_removal(self, account: Account) -> None:
        text = tr(
            "Its mail, its filings and all that was learned from it are deleted from this computer, and "
            "this cannot be undone. Imported files and mail on a server are left alone."
        )
        confirm(
            self,
            tr("Remove {account}?", account=account.name),
            text,
            tr("Remove"),
            partial(self._remove, account),
        )

    def _remove(self, account: Account) -> None:
        session = self._session
        title, window = tr("Removed {account}", account=account.name), self.window().parentWidget()
        session.prepare_removal([account.id])
        session.runner.run(
            LIBRARY,
            remove_account,
            account.id,
            then=lambda notes: tell(window, title, " ".join(notes)) if notes else session.notify(title),
            title=tr("Removing {account}", account=account.name),
            stopped=lambda: session.notify(tr("Stopped. Nothing was removed.")),
            is_atomic=True,
        )
