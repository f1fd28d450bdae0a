"""Removes an account and every trace of its mail."""

from mailassist.mail.parsing import parse_message
from mailassist.progress import Progress, silent
from mailassist.services.server_accounts import account_lock, forget_secret, remote_accounts, server_of
from mailassist.store import search
from mailassist.store.accounts import delete_account, erase_copies, erase_traces
from mailassist.store.library import Library
from mailassist.store.messages import all_ids, original


def remove_account(library: Library, account: int, progress: Progress = silent) -> None:
    """Imported files and servers are left alone."""
    remote = any(each.id == account for each in remote_accounts(library))
    server = server_of(library, account) if remote else None
    with account_lock(library, account, progress), library.transaction():
        delete_account(library, account)
        # An index only marks entries as deleted, so their words would stay in it.
        search.clear(library)
        remaining = sorted(all_ids(library))
        for done, message in enumerate(remaining):
            if done % 200 == 0:
                progress("Rebuilding the search index", done, len(remaining))
            search.index(library, message, parse_message(original(library, message)))
        erase_copies(library)  # before the commit, after which a crash would leave no way to ask again
    if server and not server.password_command:
        forget_secret(server)
    erase_traces(library)
