"""The accounts, and removing one."""

from functools import partial

from mailassist.gui.dialogs.asking import confirm
from mailassist.gui.look.rows import Entry
from mailassist.gui.session import Session
from mailassist.gui.settings.listing import ListPage
from mailassist.gui.text import messages, tr, trn
from mailassist.gui.upkeep import LIBRARY_LANE
from mailassist.gui.work import tasks
from mailassist.records import Account


class AccountsPage(ListPage):
    def __init__(self, session: Session) -> None:
        explanation = tr("Mail is only ever filed within its own account.")
        super().__init__(tr("Accounts"), explanation, "inbox", tr("No accounts yet"))
        self._session = session
        self.remove = self.add_row_button(tr("Remove…"), self._confirm_removal, "danger")
        session.folders_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.show_entries(map(self._entry, self._session.accounts.values()))

    def _entry(self, account: Account) -> Entry:
        sizes = [folder.size for folder in self._session.folders.values() if folder.account == account.id]
        detail = trn(
            "{messages} in {n} folder", "{messages} in {n} folders", len(sizes), messages=messages(sum(sizes))
        )
        icon, kind = ("server", tr("IMAP")) if account.remote else ("inbox", tr("Imported"))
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
        session.prepare_removal([account.id])
        session.jobs.start(
            tr("Removing {account}", account=account.name),
            tasks.remove_account,
            account.id,
            then=lambda _: session.notify(tr("Removed {account}", account=account.name)),
            lane=LIBRARY_LANE,
            can_cancel=False,
        )
