"""Goes through mail in order, as if it were arriving: nothing about a later message is ever known."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel, Offer
from mailassist.foldering.ranker import Ranker
from mailassist.mail.digest import Lesson
from mailassist.parallel import batches
from mailassist.records import Verdict

WARM_UP = 100
_GROWTH = 1.4  # The model is trained again once the mail has grown by this factor.
_STEP = 512


class Outcome(NamedTuple):
    message: int
    date: int | None
    folders: list[int]  # Where the user put or left it.
    verdict: Verdict
    is_first: bool  # No earlier message is in any of its folders.

    @property
    def ranked(self) -> list[int]:
        return [each.folder for each in self.verdict.suggestions]

    @property
    def confidence(self) -> float:
        return self.verdict.suggestions[0].confidence if self.verdict.suggestions else 0.0

    @property
    def sure(self) -> bool:
        return any(each.sure for each in self.verdict.suggestions)

    def right_within(self, places: int) -> bool:
        return any(folder in self.folders for folder in self.ranked[:places])


def replay(
    read: Callable[[int, int], Iterable[Lesson]],
    count: int,
    offer: Offer,
    meaning_before: Callable[[int | None], Meaning],
    ranker: Ranker,
    start: int = 0,
) -> Iterator[Outcome]:
    """`read` gives the lessons between two positions, oldest first. Outcomes begin at `start`."""
    starts, model = trainings(count, max(start, WARM_UP)), FolderModel(Meaning(), ranker)
    # A folder is not there until its first message, so that its name gives nothing away.
    model.offer(offer._replace(with_empty=False))
    for trained_at, stop in zip(starts, [*starts[1:], count], strict=False):
        date = next((lesson.digest.date for lesson in read(trained_at, trained_at + 1)), None)
        model = model.successor(meaning_before(date))
        if trained_at == starts[0]:
            model.learn_all(read(0, trained_at), trained_at)
        else:  # It has tried these already.
            for batch in batches(read(0, trained_at), 4 * _STEP):
                model.memorise(batch)
        used = set(model.index.folder_ids)
        for batch in batches(read(trained_at, stop), _STEP):
            verdicts = model.learn(batch)
            for message, digest, folders, _ in batch:
                if message in verdicts:
                    yield Outcome(message, digest.date, folders, verdicts[message], used.isdisjoint(folders))
                used.update(folders)


def trainings(count: int, first: int = WARM_UP) -> list[int]:
    """Gives the positions at which the model is trained afresh."""
    positions = []
    while first < count:
        positions.append(first)
        first = max(int(first * _GROWTH), first + WARM_UP)
    return positions
