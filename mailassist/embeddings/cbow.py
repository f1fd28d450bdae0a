"""Trains word and people vectors together (Song and Lee 2017, "Learning User Embeddings from Emails")."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.cbow_kernel import (
    BOTH,
    DIMENSIONS,
    WIDTH,
    Messages,
    Model,
    learn,
    new_scratch,
)
from mailassist.embeddings.corpus import Corpus, CorpusBuilder, batches
from mailassist.embeddings.huffman import huffman_paths
from mailassist.embeddings.replicas import Replicas
from mailassist.embeddings.schedule import Worker, default_threads, random_rows, run_epochs
from mailassist.embeddings.simd import aligned_zeros
from mailassist.embeddings.vectors import UNKNOWN, Embeddings, SenderTree, Vectors
from mailassist.progress import Progress, silent

WINDOW = 5
RATE = 0.025
SUBSAMPLING = 1e-3
MIN_WORD_COUNT = 3
MIN_PERSON_COUNT = 2
UNKNOWN_PERCENT = 3
# These bound the memory, whatever the corpus holds.
MAX_WORDS = 100_000
MAX_PEOPLE = 100_000
MAX_DOCUMENT_WORDS = 1000
MAX_DOCUMENT_PEOPLE = 1000
PLENTY_OF_WORDS = 50_000_000  # past this many, a document gives only its opening
OPENING_WORDS = 80
_SPACE_STAND_IN = "\0"  # an address may hold a space, and a corpus key may not


class Document(NamedTuple):
    text: str  # tokens joined by spaces
    sender: str
    recipients: Sequence[str]


def train_cbow(
    documents: Iterable[Document],
    *,
    epochs: int | None = None,
    threads: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Embeddings:
    """Reads `documents` once. With one thread, the same seed gives the same vectors."""
    words, people = _read(documents, progress)
    generator = np.random.default_rng(seed)
    threads = threads or default_threads()
    vocabulary = len(words.keys)
    replicas = Replicas(vocabulary, threads)
    model = Model(
        words=random_rows(replicas.rows, DIMENSIONS, generator),
        people=random_rows(len(people.keys) + 1, DIMENSIONS, generator),
        word_nodes=aligned_zeros(replicas.rows, WIDTH),
        people_nodes=aligned_zeros(replicas.rows, BOTH),
        paths=huffman_paths(words.counts),
    )
    chances = words.keep_chances(SUBSAMPLING)
    messages = Messages(
        words.items, words.bounds, people.items, people.bounds, chances, WINDOW, UNKNOWN_PERCENT
    )

    def new_worker(thread: int) -> Worker:
        scratch = new_scratch(vocabulary, words.longest(), replicas.busy, replicas.offset(thread))

        def work(chosen: np.ndarray, rate: float, seed: int) -> None:
            scratch.random[0] = seed
            with replicas.borrowed(thread, [model.words, model.word_nodes, model.people_nodes]):
                learn(model, messages, scratch, chosen, np.float32(rate))

        return work

    if vocabulary > 1:
        epochs = epochs or default_epochs(len(words.items))
        run_epochs(
            [new_worker(thread) for thread in range(threads)], words, epochs, RATE, generator, progress
        )
    addresses = [key.replace(_SPACE_STAND_IN, " ") for key in people.keys]
    sender_nodes = model.people_nodes[: max(vocabulary - 1, 0), :DIMENSIONS]
    return Embeddings(
        words=Vectors(words.keys, model.words[:vocabulary, :DIMENSIONS]),
        people=Vectors([UNKNOWN, *addresses], np.roll(model.people[:, :DIMENSIONS], 1, axis=0)),
        tree=SenderTree(words.counts, *model.paths, sender_nodes.astype(np.float16)),
    )


def default_epochs(words: int) -> int:
    """Little text needs many passes; a great deal needs one."""
    return int(np.clip(round(10_000 / words**0.5), 1, 20))


def _read(documents: Iterable[Document], progress: Progress) -> tuple[Corpus, Corpus]:
    words, people = CorpusBuilder(), CorpusBuilder()
    for batch in batches(documents, progress):
        limit = MAX_DOCUMENT_WORDS if len(words) < PLENTY_OF_WORDS else OPENING_WORDS
        words.add([document.text for document in batch], limit)
        people.add(
            [_joined([each.sender, *(each.recipients or [UNKNOWN])]) for each in batch], MAX_DOCUMENT_PEOPLE
        )
    return words.finish(MIN_WORD_COUNT, MAX_WORDS), people.finish(
        MIN_PERSON_COUNT, MAX_PEOPLE, without=UNKNOWN
    )


def _joined(people: list[str]) -> str:
    return " ".join([person.replace(" ", _SPACE_STAND_IN) or UNKNOWN for person in people])
