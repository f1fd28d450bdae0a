"""Who the mail in each folder comes from."""

from mailassist.store.library import Library


def senders_by_folder(library: Library, account: int) -> list[tuple[int, str, int]]:
    """Gives (folder, list or sender, messages) for the user's own folders."""
    return library.db.execute(
        """SELECT folder, coalesce(bulk, sender) AS source, count(*) FROM folders
           CROSS JOIN placements ON folder = folders.id CROSS JOIN messages ON messages.id = message
           WHERE folders.account = ? AND role IS NULL AND source != '' GROUP BY folder, source""",
        (account,),
    ).fetchall()
