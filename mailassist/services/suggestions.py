"""Says what to do with each message, and finds misfiled mail, always from the library as it now stands."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from mailassist.foldering.confidence import NEARLY_SURE, SHOWN
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel
from mailassist.parallel import batches
from mailassist.progress import Progress, silent
from mailassist.records import Action, Batch, Chooser, Folder, Role, Suggestion, Verdict
from mailassist.services.filing import file_messages
from mailassist.services.folders import inboxes, pinnable
from mailassist.services.learning import MAX_FILED, Learner, model_name
from mailassist.services.training import load_trained
from mailassist.store.cache import Cache
from mailassist.store.folders import all_folders, last_change, pins
from mailassist.store.lessons import Waiting, digests, filed_ids, waiting, well_filed_ids
from mailassist.store.library import Library
from mailassist.store.mail import ids_in_folders
from mailassist.tagging.words import stop_tokens

PAGE = 2000  # Messages are judged this many at a time.
_MOST_MISFILED = 1000


class Suggester:
    """Follows filings, imports and trainings made in any process. It belongs to its library's thread."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._version: object = None
        self._run: np.ndarray | None = None
        self._meaning = Meaning()
        self._learners: dict[int, Learner] = {}

    def suggest(
        self, ids: Iterable[int], progress: Progress = silent, *, with_reasons: bool = True
    ) -> dict[int, Verdict]:
        """Gives a verdict on each message that exists. It reports only while a model is being built."""
        library, verdicts = self._library, {}
        folders, facts, by_account = all_folders(library), waiting(library, ids), defaultdict(list)
        for message, own in facts.items():
            by_account[own.account].append(message)
        pinned = _pinned(library, folders)
        for account, messages in by_account.items():
            model = self._model(account, folders, progress)
            for page in batches(digests(library, messages), PAGE):
                found, texts = zip(*page, strict=True)
                judged = model.judge(found, texts, stop_tokens() if with_reasons else None)
                for message, digest, verdict in zip(found, texts, judged, strict=True):
                    verdicts[message] = _overruled(
                        verdict, facts[message], pinned.get((account, digest.sender))
                    )
        return verdicts

    def misfiled(self, account: int, progress: Progress = silent) -> list[tuple[int, Verdict]]:
        """Finds filed mail that probably belongs in its verdict's first folder, likeliest first."""
        library, folders = self._library, all_folders(self._library)
        progress("Looking for misfiled mail", 0, 0)
        model = self._model(account, folders, progress)
        settled, pinned, doubts = well_filed_ids(library), _pinned(library, folders), {}
        ids = [each for each in filed_ids(library, account, MAX_FILED) if each not in settled]
        for done, page in enumerate(batches(digests(library, ids), PAGE)):
            progress("Looking for misfiled mail", done * PAGE, len(ids))
            for (message, digest), doubt in zip(page, model.doubts(*zip(*page, strict=True)), strict=True):
                pin = pinned.get((account, digest.sender))
                if doubt and not (pin and (pin.role or pin.id in model.index.folders_of(message))):
                    doubts[message] = doubt
        likeliest = sorted(doubts, key=lambda message: -doubts[message])[:_MOST_MISFILED]
        verdicts = self.suggest(likeliest)
        found = [
            (each, verdicts[each]) for each in likeliest if each in verdicts and verdicts[each].suggestions
        ]
        return [
            (message, _as_filing(verdict))
            for message, verdict in found
            if verdict.suggestions[0].folder not in model.index.folders_of(message)
        ]

    def _model(self, account: int, folders: list[Folder], progress: Progress) -> FolderModel:
        cache = Cache(self._library)
        version = (cache.mark, cache.saved_at("meaning"))
        if version != self._version:
            self._version, self._learners = version, {}
            saved = load_trained(cache, "meaning")
            self._run = saved["run"] if saved else None
            self._meaning = Meaning.from_arrays(saved) if saved else Meaning()
        if account not in self._learners:
            self._learners[account] = self._saved_learner(cache, account, progress)
        self._learners[account].catch_up(folders, progress)
        return self._learners[account].model

    def _saved_learner(self, cache: Cache, account: int, progress: Progress) -> Learner:
        saved = cache.load(model_name(account))
        if saved and saved["run"] == self._run and saved["seen"][0] <= last_change(self._library):
            return Learner.from_arrays(self._library, account, self._meaning, saved)
        cache.discard("training")
        return Learner.trained(self._library, account, self._meaning, progress)


def file_sure(library: Library, account: int | None = None, progress: Progress = silent) -> Batch | None:
    """Files the inbox mail whose first suggestion is sure, as one step of undo that teaches nothing."""
    sources = [folder.id for folder in inboxes(library, account)]
    ids, suggester, targets = ids_in_folders(library, sources), Suggester(library), {}
    for start in range(0, len(ids), PAGE):
        progress("Sorting the inbox", start, len(ids))
        verdicts = suggester.suggest(ids[start : start + PAGE], progress, with_reasons=False)
        for message, verdict in verdicts.items():
            if verdict.suggestions and verdict.suggestions[0].sure:
                targets[message] = verdict.suggestions[0].folder
    with library.transaction():  # Another client may have moved or flagged some in the meantime.
        still = waiting(library, targets.keys() & ids_in_folders(library, sources))
        filings = [
            (message, targets[message]) for message, own in still.items() if not (own.flagged or own.kept)
        ]
        return file_messages(library, filings, chooser=Chooser.ACCEPTED)


def _pinned(library: Library, folders: list[Folder]) -> dict[tuple[int, str], Folder]:
    usable = {folder.id: folder for folder in pinnable(folders)} if (found := pins(library)) else {}
    return {sender: usable[folder] for sender, folder in found.items() if folder in usable}


def _overruled(verdict: Verdict, facts: Waiting, pin: Folder | None) -> Verdict:
    """Puts what the user has said about a message or its sender above the model."""
    if pin and pin.role:
        action = Action.TRASH if pin.role is Role.TRASH else Action.ARCHIVE
        unsure = [
            s._replace(confidence=min(s.confidence, NEARLY_SURE), sure=False) for s in verdict.suggestions
        ]
        verdict = Verdict(action, 1.0, f"You pinned this sender to {pin.name}", unsure)
    elif pin:
        others = [
            each._replace(confidence=0.0, sure=False) for each in verdict.suggestions if each.folder != pin.id
        ]
        first = Suggestion(pin.id, 1.0, "You pinned this sender here", True)
        verdict = _as_filing(verdict._replace(suggestions=[first, *others][:SHOWN]))
    if facts.flagged or facts.kept:
        reason = "You chose to keep it" if facts.kept else "You flagged it"
        return Verdict(Action.KEEP, 1.0, reason, verdict.suggestions)
    return verdict


def _as_filing(verdict: Verdict) -> Verdict:
    first = verdict.suggestions[0]
    return Verdict(Action.FILE, first.confidence, first.reason, verdict.suggestions)
