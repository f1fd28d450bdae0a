"""An account's fields. The address fills in the rest, until the user changes them."""

from PySide6.QtCore import QStandardPaths, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QSizePolicy, QSpinBox, QWidget

from mailassist.gui.look.widgets import Button, column, label, panel, row
from mailassist.gui.text import tr
from mailassist.services.servers import (
    OAUTH_PROVIDERS,
    STARTTLS_PORT,
    TLS_PORT,
    Provider,
    Server,
    provider_at,
    provider_of,
)

PASSWORD, COMMAND = "password", "command"


class AccountForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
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
        self.host = QLineEdit(placeholderText="imap.example.org")
        self.port = QSpinBox(minimum=1, maximum=65535, value=TLS_PORT)
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.security = QComboBox()
        self.security.addItems(["TLS", "STARTTLS"])
        self.ca_file = QLineEdit(placeholderText=tr("Only for a private server or a bridge"))
        self.name = QLineEdit()
        self._hint_box = panel(column(self.hint, margins=(10, 8, 10, 8)), "note")
        self._token_command = ""  # set on the command line, for an account with OAuth
        self._is_filled_in = True  # the server's fields are still the address's own
        self._lay_out()

        self.user.textChanged.connect(self._follow_address)
        self.host.textEdited.connect(lambda text: setattr(self, "_is_filled_in", not text))
        self.security.currentIndexChanged.connect(self._follow_security)
        self.method.currentIndexChanged.connect(self._refresh)
        self.port.valueChanged.connect(self._refresh)
        for field in (self.user, self.password, self.command, self.client_id, self.client_secret, self.host):
            field.textChanged.connect(self._refresh)
        self._refresh()

    @property
    def server(self) -> Server:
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
        return bool(server.user and server.host and has_method)

    def show_account(self, name: str, server: Server) -> None:
        self._is_filled_in, self._token_command = False, server.oauth and server.password_command
        self.name.setText(name)
        self.user.setText(server.user)
        self.command.setText(server.password_command)
        self.client_id.setText(server.client_id)
        self.ca_file.setText(server.ca_file)
        self._show_server(server, server.oauth or (COMMAND if server.password_command else PASSWORD))
        self.password.setPlaceholderText(tr("Unchanged"))
        self.client_secret.setPlaceholderText(tr("Unchanged"))

    def _lay_out(self) -> None:
        self._form = form = QFormLayout(self, verticalSpacing=9, horizontalSpacing=14)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(tr("Address"), self.user)
        form.addRow(tr("Sign in with"), self.method)
        form.addRow(tr("Password"), self.password)
        form.addRow(tr("Command"), self.command)
        form.addRow(tr("Client ID"), self.client_id)
        form.addRow(tr("Client secret"), self.client_secret)
        form.addRow("", self._hint_box)
        form.addRow(tr("Server"), row(self.host, self.port, self.security))
        form.addRow(tr("CA file"), row(self.ca_file, Button(tr("Choose…"), self._choose_ca_file)))
        form.addRow(tr("Show it as"), self.name)
        for number in range(form.rowCount()):
            if (item := form.itemAt(number, QFormLayout.ItemRole.LabelRole)) and (name := item.widget()):
                name.setContentsMargins(0, 3, 0, 0)  # level with the text in the padded fields
        self.port.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.host.setAccessibleName(tr("Server"))
        self.port.setAccessibleName(tr("Port"))
        self.security.setAccessibleName(tr("Encryption"))
        self.ca_file.setAccessibleName(tr("CA file"))

    def _follow_address(self, address: str) -> None:
        self.name.setPlaceholderText(address.strip())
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
        if method in OAUTH_PROVIDERS:
            hint = tr("Register an application with the provider to get a client ID. The manual shows how.")
        else:
            hint = provider.hint if provider else ""
        self.hint.setText(hint)
        for field, is_shown in (
            (self.password, method == PASSWORD),
            (self.command, method == COMMAND),
            (self.client_id, method in OAUTH_PROVIDERS),
            (self.client_secret, method == "google"),
            (self._hint_box, bool(hint)),
        ):
            self._form.setRowVisible(field, is_shown)
        self.changed.emit()

    def _choose_ca_file(self) -> None:
        home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.HomeLocation)
        if path := QFileDialog.getOpenFileName(self, tr("Choose the CA file"), home)[0]:
            self.ca_file.setText(path)
