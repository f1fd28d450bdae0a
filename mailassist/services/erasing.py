"""Deletes everything that the library holds."""

from mailassist.progress import Progress, silent
from mailassist.services.accounts import remove_account
from mailassist.store.accounts import all_accounts, erase_traces
from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.preferences import clear_preferences


def erase_everything(library: Library, progress: Progress = silent) -> None:
    """Imported files and servers are left alone."""
    folders = all_folders(library)
    sizes = {a.id: sum(f.size for f in folders if f.account == a.id) for a in all_accounts(library)}
    # Largest first, since each removal indexes the mail that remains.
    for account in sorted(sizes, key=lambda account: -sizes[account]):
        remove_account(library, account, progress)
    clear_preferences(library)
    erase_traces(library)
