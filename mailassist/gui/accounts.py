"""Lists, adds, edits, checks and removes accounts."""

from copy import copy
from functools import partial

from PySide6.QtCore import QStandardPaths, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from mailassist.gui.calls import Failure, Task
from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import Dialog, confirm, fixed_text, tell
from mailassist.gui.look.lists import Entry, ListPage
from mailassist.gui.look.widgets import Button, column, label, panel, row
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
    FOLDER_CHOICES,
    OAUTH_PROVIDERS,
    STARTTLS_PORT,
    TLS_PORT,
    Credentials,
    Discovered,
    Provider,
    Server,
    Untrusted,
    find_server,
    provider_at,
    provider_of,
)
from mailassist.services.sync.events import State

PASSWORD, COMMAND = "password", "command"


class AccountForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.kind = QComboBox()
        self.kind.addItems([tr("On an IMAP server"), tr("In a Maildir on this computer")])
        self.maildir = QLineEdit(placeholderText="~/Maildir")
        self._maildir_row = row(self.maildir, Button(tr("Choose…"), self._choose_maildir))
        self.user = QLineEdit(placeholderText=tr("you@example.org, or your user name"))
        self.method = QComboBox()
        for text, method in (
            (tr("Password"), PASSWORD),
            (tr("A command that prints the password"), COMMAND),
            (tr("Google, in the browser"), "google"),
            (tr("Microsoft, in the browser"), "microsoft"),
        ):
            self.method.addItem(text, method)
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.command = QLineEdit(placeholderText="pass show mail")
        self.client_id = QLineEdit()
        self.client_secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.hint = label(wrap=True)
        self.host = QLineEdit(placeholderText=tr("Leave it empty to have it found"))
        self.port = QSpinBox(minimum=1, maximum=65535, value=TLS_PORT)
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.security = QComboBox()
        self.security.addItems(["TLS", "STARTTLS"])
        self.ca_file = QLineEdit(placeholderText=tr("Only for a private server or a bridge"))
        self._fingerprint = ""
        self._trusted = label(kind="muted")
        self._trusted_box = panel(row(self._trusted, None, Button(tr("Forget"), lambda: self.trust(""))))
        self.folders = QComboBox()
        choices = (tr("Your own mail"), tr("Shared mailboxes too"), tr("Even folders that hold no mail"))
        for text, choice in zip(choices, FOLDER_CHOICES, strict=True):
            self.folders.addItem(text, choice)
        self.name = QLineEdit()
        self._hint_box = panel(column(self.hint, margins=(10, 8, 10, 8)), "note")
        self._token_command = ""  # set on the command line, for an account with OAuth
        self._is_filled_in = True  # the server's fields are still the address's own
        self._lay_out()

        self.user.textChanged.connect(self._follow_address)
        self.host.textEdited.connect(lambda text: setattr(self, "_is_filled_in", not text))
        self.host.textChanged.connect(lambda _: self.trust(""))  # A certificate is trusted for one server.
        self.security.currentIndexChanged.connect(self._follow_security)
        self.method.currentIndexChanged.connect(self._refresh)
        self.kind.currentIndexChanged.connect(self._refresh)
        self.maildir.textChanged.connect(self._refresh)
        self.port.valueChanged.connect(self._refresh)
        for field in (self.user, self.password, self.command, self.client_id, self.client_secret, self.host):
            field.textChanged.connect(self._refresh)
        self._refresh()

    @property
    def is_maildir(self) -> bool:
        return self.kind.currentIndex() == 1

    @property
    def account_name(self) -> str:
        return self.name.text().strip() or (tr("Maildir") if self.is_maildir else self.user.text().strip())

    @property
    def server(self) -> Server:
        if self.is_maildir:
            return Server("", "", maildir=self.maildir.text().strip())
        method = self.method.currentData()
        oauth = method if method in OAUTH_PROVIDERS else ""
        return Server(
            host=self.host.text().strip(),
            user=self.user.text().strip(),
            port=self.port.value(),
            starttls=bool(self.security.currentIndex()),
            ca_file=self.ca_file.text().strip(),
            password_command=self.command.text().strip()
            if method == COMMAND
            else oauth and self._token_command,
            oauth=oauth,
            client_id=self.client_id.text().strip() if oauth else "",
            fingerprint=self._fingerprint,
            folders=self.folders.currentData(),
        )

    @property
    def secret(self) -> str:
        field = {PASSWORD: self.password, "google": self.client_secret}.get(self.method.currentData())
        return field.text() if field else ""

    @property
    def is_complete(self) -> bool:
        """A secret that is left empty is asked for, unless it is already known."""
        server = self.server
        has_method = self.method.currentData() == PASSWORD or server.password_command or server.client_id
        return bool(server.maildir or (server.user and server.host and has_method))

    @property
    def lacks_only_server(self) -> bool:
        return "@" in self.server.user[1:-1] and not self.server.host

    def trust(self, fingerprint: str) -> None:
        self._fingerprint = fingerprint
        self._trusted.setText(tr("Trusted by its fingerprint, {start}…", start=fingerprint[:17]))
        self._refresh()

    def offer(self, address: str, server: Server) -> None:
        """Fills in a server that was found for a new account."""
        self._is_filled_in = False
        self.user.setText(server.user)
        self.name.setText(self.name.text() or (address if address != server.user else ""))
        provider = provider_at(server.host, server.port)
        needs_browser = provider and not provider.takes_password
        self._show_server(server, provider.oauth if provider and needs_browser else self.method.currentData())

    def show_account(self, name: str, server: Server) -> None:
        self._is_filled_in, self._token_command = False, server.oauth and server.password_command
        self.name.setText(name)
        self.kind.setCurrentIndex(bool(server.maildir))
        self.kind.setEnabled(False)
        self.maildir.setText(server.maildir)
        self.user.setText(server.user)
        self.command.setText(server.password_command)
        self.client_id.setText(server.client_id)
        self.ca_file.setText(server.ca_file)
        self._show_server(server, server.oauth or (COMMAND if server.password_command else PASSWORD))
        self.trust(server.fingerprint)
        self.folders.setCurrentIndex(self.folders.findData(server.folders))
        self.password.setPlaceholderText(tr("Unchanged"))
        self.client_secret.setPlaceholderText(tr("Unchanged"))

    def _lay_out(self) -> None:
        self._form = form = QFormLayout(self, verticalSpacing=9, horizontalSpacing=14)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(tr("The mail is"), self.kind)
        form.addRow(tr("Directory"), self._maildir_row)
        form.addRow(tr("Address"), self.user)
        form.addRow(tr("Sign in with"), self.method)
        form.addRow(tr("Password"), self.password)
        form.addRow(tr("Command"), self.command)
        form.addRow(tr("Client ID"), self.client_id)
        form.addRow(tr("Client secret"), self.client_secret)
        form.addRow("", self._hint_box)
        self._server_rows = (
            row(self.host, self.port, self.security),
            row(self.ca_file, Button(tr("Choose…"), self._choose_ca_file)),
        )
        form.addRow(tr("Server"), self._server_rows[0])
        form.addRow(tr("CA file"), self._server_rows[1])
        form.addRow(tr("Certificate"), self._trusted_box)
        form.addRow(tr("Sync"), self.folders)
        form.addRow(tr("Show it as"), self.name)
        for number in range(form.rowCount()):
            if (item := form.itemAt(number, QFormLayout.ItemRole.LabelRole)) and (name := item.widget()):
                name.setContentsMargins(0, 3, 0, 0)  # level with the text in the padded fields
        self.port.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.maildir.setAccessibleName(tr("Directory"))
        self.host.setAccessibleName(tr("Server"))
        self.port.setAccessibleName(tr("Port"))
        self.security.setAccessibleName(tr("Encryption"))
        self.ca_file.setAccessibleName(tr("CA file"))

    def _follow_address(self, address: str) -> None:
        if self._is_filled_in:
            provider = provider_of(address) or Provider("", "", "")
            method = self.method.currentData() if provider.takes_password else provider.oauth
            if method in OAUTH_PROVIDERS and provider.host and method != provider.oauth:
                method = PASSWORD
            self._show_server(Server(provider.host, address, provider.port, provider.starttls), method)

    def _show_server(self, server: Server, method: str) -> None:
        self.host.setText(server.host)
        self.security.setCurrentIndex(server.starttls)
        self.port.setValue(server.port)
        self.method.setCurrentIndex(self.method.findData(method))

    def _follow_security(self, starttls: int) -> None:
        if self.port.value() in (TLS_PORT, STARTTLS_PORT):
            self.port.setValue(STARTTLS_PORT if starttls else TLS_PORT)

    def _refresh(self) -> None:
        method, provider = self.method.currentData(), provider_at(self.host.text().strip(), self.port.value())
        if self.is_maildir:
            method, hint = None, tr("Filing moves its files, as mutt does. mbsync then tells your server.")
        elif method in OAUTH_PROVIDERS:
            hint = tr("Register an application with the provider to get a client ID. The manual shows how.")
        else:
            hint = provider.hint if provider else ""
        self.hint.setText(hint)
        self.name.setPlaceholderText(tr("Maildir") if self.is_maildir else self.user.text().strip())
        self._form.setRowVisible(self._maildir_row, self.is_maildir)
        for fields in self._server_rows:
            self._form.setRowVisible(fields, not self.is_maildir)
        for field, is_shown in (
            *((each, not self.is_maildir) for each in (self.user, self.method, self.folders)),
            (self.password, method == PASSWORD),
            (self.command, method == COMMAND),
            (self.client_id, method in OAUTH_PROVIDERS),
            (self.client_secret, method == "google"),
            (self._hint_box, bool(hint)),
            (self._trusted_box, bool(self._fingerprint) and not self.is_maildir),
        ):
            self._form.setRowVisible(field, is_shown)
        self.changed.emit()

    def _choose_maildir(self) -> None:
        home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
        if path := QFileDialog.getExistingDirectory(self, tr("Choose the Maildir"), home):
            self.maildir.setText(path)

    def _choose_ca_file(self) -> None:
        home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
        if path := QFileDialog.getOpenFileName(self, tr("Choose the CA file"), home)[0]:
            self.ca_file.setText(path)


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
            can_cancel=False,
        )
