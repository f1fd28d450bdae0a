"""Turns a filed mailbox into examples for the ranker: the signals for each folder, and the right answer."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from mailboxes import Mailbox

from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import Filed, FolderModel
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.replay import WARM_UP, is_due

_EMPTY_FOR = 300  # messages, between a folder's creation and its first use
_BACKLOG_EVERY, _BACKLOG_SAMPLES, _OLD_SAMPLES = 100, 40, 20
_BEGINNERS, _BEGINNER_MESSAGES = 12, 60
_UNUSED = Ranker(*[np.zeros(0)] * 4)


class Example(NamedTuple):
    signals: np.ndarray  # [folder, signal]
    right: np.ndarray  # for each folder; all false when the message belongs in none of them
    in_use: np.ndarray  # for each folder, whether it holds any mail yet
    position: int | None  # in a replay, if it belongs to one


Question = tuple[FolderModel, dict[int, str], Filed, int | None]
MoreSignals = Callable[[Meaning, list[int], np.ndarray], np.ndarray]


def examples(mailbox: Mailbox, more: MoreSignals | None = None) -> list[Example]:
    """`more` adds signals on trial, given the folders and the message's vector."""
    generator, made = np.random.default_rng(0), []
    for model, offered, filed, position in chain(
        _over_time(mailbox, generator), _beginners(mailbox, generator)
    ):
        model.offer(offered)
        with model.memory.without(filed.message, filed.digest):
            signals = model.evidence(filed.digest).signals
        if more:
            signals = np.hstack(
                [signals, more(model.meaning, list(offered), model.meaning.of_message(filed.digest))]
            )
        sizes = model.memory.folder_sizes[[model.memory.position_of(folder) for folder in offered]]
        made.append(Example(signals, np.isin(list(offered), filed.folders), sizes > 0, position))
    return made


def _over_time(mailbox: Mailbox, generator: np.random.Generator) -> Iterator[Question]:
    """Each message as it comes, and now and then a backlog of later ones and some old ones left unfiled."""
    filed, paths = mailbox.filed, mailbox.paths
    first_use = mailbox.first_use()
    model, trained_at = FolderModel(Meaning(None), _UNUSED), 0
    for position, lesson in enumerate(filed):
        if is_due(position, trained_at):
            model, trained_at = (
                FolderModel(Meaning(mailbox.embeddings_before(lesson.digest.date)), _UNUSED),
                position,
            )
            model.learn_all(filed[:position], position)  # with no folder on offer there are no trials
        offered = {folder: paths[folder] for folder in paths if first_use[folder] < position + _EMPTY_FOR}
        yield model, offered, lesson, position
        if position > WARM_UP and position % _BACKLOG_EVERY == 0:
            later = filed[position : position + max(position // 4, _BACKLOG_EVERY)]
            for chosen in generator.permutation(len(later))[:_BACKLOG_SAMPLES]:
                yield model, offered, later[chosen], None
            for chosen in generator.permutation(position)[:_OLD_SAMPLES]:
                yield model, offered, filed[chosen], None
        model.learn(*lesson, trial=False)


def _beginners(mailbox: Mailbox, generator: np.random.Generator) -> Iterator[Question]:
    """Users with a few folders, no embeddings yet, and other mail that belongs in none."""
    for _ in range(_BEGINNERS):
        filed = mailbox.filed[generator.integers(len(mailbox.filed) - _EMPTY_FOR) :]
        soon = sorted({folder for each in filed[:_EMPTY_FOR] for folder in each.folders})
        offered = {
            f: mailbox.paths[f]
            for f in generator.permutation(soon)[: generator.choice([1, 2, 3, 6])].tolist()
        }
        others = [each for each in filed if not set(each.folders) & set(offered)]
        model = FolderModel(Meaning(None), _UNUSED)
        for lesson in [each for each in filed if each.folders[0] in offered][:_BEGINNER_MESSAGES]:
            yield model, offered, lesson, None
            if others and generator.random() < 0.4:
                nearby = sorted(others, key=lambda each: abs(each.digest.date - lesson.digest.date))[:30]
                yield model, offered, nearby[generator.integers(len(nearby))], None
            model.learn(*lesson, trial=False)
