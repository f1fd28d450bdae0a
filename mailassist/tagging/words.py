"""What is known of words: how rare each is, its parts of speech, and which words say nothing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import repeat

import numpy as np

from mailassist.mail.tokens import tokenize

# Each is between 0 and 1. "name" is how often the word has a capital in mid-sentence.
TRAITS = ("rare", "noun", "verb", "adjective", "adverb", "name")
UNKNOWN_WORD = (1.0, 1.0, 0.0, 0.0, 0.0, 0.5)
# "rare" is -log(the share of paragraphs that hold the word), divided by this.
RAREST = 12.0

ENGLISH = "en"


@dataclass(frozen=True)
class Lexicon:
    rows: dict[str, int]
    traits: np.ndarray  # a row a word, a column a trait; the last row stands for any unknown word

    def trait(self, word: str, name: str) -> float:
        return self.traits.item(self.rows.get(word, -1), TRAITS.index(name))


@cache
def lexicon() -> Lexicon:
    with (files("mailassist_models") / "lexicon.npz").open("rb") as file, np.load(file) as arrays:
        words = arrays["words"].tobytes().decode().split()
        traits = np.vstack([arrays["traits"] / 255, UNKNOWN_WORD])
    return Lexicon(dict(zip(words, range(len(words)), strict=True)), traits)


@cache
def stop_words() -> dict[str, frozenset[str]]:
    """Each language's stop words, English first."""
    text = (files("mailassist_models") / "stopwords.txt").read_text(encoding="utf-8")
    lines = (line.partition(":") for line in text.splitlines())
    return {language: frozenset(words.casefold().split()) for language, _, words in lines}


@cache
def stop_tokens() -> frozenset[str]:
    """Those of every language, split as the models' text is: "I'll" gives "ll"."""
    return frozenset(tokenize(" ".join(_all_stop_words())))


@cache
def _all_stop_words() -> frozenset[str]:
    return frozenset[str]().union(*stop_words().values())


def language_of(words: Set[str]) -> str:
    """Finds the language with most stop words among these. English wins a tie, and needs two against it."""
    lists = stop_words()
    words = words & _all_stop_words()
    return max(lists, key=lambda language: len(words & lists[language]) + (language == ENGLISH))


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
        return (np.fromiter(map(self.frequencies.get, words, repeat(1)), float) - 1) / (self.messages + 20)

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
