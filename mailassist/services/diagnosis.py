"""Looks at an account's server, and says what works there. It changes nothing and shows no mail."""

from collections.abc import Iterator

from mailassist.progress import Progress, silent
from mailassist.records import CheckedFolder, Diagnosis, Role
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.mailboxes import INBOX_NAME, Layout, read_layout
from mailassist.sources.imap.server import Refused, Throttled, Unreachable
from mailassist.sources.imap.session import ImapSession
from mailassist.sources.live_maildir import Maildir


def check_account(credentials: Credentials, progress: Progress = silent) -> Diagnosis:
    """Raises a UserError if it cannot get as far as listing the folders."""
    if credentials.server.maildir:
        return _check_maildir(Maildir(credentials.server))
    with ImapSession(credentials) as session:
        progress("Connecting", 0, 0)
        greeting, offered = session.greeting, sorted(session.capabilities)
        layout = read_layout(session)
        limits = list(_limits(session, layout))
        inbox_first = sorted(layout.mailboxes, key=lambda each: each.name != INBOX_NAME)
        folders, faults = [], []
        try:
            for done, mailbox in enumerate(inbox_first):
                progress("Opening the folders", done, len(layout.mailboxes))
                try:
                    size = session.open(mailbox.name).size
                except Refused as error:
                    folders.append(CheckedFolder(mailbox.path, mailbox.role, None, "It does not open."))
                    faults.append(f"{mailbox.path} does not open. {error}")
                    continue
                folders.append(CheckedFolder(mailbox.path, mailbox.role, size))
                if session.visible_limit and size >= session.visible_limit:
                    limits.append(f"The server shows only the newest {size:,} messages of {mailbox.path}.")
                if mailbox.name == INBOX_NAME:
                    faults += _try_download(session, size)
        except (Throttled, Unreachable) as error:
            faults.append(f"The check could not be finished. {error}")
    folders += [CheckedFolder(path, None, None, why) for path, why in layout.left_out.values() if why]
    if not credentials.is_kept:
        limits.append("There is no keyring, so you are asked to sign in at each start.")
    return Diagnosis(greeting, offered, folders, limits, faults)


def _check_maildir(maildir: Maildir) -> Diagnosis:
    maildir.connect()
    folders, faults = [], []
    for mailbox in maildir.layout().mailboxes:
        try:
            status = maildir.look(mailbox.name)
            folders.append(CheckedFolder(mailbox.path, mailbox.role, status.size))
            maildir.box(mailbox.name, status.validity, lambda uid, reason: None).require_removable()
        except Refused as error:
            faults.append(str(error))
    return Diagnosis("a Maildir", [], folders, list(filter(None, [maildir.why_folders_stay])), faults)


def _try_download(session: ImapSession, size: int) -> list[str]:
    try:
        newest = sorted(session.search(size)) if size else []
        found = session.fetch(newest, ["BODY.PEEK[HEADER]"])
    except Refused as error:
        return [f"Mail cannot be downloaded. {error}"]
    if all(found.get(uid, {}).get(b"BODY[HEADER]") for uid in newest):
        return []
    return ["The server sent nothing for the inbox's newest message."]


def _limits(session: ImapSession, layout: Layout) -> Iterator[str]:
    roles = {each.role for each in layout.mailboxes}
    if not session.offers("MOVE") and not session.offers("UIDPLUS"):
        yield "Without MOVE and UIDPLUS, a filed message's original stays until your mail client expunges it."
    if not session.offers("IDLE"):
        yield "Without IDLE, new mail is noticed within half a minute, and not at once."
    if not session.offers("CONDSTORE"):
        yield "Without CONDSTORE, each sync opens every folder, which is slower."
    if session.is_gmail and Role.ALL not in roles:
        yield "All Mail is hidden, so archived mail looks deleted. Show it in IMAP, under Gmail's Labels."
    if Role.TRASH not in roles:
        yield "No folder is known to be the trash."
    if any(each.is_label for each in layout.mailboxes):
        yield "Filing under Labels adds the label, and leaves the message in its folder."
