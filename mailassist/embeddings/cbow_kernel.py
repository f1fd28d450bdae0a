"""Gradient steps for CBOW whose hidden layer is [sender, sum of context words, mean of recipients].

The people's two thirds of that layer are the same all through a message. So a tree node meets them
once per message rather than once per word: their share of its logit is kept as one number, its
errors are added up, and the vectors themselves move when the message ends.
"""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.huffman import Paths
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

DIMENSIONS = 100
BOTH = 2 * WIDTH  # a sender and the recipients, side by side
_AHEAD = 6  # how many rows early to start fetching from memory
_MAX_DEPTH = 64  # a deeper Huffman tree needs more than 10^13 words
_LOGIT, _SLOPE, _ERROR = range(3)


class Model(NamedTuple):
    words: np.ndarray
    people: np.ndarray  # the last row is the unknown person
    word_nodes: np.ndarray  # each tree node's weights for the context
    people_nodes: np.ndarray  # and for the sender and recipients
    paths: Paths


class Messages(NamedTuple):
    words: np.ndarray
    word_bounds: np.ndarray
    people: np.ndarray  # for each message its sender, then at least one recipient
    people_bounds: np.ndarray
    keep_chances: np.ndarray
    window: int
    unknown_percent: int  # how often the sender is hidden, to train the unknown person


class Scratch(NamedTuple):
    busy_rows: int  # of these this thread has its own copies,
    own_offset: int  # which lie this much further on
    random: np.ndarray
    kept: np.ndarray
    hidden: np.ndarray  # the sender, the recipients and the context
    errors: np.ndarray  # along one word's path
    rows: np.ndarray  # of the nodes on that path
    visited: np.ndarray  # the nodes of this message
    is_visited: np.ndarray
    tallies: np.ndarray  # for each of them: the people's logit, its change per unit of error, the error


def new_scratch(nodes: int, longest_message: int, busy_rows: int = 0, own_offset: int = 0) -> Scratch:
    return Scratch(
        busy_rows,
        own_offset,
        random=new_random(),
        kept=np.zeros(longest_message + _AHEAD, np.uint32),
        hidden=aligned_zeros(1, BOTH + WIDTH),
        errors=np.zeros(_MAX_DEPTH, np.float32),
        rows=np.zeros(_MAX_DEPTH, np.uint32),
        visited=np.zeros(nodes + _AHEAD, np.uint32),
        is_visited=np.zeros(nodes, np.uint8),
        tallies=aligned_zeros(nodes, 4),
    )


@kernel
def learn(model: Model, messages: Messages, scratch: Scratch, chosen: np.ndarray, rate: np.float32) -> None:
    for message in chosen:
        words = messages.words[messages.word_bounds[message] : messages.word_bounds[message + 1]]
        people = messages.people[messages.people_bounds[message] : messages.people_bounds[message + 1]]
        length = subsample(words, messages.keep_chances, scratch.random, scratch.kept)
        hide_sender = draw(scratch.random, 100) < messages.unknown_percent
        sender = len(model.people) - 1 if hide_sender else people[0]
        visited = _list_nodes(model.paths, scratch, length)
        _meet_people(model, scratch, sender, people[1:], visited)
        _learn_words(model, scratch, length, messages.window, rate)
        _move_people(model, scratch, sender, people[1:], visited)


@kernel_part
def _own(scratch: Scratch, row: int) -> int:
    signed = np.int64(row)  # numba would compare an unsigned number with a signed one as floats
    return signed + scratch.own_offset * (signed < scratch.busy_rows)  # type: ignore[return-value]


@kernel_part
def _list_nodes(paths: Paths, scratch: Scratch, length: int) -> int:
    count = 0
    for position in range(length):
        word = scratch.kept[position]
        for i in range(paths.bounds[word], paths.bounds[word + 1]):
            node = paths.steps[i] >> 1
            if scratch.is_visited[node]:
                break  # and so are all above it
            scratch.is_visited[node] = 1
            scratch.visited[count] = node
            count += 1
    return count


