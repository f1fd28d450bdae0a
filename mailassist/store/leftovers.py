"""Originals being removed after a copy. Recorded first, so that a crash leaves none half removed."""

import json
from typing import NamedTuple

from mailassist.store.library import Library


class Leftovers(NamedTuple):
    folder: int
    copy_folder: int
    copy_validity: int
    copies: dict[int, int]  # the copy's UID for each original's


def record(library: Library, leftovers: Leftovers) -> None:
    folder, copy_folder, validity, copies = leftovers
    with library.transaction():
        library.db.executemany(
            "REPLACE INTO leftovers VALUES (?, ?, ?, ?, ?)",
            ((folder, uid, copy_folder, validity, copy) for uid, copy in copies.items()),
        )


def recorded(library: Library, account: int) -> list[Leftovers]:
    rows = library.db.execute(
        """SELECT folder, copy_folder, copy_validity, json_group_array(json_array(uid, copy_uid))
           FROM leftovers JOIN folders ON id = folder WHERE account = ? GROUP BY 1, 2, 3""",
        (account,),
    )
    return [
        Leftovers(folder, other, validity, dict(json.loads(pairs))) for folder, other, validity, pairs in rows
    ]


def clear(library: Library, leftovers: Leftovers) -> None:
    library.db.execute("DELETE FROM leftovers WHERE folder = ? AND copy_folder = ?", leftovers[:2])
