"""One account's habits: learns from what the user did with each message, and judges others by that."""

import os
from collections import Counter, deque
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Self

import numpy as np

from mailassist.embeddings.vectors import as_bytes
from mailassist.foldering.confidence import Calibration, given_left, judgements, misfiling_odds
from mailassist.foldering.index import NONE, POOLS, Encoded, Index
from mailassist.foldering.meaning import TRAINED_WIDTH, WIDTH, Meaning
from mailassist.foldering.names import names_of
from mailassist.foldering.ranker import Adaptation, Inputs, Ranker
from mailassist.foldering.reasons import Reasons
from mailassist.foldering.signals import Evidence, Pool, View, gather
from mailassist.mail.digest import Digest, Lesson
from mailassist.parallel import batches
from mailassist.records import Verdict

TRIALS = 2000  # When a model is built, it tries this many of the newest lessons.
_BATCH, _BULK = 128, 2000
_CELLS = 24_000  # This many messages times folders bound a batch's memory.
_MAX_THREADS = 8
# With many lessons the shipped vectors add little, and a message's opening is enough for them.
_MANY_LESSONS, _OPENING_CHARACTERS = 2000, 500
# A backlog of up to this share of the mail is ordinary, and says nothing about the user.
_ORDINARY_BACKLOG = 0.3


class Offer(NamedTuple):
    paths: Mapping[int, str]  # The folders that may be suggested, by id.
    pools: Mapping[int, Pool]  # The other folders whose mail is evidence.
    with_empty: bool = True  # Without this, a folder is not there until its first message.


