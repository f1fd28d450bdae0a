"""The plain results that cross layers and processes. Importing them costs almost nothing."""

from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    INBOX = "inbox"
    SENT = "sent"
    DRAFTS = "drafts"
    TRASH = "trash"
    JUNK = "junk"
    ALL = "all"
    ARCHIVE = "archive"


class Account(NamedTuple):
    id: int
    name: str
    remote: bool


class Folder(NamedTuple):
    id: int
    account: int
    path: str  # joined by "/"; a parent need not exist as a folder
    role: Role | None
    excluded: bool  # from suggestions, along with its subfolders
    size: int
    is_label: bool = False  # Mail that is filed here also stays where it was, as on Proton.
    is_view: bool = False  # It only shows mail that other folders hold, so nothing can be filed here.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_within(self, path: str) -> bool:
        return self.path == path or self.path.startswith(f"{path}/")


class Limits(NamedTuple):
    """For each thing that could be done with a folder, why it cannot be. None where it can."""

    rename: str | None
    merge: str | None
    delete: str | None
    receive: str | None  # mail, or a merge
    automatic: str | None


class Flags(NamedTuple):
    """Each is None where the source does not say."""

    unread: bool | None = None
    flagged: bool | None = None
    answered: bool | None = None


class Summary(NamedTuple):
    id: int
    account: int
    message_id: str | None
    date: int | None
    sender: str
    sender_name: str
    subject: str
    preview: str
    has_attachments: bool
    problem: str | None
    unread: bool | None  # These three are None where the source does not say.
    flagged: bool | None
    answered: bool | None
    kept: bool  # The user has chosen to leave it in the inbox for now.
    folders: list[int]


class BulkSender(NamedTuple):
    """A newsletter, a source of notices or a discussion list, within one account."""

    account: int
    key: str  # The address, or the list's id.
    name: str
    address: str  # It is empty for a discussion list, which has many senders.
    is_list: bool
    messages: int
    in_inbox: int
    unread_share: float | None  # It is None where most of its mail does not say whether it was read.
    latest: int | None
    folders: list[tuple[int, int]]  # Where the rest of its mail is, with how much, fullest first.
    unsubscribe: str | None  # An http, https or mailto address.


class Chooser(StrEnum):
    """Who chose a filing's folders, which decides what the model may learn from it."""

    USER = "user"  # The user chose for each message, so it teaches and is scored.
    GROUP = "group"  # The user chose for a whole proposal or sender, so it teaches but is not scored.
    ACCEPTED = "accepted"  # The user accepted the model's guesses in bulk, so it does neither.
    AUTOMATIC = "automatic"  # The model filed it unasked, so it does neither.

    @property
    def is_model(self) -> bool:
        return self in (Chooser.ACCEPTED, Chooser.AUTOMATIC)


class Move(NamedTuple):
    message: int
    source: int
    target: int
    leaves_source: bool = True
    joins_target: bool = True
    was_automatic: bool = False


class Change(StrEnum):
    CREATE = "create"
    RENAME = "rename"
    DELETE = "delete"


class FolderChange(NamedTuple):
    folder: int
    kind: Change
    old_path: str
    new_path: str  # For a deletion, this is where it was merged to, or else the old path.
    merged_into: int | None = None


class Batch(NamedTuple):
    """One step of undo."""

    id: int
    made_at: int
    chooser: Chooser
    undone: bool
    moves: list[Move]
    changes: list[FolderChange]

    @property
    def messages(self) -> list[int]:
        return list(dict.fromkeys(move.message for move in self.moves))


class PastFiling(NamedTuple):
    batch: int
    made_at: int
    automatic: bool
    undone: bool
    messages: int
    first_message: int | None  # It is None when only folders changed.
    subject: str  # the first message's
    sources: list[int]
    targets: list[int]
    waiting: int  # moves that a server has yet to confirm
    failed: int
    changes: list[FolderChange]  # These are renames, merges and deletions.


