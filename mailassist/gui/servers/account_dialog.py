"""Adds or edits an account. It stays open until signing in has worked."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mailassist.gui.dialogs.asking import Dialog
from mailassist.gui.look.widgets import label
from mailassist.gui.servers.account_form import AccountForm
from mailassist.gui.servers.background import Background
from mailassist.gui.servers.watchers import Watchers
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.work.calls import Outcome
from mailassist.records import Account
from mailassist.services.accounts import save_account, server_of
from mailassist.services.sync.events import State


class AccountDialog(Dialog):
    added = Signal(object)  # the new account's id

    def __init__(
        self, parent: QWidget, session: Session, watchers: Watchers, account: Account | None
    ) -> None:
        super().__init__(parent, tr("Edit account") if account else tr("Add an IMAP account"), 600)
        self._session, self._watchers, self._account = session, watchers, account and account.id
        self._attempt: Background | None = None
        self._is_holding = False
        self._last_field: QWidget | None = None
        state = watchers.states.get(self._account or 0)
        self._was_signed_out = state is not None and state.state is State.SIGNED_OUT
        self.form = AccountForm()
        if account:
            self.form.show_account(account.name, server_of(session.library, account.id))
        self.waiting, self.problem = label(kind="muted", wrap=True), label(kind="danger", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.submit = self.add_buttons(tr("Save") if account else tr("Connect"))
        promise = tr("Keep using your usual mail client. Nothing on the server moves until you file it.")
        self.lay_out(label(promise, "muted", wrap=True), 4, self.form, None, self.waiting, self.problem)
        self.form.changed.connect(self._refresh)
        self._refresh()
        self.form.user.setFocus()

    def accept(self) -> None:
        if self._attempt or not self.form.is_complete:
            return
        server, secret, ask = self.form.server, self.form.secret, self._watchers.prompts.ask
        save = partial(
            save_account,
            name=self.form.name.text().strip() or server.user,
            server=server,
            ask=lambda question: secret or ask(question),
            account=self._account,
            new_secret=bool(secret) or self._was_signed_out,
        )
        if not self._is_holding:
            self._is_holding = True
            self._watchers.hold(self._account)
        self._last_field = self.focusWidget()  # disabling the form takes the focus away
        self._attempt = Background(self, self._finish)
        self._attempt.start(self._session.library.folder, save)
        in_browser = tr("Waiting for you to sign in, in your browser…")
        self.waiting.setText(in_browser if server.oauth else tr("Connecting to {host}…", host=server.host))
        self.problem.clear()
        self._refresh()

    def reject(self) -> None:
        if self._attempt:
            self._attempt.cancel()
        if self._is_holding:
            self._is_holding = False
            self._watchers.release()
        super().reject()

    def _finish(self, outcome: Outcome) -> None:
        self._attempt = None
        if outcome.value:
            account, credentials = outcome.value
            self._is_holding = False
            self._watchers.release(account.id, credentials)
            if not credentials.is_kept:
                self._session.notify(tr("There is no keyring, so you will be asked to sign in at each start"))
            if self._account is None:
                self.added.emit(account.id)
            super().accept()
            return
        if outcome.failure and outcome.failure.is_bug:
            self._session.failed.emit(outcome.failure)
        elif outcome.failure:
            self.problem.setText(outcome.failure.text)
        self._refresh()
        (self._last_field or self.submit).setFocus()

    def _refresh(self) -> None:
        is_busy = self._attempt is not None
        self.form.setEnabled(not is_busy)
        self.submit.setEnabled(not is_busy and self.form.is_complete)
        self.waiting.setVisible(is_busy)
        self.problem.setVisible(bool(self.problem.text()))
        QTimer.singleShot(0, self, self._fit)

    def _fit(self) -> None:
        """Rows come and go, and wrapped text does not make a window grow by itself."""
        if layout := self.layout():
            layout.activate()
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))
