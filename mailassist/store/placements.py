"""Which folders a message is shown in."""

from mailassist.store.library import Library


def place(library: Library, message: int, folder: int, *, automatic: bool = False) -> None:
    library.db.execute(
        "INSERT OR IGNORE INTO placements VALUES (?1, ?2, (SELECT date FROM messages WHERE id = ?1), ?3)",
        (message, folder, automatic),
    )


def unplace(library: Library, message: int, folder: int) -> None:
    library.db.execute("DELETE FROM placements WHERE message = ? AND folder = ?", (message, folder))


def placements_of(library: Library, message: int) -> dict[int, bool]:
    """Each folder that holds it, and whether the model put it there."""
    rows = library.db.execute("SELECT folder, automatic FROM placements WHERE message = ?", (message,))
    return {folder: bool(automatic) for folder, automatic in rows}


def confirm(library: Library, message: int, folder: int) -> None:
    """Makes an automatic filing the user's own, and so a lesson."""
    library.db.execute(
        "UPDATE placements SET automatic = 0 WHERE message = ? AND folder = ? AND automatic",
        (message, folder),
    )


def last_change(library: Library) -> int:
    """Grows whenever any message arrives, moves or goes, in any process."""
    return int(library.value("SELECT coalesce(max(id), 0) FROM placement_changes"))
