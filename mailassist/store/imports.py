"""What was imported from where, so that importing again resumes, skips and follows moves."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from mailassist.store.journal import FILED_BY_USER
from mailassist.store.library import Library, id_list
from mailassist.store.placements import place


class Bookmark(NamedTuple):
    source: int
    messages_read: int
    finished: bool


def imported_paths(library: Library) -> list[tuple[str, Path]]:
    """Each imported path with its account's name."""
    rows = library.db.execute("SELECT name, path FROM imports JOIN accounts ON accounts.id = account")
    return [(account, Path(os.fsdecode(path))) for account, path in rows]


def ensure_import(library: Library, account: int, path: Path) -> int:
    row = (account, os.fsencode(path.resolve()))
    with library.transaction():
        library.db.execute("INSERT OR IGNORE INTO imports (account, path) VALUES (?, ?)", row)
        return int(library.value("SELECT id FROM imports WHERE account = ? AND path = ?", *row))


def open_source(library: Library, imported: int, key: str, stamp: str) -> Bookmark:
    """Where to go on reading: from the start if the source is new or has changed."""
    row = (imported, os.fsencode(key))
    with library.transaction():
        library.db.execute("INSERT OR IGNORE INTO sources (import, key) VALUES (?, ?)", row)
        source, known_stamp, messages_read, finished = library.db.execute(
            "SELECT id, stamp, messages_read, finished FROM sources WHERE import = ? AND key = ?", row
        ).fetchone()
        if known_stamp == stamp:
            return Bookmark(source, messages_read, bool(finished))
        _restart(library, source, stamp, finished=False)
        return Bookmark(source, 0, False)


def save_bookmark(library: Library, bookmark: Bookmark) -> None:
    library.db.execute("UPDATE sources SET messages_read = ?2, finished = ?3 WHERE id = ?1", bookmark)


def sight(library: Library, source: int, message: int, folder: int) -> None:
    """The source holds the message in this folder. It is shown there unless the user has filed it."""
    library.db.execute("REPLACE INTO sightings VALUES (?, ?, ?, 1)", (message, folder, source))
    if not library.value("SELECT " + FILED_BY_USER.format(message="?"), message):
        place(library, message, folder)


def follow_moves(library: Library, imported: int, present_sources: Collection[int]) -> int:
    """Takes messages out of the folders that they have left, and says how many.

    A message that has vanished from the files altogether stays where it was last seen.
    """
    with library.transaction():
        for vanished in library.column(
            "SELECT id FROM sources WHERE import = ? AND id NOT IN (SELECT value FROM json_each(?))",
            imported,
            id_list(present_sources),
        ):
            _restart(library, vanished, stamp="", finished=True)
        moved = library.column(
            f"""SELECT DISTINCT message FROM sources CROSS JOIN sightings AS old ON source = sources.id
                WHERE finished AND current = 0 AND NOT {FILED_BY_USER.format(message="old.message")}
                AND EXISTS (SELECT 1 FROM sightings WHERE message = old.message AND current)"""
        )
        return sum(_match_sightings(library, message) for message in moved)


def _match_sightings(library: Library, message: int) -> bool:
    for folder in library.column("SELECT folder FROM sightings WHERE message = ? AND current", message):
        place(library, message, folder)
    library.db.execute(
        """DELETE FROM sightings WHERE message = ? AND NOT current
           AND (SELECT finished FROM sources WHERE id = source)""",
        (message,),
    )
    left = library.db.execute(
        """DELETE FROM placements WHERE message = ?1
           AND folder NOT IN (SELECT folder FROM sightings WHERE message = ?1)""",
        (message,),
    )
    return left.rowcount > 0


def _restart(library: Library, source: int, stamp: str, finished: bool) -> None:
    library.db.execute("UPDATE sightings SET current = 0 WHERE source = ?", (source,))
    library.db.execute(
        "UPDATE sources SET stamp = ?, messages_read = 0, finished = ? WHERE id = ?", (stamp, finished, source)
    )
