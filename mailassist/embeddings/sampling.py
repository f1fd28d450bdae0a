"""What both kernels need beside vector arithmetic: random draws, subsampling and the sigmoid."""

import numpy as np

from mailassist.embeddings.simd import kernel_part

_SIGMOID_LIMIT = np.float32(8)
_SIGMOID_STEPS_PER_UNIT = np.float32(128)
_SIGMOID = (1 / (1 + np.exp(-(np.arange(-1024, 1025) + 0.5) / 128))).astype(np.float32)

CERTAIN = 1 << 24  # chances are integers out of this


def new_random() -> np.ndarray:
    """The generator's state is item 0; the rest keeps other threads' state off its cache line."""
    return np.zeros(16, np.uint64)


@kernel_part
def sigmoid(logit: np.float32) -> np.float32:
    # Written so that a NaN also lands inside the table.
    logit = logit if logit > -_SIGMOID_LIMIT else -_SIGMOID_LIMIT
    logit = logit if logit < _SIGMOID_LIMIT else _SIGMOID_LIMIT
    return _SIGMOID[np.uint32((logit + _SIGMOID_LIMIT) * _SIGMOID_STEPS_PER_UNIT)]


@kernel_part
def draw(random: np.ndarray, limit: int) -> int:
    """An integer below `limit`, from Knuth's 64-bit linear congruential generator."""
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(random[0] >> np.uint64(32)) * limit >> 32  # type: ignore[return-value]


@kernel_part
def draw_window(random: np.ndarray, window: int, position: int, length: int) -> tuple[int, int]:
    """A range around `position`. Its reach is random, which makes near words count for more."""
    reach = 1 + draw(random, window)
    left = position - reach if position > reach else 0
    return left, position + reach + 1 if position + reach < length else length


@kernel_part
def subsample(words: np.ndarray, chances: np.ndarray, random: np.ndarray, kept: np.ndarray) -> int:
    """Copies each word to `kept` with its chance, and returns how many were."""
    count = 0
    for i in range(len(words)):
        kept[count] = words[i]
        count += draw(random, CERTAIN) < chances[words[i]]
    return count
