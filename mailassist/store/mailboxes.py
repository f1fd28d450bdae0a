"""The server's side of each folder, and how far it has been read."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mailassist.mail.roles import Role
from mailassist.store.library import Library, id_list


class Mailbox(NamedTuple):
    folder: int
    path: str
    role: Role | None
    name: str
    validity: int | None  # None until it is first opened
    status: tuple[int, ...] | None  # None until it has been read to the end
    gone: bool


def mailboxes_of(library: Library, account: int) -> dict[int, Mailbox]:
    """By folder."""
    rows = library.db.execute(
        """SELECT folder, path, role, name, validity, status, gone
           FROM mailboxes JOIN folders ON id = folder WHERE account = ?""",
        (account,),
    )
    return {
        folder: Mailbox(
            folder, path, role and Role(role), name, validity, status and tuple(json.loads(status)), gone
        )
        for folder, path, role, name, validity, status, gone in rows
    }


def attach(library: Library, folder: int, name: str) -> None:
    library.db.execute(
        """INSERT INTO mailboxes (folder, name) VALUES (?1, ?2)
           ON CONFLICT (folder) DO UPDATE SET name = ?2, gone = 0""",
        (folder, name),
    )


def save_status(library: Library, folder: int, status: Sequence[int]) -> None:
    library.db.execute(
        "UPDATE mailboxes SET status = ? WHERE folder = ? AND validity = ?",
        (json.dumps(status), folder, status[0]),
    )


def renumber(library: Library, folder: int, validity: int | None) -> None:
    """Forgets its UIDs. Its mail stays in view, and is recognised when it is read again."""
    with library.transaction():
        library.db.execute(
            "REPLACE INTO unsettled SELECT message, 1 FROM locations WHERE folder = ?", (folder,)
        )
        _forget_uids(library, folder, validity, gone=False)


def mark_gone(library: Library, folder: int) -> None:
    with library.transaction():
        library.db.execute(
            "INSERT OR IGNORE INTO unsettled SELECT message, 0 FROM locations WHERE folder = ?", (folder,)
        )
        _forget_uids(library, folder, None, gone=True)


def delete_gone(library: Library, account: int) -> None:
    """The folders that the server no longer has, once they are empty and no move needs them."""
    library.db.execute(
        """DELETE FROM folders WHERE account = ? AND size = 0
           AND id IN (SELECT folder FROM mailboxes WHERE gone)
           AND NOT EXISTS (SELECT 1 FROM moves WHERE state IN ('pending', 'started')
                           AND folders.id IN (source, target))""",
        (account,),
    )


def skipped_uids(library: Library, folder: int) -> set[int]:
    return set(library.column("SELECT uid FROM skipped WHERE folder = ?", folder))


def folders_with_skipped(library: Library) -> set[int]:
    return set(library.column("SELECT DISTINCT folder FROM skipped"))


def skip(library: Library, folder: int, uid: int) -> bool:
    """Whether this is the first time."""
    with library.transaction():
        return library.db.execute("INSERT OR IGNORE INTO skipped VALUES (?, ?)", (folder, uid)).rowcount > 0


def unskip(library: Library, folder: int, uids: Iterable[int]) -> None:
    library.db.execute(
        "DELETE FROM skipped WHERE folder = ? AND uid IN (SELECT value FROM json_each(?))",
        (folder, id_list(uids)),
    )


def _forget_uids(library: Library, folder: int, validity: int | None, gone: bool) -> None:
    for table in ("locations", "skipped", "leftovers"):
        library.db.execute(f"DELETE FROM {table} WHERE folder = ?", (folder,))
    library.db.execute(
        "UPDATE mailboxes SET validity = ?, status = NULL, gone = ? WHERE folder = ?",
        (validity, gone, folder),
    )
