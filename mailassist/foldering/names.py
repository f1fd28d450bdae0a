"""Finds folders' names in a message."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from mailassist.embeddings.vectors import unit_rows
from mailassist.foldering.meaning import PART, Meaning
from mailassist.mail.digest import Digest
from mailassist.mail.tokens import tokenize

PLACES = ("subject", "opening", "text", "sender", "recipients")
_OPENING_CHARACTERS = 300
_PARENT_WEIGHT = 0.3
_ADDRESS_WORD = re.compile(r"[^\W_]+")


class FolderNames:
    """Arrays have one column for each of `paths`, in its order."""

    def __init__(self, paths: Mapping[int, str], meaning: Meaning) -> None:
        names = [_weighted_words(path) for path in paths.values()]
        folders_with = Counter(word for name in names for word in name)
        self._count = len(names)
        self._hits: dict[str, list[tuple[str, int, float]]] = defaultdict(list)
        for column, name in enumerate(names):
            weights = {word: weight / math.sqrt(folders_with[word]) for word, weight in name.items()}
            for word, weight in weights.items():
                for form in _forms(word):
                    self._hits[form].append((word, column, weight / sum(weights.values())))
        self._forms = set(self._hits)
        vectors = np.array([meaning.of_words(list(name)) for name in names], np.float32)
        self.vectors = unit_rows(vectors.reshape(-1, PART))

    def coverage(self, digest: Digest) -> np.ndarray:
        """How much of each folder's name is found in each of PLACES."""
        places = (
            digest.subject.split(),
            digest.body[:_OPENING_CHARACTERS].split(),
            digest.body.split(),
            _ADDRESS_WORD.findall(f"{digest.sender} {digest.sender_name} {digest.list_id}".casefold()),
            _ADDRESS_WORD.findall(digest.recipients[:_OPENING_CHARACTERS]),
        )
        found = np.zeros((len(PLACES), self._count), np.float32)
        for place, words in zip(found, places, strict=True):
            for _, column, share in sorted(
                {hit for form in self._forms.intersection(words) for hit in self._hits[form]}
            ):
                place[column] += share
        return found


def _weighted_words(path: str) -> dict[str, float]:
    parents, _, name = path.replace("_", " ").rpartition("/")
    return dict.fromkeys(tokenize(parents), _PARENT_WEIGHT) | dict.fromkeys(tokenize(name), 1.0)


def _forms(word: str) -> set[str]:
    """So that "Invoices" finds "invoice", and "Rechnungen" finds "Rechnung"."""
    if len(word) < 4:
        return {word}
    return {word, f"{word}s", word.removesuffix("s"), word.removesuffix("en") if len(word) > 6 else word}
