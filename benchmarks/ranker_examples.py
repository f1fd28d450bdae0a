"""Turns a filed mailbox into examples for the ranker, by imagining owners who file only a part of it.

The answer is always a message's true topic, even where the imagined owner let it slip.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from mailboxes import Mailbox

from mailassist.foldering.index import NONE, POOLS
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel, unseen_share
from mailassist.foldering.names import names_of
from mailassist.foldering.neighbours import PEOPLE_VECTORS, WORD_VECTORS
from mailassist.foldering.ranker import Inputs, Ranker
from mailassist.foldering.signals import NEAREST, SHIPPED, VECTORS, View, gather
from mailassist.mail.digest import Lesson
from mailassist.tagging.words import stop_tokens

EVERY = 25  # messages, between one imagined owner and the next
EMPTY_FOR = 300  # messages, between a folder's creation and its first use
TRAINED_SIGNALS = [NEAREST + WORD_VECTORS, NEAREST + PEOPLE_VECTORS, *range(VECTORS, SHIPPED)]
UNUSED = Ranker(*[np.zeros(0)] * len(Ranker._fields))


class Examples(NamedTuple):
    inputs: Inputs
    right: np.ndarray  # [message, candidate]; all false when it belongs with none of them

    @classmethod
    def joined(cls, parts):
        inputs = Inputs(*map(np.concatenate, zip(*(part.inputs for part in parts), strict=True)))
        return cls(inputs, np.concatenate([part.right for part in parts]))


class Owner(NamedTuple):
    homes: np.ndarray  # the column that each topic belongs in, or NONE
    columns: np.ndarray  # the column that each message was put in, or NONE while it is not dealt with


def examples(mailbox: Mailbox) -> Examples:
    return Examples.joined(list(_over_time(mailbox, np.random.default_rng(0))))


class Filing(NamedTuple):
    """One way to sort a mailbox into topics."""

    paths: list[str]
    topics: np.ndarray  # for each message

    def first_uses(self) -> np.ndarray:
        first = np.full(len(self.paths), len(self.topics))
        np.minimum.at(first, self.topics, np.arange(len(self.topics)))
        return first


def _over_time(mailbox: Mailbox, random: np.random.Generator) -> Iterator[Examples]:
    filed, folders = mailbox.filed, list(mailbox.paths)
    real = Filing(list(mailbox.paths.values()), np.array([folders.index(each.folders[0]) for each in filed]))
    trainings = mailbox.trainings()
    for start, stop in zip([0, *trainings], [*trainings, len(filed)], strict=True):
        known = filed[: stop + max(stop // 4, 100)]
        model = FolderModel(mailbox.meaning_before(filed[start].digest.date) if start else Meaning(), UNUSED)
        model.examples_embedded = len(known)  # Each is asked about, with the vectors that the index holds.
        model.memorise([each._replace(folders=each.folders[:1]) for each in known])
        own = real._replace(topics=real.topics[: len(known)])
        filings = [own, *(_with_more_folders(own, known, random) for _ in range(3))]
        askers = [_Asker(model, known, filing, random) for filing in filings]
        for cut in range(max(start, EVERY), stop, EVERY):
            coming = np.arange(cut, min(cut + EVERY, len(known)))
            later = np.arange(cut, min(cut + max(cut // 4, 100), len(known)))
            for asker in (askers[0], askers[random.integers(1, len(askers))]):
                topics, count = asker.filing.topics, len(asker.filing.paths)
                # Each message as it comes.
                yield asker.ask(_owner(topics, count, cut, random, 0.7), cut, coming, coming)
                # A backlog of later mail, and some old mail looked at again.
                asked = np.append(random.permutation(later)[:18], random.permutation(cut)[:3])
                yield asker.ask(
                    _owner(topics, count, cut, random, 0.25), cut, asked, np.full(len(asked), cut)
                )
                asked = random.permutation(later)[:8]
                yield asker.ask(_beginner(topics, count, cut, random), cut, asked, np.full(len(asked), cut))


def _with_more_folders(filing: Filing, known: list[Lesson], random: np.random.Generator) -> Filing:
    """Adds folders for some senders and some subjects, named after them, as many people keep."""
    paths, topics = list(filing.paths), filing.topics.copy()
    by_sender, by_word = defaultdict(list), defaultdict(list)
    for position, (_, digest, *_) in enumerate(known):
        by_sender[digest.sender.partition("@")[0]].append(position)
        for word in dict.fromkeys(digest.text.split()[:40]):
            if word.isalpha() and len(word) > 3 and word not in stop_tokens():
                by_word[word].append(position)
    subject_words = {word for each in known for word in each.digest.subject.split()}
    by_word = {word: positions for word, positions in by_word.items() if word in subject_words}
    for groups in (by_sender, by_word):
        names = [
            name for name, positions in groups.items() if 4 <= len(positions) <= max(len(known) // 15, 20)
        ]
        for name in random.permutation(names)[: random.choice([5, 20, 50])].tolist():
            positions = np.array(groups[name])
            topics[positions[random.random(len(positions)) < random.uniform(0.5, 1)]] = len(paths)
            paths.append(name if random.random() < 0.7 else "")
    return Filing(paths, topics)


def _owner(topics: np.ndarray, count: int, cut: int, random: np.random.Generator, tidy: float) -> Owner:
    """With the chance `tidy`, every topic has a folder."""
    has_folder = np.ones(count, bool)
    if random.random() > tidy:
        if random.random() < 0.6:
            has_folder = random.random(count) > random.uniform(0.05, 0.7)
        else:
            has_folder = _some_folders(topics[:cut], count, random)
    pools = random.permutation(POOLS)[: random.choice([1, 1, 2])]
    homes = np.where(has_folder, POOLS + np.arange(count), random.choice(pools, count))
    slips = random.choice([0, random.uniform(0.02, 0.45), random.uniform(0.4, 0.8)], p=[0.68, 0.27, 0.05])
    columns = np.where(random.random(len(topics)) < slips, pools[0], homes[topics])
    return Owner(homes, np.where(has_folder[topics], columns, homes[topics]))


def _beginner(topics: np.ndarray, count: int, cut: int, random: np.random.Generator) -> Owner:
    """They have filed a few examples of some topics, and not looked at the rest."""
    start = max(cut - int(random.choice([30, 100, 400])), 0)
    has_folder = np.isin(np.arange(count), topics[start:cut])
    if random.random() < 0.6:
        has_folder = _some_folders(topics[start:cut], count, random)
    homes, columns = np.where(has_folder, POOLS + np.arange(count), NONE), np.full(len(topics), NONE)
    most = random.choice([1, 3, 10, 100])
    for topic in np.flatnonzero(has_folder):
        columns[random.permutation(start + np.flatnonzero(topics[start:cut] == topic))[:most]] = homes[topic]
    return Owner(homes, columns)


def _some_folders(topics: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """People make folders for their larger topics first."""
    chosen = list(dict.fromkeys(random.permutation(topics).tolist()))[: random.choice([1, 2, 3, 6])]
    return np.isin(np.arange(count), chosen)


class _Asker:
    """Gathers evidence from one index, as if its mail had been filed by any owner."""

    def __init__(self, model: FolderModel, known: list[Lesson], filing: Filing, random: np.random.Generator):
        self.filing, self._index, self._known, self._random = filing, model.index, known, random
        self._names = names_of([""] * POOLS + filing.paths, model.index, model.meaning)
        self._first_uses = filing.first_uses()

    def ask(self, owner: Owner, cut: int, asked: np.ndarray, limits: np.ndarray) -> Examples:
        index, names, random = self._index, self._names, self._random
        exists = self._first_uses < cut + (EMPTY_FOR if random.random() < 0.5 else 0)
        wanted = np.append(np.arange(POOLS), POOLS + np.flatnonzero((owner.homes >= POOLS) & exists))
        renumbered = np.full(POOLS + len(owner.homes) + 1, NONE, np.int32)
        renumbered[wanted] = np.arange(len(wanted))
        columns = renumbered[owner.columns]
        # Some have not imported their pile, so that a small mailbox alone inspires no trust.
        dealt_with = int((columns[:cut] != NONE).sum())
        unseen = unseen_share(dealt_with, min(cut, dealt_with * int(random.choice([1, 3, 1000]))))
        view = View.empty(len(wanted)).updated(index, columns[:cut], unseen)._replace(columns=columns)
        hits = names.hits.copy()
        hits["share"] *= renumbered[hits["column"]] != NONE
        hits["column"] = np.maximum(renumbered[hits["column"]], 0)
        names = names._replace(hits=hits, trained=names.trained[wanted], shipped=names.shipped[wanted])
        messages, digests, *_ = zip(*(self._known[each] for each in asked), strict=True)
        mail = index.encode(messages, digests, index.tables.vectors[asked])
        index.weigh(mail)
        evidence = gather(index, view, names, mail, limits.astype(np.int64))
        if random.random() < 0.1:  # As before the first training.
            evidence.signals[:, :, TRAINED_SIGNALS] = 0
        answers = renumbered[owner.homes[self.filing.topics[asked]]]
        return Examples(
            Inputs.of(evidence), (evidence.columns == answers[:, None]) & (evidence.columns != NONE)
        )
