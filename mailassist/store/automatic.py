"""The folders that file by themselves, the mail waiting for that, and the log."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mailassist.records import AutomaticFiling, AutomaticRule
from mailassist.store.library import Library, id_list

_SEEN = "automatic.seen"


class Arrival(NamedTuple):
    message: int
    arrived_at: int
    date: int | None
    unread: bool
    folder: int | None  # the one that it waits for, once the model has been asked


def automatic_folders(library: Library, account: int) -> dict[int, AutomaticRule]:
    rows = library.db.execute(
        """SELECT folder, since, also_unread, delay_days FROM automatic_folders JOIN folders ON id = folder
           WHERE account = ? AND removed_at IS NULL""",
        (account,),
    )
    return {folder: AutomaticRule(since, bool(unread), days) for folder, since, unread, days in rows}


def turn_on(library: Library, folder: int, also_unread: bool, delay_days: int) -> None:
    """Turns automatic filing on from now, or changes its options if it is on."""
    with library.transaction():
        library.db.execute(
            """INSERT INTO automatic_folders VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (folder) DO UPDATE SET also_unread = ?3, delay_days = ?4""",
            (folder, int(time.time()), also_unread, delay_days),
        )


def turn_off(library: Library, folder: int) -> None:
    with library.transaction():
        library.db.execute("DELETE FROM automatic_folders WHERE folder = ?", (folder,))
        library.db.execute("DELETE FROM arrivals WHERE folder = ?", (folder,))


def add_arrivals(library: Library, account: int, arrived_at: Mapping[int, int]) -> None:
    """Notes when new messages arrived, unless that was before any folder filed by itself."""
    if rules := automatic_folders(library, account):
        since = min(rule.since for rule in rules.values())
        new = [(message, moment) for message, moment in arrived_at.items() if moment >= since]
        library.db.executemany("INSERT OR IGNORE INTO arrivals VALUES (?, ?, NULL)", new)


def untouched_arrivals(library: Library, account: int) -> list[Arrival]:
    """Returns the new mail that is in the inbox alone, and that nobody has flagged, kept or moved."""
    rows = library.db.execute(
        """SELECT m.id, arrived_at, date, unread IS NOT 0, arrivals.folder
           FROM arrivals CROSS JOIN messages AS m ON m.id = arrivals.message
           WHERE account = ? AND flagged IS 0 AND m.id NOT IN (SELECT message FROM kept)
           AND NOT EXISTS (SELECT 1 FROM moves WHERE message = m.id)
           AND (SELECT group_concat(coalesce(role, 'filed')) FROM placements AS p
                JOIN folders ON folders.id = p.folder
                WHERE p.message = m.id AND role IS NOT 'all') = 'inbox'""",
        (account,),
    )
    return [Arrival(*row) for row in rows]


def wait_for(library: Library, message: int, folder: int) -> None:
    library.db.execute("UPDATE arrivals SET folder = ? WHERE message = ?", (folder, message))


def drop_arrivals(library: Library, messages: Iterable[int]) -> None:
    library.db.execute(
        "DELETE FROM arrivals WHERE message IN (SELECT value FROM json_each(?))", (id_list(messages),)
    )


def automatic_log(library: Library, limit: int = -1) -> list[AutomaticFiling]:
    """Lists what was filed automatically, newest first, without mail that is gone."""
    rows = library.db.execute(
        """SELECT batch, made_at, moves.message, subject, sender, target, path, CASE
               WHEN state = 'failed' THEN 'failed' WHEN undone THEN 'undone'
               WHEN placements.automatic IS NULL THEN 'moved on'
               WHEN placements.automatic THEN 'filed' ELSE 'confirmed' END
           FROM batches CROSS JOIN moves ON batch = batches.id JOIN messages ON messages.id = moves.message
           JOIN folders ON folders.id = target
           LEFT JOIN placements ON placements.message = moves.message AND folder = target
           WHERE batches.automatic AND moves.message NOT IN (SELECT message FROM gone)
           ORDER BY batches.id DESC LIMIT ?""",
        (limit,),
    )
    return [AutomaticFiling(*row) for row in rows]


def unseen_count(library: Library) -> int:
    """Counts the automatic filings that stand, and that the user has not looked at."""
    return int(
        library.value(
            """SELECT count(*) FROM batches CROSS JOIN moves ON batch = batches.id
               JOIN placements AS p ON p.message = moves.message AND folder = target
               WHERE batches.id > ? AND batches.automatic AND p.automatic""",
            library.setting(_SEEN, 0),
        )
    )


def mark_seen(library: Library) -> None:
    """Notes that the user has looked at all automatic filings so far."""
    if unseen_count(library):
        library.set_setting(_SEEN, library.value("SELECT max(id) FROM batches"))
