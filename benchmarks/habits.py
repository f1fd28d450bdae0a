"""Imagines owners who file only a part of a mailbox, and scores "sure" on their newest fifth.

A sure suggestion is right only if it names the message's real folder.
"""

import random
from collections import Counter
from typing import NamedTuple

from mailboxes import Mailbox

from mailassist.foldering.model import FolderModel, Offer
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.signals import Pool
from mailassist.records import Action
from mailassist.services.insights import END_OF_TIME

UNFILED = -1  # the id of the inbox, archive or trash that takes the rest


class Habit(NamedTuple):
    without_folder: slice = slice(0)  # of the topics, largest first
    only_folders: slice = slice(None)
    rest_goes_to: Pool = Pool.INBOX
    slips: float = 0  # the share of the other mail that goes there too


THIRD = slice(1, None, 3)
HABITS = {
    "Files everything": Habit(),
    "Leaves a third of the topics in the inbox": Habit(THIRD),
    "Has two folders": Habit(only_folders=slice(1, 3)),
    "Archives that third, and lets 30% of the rest slip": Habit(THIRD, rest_goes_to=Pool.ARCHIVE, slips=0.3),
    "Deletes that third": Habit(THIRD, rest_goes_to=Pool.TRASH),
}


def tally(mailbox: Mailbox, habit: Habit, ranker: Ranker) -> Counter[str]:
    topics = [topic for topic, _ in Counter(each.folders[0] for each in mailbox.filed).most_common()]
    kept, chance = set(topics[habit.only_folders]) - set(topics[habit.without_folder]), random.Random(0)
    cut = len(mailbox.filed) * 4 // 5
    old = [
        each
        if each.folders[0] in kept and chance.random() >= habit.slips
        else each._replace(folders=[UNFILED])
        for each in mailbox.filed[:cut]
    ]
    new, used = mailbox.filed[cut:], {each.folders[0] for each in old} - {UNFILED}
    model = FolderModel(mailbox.meaning_before(END_OF_TIME), ranker)
    model.offer(
        Offer({folder: mailbox.paths[folder] for folder in sorted(used)}, {UNFILED: habit.rest_goes_to})
    )
    model.memorise([each._replace(folders=[]) for each in new])
    model.learn_all(old, len(old))
    counts = Counter[str]()
    verdicts = model.judge([each.message for each in new], [each.digest for each in new])
    for lesson, verdict in zip(new, verdicts, strict=True):
        topic, ranked = lesson.folders[0], [each.folder for each in verdict.suggestions]
        sure, trashed = verdict.suggestions[0].sure, verdict.action is Action.TRASH
        counts.update(
            has_folder=topic in used,
            first=topic == ranked[0],
            among_three=topic in ranked,
            sure=sure,
            sure_and_right=sure and topic == ranked[0],
            unwanted=topic not in kept,
            trashed=trashed,
            rightly_trashed=trashed and topic not in kept,
        )
    return counts
