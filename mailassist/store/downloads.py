"""What sync knows about a message beyond where it is."""

from collections.abc import Iterable

from mailassist.store.library import Library, id_list


def with_gmail_id(library: Library, account: int, gmail_id: str) -> int | None:
    message: int | None = library.value(
        "SELECT message FROM gmail_ids WHERE account = ? AND gmail_id = ?", account, gmail_id
    )
    return message


def set_gmail_id(library: Library, account: int, gmail_id: str, message: int) -> None:
    library.db.execute("REPLACE INTO gmail_ids VALUES (?, ?, ?)", (account, gmail_id, message))


def forget_gmail_ids(library: Library, account: int) -> None:
    library.db.execute("DELETE FROM gmail_ids WHERE account = ?", (account,))


def mark_trimmed(library: Library, message: int, whole_size: int) -> None:
    library.db.execute("REPLACE INTO trimmed VALUES (?, ?)", (message, whole_size))


def trimmed_sizes(library: Library, ids: Iterable[int]) -> dict[int, int]:
    """The whole size of each of these messages whose large attachments are still on the server."""
    query = "SELECT message, whole_size FROM trimmed WHERE message IN (SELECT value FROM json_each(?))"
    return dict(library.db.execute(query, (id_list(ids),)))


def any_trimmed(library: Library) -> bool:
    return bool(library.value("SELECT 1 FROM trimmed LIMIT 1"))


def make_whole(library: Library, message: int, raw: bytes) -> None:
    """Its fingerprint stays that of the trimmed form, by which sync recognises it."""
    with library.transaction():
        library.db.execute("UPDATE originals SET raw = ? WHERE message = ?", (raw, message))
        library.db.execute("DELETE FROM trimmed WHERE message = ?", (message,))


def delete_messages(library: Library, ids: Iterable[int]) -> None:
    library.db.execute("DELETE FROM messages WHERE id IN (SELECT value FROM json_each(?))", (id_list(ids),))
