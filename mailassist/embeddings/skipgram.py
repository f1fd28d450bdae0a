"""Trains skip-gram word vectors with negative sampling (Mikolov et al. 2013)."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.corpus import CorpusBuilder, batches
from mailassist.embeddings.schedule import default_threads, random_rows, run_epochs
from mailassist.embeddings.simd import aligned_zeros
from mailassist.embeddings.skipgram_kernel import Model, Scratch, Sentences, learn, new_scratch
from mailassist.embeddings.vectors import Vectors
from mailassist.progress import Progress, silent

RATE = 0.025
MIN_COUNT = 5
MAX_WORDS = 200_000
_MAX_SENTENCE_WORDS = 10_000  # longer ones are cut up, so that chunks stay short
_NOISE_SLOTS_PER_WORD = 40


class Settings(NamedTuple):
    """The defaults are those of Rodriguez 2015."""

    dimensions: int = 300
    window: int = 14
    threshold: float = 1e-5
    epochs: int = 5


def train_skipgram(
    sentences: Iterable[list[str]],
    settings: Settings,
    *,
    threads: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Vectors:
    """Reads `sentences` once. With one thread, the same seed gives the same vectors."""
    builder = CorpusBuilder()
    pieces = (
        " ".join(sentence[start : start + _MAX_SENTENCE_WORDS])
        for sentence in sentences
        for start in range(0, len(sentence), _MAX_SENTENCE_WORDS)
    )
    for batch in batches(pieces, progress):
        builder.add(batch, _MAX_SENTENCE_WORDS)
    corpus = builder.finish(MIN_COUNT, MAX_WORDS)

    generator = np.random.default_rng(seed)
    inputs = random_rows(len(corpus.keys), settings.dimensions, generator)
    if corpus.keys:
        model = Model(inputs, aligned_zeros(*inputs.shape))
        chances = corpus.keep_chances(settings.threshold)
        text = Sentences(corpus.items, corpus.bounds, chances, noise_table(corpus.counts), settings.window)

        def work(scratch: Scratch, chosen: np.ndarray, rate: float, seed: int) -> None:
            scratch.random[0] = seed
            learn(model, text, scratch, chosen, np.float32(rate))

        workers = [
            partial(work, new_scratch(settings.window, corpus.longest()))
            for _ in range(threads or default_threads())
        ]
        run_epochs(workers, corpus, settings.epochs, RATE, generator, progress)
    return Vectors(corpus.keys, inputs[:, : settings.dimensions])


def noise_table(counts: np.ndarray) -> np.ndarray:
    """Each word fills slots in proportion to its count to the power of 0.75."""
    shares = np.cumsum(counts**0.75)
    ends = np.round(shares / shares[-1] * _NOISE_SLOTS_PER_WORD * len(counts)).astype(np.int64)
    return np.repeat(np.arange(len(counts), dtype=np.uint32), np.diff(ends, prepend=0))
