"""What the user has chosen that belongs to no account."""

from mailassist.store.library import Library


def clear_preferences(library: Library) -> None:
    with library.transaction():
        library.db.execute("DELETE FROM tag_renames")
        library.db.execute("DELETE FROM banned_tags")
        library.db.execute("DELETE FROM settings WHERE key LIKE 'window.%'")
