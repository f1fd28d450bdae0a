"""Scores suggestions on the user's own mail, in all and by time and folder. Changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mailassist.foldering import replay as replaying
from mailassist.foldering.confidence import calibration_error
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.replay import Outcome
from mailassist.progress import Progress, reported, silent
from mailassist.records import Confusion, FolderScore, Insights, Period, Score
from mailassist.services.learning import offer_for, within_limits
from mailassist.services.training import MAX_MESSAGES, sample_of, train_embeddings
from mailassist.store.folders import all_folders
from mailassist.store.lessons import Decision, decisions, digests, lessons, newest_ids, passed_over
from mailassist.store.library import Library

if TYPE_CHECKING:
    from mailassist.papers.user_embeddings import Result


RECENT = 5000
PAPER_MESSAGES = 10_000  # the newest
END_OF_TIME = 2**62

_MAX_PERIODS, _LEAST_IN_PERIOD = 24, 25
_CONFUSIONS = 10
# A replay trains several times, and embeddings add little to a full mailbox, so it makes do with rough ones.
_QUICK_MESSAGES, _QUICK_PASSES = 10_000, 1


def replay(
    library: Library, account: int, progress: Progress = silent, newest: int | None = RECENT
) -> list[Outcome]:
    """Gives what would have been said of each message on the day it came, oldest first.

    It covers all that the user dealt with, filed or not, since the `newest` filed messages began.
    """
    decided = dealt_with(library, account)
    filed = [position for position, each in enumerate(decided) if each.is_filed and each.is_scored]
    start = filed[-newest] if newest and newest < len(filed) else 0
    outcomes: list[Outcome] = []

    def report(*_: object) -> None:
        progress("Replaying your filing", len(outcomes), len(decided) - start)

    for outcome in replaying.replay(
        lambda first, stop: reported(lessons(library, decided[first:stop]), "", 0, report),
        len(decided),
        offer_for(all_folders(library), account),
        lambda date: meaning_before(library, date, report, quick=True),
        Ranker.shipped(),
        start,
    ):
        outcomes.append(outcome)
    return outcomes


def dealt_with(library: Library, account: int) -> list[Decision]:
    return within_limits(
        each for each in decisions(library, account, passed_over(library, account)) if each.folders
    )


def meaning_before(
    library: Library, date: int | None, progress: Progress = silent, quick: bool = False
) -> Meaning:
    """Trains on one thread, so that an evaluation gives the same figures each time."""
    ids = [] if date is None else newest_ids(library, _QUICK_MESSAGES if quick else MAX_MESSAGES, before=date)
    embeddings = train_embeddings(
        (digest for _, digest in digests(library, ids)), progress, 1, _QUICK_PASSES if quick else None
    )
    return Meaning(embeddings, sample_of(library, ids))


def score(outcomes: Sequence[Outcome], ordinary: Container[int]) -> Score | None:
    """Counts every miss. Takes the ids of the folders without a role, and gives None for too little mail."""
    filed = _filed(outcomes, ordinary)
    if not filed:
        return None
    right = np.array([outcome.right_within(1) for outcome in outcomes])
    sure = np.array([outcome.sure for outcome in outcomes])
    return Score(
        *_tally(filed),
        calibration_error=calibration_error(np.array([outcome.confidence for outcome in outcomes]), right),
        sure_share=float(sure.mean()),
        sure_right=float(right[sure].mean()) if sure.any() else None,
        unfiled=len(outcomes) - len(filed),
        first_in_folder=sum(outcome.is_first for outcome in filed),
    )


def paper_protocol(library: Library, account: int, progress: Progress = silent) -> list["Result"]:
    """As in the paper, the embeddings have read all the mail, though none of its folders."""
    from mailassist.papers.user_embeddings import paper_results  # It loads scikit-learn.

    decided = [each for each in dealt_with(library, account) if each.is_filed and each.is_scored]
    filed = list(lessons(library, decided[-PAPER_MESSAGES:]))
    meaning = meaning_before(library, END_OF_TIME, progress) if filed else Meaning()
    return paper_results(
        filed, offer_for(all_folders(library), account).paths, meaning, Ranker.shipped(), progress
    )


def insights(
    library: Library, account: int, progress: Progress = silent, newest: int | None = RECENT
) -> Insights:
    outcomes = replay(library, account, progress, newest)
    folders = {folder.id: folder for folder in all_folders(library)}
    ordinary = {folder.id for folder in folders.values() if folder.role is None}
    filed, groups = _filed(outcomes, ordinary), defaultdict(list)
    for outcome in filed:
        for folder in ordinary.intersection(outcome.folders):
            groups[folder].append(outcome)
    by_folder = [FolderScore(folders[folder], *_tally(group)) for folder, group in groups.items()]
    # Mail that was not filed is confused only when a folder was sure of it.
    missed = [
        o for o in outcomes if o.ranked and not o.right_within(1) and (o.sure or o.folders[0] in ordinary)
    ]
    confusions = [
        Confusion(folders[filed_in], folders[suggested], count)
        for (filed_in, suggested), count in Counter((o.folders[0], o.ranked[0]) for o in missed).most_common(
            _CONFUSIONS
        )
        if filed_in in folders and suggested in folders
    ]
    by_folder.sort(key=lambda each: -each.messages)
    return Insights(score(outcomes, ordinary), _periods(filed), by_folder, confusions)


def _filed(outcomes: Sequence[Outcome], ordinary: Container[int]) -> list[Outcome]:
    return [outcome for outcome in outcomes if any(folder in ordinary for folder in outcome.folders)]


def _periods(scored: list[Outcome]) -> list[Period]:
    dated = [outcome for outcome in scored if outcome.date is not None]
    count = min(_MAX_PERIODS, -(-len(dated) // _LEAST_IN_PERIOD))
    groups = (dated[len(dated) * part // count : len(dated) * (part + 1) // count] for part in range(count))
    return [Period(group[-1].date or 0, *_tally(group)) for group in groups]


def _tally(group: list[Outcome]) -> tuple[int, float, float]:
    top1, top3 = (sum(outcome.right_within(places) for outcome in group) / len(group) for places in (1, 3))
    return len(group), top1, top3