class ListedMove(NamedTuple):
    """A move or, where `message` is 0, a change to a folder."""

    id: int
    account: int
    message: int
    subject: str
    source: str
    target: str
    reason: str | None = None  # why it failed


class AutomaticRule(NamedTuple):
    since: int  # Only mail that has arrived since this moment is filed.
    also_unread: bool
    delay_days: int


class AutomaticFiling(NamedTuple):
    batch: int
    made_at: int
    message: int
    subject: str
    sender: str
    folder: int
    path: str
    state: str  # filed, confirmed, undone, moved on or failed

    @property
    def can_undo(self) -> bool:
        return self.state in ("filed", "confirmed")


class Action(StrEnum):
    FILE = "file"
    ARCHIVE = "archive"
    TRASH = "trash"
    KEEP = "keep"


class Suggestion(NamedTuple):
    folder: int
    confidence: float
    reason: str
    sure: bool


class Verdict(NamedTuple):
    """What to do with a message, beside its best topical folders."""

    action: Action
    confidence: float  # This and the reason are the action's.
    reason: str
    suggestions: list[Suggestion]  # Up to three, best first.


class Score(NamedTuple):
    """The first three figures are of filed mail, and the next three of all that the user dealt with."""

    scored: int
    top1: float
    top3: float
    calibration_error: float
    sure_share: float
    sure_right: float | None  # It is None when nothing was shown as sure.
    unfiled: int  # These were left, archived or deleted. A sure suggestion for one is a miss.
    first_in_folder: int  # These are among the scored, and are all misses.


class Period(NamedTuple):
    date: int  # of its last message
    messages: int
    top1: float
    top3: float


class FolderScore(NamedTuple):
    folder: Folder
    messages: int
    top1: float
    top3: float


class Confusion(NamedTuple):
    filed_in: Folder
    suggested: Folder
    messages: int


class Insights(NamedTuple):
    score: Score | None  # None, with empty lists, when there is too little filed mail
    over_time: list[Period]  # oldest first, each with about as many messages
    by_folder: list[FolderScore]  # largest first
    confusions: list[Confusion]  # commonest first


class CheckedFolder(NamedTuple):
    path: str
    role: Role | None
    size: int | None
    note: str = ""  # This says why it is not synced.


class Diagnosis(NamedTuple):
    """What `account check` found on a server."""

    greeting: str
    capabilities: list[str]
    folders: list[CheckedFolder]
    limits: list[str]  # Each names something that this server cannot do.
    faults: list[str]  # Each names something that should work, and does not.

    def __str__(self) -> str:
        lines = [f"Server: {self.greeting}", f"Offers: {' '.join(self.capabilities)}", "", "Folders:"]
        for each in self.folders:
            role = f" [{each.role}]" if each.role else ""
            size = "" if each.size is None else f"{each.size:,}"
            lines.append(f"{size:>9}  {each.path}{role}" + f"  (Not synced. {each.note})" * bool(each.note))
        for heading, texts in (("Limits", self.limits), ("Faults", self.faults)):
            lines += ["", f"{heading}:" if texts else f"{heading}: none.", *(f"  {text}" for text in texts)]
        return "\n".join(lines)


class Repair(NamedTuple):
    saved: int
    lost: list[str]  # Each names a message whose text could not be saved.
    notes: list[str]
    damaged_file: str

    @property
    def summary(self) -> str:
        saved = f"Saved {self.saved:,} message{'' if self.saved == 1 else 's'}."
        lost = f"The text of {len(self.lost):,} is lost." if self.lost else ""
        again = "Importing or syncing again brings back what the source still has, with its filings and tags."
        outcome = [lost, *self.notes, again] if self.lost or self.notes else ["Nothing was lost."]
        return " ".join(filter(None, [saved, *outcome, f"The old file is kept as {self.damaged_file}."]))


MOST_STEPS = 3  # How far the user can ask for fewer or more proposals.


class Proposal(NamedTuple):
    """A folder that is proposed for some unsorted mail."""

    name: str  # the folder's path
    keywords: list[str]
    messages: list[int]  # newest first
    exists: bool = False
