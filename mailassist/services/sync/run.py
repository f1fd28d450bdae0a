"""What the steps of one sync share, and what they have to tell."""

from dataclasses import dataclass, field

from mailassist.progress import Progress
from mailassist.sources.imap.session import Session
from mailassist.store.library import Library
from mailassist.store.mailboxes import Mailbox, mailboxes_of


@dataclass
class SyncReport:
    added: int = 0
    moved: int = 0  # by other clients
    removed: int = 0  # deleted by other clients
    sent: int = 0  # moves that the server has confirmed
    filed: int = 0  # automatically
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # moves that went back

    @property
    def summary(self) -> str:
        counts = {
            "new": self.added,
            "moved elsewhere": self.moved,
            "deleted elsewhere": self.removed,
            "filed automatically": self.filed,
            "moved on the server": self.sent,
            "not moved": len(self.failures),
            "skipped": self.skipped,
        }
        return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing new"

    @property
    def has_news(self) -> bool:
        return self != SyncReport()

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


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
