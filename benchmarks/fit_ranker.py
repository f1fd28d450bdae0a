"""Fits the ranker's weights to the four public mailboxes, and writes models/ranker.npz.

usage: python benchmarks/fit_ranker.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from mailboxes import mailboxes
from ranker_examples import Examples, examples

from mailassist.foldering.ranker import Ranker

UNITS = 24
NETWORKS = 3  # fitted apart and averaged, which makes one wider network
EPOCHS, BATCH, RATE, DECAY = 5, 128, 0.01, 3e-4


def fit(data: Examples) -> Ranker:
    *wide, output, direct = zip(*(_fit_one(data, seed) for seed in range(NETWORKS)), strict=True)
    return Ranker(*map(np.hstack, wide), np.hstack(output) / NETWORKS, np.mean(direct, axis=0))


def _fit_one(data: Examples, seed: int) -> Ranker:
    """Minimises the cross-entropy by Adam, with a falling rate."""
    random, count = np.random.default_rng(seed), len(data.right)
    signals, context = data.inputs.signals.shape[2], data.inputs.context.shape[1]
    start = (
        random.normal(0, 0.2, (signals, UNITS)),
        random.normal(0, 0.05, (context, UNITS)),
        np.zeros(UNITS),
        random.normal(0, 0.2, UNITS),
        np.zeros(signals),
    )
    ranker = Ranker(*(array.astype(np.float32) for array in start))
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in ranker]
    batches = [b for _ in range(EPOCHS) for b in np.array_split(random.permutation(count), count // BATCH)]
    for step, batch in enumerate(batches, 1):
        inputs = data.inputs.take(batch)
        chances, units = ranker.weigh(inputs)
        gradients = ranker.gradient(inputs, units, (chances - data.right[batch]) / len(batch))
        for weights, gradient, (mean, square) in zip(ranker, gradients, moments, strict=True):
            gradient += DECAY * weights
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= RATE * (1 - step / len(batches)) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    return ranker


if __name__ == "__main__":
    with mailboxes(Path(sys.argv[1])) as everyone:
        fitted = fit(Examples.joined([examples(mailbox) for mailbox in everyone]))
    np.savez(Path(__file__).parents[1] / "models" / "ranker.npz", **fitted._asdict())
