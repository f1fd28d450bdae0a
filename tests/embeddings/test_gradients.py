"""Each kernel's step, against the numerical gradient of its loss written in plain numpy."""

import numpy as np
import pytest

from mailassist.embeddings import cbow, skipgram
from mailassist.embeddings.sampling import CERTAIN
from mailassist.embeddings.simd import WIDTH
from mailassist.embeddings.vectors import huffman_paths

RATE = 1e-4  # so small that the steps along a text add up to one step on its whole loss
COUNTS = np.array([40, 20, 9, 8, 5, 3, 3])
TEXT = np.array([0, 3, 6, 0, 0, 1, 5, 2, 3], np.int32)
BOUNDS = np.array([0, len(TEXT)])
KEEP_ALL = np.full(len(COUNTS) + 1, CERTAIN, np.int32)


def random_matrices(*shapes):
    random = np.random.default_rng(0)
    return [random.normal(0, 0.2, shape).astype(np.float32) for shape in shapes]


class Draws:
    """The kernels' random generator, from seed 0, once it has subsampled TEXT."""

    def __init__(self):
        self.state = 0
        for _ in TEXT:
            self.below(CERTAIN)

    def below(self, limit):
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 32) * limit >> 32

    def contexts(self, window):
        distances = np.abs(np.subtract.outer(range(len(TEXT)), range(len(TEXT))))
        return [TEXT[(row > 0) & (row <= 1 + self.below(window))] for row in distances]


def assert_follows_gradient(loss, before, after):
    random = np.random.default_rng(1)
    for which, (old, new) in enumerate(zip(before, after, strict=True)):
        steps, slopes = [], []
        for row, _ in np.ndindex(len(old), 3):
            direction = random.normal(size=old.shape[1])
            ends = []
            for sign in (1, -1):
                moved = [matrix.astype(float) for matrix in before]
                moved[which][row] += sign * 1e-5 * direction
                ends.append(loss(*moved))
            slopes.append((ends[1] - ends[0]) / 2e-5)
            steps.append((new[row] - old[row]) @ direction / RATE)
        assert np.abs(slopes).max() > 1
        np.testing.assert_allclose(steps, slopes, atol=0.01 * np.abs(slopes).max())


@pytest.mark.parametrize("unknown_percent", [0, 100])
@pytest.mark.parametrize("people", [[0, 1], [2, 0, 1, 2]], ids=["one recipient", "sender among recipients"])
def test_cbow_descends_the_hierarchical_softmax_loss(people, unknown_percent):
    paths, nodes = huffman_paths(COUNTS), len(COUNTS) - 1
    before = random_matrices((len(COUNTS), WIDTH), (4, WIDTH), (nodes, WIDTH), (nodes, 2 * WIDTH))
    after = [matrix.copy() for matrix in before]
    cbow.learn(
        cbow.Model(*after, paths),
        cbow.Messages(
            TEXT, BOUNDS, np.array(people, np.int32), np.array([0, len(people)]), KEEP_ALL, 3, unknown_percent
        ),
        cbow.new_scratch(nodes, len(TEXT)),
        np.array([0]),
        np.float32(RATE),
    )
    draws = Draws()
    draws.below(100)  # whether to hide the sender
    around = draws.contexts(3)

    def loss(words, persons, word_nodes, people_nodes):
        total, weights = 0, np.hstack([word_nodes, people_nodes])
        sender = persons[-1 if unknown_percent else people[0]]
        for word, context in zip(TEXT, around, strict=True):
            hidden = np.concatenate([words[context].sum(axis=0), sender, persons[people[1:]].mean(axis=0)])
            path = paths.steps[paths.bounds[word] : paths.bounds[word + 1]]
            total += np.logaddexp(0, np.where(path % 2, -1, 1) * (weights[path // 2] @ hidden)).sum()
        return total

    assert_follows_gradient(loss, before, after)


@pytest.mark.parametrize("width", [WIDTH, 3 * WIDTH])
def test_skipgram_descends_the_negative_sampling_loss(width):
    before = random_matrices((len(COUNTS), width), (len(COUNTS), width))
    after = [matrix.copy() for matrix in before]
    noise = np.arange(len(COUNTS), dtype=np.uint32)[::-1].copy()
    skipgram.learn(
        skipgram.Model(*after),
        skipgram.Sentences(TEXT, BOUNDS, KEEP_ALL, noise, 3),
        skipgram.new_scratch(3, len(TEXT)),
        np.array([0]),
        np.float32(RATE),
    )
    draws = Draws()
    negatives = np.array([[noise[draws.below(len(noise))] for _ in range(5)] for _ in TEXT])
    around = draws.contexts(3)

    def loss(inputs, outputs):
        return sum(
            np.logaddexp(0, -inputs[context] @ outputs[word]).sum()
            + np.logaddexp(0, inputs[context] @ outputs[others[others != word]].T).sum()
            for word, context, others in zip(TEXT, around, negatives, strict=True)
        )

    assert_follows_gradient(loss, before, after)
