"""Reads for lists of any length. Ids come as arrays, since a Python list of them is five times slower."""

import numpy as np

from mailassist.store.library import Library, id_list


def id_array(library: Library, query: str, *parameters: object) -> np.ndarray:
    """The rows of a query whose one column is called id, in its order."""
    joined = library.value(f"SELECT group_concat(id) FROM ({query})", *parameters)
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


def folder_ids(library: Library, folder: int, limit: int = -1) -> np.ndarray:
    """Newest first."""
    query = "SELECT message AS id FROM placements WHERE folder = ? ORDER BY date DESC, message DESC LIMIT ?"
    return id_array(library, query, folder, limit)


def data_version(library: Library) -> int:
    """Differs from the last answer when another connection has written anything since."""
    return int(library.value("PRAGMA data_version"))


def has_untagged(library: Library) -> bool:
    return bool(library.value("SELECT (SELECT count(*) FROM messages) > (SELECT count(*) FROM tagged)"))


def ids_within(library: Library, ids: list[int], folders: list[int]) -> list[int]:
    """Those of the messages that are in any of the folders."""
    return library.column(
        """SELECT message FROM placements WHERE message IN (SELECT value FROM json_each(?))
           AND +folder IN (SELECT value FROM json_each(?))""",
        id_list(ids),
        id_list(folders),
    )
