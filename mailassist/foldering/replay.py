"""Goes through filed mail in order, as if it were arriving: nothing about a later message is ever known."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from mailassist.embeddings.vectors import Embeddings
from mailassist.foldering.calibration import SURE
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel
from mailassist.foldering.ranker import Ranker
from mailassist.mail.digest import Digest

WARM_UP = 100
GROWTH = 1.3  # embeddings are trained again once the mail has grown by this factor


class Filed(NamedTuple):
    message: int
    digest: Digest
    folders: list[int]


class Outcome(NamedTuple):
    message: int
    date: int | None
    folders: list[int]  # where the user put it
    ranked: list[int]
    confidence: float  # of the first
    sure: bool
    scored: bool  # not so in the warm-up, nor for a folder's first message

    def right_within(self, places: int) -> bool:
        return any(folder in self.folders for folder in self.ranked[:places])


History = Callable[[], Iterable[Filed]]  # oldest first; read again after each training
EmbeddingsBefore = Callable[[int | None], Embeddings]  # trained on mail older than a date


def replay(
    filed: History, paths: Mapping[int, str], embeddings_before: EmbeddingsBefore, ranker: Ranker
) -> Iterator[Outcome]:
    used: dict[int, str] = {}
    for position, (model, lesson) in enumerate(models_over_time(filed, embeddings_before, ranker)):
        model.offer(used)
        scored = position >= WARM_UP and any(folder in used for folder in lesson.folders)
        guesses = model.learn(*lesson)
        confidence = guesses[0].confidence if guesses else 0.0
        ranked = [guess.folder for guess in guesses]
        yield Outcome(
            lesson.message, lesson.digest.date, lesson.folders, ranked, confidence, confidence >= SURE, scored
        )
        used |= {folder: paths[folder] for folder in lesson.folders if folder in paths}


def models_over_time(
    filed: History, embeddings_before: EmbeddingsBefore, ranker: Ranker
) -> Iterator[tuple[FolderModel, Filed]]:
    """Each message, with the model of its day. The caller has the model learn it."""
    model, retrain_at = FolderModel(Meaning(None), ranker), WARM_UP
    for position, lesson in enumerate(filed()):
        if position == retrain_at:
            calibration = model.calibration
            model = FolderModel(Meaning(embeddings_before(lesson.digest.date)), ranker)
            for earlier in islice(filed(), position):
                model.learn(*earlier, test=False)
            model.calibration, retrain_at = calibration, max(int(position * GROWTH), position + WARM_UP)
        yield model, lesson
