"""What each kind of evidence adds: the ranker is fitted and replayed on recorded signals, less that kind."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy

import numpy as np
from fit_ranker import fit
from mailboxes import Mailbox
from ranker_examples import Example, examples

from mailassist.embeddings.cbow import Document, train_cbow
from mailassist.embeddings.vectors import Embeddings
from mailassist.foldering.adaptation import Adaptation
from mailassist.foldering.meaning import PART, Meaning
from mailassist.foldering.ranker import probabilities
from mailassist.foldering.replay import WARM_UP
from mailassist.foldering.signals import GROUPS
from mailassist.store.lessons import lessons, newest_ids

LEFT_OUT = {
    "similar mail": {"similar mail"},
    "threads and subjects": {"thread", "topic", "series"},
    "sender, domain and list history": {"sender", "domain", "audience", "channel"},
    "recency": {"recency"},
    "folder names": {"name"},
}
Figures = list[list[float]]


def ablation_rows(
    everyone: Sequence[Mailbox], examples_of: Callable[[Mailbox], list[Example]]
) -> Iterator[tuple[str, Figures]]:
    recorded = [examples_of(mailbox) for mailbox in everyone]
    yield "Everything", _figures(recorded)
    for name, groups in LEFT_OUT.items():
        kept = [group not in groups for group in GROUPS]
        yield (
            f"Without {name}",
            _figures([[e._replace(signals=e.signals[:, kept]) for e in each] for each in recorded]),
        )
    yield "Without embeddings", _figures([examples(_without_embeddings(mailbox)) for mailbox in everyone])
    yield "Without adapting to the user", _figures(recorded, adapt=False)
    yield "With folders trained jointly", _figures([_with_folder_vectors(mailbox) for mailbox in everyone])


def _figures(recorded: list[list[Example]], adapt: bool = True) -> Figures:
    figures = []
    for own in recorded:
        adaptation = Adaptation(fit([example for other in recorded if other is not own for example in other]))
        hits = []
        for example in own:
            signals, right = example.signals[example.in_use], example.right[example.in_use]
            if example.position is None or not right.any():
                continue
            chances = probabilities(adaptation.ranker.scores(signals))
            if example.position >= WARM_UP:
                hits.append([right[np.argsort(-chances)[:places]].any() for places in (1, 3)])
            if adapt:
                adaptation.record(example.position, signals, chances, right)
        figures.append(np.mean(hits, axis=0).tolist())
    return figures


def _without_embeddings(mailbox: Mailbox) -> Mailbox:
    bare = copy(mailbox)
    bare.embeddings_before = lambda date: None
    return bare


def _with_folder_vectors(mailbox: Mailbox) -> list[Example]:
    """A folder is trained as one more recipient of its mail, and compared with a message's people."""

    def embeddings_before(date: int | None) -> Embeddings:
        mail = lessons(mailbox.library, newest_ids(mailbox.library, 10**6, before=date))
        documents = (
            Document(digest.text, digest.sender, [*digest.recipients.split(), *map(str, folders)])
            for _, _, digest, folders in mail
        )
        return train_cbow(documents, threads=1)

    def folder_cosines(meaning: Meaning, folders: list[int], vector: np.ndarray) -> np.ndarray:
        return meaning.of_people(list(map(str, folders))) @ vector.reshape(3, PART)[:2].T

    joint = copy(mailbox)
    joint.embeddings_before = embeddings_before
    return examples(joint, folder_cosines)
