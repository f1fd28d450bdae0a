"""What was imported from where, so that importing again resumes, skips and follows moves."""

import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from mailassist.store.folders import confirm, place, placements_of, unplace
from mailassist.store.journal import FILED_BY_USER
from mailassist.store.library import Library, id_list

# An automatic filing gives way to a move that the user makes in the files. Their own filing does not.
_FILED_BY_HAND = f"""({FILED_BY_USER}
    AND NOT EXISTS (SELECT 1 FROM placements WHERE placements.message = {{message}} AND automatic))"""


class Bookmark(NamedTuple):
    source: int
    stamp: str
    messages_read: int
    finished: bool


def imported_paths(library: Library) -> list[tuple[str, Path]]:
    """Each imported path with its account's name."""
    rows = library.db.execute("SELECT name, path FROM imports JOIN accounts ON accounts.id = account")
    return [(account, Path(os.fsdecode(path))) for account, path in rows]


def ensure_import(library: Library, account: int, path: Path) -> int:
    # A link keeps its own name, since a folder may be named after it.
    row = (account, os.fsencode(path.resolve() if path.is_dir() else path.parent.resolve() / path.name))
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
            return Bookmark(source, stamp, messages_read, bool(finished))
        _restart(library, source, stamp, finished=False)
        return Bookmark(source, stamp, 0, False)


def source_exists(library: Library, source: int) -> bool:
    return bool(library.value("SELECT 1 FROM sources WHERE id = ?", source))


def was_read_before(library: Library, source: int) -> bool:
    return bool(library.value("SELECT 1 FROM file_copies WHERE source = ? AND current = 0 LIMIT 1", source))


def save_bookmark(library: Library, bookmark: Bookmark) -> None:
    """Unless another import has since found the source changed."""
    update = "UPDATE sources SET messages_read = ?3, finished = ?4 WHERE id = ?1 AND stamp = ?2"
    library.db.execute(update, bookmark)


def sight(library: Library, source: int, placed: list[tuple[int, int]]) -> None:
    """The source holds each (message, folder). If that is news, show it there unless filed by hand."""
    seen = """WITH seen (id, place) AS (
        SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?1))"""
    pairs = json.dumps(placed)
    library.db.execute(
        f"""{seen} INSERT OR IGNORE INTO placements (message, folder, date)
            SELECT seen.id, place, date FROM seen CROSS JOIN messages ON messages.id = seen.id
            WHERE NOT EXISTS (SELECT 1 FROM file_copies WHERE message = seen.id AND folder = place)
            AND NOT {_FILED_BY_HAND.format(message="seen.id")}""",
        (pairs,),
    )
    library.db.execute(
        f"{seen} REPLACE INTO file_copies SELECT id, place, ?2, 1, '---' FROM seen", (pairs, source)
    )


def follow_moves(library: Library, imported: int, present_sources: Collection[int]) -> int:
    """Takes messages out of the folders that they have left, and says how many.

    A message that has vanished from the files altogether stays where it was last seen.
    """
    with library.transaction():
        vanished = library.column(
            "SELECT id FROM sources WHERE import = ? AND id NOT IN (SELECT value FROM json_each(?))",
            imported,
            id_list(present_sources),
        )
        for source in vanished:
            _restart(library, source, stamp="", finished=True)
        deserted = library.column(
            "SELECT DISTINCT folder FROM file_copies WHERE source IN (SELECT value FROM json_each(?))",
            id_list(vanished),
        )
        moved = library.column(
            f"""SELECT DISTINCT message FROM sources CROSS JOIN file_copies AS old ON source = sources.id
                WHERE finished AND current = 0 AND NOT {_FILED_BY_HAND.format(message="old.message")}
                AND EXISTS (SELECT 1 FROM file_copies WHERE message = old.message AND current)"""
        )
        count = sum(_match_file_copies(library, message) for message in moved)
        _drop_if_unused(library, deserted)
        return count


def _match_file_copies(library: Library, message: int) -> bool:
    """Whether the message had left a folder, and not just one of two files that stand for it."""
    left = library.column(
        """DELETE FROM file_copies WHERE message = ? AND NOT current
           AND (SELECT finished FROM sources WHERE id = source) RETURNING folder""",
        message,
    )
    seen_in = set(library.column("SELECT folder FROM file_copies WHERE message = ?", message))
    if seen_in.issuperset(left):
        return False
    for folder in placements_of(library, message).keys() - seen_in:
        unplace(library, message, folder)
    for folder in seen_in:
        place(library, message, folder)
        confirm(library, message, folder)
    return True


def _drop_if_unused(library: Library, folders: list[int]) -> None:
    """A folder renamed in the files would otherwise stay behind, empty."""
    library.db.execute(
        """DELETE FROM folders WHERE id IN (SELECT value FROM json_each(?))
           AND size = 0 AND path = imported_as
           AND id NOT IN (SELECT folder FROM pins) AND id NOT IN (SELECT folder FROM file_copies)
           AND id NOT IN (SELECT source FROM moves) AND id NOT IN (SELECT target FROM moves)""",
        (id_list(folders),),
    )


def _restart(library: Library, source: int, stamp: str, finished: bool) -> None:
    library.db.execute("UPDATE file_copies SET current = 0 WHERE source = ?", (source,))
    library.db.execute(
        "UPDATE sources SET stamp = ?, messages_read = 0, finished = ? WHERE id = ?",
        (stamp, finished, source),
    )
