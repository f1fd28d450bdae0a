"""From a message to its TF-IDF keywords, and from those to the words that are most likely their hypernyms."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mailassist.mail.tokens import tokenize
from mailassist.tagging.paper.model import PaperModel
from mailassist.tagging.rarity import Rarity

SHOWN = 5
NEIGHBOURS = 10


class Hypernym(NamedTuple):
    word: str
    keyword: str


def keywords(subject: str, body: str, rarity: Rarity) -> list[str]:
    """The words whose share of the message, times their inverse document frequency, is highest."""
    counts = Counter(word for word in tokenize(f"{subject}\n{body}") if word.isalpha())
    length = counts.total()

    def score(word: str) -> float:
        return counts[word] / length * math.log((rarity.messages + 1) / rarity.frequencies.get(word, 1))

    return sorted(counts, key=score, reverse=True)[:SHOWN]


class PaperTagger:
    """With `classify`, the classifier judges the candidates in place of the paper's projections."""

    def __init__(self, model: PaperModel, classify: bool = False) -> None:
        self._model, self._classify = model, classify
        unit = model.vectors.unit
        narrow, broad = unit[model.projections.exemplars.T]
        # Cosines with keyword + offset are sums, so the offsets' part serves for every keyword.
        self._along_offsets = (broad - narrow) @ unit.T

    def hypernyms(self, words: Sequence[str]) -> list[Hypernym]:
        """The best five over all the words. Those without a vector give none."""
        index, keys = self._model.vectors.index, self._model.vectors.keys
        ranked = sorted(
            (cost, keys[row], word)
            for word in words
            if word in index
            for cost, row in self._accepted(index[word])
        )
        best: dict[str, str] = {}
        for _, hypernym, word in ranked:
            best.setdefault(hypernym, word)
        return [Hypernym(*pair) for pair in best.items()][:SHOWN]

    def _accepted(self, keyword: int) -> list[tuple[float, int]]:
        """Candidates that pass the detector, each with a cost that is lower for the better ones."""
        unit, projections = self._model.vectors.unit, self._model.projections
        closeness = self._along_offsets + unit @ unit[keyword]
        closeness[:, keyword] = -np.inf
        candidates = np.argpartition(closeness, -NEIGHBOURS)[:, -NEIGHBOURS:]  # a row for each cluster
        if self._classify:
            pairs = np.stack([np.full(candidates.size, keyword), candidates.ravel()], axis=1)
            costs = -self._model.classifier.logits(pairs).reshape(candidates.shape)
        else:
            projected = unit[keyword] @ projections.matrices
            costs = np.linalg.norm(unit[candidates] - projected[:, None], axis=2) - projections.threshold
        return list(zip(costs[costs < 0].tolist(), candidates[costs < 0].tolist(), strict=True))
