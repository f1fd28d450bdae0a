"""Scores suggestions on the user's own mail, in all and by time and folder. Changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mailassist.embeddings.vectors import Embeddings
from mailassist.foldering import replay as replaying
from mailassist.foldering.calibration import calibration_error
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.replay import Outcome
from mailassist.progress import Progress, reported, silent
from mailassist.records import Confusion, FolderScore, Insights, Period, Score
from mailassist.services.learning import MAX_LESSONS, filed_mail, paths_on_offer
from mailassist.services.training import MAX_MESSAGES, train_embeddings
from mailassist.store.folders import all_folders
from mailassist.store.lessons import filed_ids, lessons, newest_ids
from mailassist.store.library import Library

if TYPE_CHECKING:
    from mailassist.foldering.paper import Result


RECENT = 5000
PAPER_MESSAGES = 10_000  # the newest
END_OF_TIME = 2**62

_MAX_PERIODS, _LEAST_IN_PERIOD = 24, 25
_CONFUSIONS = 10


def replay(
    library: Library, account: int, progress: Progress = silent, newest: int | None = RECENT
) -> list[Outcome]:
    """What would have been suggested for the newest filed messages on the day each came, oldest first."""
    ids = filed_ids(library, account)[-MAX_LESSONS:]
    start = max(len(ids) - newest, 0) if newest else 0
    outcomes: list[Outcome] = []

    def report(*_: object) -> None:
        progress("Replaying your filing", len(outcomes), len(ids) - start)

    for outcome in replaying.replay(
        lambda: reported(filed_mail(library, ids), "", 0, report),
        paths_on_offer(all_folders(library), account),
        lambda date: embeddings_before(library, date, report),
        Ranker.shipped(),
        start,
    ):
        outcomes.append(outcome)
    return outcomes


def embeddings_before(library: Library, date: int | None, progress: Progress = silent) -> Embeddings:
    """On one thread, so that an evaluation gives the same figures each time."""
    ids = [] if date is None else newest_ids(library, MAX_MESSAGES, before=date)
    return train_embeddings((lesson.digest for lesson in lessons(library, ids)), progress, threads=1)


def score(outcomes: Sequence[Outcome]) -> Score | None:
    """None when there is too little filed mail to score."""
    scored = [outcome for outcome in outcomes if outcome.scored]
    if not scored:
        return None
    right = np.array([outcome.right_within(1) for outcome in scored])
    sure = np.array([outcome.sure for outcome in scored])
    return Score(
        scored=len(scored),
        top1=float(right.mean()),
        top3=float(np.mean([outcome.right_within(3) for outcome in scored])),
        calibration_error=calibration_error(np.array([outcome.confidence for outcome in scored]), right),
        sure_share=float(sure.mean()),
        sure_right=float(right[sure].mean()) if sure.any() else None,
    )


def paper_protocol(library: Library, account: int, progress: Progress = silent) -> list["Result"]:
    """As in the paper, the embeddings have read all the mail, though none of its folders."""
    from mailassist.foldering.paper import paper_results

    filed = list(filed_mail(library, filed_ids(library, account)[-PAPER_MESSAGES:]))
    meaning = Meaning(embeddings_before(library, END_OF_TIME, progress) if filed else None)
    paths = paths_on_offer(all_folders(library), account)
    return paper_results(filed, paths, meaning, Ranker.shipped(), progress)


def insights(library: Library, account: int, progress: Progress = silent) -> Insights:
    folders = {folder.id: folder for folder in all_folders(library)}
    scored = [outcome for outcome in replay(library, account, progress) if outcome.scored]
    groups: dict[int, list[Outcome]] = defaultdict(list)
    for outcome in scored:
        for folder in folders.keys() & outcome.folders:
            groups[folder].append(outcome)
    by_folder = [FolderScore(folders[folder], *_tally(group)) for folder, group in groups.items()]
    wrong = Counter((o.folders[0], o.ranked[0]) for o in scored if o.ranked and not o.right_within(1))
    confusions = [
        Confusion(folders[filed_in], folders[suggested], count)
        for (filed_in, suggested), count in wrong.most_common(_CONFUSIONS)
        if filed_in in folders and suggested in folders
    ]
    return Insights(score(scored), _periods(scored), sorted(by_folder, key=lambda f: -f.messages), confusions)


def _periods(scored: list[Outcome]) -> list[Period]:
    dated = [outcome for outcome in scored if outcome.date is not None]
    count = min(_MAX_PERIODS, -(-len(dated) // _LEAST_IN_PERIOD))
    groups = (dated[len(dated) * part // count : len(dated) * (part + 1) // count] for part in range(count))
    return [Period(group[-1].date or 0, *_tally(group)) for group in groups]


def _tally(group: list[Outcome]) -> tuple[int, float, float]:
    top1, top3 = (sum(outcome.right_within(places) for outcome in group) / len(group) for places in (1, 3))
    return len(group), top1, top3
