"""Files new mail without asking, in the folders for which the user has turned that on."""

import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from mailassist.errors import UserError
from mailassist.progress import Progress, silent
from mailassist.records import AutomaticRule, Chooser, Folder, Verdict
from mailassist.services.filing import file_messages
from mailassist.services.folders import limits_of, suggestible
from mailassist.store import automatic as stored
from mailassist.store.accounts import all_accounts
from mailassist.store.automatic import Arrival
from mailassist.store.automatic import automatic_folders as automatic_folders
from mailassist.store.automatic import automatic_log as automatic_log
from mailassist.store.automatic import mark_seen as mark_seen
from mailassist.store.automatic import unseen_count as unseen_count
from mailassist.store.folders import all_folders
from mailassist.store.library import Library

if TYPE_CHECKING:
    from mailassist.services.suggestions import Suggester

Suggest = Callable[[list[int]], dict[int, Verdict]]

MAX_DELAY_DAYS = 365
_DAY = 86400
# Fewer filings than this say little about the next one.
ENOUGH_TO_TELL = 20


class Precision(NamedTuple):
    """What automatic filing into one folder would have done with the mail that the user filed."""

    filed: int = 0
    right: int = 0

    @property
    def percent(self) -> int:
        """Rounded down, so that one mistake never shows as 100."""
        return 100 * self.right // self.filed

    def __str__(self) -> str:
        if not self.filed:
            return "never sure enough to file"
        caution = "" if self.filed >= ENOUGH_TO_TELL else ", too few to tell"
        return f"{self.percent}% right ({self.right:,} of {self.filed:,}{caution})"


def measure_precision(library: Library, account: int, progress: Progress = silent) -> dict[int, Precision]:
    """By folder. Each message is judged by a model that knew only the mail before it."""
    from mailassist.services.insights import replay

    sure = [outcome for outcome in replay(library, account, progress) if outcome.sure and outcome.ranked]
    filed = Counter(outcome.ranked[0] for outcome in sure)
    right = Counter(outcome.ranked[0] for outcome in sure if outcome.ranked[0] in outcome.folders)
    return {folder: Precision(count, right[folder]) for folder, count in filed.items()}


def eligible_folders(library: Library) -> list[Folder]:
    remote = {account.id for account in all_accounts(library) if account.remote}
    return [folder for folder in suggestible(all_folders(library)) if folder.account in remote]


def require_eligible(library: Library, folder: Folder) -> None:
    if obstacle := limits_of(library, folder).automatic:
        raise UserError(obstacle)


def set_automatic(
    library: Library, folder: Folder, on: bool, also_unread: bool = False, delay_days: int = 0
) -> None:
    """Turns automatic filing on for mail that arrives from now on, changes its options, or turns it off."""
    if not on:
        stored.turn_off(library, folder.id)
        return
    require_eligible(library, folder)
    if not 0 <= delay_days <= MAX_DELAY_DAYS:
        raise UserError(f"The delay must be between 0 and {MAX_DELAY_DAYS} days.")
    stored.turn_on(library, folder.id, also_unread, delay_days)


class AutomaticFiler:
    """Files an account's new mail. Without `suggest`, it loads a model of its own when it first needs one."""

    def __init__(self, library: Library, account: int, suggest: Suggest | None = None) -> None:
        self._library, self._account, self._suggest = library, account, suggest
        self._own: Suggester | None = None

    def file_arrivals(self, progress: Progress = silent) -> int:
        """Says how many it filed. Each is a filing of its own, so that each can be undone."""
        library = self._library
        due = self._due()
        if not due:
            return 0
        verdicts = self._verdicts(list(due), progress)
        filed = 0
        with library.transaction():
            rules = automatic_folders(library, self._account)
            # The user may have acted while the model was thinking.
            for message, arrival in self._due().items():
                if message not in verdicts:
                    continue
                folder = next((first.folder for first in verdicts[message].suggestions[:1] if first.sure), 0)
                rule = rules.get(folder)
                if rule and _is_new(arrival, rule) and not _is_due(arrival, rule):
                    stored.wait_for(library, message, folder)
                    continue
                stored.drop_arrivals(library, [message])
                if rule and _is_new(arrival, rule):
                    file_messages(library, [(message, folder)], chooser=Chooser.AUTOMATIC)
                    filed += 1
        return filed

    def _verdicts(self, ids: list[int], progress: Progress) -> dict[int, Verdict]:
        if self._suggest:
            return self._suggest(ids)
        # Loading the model's libraries takes seconds, and most syncs never need them.
        from mailassist.services.suggestions import Suggester

        self._own = self._own or Suggester(self._library)
        return self._own.suggest(ids, progress)

    def _due(self) -> dict[int, Arrival]:
        """Returns the mail that some folder's options would let go now, so that the model is worth asking."""
        rules = automatic_folders(self._library, self._account)
        arrivals = stored.untouched_arrivals(self._library, self._account) if rules else []
        return {
            each.message: each
            for each in arrivals
            if any(_is_due(each, rule) for folder, rule in rules.items() if each.folder in (None, folder))
        }


def _is_new(arrival: Arrival, rule: AutomaticRule) -> bool:
    """Old mail that someone uploads gets a new arrival time, so its own date must be recent too."""
    return arrival.arrived_at >= rule.since and (arrival.date or rule.since) >= rule.since - _DAY


def _is_due(arrival: Arrival, rule: AutomaticRule) -> bool:
    has_waited = not rule.delay_days or time.time() >= arrival.arrived_at + rule.delay_days * _DAY
    return has_waited and (rule.also_unread or not arrival.unread)
