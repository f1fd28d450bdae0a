"""Suggests folders, always from the library as it now stands."""

from collections.abc import Iterable

import numpy as np

from mailassist.foldering.calibration import SURE
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import SHOWN, FolderModel, Guess
from mailassist.progress import Progress, silent
from mailassist.records import Action, Folder, Suggestion, Verdict
from mailassist.services.learning import learn_account, model_name, paths_on_offer, teach
from mailassist.services.training import load_trained
from mailassist.store.cache import Cache
from mailassist.store.folders import all_folders, last_change, pins
from mailassist.store.lessons import changed_ids, lessons
from mailassist.store.library import Library
from mailassist.tagging.words import stop_tokens


class Suggester:
    """Follows filings, imports and trainings made in any process. Belongs to its library's thread."""

    def __init__(self, library: Library, progress: Progress = silent) -> None:
        self._library, self._progress = library, progress
        self._version: object = None
        self._run: np.ndarray | None = None
        self._meaning = Meaning(None)
        self._models: dict[int, tuple[FolderModel, int]] = {}  # with the last change that each has seen
        self._folders: list[Folder] = []
        self._offered: dict[int, dict[int, str]] = {}

    def suggest(self, ids: Iterable[int]) -> dict[int, Verdict]:
        """Up to three for each message that exists, best first."""
        cache = Cache(self._library)
        self._follow_training(cache)
        self._folders = all_folders(self._library)
        pinned = pins(self._library)
        models: dict[int, FolderModel] = {}
        suggestions = {}
        for message, account, digest, _ in lessons(self._library, ids):
            if account not in models:
                models[account] = self._current_model(cache, account)
            guesses = models[account].rank(message, digest, stop_tokens())
            if (pin := pinned.get((account, digest.sender))) in self._offered[account]:
                guesses = _with_pin(guesses, pin)
            best = [Suggestion(*guess, guess.confidence >= SURE) for guess in guesses]
            if best and best[0].confidence >= 0.5:
                suggestions[message] = Verdict(Action.FILE, best[0].confidence, best[0].reason, best)
            else:
                doubt = 1 - best[0].confidence if best else 1.0
                suggestions[message] = Verdict(Action.KEEP, doubt, "No folder fits well", best)
        return suggestions

    def _follow_training(self, cache: Cache) -> None:
        version = (cache.mark, cache.saved_at("meaning"))
        if version != self._version:
            self._version, self._models = version, {}
            saved = load_trained(cache, "meaning")
            self._run = saved["run"] if saved else None
            self._meaning = Meaning.from_arrays(saved) if saved else Meaning(None)

    def _current_model(self, cache: Cache, account: int) -> FolderModel:
        now = last_change(self._library)
        model, seen = self._models.get(account) or self._saved_model(cache, account, now)
        self._offered[account] = paths_on_offer(self._folders, account)
        model.offer(self._offered[account])
        if seen < now:
            teach(model, self._library, changed_ids(self._library, account, seen), self._progress)
        self._models[account] = model, now
        return model

    def _saved_model(self, cache: Cache, account: int, now: int) -> tuple[FolderModel, int]:
        saved = cache.load(model_name(account))
        if saved and saved["run"] == self._run and saved["change"] <= now:
            return FolderModel.from_arrays(self._meaning, saved), int(saved["change"])
        cache.discard("training")
        return learn_account(self._library, account, self._meaning, self._progress), now


def _with_pin(guesses: list[Guess], pin: int) -> list[Guess]:
    others = [guess._replace(confidence=0.0) for guess in guesses if guess.folder != pin]
    return [Guess(pin, 1.0, "You pinned this sender here"), *others][:SHOWN]