@kernel_part
def _meet_people(model: Model, scratch: Scratch, sender: int, recipients: np.ndarray, visited: int) -> None:
    mean = zeros(WIDTH)
    for i in range(len(recipients)):
        mean = plus_scaled(mean, 1 / len(recipients), load(model.people, recipients[i], 0, WIDTH))
    store(scratch.hidden, 0, 0, load(model.people, sender, 0, WIDTH))
    store(scratch.hidden, 0, WIDTH, mean)
    hidden = load(scratch.hidden, 0, 0, BOTH)
    hidden_square = dot(hidden, hidden)
    for i in range(visited):
        node = scratch.visited[i]
        prefetch(model.people_nodes, scratch.visited[i + _AHEAD], 0, BOTH)
        # The logit follows the steps that both vectors are owed, or a busy node would overshoot.
        logit, slope = np.float32(0), hidden_square
        for column in (0, WIDTH):
            weights = load(model.people_nodes, _own(scratch, node), column, WIDTH)
            logit += dot(load(scratch.hidden, 0, column, WIDTH), weights)
            slope += dot(weights, weights)
        scratch.tallies[node, _LOGIT] = logit
        scratch.tallies[node, _SLOPE] = slope
        scratch.tallies[node, _ERROR] = 0


@kernel_part
def _learn_words(model: Model, scratch: Scratch, length: int, window: int, rate: np.float32) -> None:
    steps, bounds = model.paths
    kept, tallies, errors, rows = scratch.kept, scratch.tallies, scratch.errors, scratch.rows
    for position in range(length):
        left, right = draw_window(scratch.random, window, position, length)
        context = zeros(WIDTH)
        for i in range(left, right):
            if i != position:
                context = plus_scaled(context, 1, load(model.words, _own(scratch, kept[i]), 0, WIDTH))
        store(scratch.hidden, 0, BOTH, context)  # the registers cannot hold both it and its step
        prefetch(model.words, kept[position + _AHEAD], 0, WIDTH)
        for i in range(3):  # a coming word's deepest nodes, which are the least likely to be in the cache
            coming = bounds[kept[position + 2]] + i
            prefetch(model.word_nodes, steps[coming if coming < len(steps) else 0] >> 1, 0, WIDTH)

        path = steps[bounds[kept[position]] : bounds[kept[position] + 1]]
        for i in range(len(path)):
            rows[i] = _own(scratch, path[i] >> 1)
            errors[i] = dot(context, load(model.word_nodes, rows[i], 0, WIDTH))
        for i in range(len(path)):
            node = path[i] >> 1
            logit = errors[i] + tallies[node, _LOGIT] + tallies[node, _SLOPE] * tallies[node, _ERROR]
            errors[i] = rate * (np.float32(path[i] & 1) - sigmoid(logit))
            tallies[node, _ERROR] += errors[i]

        step = zeros(WIDTH)
        for i in range(len(path)):
            step = plus_scaled(step, errors[i], load(model.word_nodes, rows[i], 0, WIDTH))
        for i in range(left, right):
            if i != position:
                add_to(model.words, _own(scratch, kept[i]), 0, 1, step)
        context = load(scratch.hidden, 0, BOTH, WIDTH)
        for i in range(len(path)):
            add_to(model.word_nodes, rows[i], 0, errors[i], context)


@kernel_part
def _move_people(model: Model, scratch: Scratch, sender: int, recipients: np.ndarray, visited: int) -> None:
    for column in (0, WIDTH):
        step = zeros(WIDTH)
        for i in range(visited):
            node = scratch.visited[i]
            prefetch(model.people_nodes, scratch.visited[i + _AHEAD], column, WIDTH)
            row, error = _own(scratch, node), scratch.tallies[node, _ERROR]
            step = plus_scaled(step, error, load(model.people_nodes, row, column, WIDTH))
            add_to(model.people_nodes, row, column, error, load(scratch.hidden, 0, column, WIDTH))
            scratch.is_visited[node] = 0
        if column == 0:
            add_to(model.people, sender, 0, 1, step)
        else:
            for i in range(len(recipients)):
                add_to(model.people, recipients[i], 0, 1 / len(recipients), step)
