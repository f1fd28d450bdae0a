"""Builds an account's folder model from what the user did with its mail, and keeps that model up to date."""

import time
from collections.abc import Iterable
from typing import Self

import numpy as np

from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel, Offer
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.signals import Pool
from mailassist.parallel import batches
from mailassist.progress import Progress, reported
from mailassist.records import Folder, Role
from mailassist.services.folders import suggestible
from mailassist.store.cache import Arrays
from mailassist.store.folders import all_folders, last_change
from mailassist.store.lessons import (
    DateRange,
    Decision,
    changed_ids,
    decisions,
    ids_between,
    lessons,
    passed_over,
)
from mailassist.store.library import Library

# These are the newest of each kind, and bound the model's memory.
MAX_FILED, MAX_UNFILED = 100_000, 40_000
_STAGE = "Learning your folders"
_POOLS = {
    None: Pool.EXCLUDED,
    Role.INBOX: Pool.INBOX,
    Role.ARCHIVE: Pool.ARCHIVE,
    Role.ALL: Pool.ARCHIVE,
    Role.TRASH: Pool.TRASH,
}
# What was passed over changes with the days, or when much mail comes or moves.
_SPAN_SECONDS, _SPAN_CHANGES = 3600, 20


def model_name(account: int) -> str:
    return f"folders-{account}"


def offer_for(folders: list[Folder], account: int) -> Offer:
    own = [folder for folder in folders if folder.account == account]
    paths = {folder.id: folder.path for folder in suggestible(own)}
    return Offer(paths, {f.id: _POOLS[f.role] for f in own if f.id not in paths and f.role in _POOLS})


def within_limits(newest_first: Iterable[Decision]) -> list[Decision]:
    """Gives as many as a model remembers, oldest first."""
    room, chosen = {True: MAX_FILED, False: MAX_UNFILED}, []
    for decision in newest_first:
        if room[decision.is_filed]:
            room[decision.is_filed] -= 1
            chosen.append(decision)
        if not room[True]:
            break
    return chosen[::-1]


class Learner:
    """An account's model, with how much of the library it has seen."""

    def __init__(
        self, library: Library, account: int, model: FolderModel, change: int, passed: DateRange
    ) -> None:
        self.model, self._library, self._account = model, library, account
        self._change, self._passed, self._passed_at = change, passed, -np.inf

    @classmethod
    def trained(cls, library: Library, account: int, meaning: Meaning, progress: Progress) -> Self:
        model, passed = FolderModel(meaning, Ranker.shipped()), passed_over(library, account)
        learner = cls(library, account, model, last_change(library), passed)
        model.offer(offer_for(all_folders(library), account))
        learner._teach(
            within_limits(reported(decisions(library, account, passed), _STAGE, 0, progress)), progress
        )
        return learner

    @classmethod
    def from_arrays(cls, library: Library, account: int, meaning: Meaning, arrays: Arrays) -> Self:
        change, *passed = arrays["seen"].tolist()
        model = FolderModel.from_arrays(meaning, Ranker.shipped(), arrays)
        return cls(library, account, model, change, DateRange(*passed))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.model.to_arrays() | {"seen": np.array([self._change, *self._passed])}

    def catch_up(self, folders: list[Folder], progress: Progress) -> None:
        """Follows every change to the library, whichever process made it."""
        library, account, now = self._library, self._account, last_change(self._library)
        self.model.offer(offer_for(folders, account))
        changed, passed = changed_ids(library, self._change) if now > self._change else [], self._passed
        if len(changed) > _SPAN_CHANGES or time.monotonic() > self._passed_at + _SPAN_SECONDS:
            passed, self._passed_at = passed_over(library, account), time.monotonic()
            changed += ids_between(library, account, self._passed, passed)
        if changed:
            decided = within_limits(decisions(library, account, passed, changed))
            self.model.forget(set(changed).difference(each.message for each in decided))
            self._teach(decided, progress)
        self._change, self._passed = now, passed

    def _teach(self, decided: list[Decision], progress: Progress) -> None:
        undealt, dealt = (
            [each for each in decided if not each.folders],
            [each for each in decided if each.folders],
        )
        read = reported(lessons(self._library, undealt), "Reading the inbox", len(undealt), progress)
        for batch in batches(read, 1000):
            self.model.memorise(batch)
        self.model.learn_all(
            reported(lessons(self._library, dealt), _STAGE, len(dealt), progress), len(dealt)
        )
