"""Goes through filed mail in order, as if it were arriving: nothing about a later message is ever known."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from mailassist.embeddings.vectors import Embeddings
from mailassist.foldering.calibration import SURE
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import Filed, FolderModel
from mailassist.foldering.ranker import Ranker

WARM_UP = 100
_GROWTH = 1.4  # the model is trained again once the filed mail has grown by this factor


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


def replay(
    filed: Callable[[], Iterable[Filed]],
    paths: Mapping[int, str],
    embeddings_before: Callable[[int | None], Embeddings | None],
    ranker: Ranker,
    start: int = 0,
) -> Iterator[Outcome]:
    """`filed` gives the mail oldest first, and is read again at each training. Outcomes begin at `start`."""
    used: dict[int, str] = {}
    model, trained_at = FolderModel(Meaning(None), ranker), 0
    for position, lesson in enumerate(filed()):
        if position >= start:
            if position == start > 0 or is_due(position, trained_at):
                model = FolderModel(Meaning(embeddings_before(lesson.digest.date)), ranker)
                model.offer(used)
                model.learn_all(islice(filed(), position), position)
                trained_at = position
            model.offer(used)
            guesses = model.learn(*lesson)
            confidence = guesses[0].confidence if guesses else 0.0
            yield Outcome(
                message=lesson.message,
                date=lesson.digest.date,
                folders=lesson.folders,
                ranked=[guess.folder for guess in guesses],
                confidence=confidence,
                sure=confidence >= SURE,
                scored=position >= WARM_UP and any(folder in used for folder in lesson.folders),
            )
        used |= {folder: paths[folder] for folder in lesson.folders if folder in paths}


def is_due(position: int, trained_at: int) -> bool:
    return position >= max(trained_at * _GROWTH, trained_at + WARM_UP)
