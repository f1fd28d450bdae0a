"""Accounts, each a separate set of mail and folders, and the settings of those on a server."""

import json
import secrets
import shutil
import time
from typing import Any

from mailassist.errors import UserError
from mailassist.progress import Progress
from mailassist.records import Account
from mailassist.store.gone import delete_empty_batches
from mailassist.store.library import REPAIRING, Library, id_list

_DELETED_AT_ONCE = 2000


def all_accounts(library: Library) -> list[Account]:
    rows = library.db.execute("SELECT id, name, remote FROM accounts ORDER BY id")
    return [Account(account, name, bool(remote)) for account, name, remote in rows]


def account_named(library: Library, name: str) -> Account:
    accounts = all_accounts(library)
    for account in accounts:
        if account.name == name:
            return account
    known = ", ".join(account.name for account in accounts) or "none yet"
    raise UserError(f"There is no account called {name!r}. Accounts: {known}.")


def account_id(library: Library, name: str | None) -> int | None:
    """For an --account that may have been left out."""
    return account_named(library, name).id if name else None


def ensure_account(library: Library, name: str, *, remote: bool = False) -> Account:
    if not name.strip():
        raise UserError("An account needs a name.")
    with library.transaction():
        library.db.execute("INSERT OR IGNORE INTO accounts (name, remote) VALUES (?, ?)", (name, remote))
        return account_named(library, name)


def delete_account(library: Library, account: int, progress: Progress) -> None:
    """Its rows go, and the models that learned from them. The caller rebuilds the search index."""
    with library.transaction():
        ids = sorted(library.column("SELECT id FROM messages WHERE account = ?", account))
        for start in range(0, len(ids) + 1, _DELETED_AT_ONCE):
            progress("Removing the account", start, len(ids))
            some = id_list(ids[start : start + _DELETED_AT_ONCE])
            library.db.execute("DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?))", (some,))
        library.db.execute("DELETE FROM accounts WHERE id = ?", (account,))
        delete_empty_batches(library)
        library.set_setting("cache_mark", secrets.token_hex(8))


def erase_copies(library: Library) -> None:
    """Deletes the models, backups and damaged files, which hold mail too."""
    for directory in ("models", REPAIRING):
        shutil.rmtree(library.folder / directory, ignore_errors=True)
    for pattern in ("library-format-*.backup*", "library-damaged-*"):
        for copy in library.folder.glob(pattern):
            copy.unlink()


def erase_traces(library: Library) -> None:
    """Rewrites the file, since deleted mail lingers in the write-ahead log and in the slack of pages."""
    erase_copies(library)  # a model may have been saved during the removal
    with library.explained():
        library.db.execute("VACUUM")
        if library.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise UserError("Another program is reading the library. They go when it is closed.")
    if left := next((library.folder / "models").rglob("*.npz"), None):
        raise UserError(f"Delete the models in {left.parent}.")


def settings_of(library: Library, account: int) -> dict[str, Any]:
    stored = library.value("SELECT settings FROM servers WHERE account = ?", account)
    if stored is None:
        raise UserError(
            "That account is not on a server.", command="`mailassist account list` shows the accounts."
        )
    settings: dict[str, Any] = json.loads(stored)
    if "host" in settings:  # An account from before there was a choice goes on syncing shared folders.
        settings.setdefault("folders", "shared")
    return settings


def save_settings(library: Library, account: int, name: str, settings: dict[str, Any]) -> None:
    with library.transaction():
        library.db.execute("UPDATE accounts SET name = ? WHERE id = ?", (name, account))
        library.db.execute(
            """INSERT INTO servers (account, settings) VALUES (?1, ?2)
               ON CONFLICT (account) DO UPDATE SET settings = ?2""",
            (account, json.dumps(settings)),
        )


def delimiter_of(library: Library, account: int) -> str:
    """Empty for local accounts, and before the first sync."""
    return library.value("SELECT delimiter FROM servers WHERE account = ?", account) or ""


def set_delimiter(library: Library, account: int, delimiter: str) -> None:
    if delimiter != delimiter_of(library, account):
        with library.transaction():
            library.db.execute("UPDATE servers SET delimiter = ? WHERE account = ?", (delimiter, account))


def synced_at(library: Library, account: int) -> int | None:
    """When a sync last ran to its end."""
    moment: int | None = library.value("SELECT synced_at FROM servers WHERE account = ?", account)
    return moment


def mark_synced(library: Library, account: int) -> None:
    with library.transaction():
        library.db.execute("UPDATE servers SET synced_at = ? WHERE account = ?", (int(time.time()), account))


def clear_preferences(library: Library) -> None:
    with library.transaction():
        library.db.execute("DELETE FROM tag_renames")
        library.db.execute("DELETE FROM banned_tags")
        library.db.execute("DELETE FROM settings WHERE key LIKE 'window.%'")
