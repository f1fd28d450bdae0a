"""The marks that the user makes, until a server has confirmed them."""

from collections.abc import Iterable

from mailassist.store.library import Library, id_list


def record_mark(library: Library, ids: Iterable[int], flag: str, wanted: bool) -> None:
    """Queues a mark for the messages that are on a server."""
    library.db.execute(
        """REPLACE INTO flag_changes (message, flag, wanted)
           SELECT m.id, ?, ? FROM json_each(?) CROSS JOIN messages AS m ON m.id = value
           JOIN accounts ON accounts.id = account WHERE remote""",
        (flag, wanted, id_list(ids)),
    )
