"""Adds, edits and removes accounts."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from mailassist.errors import UserError
from mailassist.log import erase_log
from mailassist.progress import Cancelled, Progress, silent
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
from mailassist.store.library import Library
from mailassist.store.remote import forget_gmail_ids

_NOT_ERASED = (
    "The keyring did not erase its secret. Unlock the keyring, and delete mailassist's entry {entry!r}."
)


def remote_accounts(library: Library) -> list[Account]:
    return [account for account in all_accounts(library) if account.remote]


def server_of(library: Library, account: int) -> Server:
    return Server(**accounts.settings_of(library, account))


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
    name, server = (
        name.strip(),
        _checked_maildir(library, server, account) if server.maildir else _checked(server),
    )
    _require_free(library, name, account)
    before = server_of(library, account) if account else None
    if before and bool(before.maildir) != bool(server.maildir):
        raise UserError("An account cannot change between a server and a Maildir. Add another account.")
    entry = before.keyring_entry if before else f"{server.user} ({secrets.token_hex(4)})"
    # A stored secret is never offered to another server or user.
    same_door = before is not None and _door(before) == _door(server)
    credentials = Credentials(
        replace(server, keyring_entry=entry), ask, use_keyring=same_door and not new_secret
    )
    (_open_maildir if server.maildir else _open_inbox)(credentials)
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
    is_obsolete = before and not before.password_command and (server.password_command or not same_door)
    is_left = is_obsolete and erase_secret(entry) is False
    credentials.keep()
    if is_left and (server.password_command or not credentials.is_kept):
        raise UserError(f"{name} is saved. {_NOT_ERASED.format(entry=entry)}")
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


def _open_inbox(credentials: Credentials) -> None:
    # imapclient would slow the start of the commands that talk to no server.
    from mailassist.sources.imap.mailboxes import INBOX_NAME, read_layout
    from mailassist.sources.imap.session import ImapSession

    with ImapSession(credentials, keeps_secret=False) as session:
        try:
            read_layout(session)
            if size := session.open(INBOX_NAME).size:
                session.search(size)
        except Refused as error:
            raise UserError(
                f"Signing in to {credentials.server.host} worked, but the inbox does not open. {error} "
                "Check that IMAP is turned on for this mailbox, or try again later."
            ) from error


def _open_maildir(credentials: Credentials) -> None:
    # It borrows IMAP's terms, and so is as slow to import.
    from mailassist.sources.live_maildir import INBOX_NAME, Maildir

    maildir = Maildir(credentials.server)
    maildir.connect()
    maildir.look(INBOX_NAME)


def _checked_maildir(library: Library, server: Server, account: int | None) -> Server:
    path = Path(server.maildir).expanduser().resolve()
    for other in remote_accounts(library):
        if other.id != account and server_of(library, other.id).maildir == str(path):
            raise UserError(f"The account {other.name!r} already uses {path}.")
    return Server("", "", maildir=str(path))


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
    server = replace(server, host=host, user=user, ca_file=ca_file, client_id=server.client_id.strip())
    # OpenSSL prints "sha256 Fingerprint=" before it.
    digits = re.sub(r"^.*=|^sha-?256:|[\s:]", "", server.fingerprint.lower())
    if server.fingerprint and not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise UserError("A fingerprint is the 64 hexadecimal digits of a certificate's SHA-256 hash.")
    return replace(server, fingerprint=bytes.fromhex(digits).hex(":").upper())


def _require_free(library: Library, name: str, account: int | None) -> None:
    if not name or not name.isprintable():
        raise UserError("An account needs a name.")
    if any(other.name == name and other.id != account for other in all_accounts(library)):
        raise UserError(
            f"There is already an account called {name!r}. Choose another name, or edit that one."
        )


def remove_account(library: Library, account: int, progress: Progress = silent) -> list[str]:
    """Leaves imported files and servers alone. It returns notes, and raises if anything remains."""
    return _remove(library, [account], progress)


def erase_everything(library: Library, progress: Progress = silent) -> list[str]:
    """Removes every account, as `remove_account` does, and the user's settings."""
    return _remove(library, [each.id for each in all_accounts(library)], progress, with_settings=True)


def _remove(library: Library, ids: list[int], progress: Progress, with_settings: bool = False) -> list[str]:
    """It can be cancelled until the first account has gone. Stopping later would leave traces of its mail."""
    notes, faults, is_too_late = [], [], False

    def report(stage: str, done: int, total: int) -> None:
        with suppress(Cancelled) if is_too_late else nullcontext():
            progress(stage, done, total)

    for account in ids:
        is_remote = any(each.id == account for each in remote_accounts(library))
        server = server_of(library, account) if is_remote else None
        with account_lock(library, account, report), library.transaction():
            delete_account(library, account, report)
            erase_copies(library)  # After the commit, a crash would leave no way to ask for this again.
        is_too_late = True
        if server and not server.password_command and not server.maildir:
            is_erased, entry = erase_secret(server.keyring_entry), server.keyring_entry
            if is_erased is None:
                notes.append(f"No keyring answered. If one holds mailassist's entry {entry!r}, delete it.")
            elif not is_erased:
                faults.append(_NOT_ERASED.format(entry=entry))
    if with_settings:
        clear_preferences(library)
    try:
        erase_log(library.folder)
        with library.explained():
            search.purge(library, report)
        report("Rewriting the library", 0, 0)
        erase_traces(library)
    except (UserError, OSError) as error:
        reason = error.in_window if isinstance(error, UserError) else f"{error.strerror}."
        faults.append(f"Traces of its mail remain in the library's folder. {reason}")
    if faults:
        raise UserError(" ".join(["The account is removed.", *faults, *notes]))
    return notes