class FolderModel:
    # The shipped vectors matter for a folder's first examples, so its other old mail does without them.
    examples_embedded = 50

    def __init__(self, meaning: Meaning, ranker: Ranker) -> None:
        self.index, self.meaning, self._ranker = Index(), meaning, ranker
        self._adaptation, self._calibration = Adaptation(ranker), Calibration()
        self._examples: Counter[int] = Counter()
        self._set_offer(Offer({}, {}))

    def offer(self, offer: Offer) -> None:
        if offer != self._offer:
            self._set_offer(offer)

    def successor(self, meaning: Meaning) -> "FolderModel":
        """Gives a model that remembers no mail, but is already fitted to this user."""
        model = FolderModel(meaning, self._ranker)
        model._adaptation, model._calibration = self._adaptation, self._calibration
        model.offer(self._offer)
        return model

    def judge(
        self, messages: Sequence[int], digests: Sequence[Digest], stop_words: Container[str] | None = None
    ) -> list[Verdict]:
        """Writes reasons only when it is given the words that never are one."""
        verdicts = []
        for batch, evidence in self._evidence(messages, digests):
            inputs = Inputs.of(evidence)
            fitted, unfitted = (
                given_left(ranker.weigh(inputs)[0], evidence.was_left, self._view.slips)
                for ranker in (self._adaptation.ranker, self._ranker)
            )
            found = judgements(evidence, fitted, unfitted, self._calibration, self._view.slips)
            reasons = (
                None if stop_words is None else Reasons(evidence, digests[batch], self._paths, stop_words)
            )
            verdicts += [each.verdict(self._folders, reasons, which) for which, each in enumerate(found)]
        return verdicts

    def doubts(self, messages: Sequence[int], digests: Sequence[Digest]) -> list[float]:
        """Gives the odds of another folder against each message's own, or zero where they are low.

        It uses the shipped ranker, since the fitted one has learned from the very mistakes that it looks for.
        """
        odds = []
        for batch, evidence in self._evidence(messages, digests):
            is_own = np.zeros(evidence.columns.shape, bool)
            for which, message in enumerate(messages[batch]):
                is_own[which] = self._is_among(self.index.folders_of(message), evidence.columns[which])
            odds += misfiling_odds(evidence, self._ranker.weigh(Inputs.of(evidence))[0], is_own)
        return odds

    def learn(self, lessons: Sequence[Lesson]) -> dict[int, Verdict]:
        """Replaces whatever it knew of each message. A lesson without folders takes the earlier one back.

        It first judges each from the lessons before it, learns from how that went, and gives the verdicts.
        """
        verdicts: dict[int, Verdict] = {}
        self.memorise([each for each in lessons if not each.folders])
        changed, done = self._changed([each for each in lessons if each.folders]), 0
        while done < len(changed):
            # Words' rarity and folders' centres lag by a batch, so a young model takes small ones.
            batch = changed[done : done + int(np.clip(self.index.row_count // 16, 1, _BATCH))]
            verdicts |= self._try(batch)
            done += len(batch)
        return verdicts

    def learn_all(self, lessons: Iterable[Lesson], count: int) -> None:
        """Takes `count` lessons, oldest first, and tries only the newest."""
        done = 0
        for batch in batches(lessons, _BULK):
            untried = min(max(count - done - TRIALS, 0), len(batch))
            self.memorise(batch[:untried])
            self.learn(batch[untried:])
            done += len(batch)

    def memorise(self, lessons: Sequence[Lesson]) -> None:
        """Learns without trying. Mail without folders only shows how common words are."""
        if changed := self._changed(lessons):
            wanted = []
            for lesson in changed:
                self._examples.update(lesson.folders)
                wanted.append(any(self._examples[each] <= self.examples_embedded for each in lesson.folders))
            mail = self._encode([each.message for each in changed], [each.digest for each in changed], wanted)
            self.index.count(mail)
            self.index.weigh(mail)
            self.index.remember(mail, [each.folders for each in changed])

    def forget(self, messages: Iterable[int]) -> None:
        if known := [message for message in messages if self.index.forget(message)]:
            self._is_current = False
            self._calibration.forget(known)
            for message in known:
                self._adaptation.forget(message)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return (
            self.index.to_arrays() | self._adaptation.ranker._asdict() | {"trials": self._calibration.trials}
        )

    @classmethod
    def from_arrays(cls, meaning: Meaning, ranker: Ranker, arrays: Mapping[str, np.ndarray]) -> Self:
        model = cls(meaning, ranker)
        model.index, model._calibration = Index.from_arrays(arrays), Calibration(arrays["trials"])
        model._adaptation = Adaptation(Ranker(*(arrays[name] for name in Ranker._fields)))
        return model

    def _set_offer(self, offer: Offer) -> None:
        self._offer = offer._replace(paths=dict(offer.paths), pools=dict(offer.pools))
        self._folders, self._paths = (
            [NONE] * POOLS + list(offer.paths),
            [""] * POOLS + list(offer.paths.values()),
        )
        self._column_of: dict[int, int] = {
            **offer.pools,
            **{f: POOLS + at for at, f in enumerate(offer.paths)},
        }
        self._batch = int(np.clip(_CELLS // len(self._folders), 1, _BATCH))
        self._names = names_of(self._paths, self.index, self.meaning)
        self._view, self._is_current = View.empty(len(self._folders)), False

    def _columns(self) -> np.ndarray:
        # The last is for forgotten rows, whose folder is -1.
        by_position = [*(self._column_of.get(folder, NONE) for folder in self.index.folder_ids), NONE]
        return np.array(by_position, np.int32)[self.index.rows["folder"]]

    def _current_view(self) -> View:
        if not self._is_current:
            columns = self._columns()
            unseen = unseen_share(int(np.count_nonzero(columns != NONE)), self.index.documents)
            self._view, self._is_current = self._view.updated(self.index, columns, unseen), True
        return self._view

    def _changed(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """Forgets what these lessons replace, and gives those that are left to learn."""
        index = self.index
        changed = [
            each
            for each in lessons
            if not index.knows(each.message) or {*index.folders_of(each.message)} != {*each.folders}
        ]
        self._is_current &= not changed
        self.forget(each.message for each in changed)
        return [each for each in changed if each.folders or not index.knows(each.message)]

    def _encode(
        self, messages: Sequence[int], digests: Sequence[Digest], embedded: Sequence[bool] | None = None
    ) -> Encoded:
        chosen = [which for which in range(len(digests)) if embedded is None or embedded[which]]
        length = _OPENING_CHARACTERS if self.index.row_count > _MANY_LESSONS else None
        vectors = np.zeros((len(digests), WIDTH), np.float32)
        vectors[:, :TRAINED_WIDTH] = self.meaning.of_messages(digests)
        vectors[chosen, TRAINED_WIDTH:] = self.meaning.across_languages(
            [digests[each].text[:length] for each in chosen]
        )
        return self.index.encode(messages, digests, as_bytes(vectors))

    def _with_weights(self, messages: Sequence[int], digests: Sequence[Digest]) -> Encoded:
        mail = self._encode(messages, digests)
        self.index.weigh(mail)
        return mail

    def _evidence(
        self, messages: Sequence[int], digests: Sequence[Digest]
    ) -> Iterator[tuple[slice, Evidence]]:
        """Yields each batch's place among the messages, with its evidence."""
        batched = [slice(at, at + self._batch) for at in range(0, len(messages), self._batch)]
        encoded = (self._with_weights(messages[batch], digests[batch]) for batch in batched)
        work = ((mail, np.full(len(mail.messages), self.index.row_count)) for mail in encoded)
        return zip(batched, self._gather(self._current_view(), work, len(batched)), strict=True)

    def _is_among(self, folders: Sequence[int], columns: np.ndarray) -> np.ndarray:
        found = np.zeros(len(columns), bool)
        for folder in folders:
            if folder in self._column_of:
                found |= columns == self._column_of[folder]
        return found

    def _gather(
        self, view: View, work: Iterable[tuple[Encoded, np.ndarray]], count: int
    ) -> Iterator[Evidence]:
        """Gathers `count` batches on every core, while this thread prepares and reads others."""

        def gathered(mail: Encoded, limits: np.ndarray) -> Evidence:
            return gather(self.index, view, self._names, mail, limits, with_empty=self._offer.with_empty)

        if count <= 1:
            yield from (gathered(*each) for each in work)
            return
        threads, ahead = min(os.cpu_count() or 1, _MAX_THREADS), deque[Future[Evidence]]()
        with ThreadPoolExecutor(threads) as pool:
            for each in work:
                ahead.append(pool.submit(gathered, *each))
                if len(ahead) > threads:
                    yield ahead.popleft().result()
            yield from (each.result() for each in ahead)

    def _try(self, lessons: Sequence[Lesson]) -> dict[int, Verdict]:
        messages, digests, folders, _ = zip(*lessons, strict=True)
        view, mail = self._current_view(), self._with_weights(messages, digests)
        limits = self.index.remember(mail, folders)
        view, self._is_current = view._replace(columns=self._columns()), False
        size = min(self._batch, _BATCH // 2)  # A whole batch would leave the second core idle.
        parts = [(mail.part(at, at + size), limits[at : at + size]) for at in range(0, len(lessons), size)]
        evidence = Evidence(*map(np.concatenate, zip(*self._gather(view, parts, len(parts)), strict=True)))
        self.index.count(mail)
        inputs, scored = Inputs.of(evidence), [which for which, each in enumerate(lessons) if each.is_scored]
        chances, right = np.zeros(evidence.columns.shape), np.zeros(evidence.columns.shape, bool)
        for which in scored:
            right[which] = self._is_among(folders[which], evidence.columns[which])
            chances[which] = self._adaptation.learn(messages[which], inputs, which, right[which], view.slips)
        found = judgements(evidence, chances, self._ranker.weigh(inputs)[0], self._calibration, view.slips)
        self._calibration.record([(messages[each], found[each], right[each]) for each in scored], view.slips)
        return {messages[which]: found[which].verdict(self._folders, None, which) for which in scored}


def unseen_share(lessons: int, messages: int) -> float:
    """Tells how much of the user's mail is a pile that they have yet to deal with, from zero to one."""
    return max(1 - lessons / max(messages, 1) - _ORDINARY_BACKLOG, 0) / (1 - _ORDINARY_BACKLOG)
