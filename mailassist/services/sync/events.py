"""What a sync and a watcher have to tell."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


@dataclass
class SyncReport:
    added: int = 0
    moved: int = 0  # by other clients
    removed: int = 0  # deleted by other clients
    sent: int = 0  # moves that the server has confirmed
    filed: int = 0  # automatically
    skipped: int = 0
    marked: int = 0  # read, flagged or answered in other clients
    postponed: int = 0  # moves, marks and changes to folders that the server has put off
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
            "marked elsewhere": self.marked,
            "put off": self.postponed,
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


class State(StrEnum):
    SYNCING = "syncing"
    WAITING = "waiting"  # up to date
    OFFLINE = "offline"  # it will try again by itself
    SIGNED_OUT = "signed out"  # it will not, until woken


class Event(NamedTuple):
    account: int
    state: State
    text: str = ""  # the stage, or what went wrong
    done: int = 0
    total: int = 0
    report: SyncReport | None = None  # with WAITING
    fault: Exception | None = None  # a bug, with SIGNED_OUT
