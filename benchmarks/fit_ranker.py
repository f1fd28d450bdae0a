"""Fits the ranker's weights to the four public mailboxes, and writes models/ranker.npz.

usage: python benchmarks/fit_ranker.py DATA_FOLDER
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from mailboxes import mailboxes
from ranker_examples import Example, examples

from mailassist.foldering.ranker import Ranker

UNITS = 24
NETWORKS = 3  # fitted apart and averaged, which makes one wider network
EPOCHS, BATCH, RATE, DECAY = 8, 64, 0.01, 5e-4


def fit(data: Sequence[Example]) -> Ranker:
    hidden, bias, output, direct = zip(*(_fit_one(data, seed) for seed in range(NETWORKS)), strict=True)
    return Ranker(np.hstack(hidden), np.hstack(bias), np.hstack(output) / NETWORKS, np.mean(direct, axis=0))


def _fit_one(data: Sequence[Example], seed: int) -> Ranker:
    """Adam, with a falling rate."""
    generator, width = np.random.default_rng(seed), data[0].signals.shape[1]
    start = (
        generator.normal(0, 0.2, (width, UNITS)),
        np.zeros(UNITS),
        generator.normal(0, 0.2, UNITS),
        np.zeros(width),
    )
    ranker = Ranker(*(array.astype(np.float32) for array in start))
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in ranker]
    batches = [
        b for _ in range(EPOCHS) for b in np.array_split(generator.permutation(len(data)), len(data) // BATCH)
    ]
    for step, batch in enumerate(batches, 1):
        gradients = _gradients(ranker, [data[each] for each in batch])
        for weights, gradient, (mean, square) in zip(ranker, gradients, moments, strict=True):
            gradient += DECAY * weights
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= RATE * (1 - step / len(batches)) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return ranker


def _gradients(ranker: Ranker, batch: list[Example]) -> Ranker:
    """Of the mean cross-entropy."""
    signals = np.vstack([example.signals for example in batch])
    owner = np.repeat(np.arange(len(batch)), [len(example.right) for example in batch])
    odds = np.exp(ranker.scores(signals).astype(np.float64))
    wanted = odds * np.concatenate([example.right for example in batch])
    error = odds / (1 + np.bincount(owner, odds))[owner] - wanted / (
        np.bincount(owner, wanted)[owner] + 1e-300
    )
    return ranker.gradient(signals, error / len(batch))


if __name__ == "__main__":
    with mailboxes(Path(sys.argv[1])) as everyone:
        fitted = fit([example for mailbox in everyone for example in examples(mailbox)])
    np.savez(Path(__file__).parents[1] / "models" / "ranker.npz", **fitted._asdict())
