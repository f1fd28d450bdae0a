"""What each kind of evidence adds: the ranker is fitted and scored again with that kind's signals at zero."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from unittest.mock import patch

import numpy as np
from fit_ranker import fit
from mailboxes import Mailbox
from ranker_examples import TRAINED_SIGNALS, Examples

from mailassist.foldering import signals
from mailassist.foldering.features import KEYS
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel, Offer
from mailassist.foldering.ranker import Inputs, Ranker
from mailassist.services.insights import END_OF_TIME

SHIPPED_SIGNALS = list(range(signals.SHIPPED, signals.COMPARED))
LEFT_OUT = {
    "Everything": [],
    "Without the trained embeddings": TRAINED_SIGNALS,
    "Without the shipped vectors": SHIPPED_SIGNALS,
    "Without either": TRAINED_SIGNALS + SHIPPED_SIGNALS,
    "Without similar mail": list(range(signals.KEY_SHARES)),
    "Without history": [
        *range(signals.KEY_SHARES, signals.KEY_SHARES + len(KEYS)),
        *range(signals.KEY_DETAILS, signals.SIZE),
    ],
    "Without folders' names": list(range(signals.NAME, signals.VECTORS)),
}
EXAMPLES = 3


def ablation_rows(
    everyone: Sequence[Mailbox], news: Mailbox, examples_of: Callable[[Mailbox], Examples]
) -> Iterator[tuple[str, float, float, float]]:
    """Yields top-1 in a replay, from a few examples a folder, and the same on `news`."""
    for name, left_out in LEFT_OUT.items():
        rankers = [
            _fitted([examples_of(other) for other in everyone if other is not mailbox], left_out)
            for mailbox in (*everyone, news)
        ]
        # People's vectors also enter the likeness of neighbours, so they are taken away at the source too.
        bare = set(TRAINED_SIGNALS) <= set(left_out)
        with _blinded(left_out), _untrained(bare):
            pairs = list(zip(everyone, rankers, strict=False))
            many = [
                np.mean(
                    [
                        each.right_within(1)
                        for each in mailbox.replay(mailbox.filed, ranker)
                        if not each.is_first
                    ]
                )
                for mailbox, ranker in pairs
            ]
            few = [from_few_examples(mailbox, ranker) for mailbox, ranker in pairs]
            yield name, np.mean(many), np.mean(few), from_few_examples(news, rankers[-1])


def from_few_examples(mailbox: Mailbox, ranker: Ranker) -> float:
    """Each folder keeps its oldest few messages, and the rest is a backlog."""
    seen, old, new = Counter(), [], []
    for lesson in mailbox.filed:
        seen[lesson.folders[0]] += 1
        (old if seen[lesson.folders[0]] <= EXAMPLES else new).append(lesson)
    model = FolderModel(mailbox.meaning_before(END_OF_TIME), ranker)
    model.offer(Offer(mailbox.paths, {}))
    model.memorise([each._replace(folders=[]) for each in new])
    model.learn_all(old, len(old))
    verdicts = model.judge([each.message for each in new], [each.digest for each in new])
    return np.mean([v.suggestions[0].folder in each.folders for each, v in zip(new, verdicts, strict=True)])


def _fitted(parts: list[Examples], left_out: list[int]) -> Ranker:
    data = Examples.joined(parts)
    data.inputs.signals[:, :, left_out] = 0
    compared = [signal for signal in left_out if signal < signals.COMPARED]
    data.inputs.context[:, compared + [signals.COMPARED + signal for signal in compared]] = 0
    return fit(data)


def _blinded(left_out: list[int]):
    def inputs_of(evidence: signals.Evidence, whole: Callable = Inputs.of) -> Inputs:
        evidence.signals[:, :, left_out] = 0
        return whole(evidence)

    return patch.object(Inputs, "of", inputs_of)


def _untrained(bare: bool):
    def of_messages(meaning: Meaning, digests: Sequence, whole: Callable = Meaning.of_messages) -> np.ndarray:
        return whole(meaning, digests) * (not bare)

    return patch.object(Meaning, "of_messages", of_messages)
