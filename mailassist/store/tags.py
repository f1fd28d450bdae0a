"""Each message's tags, and the user's changes to them. Writes need the caller's transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from mailassist.store.library import Library, id_list
from mailassist.store.mail import original_or_empty

Shown = Mapping[str, Sequence[str]]  # a message's tags, best first, with the words that led to each


def shown(library: Library, message: int) -> Shown:
    rows = library.db.execute(
        "SELECT tag, because FROM message_tags WHERE message = ? AND rank NOT NULL ORDER BY rank", (message,)
    )
    return {tag: because.splitlines() for tag, because in rows}


def save(library: Library, message: int, tags: Shown, inherited: Iterable[str]) -> None:
    """Does nothing for a message that has been deleted."""
    rows: list[tuple[str, int | None, str, int]] = [(tag, None, "", message) for tag in inherited]
    rows += [(tag, rank, "\n".join(because), message) for rank, (tag, because) in enumerate(tags.items())]
    library.db.execute("DELETE FROM message_tags WHERE message = ?", (message,))
    library.db.executemany(
        "INSERT INTO message_tags SELECT id, ?, date, ?, ? FROM messages WHERE id = ?", rows
    )


def sizes(library: Library) -> dict[str, int]:
    return dict(library.db.execute("SELECT tag, size FROM tag_sizes"))


def ids_with(library: Library, tag: str) -> list[int]:
    """Newest first."""
    return library.column(
        "SELECT message FROM message_tags WHERE tag = ? ORDER BY date DESC, message DESC", tag
    )


def is_tagged(library: Library, message: int) -> bool:
    return bool(library.value("SELECT 1 FROM tagged WHERE message = ?", message))


def tagged_count(library: Library) -> int:
    return library.value("SELECT count(*) FROM tagged")


def untagged_ids(library: Library) -> list[int]:
    """Newest first."""
    if library.value("SELECT (SELECT count(*) FROM messages) = (SELECT count(*) FROM tagged)"):
        return []
    return library.column("SELECT id FROM messages WHERE id NOT IN tagged ORDER BY date DESC, id DESC")


def originals(library: Library, messages: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    """One at a time, without those that no longer exist."""
    for message in messages:
        if library.value("SELECT 1 FROM messages WHERE id = ?", message):
            yield message, original_or_empty(library, message)


def mark_tagged(library: Library, messages: Iterable[int]) -> None:
    library.db.execute(
        "INSERT OR IGNORE INTO tagged SELECT id FROM messages WHERE id IN (SELECT value FROM json_each(?))",
        (id_list(messages),),
    )


def mark_all_untagged(library: Library) -> None:
    """Their tags stay until they are tagged again."""
    library.db.execute("DELETE FROM tagged")


def mark_senders_untagged(library: Library, messages: Iterable[int], limit: int) -> None:
    """The newest other messages from the senders of these."""
    library.db.execute(
        """WITH given AS (SELECT value FROM json_each(?))
           DELETE FROM tagged WHERE message IN (
               SELECT id FROM messages WHERE sender IN (SELECT sender FROM messages WHERE id IN given)
               AND id NOT IN given ORDER BY date DESC LIMIT ?)""",
        (id_list(messages), limit),
    )


def edits(library: Library, message: int) -> dict[str, bool]:
    """Whether the user added or removed each tag, oldest first."""
    rows = library.db.execute("SELECT tag, wanted FROM tag_edits WHERE message = ? ORDER BY id", (message,))
    return {tag: bool(wanted) for tag, wanted in rows}


def record_edit(library: Library, message: int, tag: str, wanted: bool) -> None:
    library.db.execute("REPLACE INTO tag_edits VALUES (NULL, ?, ?, ?)", (message, tag, wanted))


def latest_edits(library: Library, per_tag: int, limit: int) -> list[tuple[int, str, bool]]:
    """(message, tag, wanted), newest first."""
    rows = library.db.execute(
        """SELECT message, edit.tag, edit.wanted
           FROM (SELECT DISTINCT tag, wanted FROM tag_edits) AS kind JOIN tag_edits AS edit ON edit.id IN (
               SELECT id FROM tag_edits WHERE tag = kind.tag AND wanted = kind.wanted
               AND message NOT IN (SELECT message FROM gone)
               ORDER BY id DESC LIMIT ?)
           ORDER BY edit.id DESC LIMIT ?""",
        (per_tag, limit),
    )
    return [(message, tag, bool(wanted)) for message, tag, wanted in rows]


def renames(library: Library) -> dict[str, str]:
    return dict(library.db.execute("SELECT built_in, tag FROM tag_renames"))


def rename(library: Library, old: str, new: str, built_in: Iterable[str]) -> None:
    """Renames everything but the messages' own rows. `built_in` are the tags that went by the old name."""
    library.db.executemany("REPLACE INTO tag_renames VALUES (?, ?)", [(each, new) for each in built_in])
    library.db.execute("UPDATE OR REPLACE tag_edits SET tag = ? WHERE tag = ?", (new, old))
    library.db.execute("UPDATE OR REPLACE banned_tags SET tag = ? WHERE tag = ?", (new, old))


def relabel(library: Library, old: str, new: str) -> None:
    """Renames the messages' own rows, to a name that no tag has. An earlier tag of that name is forgotten."""
    library.db.execute("DELETE FROM tag_edits WHERE tag = ?", (new,))
    library.db.execute("UPDATE message_tags SET tag = ? WHERE tag = ?", (new, old))
    library.db.execute("UPDATE tag_sizes SET tag = ? WHERE tag = ?", (new, old))


def banned(library: Library) -> list[str]:
    return library.column("SELECT tag FROM banned_tags ORDER BY tag")


def set_banned(library: Library, tag: str, is_banned: bool) -> None:
    query = "REPLACE INTO banned_tags VALUES (?)" if is_banned else "DELETE FROM banned_tags WHERE tag = ?"
    library.db.execute(query, (tag,))


def has_untagged(library: Library) -> bool:
    return bool(library.value("SELECT (SELECT count(*) FROM messages) > (SELECT count(*) FROM tagged)"))
