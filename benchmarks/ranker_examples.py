"""Turns a filed mailbox into examples for the ranker: the signals for each folder, and the right answer."""

from collections.abc import Iterator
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


def examples(mailbox: Mailbox) -> list[Example]:
    generator = np.random.default_rng(0)
    return [*_over_time(mailbox, generator), *_beginners(mailbox, generator)]


def _example(model: FolderModel, offered: dict[int, str], filed: Filed) -> Example:
    model.offer(offered)
    return Example(model.evidence(filed.digest).signals, np.isin(list(offered), filed.folders))


def _over_time(mailbox: Mailbox, generator: np.random.Generator) -> Iterator[Example]:
    """Each message as it comes, and now and then a backlog of later ones and some old ones left unfiled."""
    filed, paths = mailbox.filed, mailbox.paths
    first_use = {
        folder: position for position, each in reversed(list(enumerate(filed))) for folder in each.folders
    }
    model, trained_at = FolderModel(Meaning(None), _UNUSED), 0
    for position, lesson in enumerate(filed):
        if is_due(position, trained_at):
            model, trained_at = (
                FolderModel(Meaning(mailbox.embeddings_before(lesson.digest.date)), _UNUSED),
                position,
            )
            model.learn_all(filed[:position], position)  # with no folder on offer there are no trials
        offered = {folder: paths[folder] for folder in paths if first_use[folder] < position + _EMPTY_FOR}
        yield _example(model, offered, lesson)
        if position > WARM_UP and position % _BACKLOG_EVERY == 0:
            later = filed[position : position + max(position // 4, _BACKLOG_EVERY)]
            for chosen in generator.permutation(len(later))[:_BACKLOG_SAMPLES]:
                yield _example(model, offered, later[chosen])
            for chosen in generator.permutation(position)[:_OLD_SAMPLES]:
                with model.memory.without(filed[chosen].message, filed[chosen].digest):
                    yield _example(model, offered, filed[chosen])
        model.learn(*lesson, trial=False)


def _beginners(mailbox: Mailbox, generator: np.random.Generator) -> Iterator[Example]:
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
            yield _example(model, offered, lesson)
            if others and generator.random() < 0.4:
                nearby = sorted(others, key=lambda each: abs(each.digest.date - lesson.digest.date))[:30]
                yield _example(model, offered, nearby[generator.integers(len(nearby))])
            model.learn(*lesson, trial=False)
