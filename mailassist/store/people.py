"""What the library knows of a sender."""

from mailassist.store.library import Library

_NEWEST = 2000  # of a sender's messages, so that the busiest is as quick as any


def name_and_count(library: Library, address: str) -> tuple[str, int]:
    """The name on their latest message, and how many they sent."""
    name = library.value(
        "SELECT sender_name FROM messages WHERE sender = ? ORDER BY id DESC LIMIT 1", address
    )
    return name or "", library.value("SELECT count(*) FROM messages WHERE sender = ?", address)


def folder_counts(library: Library, address: str, newest: int = _NEWEST) -> list[tuple[int, int]]:
    """The ordinary folders that hold their mail, each with how much, fullest first."""
    return library.db.execute(
        """SELECT folder, count(*)
           FROM (SELECT id FROM messages WHERE sender = ? ORDER BY id DESC LIMIT ?) AS m
           CROSS JOIN placements ON message = m.id JOIN folders ON folders.id = folder
           WHERE role IS NULL GROUP BY folder ORDER BY 2 DESC, folder""",
        (address, newest),
    ).fetchall()
