"""Files new mail without asking, in the folders for which the user has turned that on."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mailassist.errors import UserError
from mailassist.progress import Progress, silent
from mailassist.records import Chooser, Folder
from mailassist.services.filing import file_messages
from mailassist.services.folders import suggestible
from mailassist.store import automatic as stored
from mailassist.store.accounts import all_accounts
from mailassist.store.automatic import Entry as Entry
from mailassist.store.automatic import automatic_folders as automatic_folders
from mailassist.store.automatic import log as log
from mailassist.store.folders import all_folders
from mailassist.store.library import Library

if TYPE_CHECKING:
    from mailassist.services.suggestions import Suggester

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
    if folder.id not in {each.id for each in eligible_folders(library)}:
        raise UserError(f"{folder.path} is not a suggested folder of a server's account. Choose one that is.")


def set_automatic(library: Library, folder: Folder, on: bool) -> None:
    """It applies to mail that arrives from now on."""
    if on:
        require_eligible(library, folder)
    stored.set_automatic(library, folder.id, on)


class AutomaticFiler:
    def __init__(self, library: Library, account: int) -> None:
        self._library, self._account = library, account
        self._suggester: Suggester | None = None
        self._progress: Progress = silent

    def file_arrivals(self, progress: Progress = silent) -> int:
        """Says how many it filed. Each is a filing of its own, so that each can be undone."""
        library, self._progress = self._library, progress
        arrivals = stored.arrivals(library, self._account)
        if not arrivals:
            return 0
        if self._suggester is None:
            from mailassist.services.suggestions import Suggester

            self._suggester = Suggester(library, lambda *step: self._progress(*step))
        suggestions = self._suggester.suggest(arrivals)
        best = {
            message: first.folder
            for message, verdict in suggestions.items()
            for first in verdict.suggestions[:1]
            if first.sure
        }
        with library.transaction():
            allowed = automatic_folders(library, self._account)
            chosen = [
                message for message in stored.take_arrivals(library, arrivals) if best.get(message) in allowed
            ]
            for message in chosen:
                file_messages(library, [(message, best[message])], chooser=Chooser.AUTOMATIC)
        return len(chosen)
