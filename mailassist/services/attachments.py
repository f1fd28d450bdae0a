"""Fetches, on demand, the large attachments that sync leaves on the server."""

from collections.abc import Callable, Iterable

from mailassist.mail.message import MAX_MESSAGE_BYTES, TOO_LARGE
from mailassist.progress import Progress, silent
from mailassist.records import Summary
from mailassist.services.accounts import credentials_for
from mailassist.sources.backend import header_fingerprint
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.fetching import Fetcher
from mailassist.sources.imap.server import Refused
from mailassist.sources.imap.session import ImapSession
from mailassist.store.library import Library
from mailassist.store.mail import original, summaries, update_rows
from mailassist.store.parsing import rows_of
from mailassist.store.remote import locations_of, mailboxes_of, make_whole, trimmed_sizes


def fetch_whole(
    library: Library,
    ids: Iterable[int],
    progress: Progress = silent,
    credentials: Callable[[int], Credentials | None] = lambda account: None,
) -> dict[int, str]:
    """Completes the originals of those that are trimmed. Returns why not, for each that the server withheld.

    Connects only if there is something to fetch, and raises UserError if it then cannot.
    `credentials` gives an account's; by default nobody is asked for a password.
    """
    sizes = trimmed_sizes(library, ids)
    messages = summaries(library, sizes)
    problems, done = {}, 0
    for account in sorted({message.account for message in messages}):
        with ImapSession(credentials(account) or credentials_for(library, account)) as session:
            for message in (each for each in messages if each.account == account):
                progress("Fetching attachments", done, sum(sizes.values()))
                done += sizes[message.id]
                if sizes[message.id] > MAX_MESSAGE_BYTES:
                    problems[message.id] = f"It stays on the server, since {TOO_LARGE}. Use your mail client."
                    continue
                try:
                    raw = _download(library, session, message)
                    rows = rows_of(raw, message.date)  # A large winmail.dat or S/MIME part holds the text.
                    with library.transaction():
                        make_whole(library, message.id, raw)
                        update_rows(library, {message.id: rows})
                except Refused as error:
                    problems[message.id] = str(error)
    return problems


def _download(library: Library, session: ImapSession, message: Summary) -> bytes:
    known = mailboxes_of(library, message.account)
    reasons = ["It is no longer where the last sync saw it. Sync, and try again."]
    for folder, uid in locations_of(library, message.id):
        mailbox = known[folder]
        fetcher = Fetcher(
            session, mailbox.name, mailbox.validity or 0, lambda uid, reason: reasons.append(reason)
        )
        try:
            fetched = fetcher.whole([uid]).get(uid)
        except Refused as error:
            reasons.append(str(error))
            continue
        if fetched and header_fingerprint(fetched.raw) == header_fingerprint(original(library, message.id)):
            return fetched.raw
    raise Refused(reasons[-1])
