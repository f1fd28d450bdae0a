"""What was imported from where, so that importing again resumes, skips and follows moves."""

import json
import os
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mailassist.records import Flags, Role
from mailassist.store.folders import confirm, place, placements_of, unplace
from mailassist.store.journal import FILED_BY_USER
from mailassist.store.library import Library, id_list
from mailassist.store.mail import set_flags

# An automatic filing gives way to a move that the user makes in the files. Their own filing does not.
_FILED_BY_HAND = f"""({FILED_BY_USER}
    AND NOT EXISTS (SELECT 1 FROM placements WHERE placements.message = {{message}} AND automatic))"""
_STRONGER = "011"  # Read, flagged and answered, as `_as_text` writes them.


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
    row = (account, _stored_path(path))
    with library.transaction():
        library.db.execute("INSERT OR IGNORE INTO imports (account, path) VALUES (?, ?)", row)
        library.db.execute(
            """UPDATE imports SET last_old_folder = (SELECT coalesce(max(id), 0) FROM folders)
               WHERE account = ? AND path = ? AND last_old_folder IS NULL""",
            row,
        )
        return int(library.value("SELECT id FROM imports WHERE account = ? AND path = ?", *row))


def _stored_path(path: Path) -> bytes:
    # A link keeps its own name, since a folder may be named after it.
    return os.fsencode(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def messages_from(library: Library, account: int, path: Path) -> list[int]:
    return library.column(
        """SELECT DISTINCT message FROM imports CROSS JOIN sources ON import = imports.id
           CROSS JOIN file_copies ON source = sources.id WHERE account = ? AND path = ? ORDER BY 1""",
        account,
        _stored_path(path),
    )


def read_again(library: Library, messages: Collection[int]) -> None:
    """Has the next import read the sources of these messages from their start."""
    with library.transaction():
        library.db.execute(
            """UPDATE sources SET stamp = '' WHERE id IN (SELECT source FROM file_copies
               WHERE message IN (SELECT value FROM json_each(?)) AND current)""",
            (id_list(messages),),
        )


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


def not_seen_again(library: Library, source: int, limit: int, *, newest: bool = False) -> list[int]:
    """Lists the first or last messages that the source held before, and has not shown since it changed."""
    query = "SELECT message FROM file_copies WHERE source = ? AND current = 0 ORDER BY message"
    return library.column(f"{query} {'DESC' * newest} LIMIT ?", source, limit)


def was_filed_from(library: Library, folder: int) -> bool:
    return bool(library.value("SELECT 1 FROM moves WHERE source = ? LIMIT 1", folder))


def save_bookmark(library: Library, bookmark: Bookmark) -> None:
    """Unless another import has since found the source changed."""
    update = "UPDATE sources SET messages_read = ?3, finished = ?4 WHERE id = ?1 AND stamp = ?2"
    library.db.execute(update, bookmark)


def record_copies(library: Library, source: int, copies: list[tuple[int, int, Flags]]) -> None:
    """Notes where the source holds each message. If that is news, it shows there unless filed by hand."""
    seen = """WITH seen (id, place, flags) AS (SELECT json_extract(value, '$[0]'),
        json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(?1))"""
    rows = json.dumps([(message, folder, _as_text(flags)) for message, folder, flags in copies])
    library.db.execute(
        f"""{seen} INSERT OR IGNORE INTO placements (message, folder, date)
            SELECT seen.id, place, date FROM seen CROSS JOIN messages ON messages.id = seen.id
            WHERE NOT EXISTS (SELECT 1 FROM file_copies WHERE message = seen.id AND folder = place)
            AND NOT {_FILED_BY_HAND.format(message="seen.id")}""",
        (rows,),
    )
    library.db.execute(
        f"{seen} REPLACE INTO file_copies SELECT id, place, ?2, 1, flags FROM seen", (rows, source)
    )


def follow_flags(library: Library, source: int, found: Mapping[int, Flags]) -> None:
    """Takes over the flags that have changed in the files, so that marks made here outlast a refresh."""
    # The last row for each message is its copy in this source, or else one that has moved from elsewhere.
    rows = library.db.execute(
        """SELECT message, flags, current FROM file_copies WHERE message IN (SELECT value FROM json_each(?1))
           ORDER BY NOT current, source = ?2""",
        (id_list(found), source),
    )
    changes = dict(found)
    for message, (before, is_still_there) in {message: rest for message, *rest in rows}.items():
        now = zip(found[message], _as_text(found[message]), before, _STRONGER, strict=True)
        # Of two copies at once, the one that is read, flagged or answered counts.
        changes[message] = Flags._make(
            None if new == old or (is_still_there and old == stronger) else flag
            for flag, new, old, stronger in now
        )
    set_flags(library, {message: flags for message, flags in changes.items() if flags != Flags()})


@cache
def _as_text(flags: Flags) -> str:
    return "".join("-" if flag is None else str(int(flag)) for flag in flags)


def follow_moves(
    library: Library, imported: int, present_sources: Collection[int], named: Collection[str]
) -> int:
    """Takes messages out of the folders that they have left, and says how many.

    `named` has the folders that the files still have, even if empty. A message that has vanished from
    the files altogether stays where it was last seen.
    """
    with library.transaction():
        _take_over_moved_paths(library, imported)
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
        for old, new in _renamed_folders(library, imported, named):
            _follow_rename(library, old, new)
        moved = library.column(
            f"""SELECT DISTINCT message FROM sources CROSS JOIN file_copies AS old ON source = sources.id
                WHERE finished AND current = 0 AND NOT {_FILED_BY_HAND.format(message="old.message")}
                AND EXISTS (SELECT 1 FROM file_copies WHERE message = old.message AND current)"""
        )
        count = sum(_match_copies(library, message) for message in moved)
        _drop_if_unused(library, deserted)
        library.db.execute("UPDATE imports SET last_old_folder = NULL WHERE id = ?", (imported,))
        return count


def _take_over_moved_paths(library: Library, imported: int) -> None:
    """An earlier path that is missing, and most of whose mail is at this one, has moved here."""
    others = library.db.execute(
        """SELECT id, path FROM imports
           WHERE id != ?1 AND account = (SELECT account FROM imports WHERE id = ?1)""",
        (imported,),
    ).fetchall()
    for other, path in others:
        if os.path.lexists(path):
            continue
        share = library.value(
            """SELECT avg(EXISTS (SELECT 1 FROM file_copies AS here CROSS JOIN sources ON id = here.source
                   WHERE here.message = there.message AND here.current AND import = ?))
               FROM sources CROSS JOIN file_copies AS there ON source = id WHERE import = ? AND current""",
            imported,
            other,
        )
        if (share or 0) >= 0.5:
            # No file has such a key, so these now count as mailboxes that have vanished.
            library.db.execute("UPDATE sources SET import = ?, key = id WHERE import = ?", (imported, other))
            library.db.execute("DELETE FROM imports WHERE id = ?", (other,))


def _renamed_folders(library: Library, imported: int, named: Collection[str]) -> list[tuple[int, int]]:
    """Pairs each folder that the files no longer have with the new one that has most of its mail."""
    last_old = library.value("SELECT last_old_folder FROM imports WHERE id = ?", imported)
    if last_old is None or last_old >= library.value("SELECT coalesce(max(id), 0) FROM folders"):
        return []
    rows = library.db.execute(
        """WITH lost AS (SELECT message, folder FROM sources CROSS JOIN file_copies ON source = id
               WHERE import = ?1 AND finished AND current = 0),
           sizes AS (SELECT folder, count(*) AS size FROM lost
               WHERE folder NOT IN (SELECT folder FROM file_copies WHERE current) GROUP BY folder)
           SELECT lost.folder, new.folder FROM sizes JOIN lost USING (folder)
           CROSS JOIN file_copies AS new ON new.message = lost.message AND new.current AND new.folder > ?2
           GROUP BY lost.folder, new.folder HAVING 2 * count(*) >= size ORDER BY count(*) DESC""",
        (imported, last_old),
    ).fetchall()
    roles = dict(library.db.execute("SELECT id, role FROM folders"))
    names = library.db.execute("SELECT id, imported_as FROM folders WHERE id <= ?", (last_old,))
    pairs, taken = [], {folder for folder, name in names if name in named}
    for old, new in rows:
        # Deleting a folder in a mail program moves it into the trash, and pins must not follow it there.
        if taken.isdisjoint((old, new)) and roles[new] in (None, roles[old], Role.INBOX):
            pairs.append((old, new))
            taken.update((old, new))
    return pairs


def _follow_rename(library: Library, old: int, new: int) -> None:
    """The old folder takes the new one's name and mail, so that all that refers to it stays true."""
    db, both = library.db, (old, new)
    db.execute(
        """INSERT OR IGNORE INTO placements SELECT message, ?1, date, automatic FROM placements AS p
           WHERE folder = ?2
           AND NOT EXISTS (SELECT 1 FROM file_copies WHERE message = p.message AND folder = ?1)""",
        both,
    )
    db.execute("DELETE FROM placements WHERE folder = ?", (new,))
    for table, column in (
        ("file_copies", "folder"),
        ("pins", "folder"),
        ("moves", "source"),
        ("moves", "target"),
    ):
        db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", both)
    named = db.execute(
        "DELETE FROM folders WHERE id = ? RETURNING path, imported_as, role", (new,)
    ).fetchall()
    # A name that the user gave it here outlasts the one in the files.
    db.execute(
        """UPDATE folders SET path = iif(path = imported_as, ?1, path), imported_as = ?2,
           role = coalesce(role, ?3) WHERE id = ?4""",
        (*named[0], old),
    )


def _match_copies(library: Library, message: int) -> bool:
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
