"""What is known of English words in general: how common each is, and its parts of speech."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

# Each is between 0 and 1. "name" is how often the word has a capital in mid-sentence.
TRAITS = ("rare", "noun", "verb", "adjective", "adverb", "name")
UNKNOWN_WORD = (1.0, 1.0, 0.0, 0.0, 0.0, 0.5)
# "rare" is -log(the share of paragraphs that hold the word), divided by this.
RAREST = 12.0


@dataclass(frozen=True)
class Lexicon:
    rows: dict[str, int]
    traits: np.ndarray  # a row a word, a column a trait; the last row stands for any unknown word


@cache
def lexicon() -> Lexicon:
    with (files("mailassist_models") / "lexicon.npz").open("rb") as file, np.load(file) as arrays:
        words = arrays["words"].tobytes().decode().split()
        traits = np.vstack([arrays["traits"] / 255, UNKNOWN_WORD])
    return Lexicon(dict(zip(words, range(len(words)), strict=True)), traits)
