"""Gradient steps for skip-gram with negative sampling.

All the words of a window share one draw of negatives (Ji et al. 2016). A step is then three small
matrix products in the CPU's first cache, and fetches one set of random rows instead of fifteen.
"""

from typing import NamedTuple

import numpy as np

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

TARGETS = 6  # the centre word and five negatives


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
