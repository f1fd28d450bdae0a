"""Finds folders' names in a message, by their spelling and by their meaning."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailassist.foldering.features import FIELDS, Field, term_lines
from mailassist.foldering.index import Encoded, Index, kernel_part
from mailassist.foldering.meaning import Meaning
from mailassist.mail.digest import Digest
from mailassist.mail.tokens import tokenize

# How much of a name is in each place, and then how rare the words found anywhere are.
SUBJECT, OPENING, TEXT, SENDER, RECIPIENTS, RARITY = range(NAME_SIGNALS := 6)
_FIELDS = tuple(map(int, (Field.SUBJECT, Field.TEXT, Field.TEXT, Field.SENDER_WORDS, Field.RECIPIENT_WORDS)))
_OPENING_WORDS = 50
_PARENT_WEIGHT = 0.3
_HIT = np.dtype([("word", "i4"), ("part", "i4"), ("column", "i4"), ("share", "f4")])


class Names(NamedTuple):
    hits: np.ndarray  # One for each form of each part of each name, by the form's number.
    starts: np.ndarray  # By a word's number: one more than the place of its first hit, or zero.
    trained: np.ndarray  # A vector for each column.
    shipped: np.ndarray


def names_of(paths: Sequence[str], index: Index, meaning: Meaning) -> Names:
    """Takes a path for each column."""
    names = [name_words(path) for path in paths]
    folders_with = Counter(word for name in names for word in name)
    parts = []
    for column, name in enumerate(names):
        weights = {word: weight / math.sqrt(folders_with[word]) for word, weight in name.items()}
        parts += [(word, column, weight / sum(weights.values())) for word, weight in weights.items()]
    found = [
        (form, part, column, share)
        for part, (word, column, share) in enumerate(parts)
        for form in forms(word)
    ]
    numbers, _ = index.number([hit[0] for hit in found])
    hits = np.sort(np.array([(number, *hit[1:]) for number, hit in zip(numbers, found, strict=True)], _HIT))
    words, firsts = np.unique(hits["word"], return_index=True)
    starts = np.zeros(words.max(initial=0) + 1, np.int32)
    starts[words] = firsts + 1
    texts = [" ".join(name) for name in names]
    return Names(hits, starts, meaning.of_words(texts), meaning.across_languages(texts, as_mail=False))


def name_words(path: str) -> dict[str, float]:
    parents, _, name = path.replace("_", " ").rpartition("/")
    return dict.fromkeys(tokenize(parents), _PARENT_WEIGHT) | dict.fromkeys(tokenize(name), 1.0)


def forms(word: str) -> set[str]:
    """Lets "Invoices" find "invoice", and "Rechnungen" find "Rechnung"."""
    if len(word) < 4:
        return {word}
    return {word, f"{word}s", word.removesuffix("s"), word.removesuffix("en") if len(word) > 6 else word}


def words_at(digest: Digest, place: int) -> list[str]:
    return term_lines(digest)[_FIELDS[place]].split()


@kernel_part
def find_names(
    names: Names, mail: Encoded, which: int, terms: np.ndarray, documents: int, found: np.ndarray
) -> None:
    """Adds to found[column, signal]."""
    hits, starts, words, bounds = names.hits, names.starts, mail.words, mail.word_bounds
    last_place, first_line = np.zeros(len(hits), np.int8), which * FIELDS
    subject_words = bounds[first_line + 2] - bounds[first_line + 1]
    for place in range(RARITY):
        start, stop = bounds[first_line + _FIELDS[place]], bounds[first_line + _FIELDS[place] + 1]
        if place in (OPENING, TEXT):
            start += subject_words
        for at in range(start, min(stop, start + _OPENING_WORDS) if place == OPENING else stop):
            word = words[at]
            position = starts[word] - 1 if word < len(starts) else -1
            while 0 <= position < len(hits) and hits[position].word == word:
                hit, position = hits[position], position + 1
                if not last_place[hit.part]:
                    commonness = np.log(max(terms[2 * word].documents, 1)) / np.log(documents + 2)
                    found[hit.column, RARITY] += hit.share * (1 - commonness)
                if last_place[hit.part] != place + 1:
                    last_place[hit.part] = place + 1
                    found[hit.column, place] += hit.share
