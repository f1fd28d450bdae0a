"""Asks for a password on behalf of any thread."""

from concurrent.futures import Future

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.widgets import label
from mailassist.gui.text import tr
from mailassist.services.servers import SignInFailed


class PasswordDialog(Dialog):
    def __init__(self, parent: QWidget, question: str) -> None:
        super().__init__(parent, tr("Sign in"))
        self.field = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.field.setAccessibleName(question)
        accept = self.add_buttons(tr("Sign In"))
        accept.setEnabled(False)
        self.field.textChanged.connect(lambda typed: accept.setEnabled(bool(typed)))
        where = tr("It is kept in your system’s keyring or, without one, until this window closes.")
        self.lay_out(label(question, wrap=True), self.field, label(where, "muted", wrap=True))
        self.field.setFocus()


class Prompts(QObject):
    _wanted = Signal(str, object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._waiting: set[Future[str]] = set()
        self._wanted.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def ask(self, question: str) -> str:
        """Waits for the answer, so never on the window's thread."""
        answer: Future[str] = Future()
        self._waiting.add(answer)
        self._wanted.emit(question, answer)
        if not answer.result():
            raise SignInFailed(tr("No password was given. Sign in to sync this account."))
        return answer.result()

    def close(self) -> None:
        for answer in list(self._waiting):
            self._settle(answer, "")

    def _show(self, question: str, answer: Future[str]) -> None:
        if not answer.done():
            dialog = PasswordDialog(self._window, question)
            dialog.finished.connect(
                lambda agreed: self._settle(answer, dialog.field.text() if agreed else "")
            )
            dialog.open()

    def _settle(self, answer: Future[str], secret: str) -> None:
        self._waiting.discard(answer)
        if not answer.done():
            answer.set_result(secret)
