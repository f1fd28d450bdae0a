"""The settings of accounts that live on a server."""

import json
import time
from typing import Any

from mailassist.errors import UserError
from mailassist.store.library import Library


def settings_of(library: Library, account: int) -> dict[str, Any]:
    stored = library.value("SELECT settings FROM servers WHERE account = ?", account)
    if stored is None:
        raise UserError("That account is not on a server. `mailassist account list` shows the accounts.")
    return dict(json.loads(stored))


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
