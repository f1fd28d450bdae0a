"""What working through an inbox reads: which mail is unread, flagged or kept, and which list it came by."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from mailassist.store.library import Library, id_array, id_list
from mailassist.store.mail import IS_KEPT

if TYPE_CHECKING:
    import numpy as np

Mark = Literal["unread", "flagged"]


def marked_ids(library: Library, folder: int, mark: Mark) -> "np.ndarray":
    """Lists the folder's messages that have the mark, newest first."""
    query = f"""SELECT message AS id FROM placements AS p CROSS JOIN messages AS m ON m.id = message
                WHERE folder = ? AND m.{mark} ORDER BY p.date DESC, message DESC"""
    return id_array(library, query, folder)


def kept_ids(library: Library) -> "np.ndarray":
    query = f"SELECT k.message AS id FROM kept AS k WHERE {IS_KEPT.format(message='k.message')}"
    return id_array(library, query)


def kept_until(library: Library, ids: Iterable[int]) -> dict[int, int | None]:
    """Gives the end for each of these messages that has been kept, which is None if it has no end."""
    query = "SELECT message, until FROM kept WHERE message IN (SELECT value FROM json_each(?))"
    return dict(library.db.execute(query, (id_list(ids),)))


def mailing_lists(library: Library, ids: Iterable[int]) -> dict[int, str]:
    """Gives the List-Id of each of these messages that has one."""
    query = """SELECT message, list_id FROM digests
               WHERE message IN (SELECT value FROM json_each(?)) AND list_id != '' """
    return dict(library.db.execute(query, (id_list(ids),)))
