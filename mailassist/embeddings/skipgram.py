"""Trains skip-gram word vectors with negative sampling (Mikolov et al. 2013).

All the words of a window share one draw of negatives (Ji et al. 2016). A step is then three small
matrix products in the CPU's first cache, and fetches one set of random rows instead of fifteen.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.corpus import CorpusBuilder, batches_read
from mailassist.embeddings.sampling import draw, draw_window, new_random, sigmoid, subsample
from mailassist.embeddings.simd import (
    WIDTH,
    add_to,
    aligned_zeros,
    dot,
    kernel,
    kernel_part,
    load,
    plus_scaled,
    prefetch,
    store,
    zeros,
)
from mailassist.embeddings.training import default_threads, random_rows, run_epochs
from mailassist.embeddings.vectors import Vectors
from mailassist.progress import Progress, silent

RATE = 0.025
MIN_COUNT = 5
MAX_WORDS = 200_000
_MAX_SENTENCE_WORDS = 10_000  # longer ones are cut up, so that chunks stay short
_NOISE_SLOTS_PER_WORD = 40

TARGETS = 6  # the centre word and five negatives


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
    for batch in batches_read(pieces, progress):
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


class Model(NamedTuple):
    inputs: np.ndarray  # rows are a multiple of WIDTH long
    outputs: np.ndarray


class Sentences(NamedTuple):
    words: np.ndarray
    bounds: np.ndarray
    keep_chances: np.ndarray
    noise: np.ndarray  # negatives are drawn evenly from here
    window: int


class Scratch(NamedTuple):
    random: np.ndarray
    kept: np.ndarray
    targets: np.ndarray  # for each kept word
    context: np.ndarray
    errors: np.ndarray  # context by targets
    steps: np.ndarray  # for the targets


def new_scratch(window: int, longest_sentence: int) -> Scratch:
    return Scratch(
        random=new_random(),
        kept=np.zeros(longest_sentence, np.uint32),
        targets=np.zeros((longest_sentence + 1, TARGETS), np.uint32),
        context=np.zeros(2 * window, np.uint32),
        errors=aligned_zeros(2 * window, TARGETS),
        steps=aligned_zeros(TARGETS, WIDTH),
    )


@kernel
def learn(model: Model, sentences: Sentences, scratch: Scratch, chosen: np.ndarray, rate: np.float32) -> None:
    for sentence in chosen:
        words = sentences.words[sentences.bounds[sentence] : sentences.bounds[sentence + 1]]
        length = subsample(words, sentences.keep_chances, scratch.random, scratch.kept)
        for position in range(length):
            scratch.targets[position, 0] = scratch.kept[position]
            for k in range(1, TARGETS):
                scratch.targets[position, k] = sentences.noise[draw(scratch.random, len(sentences.noise))]
        for position in range(length):
            left, right = draw_window(scratch.random, sentences.window, position, length)
            size = 0
            for i in range(left, right):
                if i != position:
                    scratch.context[size] = scratch.kept[i]
                    size += 1
            _find_errors(model, scratch, size, scratch.targets[position], rate)
            _move(model, scratch, size, scratch.targets[position], scratch.targets[position + 1])


@kernel_part
def _find_errors(model: Model, scratch: Scratch, size: int, targets: np.ndarray, rate: np.float32) -> None:
    errors = scratch.errors
    for i in range(size):
        for k in range(TARGETS):
            errors[i, k] = 0
        for column in range(0, model.inputs.shape[1], WIDTH):
            word = load(model.inputs, scratch.context[i], column, WIDTH)
            for k in range(TARGETS):
                errors[i, k] += dot(word, load(model.outputs, targets[k], column, WIDTH))
    for k in range(TARGETS):
        label = np.float32(k == 0)
        weight = rate if k == 0 or targets[k] != targets[0] else np.float32(0)
        for i in range(size):
            errors[i, k] = weight * (label - sigmoid(errors[i, k]))


@kernel_part
def _move(model: Model, scratch: Scratch, size: int, targets: np.ndarray, next_targets: np.ndarray) -> None:
    errors, context = scratch.errors, scratch.context
    for column in range(0, model.inputs.shape[1], WIDTH):
        for k in range(TARGETS):
            prefetch(model.outputs, next_targets[k], column, WIDTH)
            step = zeros(WIDTH)
            for i in range(size):
                step = plus_scaled(step, errors[i, k], load(model.inputs, context[i], column, WIDTH))
            store(scratch.steps, k, 0, step)
        for i in range(size):
            word = load(model.inputs, context[i], column, WIDTH)
            for k in range(TARGETS):
                word = plus_scaled(word, errors[i, k], load(model.outputs, targets[k], column, WIDTH))
            store(model.inputs, context[i], column, word)
        for k in range(TARGETS):
            add_to(model.outputs, targets[k], column, 1, load(scratch.steps, k, 0, WIDTH))
