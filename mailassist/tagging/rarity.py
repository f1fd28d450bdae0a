"""How many of the library's messages hold each word."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Rarity:
    """Document frequencies. `Rarity()` stands for a library that has not been trained."""

    messages: int = 0
    frequencies: Mapping[str, int] = field(default_factory=dict, repr=False)

    @classmethod
    def count(cls, texts: Iterable[str]) -> "Rarity":
        """Count over one string of space-joined tokens for each message."""
        frequencies: Counter[str] = Counter()
        messages = 0
        for text in texts:
            frequencies.update(set(text.split()))
            messages += 1
        # Most words occur once, and are as good as unseen.
        return cls(messages, {word: count for word, count in frequencies.items() if count > 1})

    def shares(self, words: Iterable[str]) -> np.ndarray:
        """Of the library's other messages that hold each word."""
        return np.array([self.frequencies.get(word, 1) - 1 for word in words]) / (self.messages + 20)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "messages": np.array(self.messages),
            "words": np.frombuffer(" ".join(self.frequencies).encode(), np.uint8),
            "frequencies": np.fromiter(self.frequencies.values(), np.int32),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Rarity":
        words = arrays["words"].tobytes().decode().split()
        return cls(int(arrays["messages"]), dict(zip(words, arrays["frequencies"].tolist(), strict=True)))
