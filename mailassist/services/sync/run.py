"""What the steps of one sync share."""

from dataclasses import dataclass, field

from mailassist.progress import Progress
from mailassist.services.sync.events import SyncReport
from mailassist.sources.imap.session import Session
from mailassist.store.library import Library
from mailassist.store.remote import Mailbox, mailboxes_of


@dataclass
class Run:
    library: Library
    account: int
    session: Session
    progress: Progress
    report: SyncReport = field(default_factory=SyncReport)

    def mailboxes(self) -> dict[int, Mailbox]:
        """Those that the server has, by folder."""
        return {key: each for key, each in mailboxes_of(self.library, self.account).items() if not each.gone}
