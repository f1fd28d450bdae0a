"""Trains word and people vectors together (Song and Lee 2017, "Learning User Embeddings from Emails").

The hidden layer is [sender, sum of context words, mean of recipients].
The people's two thirds of that layer are the same all through a message. So a tree node meets them
once per message rather than once per word: their share of its logit is kept as one number, its
errors are added up, and the vectors themselves move when the message ends.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.corpus import Corpus, CorpusBuilder, batches_read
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
from mailassist.embeddings.training import Replicas, Worker, default_threads, random_rows, run_epochs
from mailassist.embeddings.vectors import UNKNOWN, Embeddings, Paths, SenderTree, Vectors, huffman_paths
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

DIMENSIONS = 100
BOTH = 2 * WIDTH  # a sender and the recipients, side by side
_AHEAD = 6  # how many rows early to start fetching from memory
_MAX_DEPTH = 64  # a deeper Huffman tree needs more than 10^13 words
_LOGIT, _SLOPE, _ERROR = range(3)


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
    for batch in batches_read(documents, progress):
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
