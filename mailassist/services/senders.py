"""Newsletters, notices and mailing lists: who sends in bulk, and what becomes of their mail."""

from collections import Counter, defaultdict
from contextlib import suppress

from mailassist.errors import UserError
from mailassist.mail.parsing import list_name, unsubscribe_address
from mailassist.progress import Progress, reported, silent
from mailassist.records import BulkSender, Role
from mailassist.store import mail
from mailassist.store.folders import all_folders
from mailassist.store.library import Library

# A sender's receipts may offer no way to unsubscribe although its newsletters do.
_NEWEST_ASKED = 3


def bulk_senders(
    library: Library, account: int | None = None, progress: Progress = silent
) -> list[BulkSender]:
    """Lists them by volume, from their mail's headers alone. Nobody is contacted."""
    roles = {folder.id: folder.role for folder in all_folders(library)}
    places: dict[tuple[int, str], Counter[int]] = defaultdict(Counter)
    for owner, key, folder, count in mail.bulk_places(library):
        if account in (None, owner) and roles.get(folder) not in (Role.SENT, Role.DRAFTS):
            places[owner, key][folder] = count
    senders = []
    counts = mail.bulk_counts(library)
    for owner, key, messages, unread_share in reported(counts, "Reading senders", len(counts), progress):
        if not (folders := places.get((owner, key))):
            continue
        if not (newest := mail.summaries(library, mail.newest_bulk(library, owner, key, _NEWEST_ASKED))):
            continue
        is_list, name, unsubscribe = "@" not in key, "", None
        for message in newest:
            with suppress(UserError):  # One damaged original must not hide every sender.
                raw = mail.original(library, message.id)
                name = name or (list_name(raw) if is_list else message.sender_name)
                # Asking a spammer to stop only proves that the address is read.
                is_junk = any(roles.get(folder) is Role.JUNK for folder in message.folders)
                if not is_junk and (unsubscribe := unsubscribe_address(raw)):
                    break
        in_inbox = sum(count for folder, count in folders.items() if roles.get(folder) is Role.INBOX)
        filed = [each for each in folders.most_common() if roles.get(each[0]) not in (Role.INBOX, Role.ALL)]
        senders.append(
            BulkSender(
                account=owner,
                key=key,
                name=name or key,
                address="" if is_list else key,
                is_list=is_list,
                messages=messages,
                in_inbox=in_inbox,
                unread_share=unread_share,
                latest=newest[0].date,
                folders=filed,
                unsubscribe=unsubscribe,
            )
        )
    return sorted(senders, key=lambda sender: (-sender.messages, sender.key, sender.account))


def inbox_mail(library: Library, sender: BulkSender) -> list[int]:
    """Gives their bulk mail in the inbox, newest first, without what the user has flagged or kept."""
    return mail.bulk_in_inbox(library, sender.account, sender.key)
