"""Breaks a replay of the user's filing down by time and by folder."""

from collections import Counter, defaultdict
from typing import NamedTuple

from mailassist.progress import Progress, silent
from mailassist.services.evaluating import Outcome, Score, replay, score
from mailassist.store.folders import Folder, all_folders
from mailassist.store.library import Library

_MAX_PERIODS, _LEAST_IN_PERIOD = 24, 25
_CONFUSIONS = 10


class Period(NamedTuple):
    date: int  # of its last message
    messages: int
    top1: float
    top3: float


class FolderScore(NamedTuple):
    folder: Folder
    messages: int
    top1: float
    top3: float


class Confusion(NamedTuple):
    filed_in: Folder
    suggested: Folder
    messages: int


class Insights(NamedTuple):
    score: Score | None  # None, with empty lists, when there is too little filed mail
    over_time: list[Period]  # oldest first, each with about as many messages
    by_folder: list[FolderScore]  # largest first
    confusions: list[Confusion]  # commonest first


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
