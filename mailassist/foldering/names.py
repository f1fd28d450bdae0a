"""Finds folders' names in a message, by their spelling and by their meaning."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailassist.embeddings.simd import loose_kernel
from mailassist.foldering.features import FIELDS, Field, term_lines
from mailassist.foldering.index import Encoded, Index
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
        for form in sorted(forms(word))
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


def find_names(names: Names, index: Index, mail: Encoded) -> np.ndarray:
    """Gives [message, signal, column]."""
    found = np.zeros((len(mail.messages), NAME_SIGNALS, len(names.trained)), np.float32)
    last_seen = np.full(len(names.hits), -1, np.int64)
    _find(
        names.hits,
        names.starts,
        mail.words,
        mail.word_bounds,
        index.tables.terms,
        index.documents,
        last_seen,
        found,
    )
    return found


@loose_kernel
def _find(
    hits: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    bounds: np.ndarray,
    terms: np.ndarray,
    documents: int,
    last_seen: np.ndarray,
    found: np.ndarray,
) -> None:
    for which in range(len(found)):
        line, first_visit = which * FIELDS, which * RARITY
        for place in range(RARITY):
            start, stop = bounds[line + _FIELDS[place]], bounds[line + _FIELDS[place] + 1]
            if _FIELDS[place] == _FIELDS[TEXT]:  # The text starts with the subject.
                start += bounds[line + 2] - bounds[line + 1]
            for at in range(start, min(stop, start + _OPENING_WORDS) if place == OPENING else stop):
                word = words[at]
                position = starts[word] - 1 if word < len(starts) else -1
                while 0 <= position < len(hits) and hits[position].word == word:
                    hit, position = hits[position], position + 1
                    if last_seen[hit.part] < first_visit:
                        commonness = np.log(max(terms[2 * word].documents, 1)) / np.log(documents + 2)
                        found[which, RARITY, hit.column] += hit.share * (1 - commonness)
                    if last_seen[hit.part] < first_visit + place:
                        last_seen[hit.part] = first_visit + place
                        found[which, place, hit.column] += hit.share
