"""Adds, edits and removes accounts."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from mailassist.errors import UserError
from mailassist.progress import Progress, silent
from mailassist.records import Account
from mailassist.sources.imap.credentials import Ask, Credentials, erase_secret, never_ask
from mailassist.sources.imap.providers import provider_at
from mailassist.sources.imap.server import Refused, Server
from mailassist.store import accounts, remote, search
from mailassist.store.accounts import (
    all_accounts,
    clear_preferences,
    delete_account,
    ensure_account,
    erase_copies,
    erase_traces,
)
from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.remote import forget_gmail_ids


def remote_accounts(library: Library) -> list[Account]:
    return [account for account in all_accounts(library) if account.remote]


def server_of(library: Library, account: int) -> Server:
    # An account that was added before there was a choice goes on syncing its shared folders.
    return Server(**{"folders": "shared"} | accounts.settings_of(library, account))


def credentials_for(library: Library, account: int, ask: Ask = never_ask) -> Credentials:
    return Credentials(server_of(library, account), ask)


def save_account(
    library: Library,
    name: str,
    server: Server,
    ask: Ask,
    *,
    account: int | None = None,
    new_secret: bool = False,
    progress: Progress = silent,
) -> tuple[Account, Credentials]:
    """Adds an account, or changes `account`, but only once its inbox has opened.

    The credentials returned are ready for a first sync.
    """
    from mailassist.sources.imap.mailboxes import INBOX_NAME, look, read_layout
    from mailassist.sources.imap.session import Session

    name, server = name.strip(), _checked(server)
    _require_free(library, name, account)
    before = server_of(library, account) if account else None
    entry = before.keyring_entry if before else f"{server.user} ({secrets.token_hex(4)})"
    # A stored secret is never offered to another server or user.
    same_door = before is not None and _door(before) == _door(server)
    credentials = Credentials(
        replace(server, keyring_entry=entry), ask, use_keyring=same_door and not new_secret
    )
    with Session(credentials, keeps_secret=False) as session:
        session.connect()
        try:
            read_layout(session)
            look(session, INBOX_NAME)
        except Refused as error:
            raise UserError(
                f"Signing in to {server.host} worked, but the inbox does not open. {error} "
                "Check that IMAP is turned on for this mailbox, or try again later."
            ) from error
    progress("Saving", 0, 0)
    if (
        account
        and before
        and (before.host, before.port, before.user) != (server.host, server.port, server.user)
    ):
        # Another server's UIDs could match by chance, and a move would then take the wrong message.
        with account_lock(library, account, progress), library.transaction():
            for mailbox in remote.mailboxes_of(library, account).values():
                remote.renumber(library, mailbox.folder, None)
            forget_gmail_ids(library, account)
            accounts.save_settings(library, account, name, asdict(credentials.server))
    with library.transaction():
        _require_free(library, name, account)
        account = account or ensure_account(library, name, remote=True).id
        accounts.save_settings(library, account, name, asdict(credentials.server))
    if before and not before.password_command and (server.password_command or not same_door):
        forget_secret(before)
    credentials.keep()
    return Account(account, name, remote=True), credentials


@contextmanager
def account_lock(library: Library, account: int, progress: Progress = silent) -> Iterator[None]:
    """One process at a time talks to an account's server, or two would send the same move."""
    lock = FileLock(library.folder / f"account-{account}.lock", mode=0o600)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.3)
        except Timeout:
            progress("Waiting for another sync to finish", 0, 0)
    try:
        yield
    finally:
        lock.release()


def forget_secret(server: Server) -> None:
    erase_secret(server.keyring_entry)


def _door(server: Server) -> tuple[str, ...]:
    return server.host, server.user, server.oauth, server.client_id


def _checked(server: Server) -> Server:
    host, user = server.host.strip().lower(), server.user.strip()
    if not user or not user.isprintable():
        raise UserError("An account needs a user name, usually your address.")
    if not host or any(mark in host for mark in " /@") or host.count(":") == 1:
        raise UserError("Give the server's name alone, such as imap.example.org, and its port apart.")
    provider = provider_at(host, server.port)
    if provider and not provider.takes_password and not server.oauth:
        raise UserError(provider.hint)
    if server.oauth and not server.client_id.strip() and not server.password_command:
        raise UserError(
            "A browser sign-in needs your own client ID. The manual says how to get one.",
            command="Give it with --client-id.",
        )
    ca_file = str(Path(server.ca_file).expanduser().absolute()) if server.ca_file else ""
    return replace(server, host=host, user=user, ca_file=ca_file, client_id=server.client_id.strip())


def _require_free(library: Library, name: str, account: int | None) -> None:
    if not name or not name.isprintable():
        raise UserError("An account needs a name.")
    if any(other.name == name and other.id != account for other in all_accounts(library)):
        raise UserError(
            f"There is already an account called {name!r}. Choose another name, or edit that one."
        )


def remove_account(library: Library, account: int, progress: Progress = silent) -> None:
    """Imported files and servers are left alone."""
    remote = any(each.id == account for each in remote_accounts(library))
    server = server_of(library, account) if remote else None
    with account_lock(library, account, progress), library.transaction():
        delete_account(library, account)
        progress("Removing the account", 0, 0)
        erase_copies(library)  # before the commit, after which a crash would leave no way to ask again
    if server and not server.password_command:
        forget_secret(server)
    search.purge(library, progress)
    erase_traces(library)


def erase_everything(library: Library, progress: Progress = silent) -> None:
    """Imported files and servers are left alone."""
    folders = all_folders(library)
    sizes = {a.id: sum(f.size for f in folders if f.account == a.id) for a in all_accounts(library)}
    # Largest last, since removing the last account needs no search of the index.
    for account in sorted(sizes, key=lambda account: sizes[account]):
        remove_account(library, account, progress)
    clear_preferences(library)
    erase_traces(library)
