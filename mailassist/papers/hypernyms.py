"""The tagger of Rodriguez 2015, "Extracting keywords from email data using distributed word vectors".

It goes from a message to its TF-IDF keywords, and from those to their likeliest hypernyms.
"""

import bz2
import gzip
import lzma
import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple, TextIO
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from mailassist.embeddings.vectors import Vectors
from mailassist.errors import UserError
from mailassist.mail.tokens import MAX_CHARACTERS, tokenize
from mailassist.papers.detectors import (
    CLUSTERS,
    Classifier,
    Projections,
    capped,
    fit_classifier,
    fit_projections,
    word_codes,
)
from mailassist.papers.wordnet import wordnet_pairs
from mailassist.tagging.words import ENGLISH, Rarity, lexicon, stop_words

COMMON_WORDS = 22_000
MAX_WORDS = 30_000
MIN_PAIRS = 200
MAX_HYPONYMS = 50
_LEVELS = 31  # either side of zero: finer steps make the file larger, and the vectors no better
_MATRIX_STEPS = 512
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile, ZlibError)

SHOWN = 5
NEIGHBOURS = 10
# WordNet's pairs teach the projections words such as "chordate", which describe no mail.
EVERYDAY_WORDS = 8_000
LEAST_COSINE = 0.45  # between a keyword and its hypernym

_OPENERS: dict[str, Callable[..., TextIO]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}


class PaperModel(NamedTuple):
    vectors: Vectors
    projections: Projections
    classifier: Classifier


def pair_rows(vectors: Vectors, pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    """Without the pairs in which a word has no vector."""
    index = vectors.index
    rows = [(index[narrow], index[broad]) for narrow, broad in pairs if narrow in index and broad in index]
    return np.array(rows, int).reshape(-1, 2)


def build_model(
    trained: Vectors,
    wordnet: Path,
    clusters: int = CLUSTERS,
    more_vectors: Callable[[list[str]], np.ndarray] | None = None,
) -> PaperModel:
    """Keeps the commonest words, then rarer nouns, and fits both detectors on WordNet's pairs of them.

    `more_vectors` gives vectors from far more text, or zeros for a word that it lacks. The projections then
    use those alone, and the classifier both.
    """
    words = [word for word in trained.keys if word.isalpha()]
    named = wordnet_pairs(wordnet, set(words))
    nouns = {word for pair in named for word in pair}
    kept = (words[:COMMON_WORDS] + [word for word in words[COMMON_WORDS:] if word in nouns])[:MAX_WORDS]
    own = trained.matrix[[trained.index[word] for word in kept]]
    more = more_vectors(kept) if more_vectors else None
    if more is not None:
        known = np.asarray(more.any(axis=1))
        kept, own, more = list(compress(kept, known.tolist())), own[known], more[known]
    vectors = Vectors(kept, _coarse(own if more is None else more))
    pairs = pair_rows(vectors, named)
    if len(pairs) < MIN_PAIRS:
        raise UserError(
            f"The vectors cover {len(pairs)} WordNet pairs; {MIN_PAIRS} are needed. Train on more English."
        )
    codes = _coarse(word_codes(own, more))
    projections = fit_projections(vectors.unit, balanced(pairs), clusters)
    rounded = np.round(projections.matrices * _MATRIX_STEPS) / _MATRIX_STEPS
    return PaperModel(vectors, projections._replace(matrices=rounded), fit_classifier(codes, pairs))


def balanced(pairs: np.ndarray) -> np.ndarray:
    """WordNet has thousands of kinds of "organism", which would fill several clusters."""
    return capped(np.random.default_rng(0).permutation(pairs), MAX_HYPONYMS)


def model_arrays(model: PaperModel) -> dict[str, np.ndarray]:
    arrays = model.vectors.to_arrays() | {"matrix": _coarse(model.vectors.matrix)}
    for name, value in (model.projections._asdict() | model.classifier._asdict()).items():
        array = np.asarray(value)
        arrays[name] = array.astype(np.float16) if array.dtype.kind == "f" else array
    return arrays


def load_model(path: Path | None = None) -> PaperModel:
    """The shipped one, unless a path is given."""
    try:
        with (path or files("mailassist_models") / "paper.npz").open("rb") as file, np.load(file) as saved:
            arrays = {
                name: each.astype(np.float32) if each.dtype == np.float16 else each
                for name, each in saved.items()
            }
        return PaperModel(
            Vectors.from_arrays(arrays),
            Projections._make(arrays[name] for name in Projections._fields),
            Classifier._make(arrays[name] for name in Classifier._fields),
        )
    except _DAMAGE as error:
        raise UserError(
            f"{path or 'paper.npz'} is not a tagging model. `mailassist paper fit` makes one."
        ) from error


def load_vectors(path: Path) -> Vectors:
    try:
        with path.open("rb") as file, np.load(file) as saved:
            return Vectors.from_arrays(saved)
    except _DAMAGE as error:
        raise UserError(f"{path} holds no word vectors. `mailassist paper train` makes them.") from error


def _coarse(matrix: np.ndarray) -> np.ndarray:
    largest = np.abs(matrix).max(axis=1, keepdims=True, initial=1e-12)
    return np.round(matrix / largest * _LEVELS).astype(np.int8)


class Hypernym(NamedTuple):
    word: str
    keyword: str


def keywords(subject: str, body: str, rarity: Rarity, count: int | None = SHOWN) -> list[str]:
    """Ranks words by their share of the message times their inverse document frequency."""
    counts = Counter(word for word in tokenize(f"{subject}\n{body}") if word.isalpha())
    length = counts.total()

    def score(word: str) -> float:
        return counts[word] / length * math.log((rarity.messages + 1) / rarity.frequencies.get(word, 1))

    return sorted(counts, key=score, reverse=True)[:count]


class PaperTagger:
    """With `classify`, the classifier judges the candidates in place of the paper's projections."""

    def __init__(self, model: PaperModel, classify: bool = False) -> None:
        self._model, self._classify = model, classify
        unit = model.vectors.unit
        narrow, broad = unit[model.projections.exemplars.T]
        everyday = model.vectors.keys[:EVERYDAY_WORDS]
        self._nouns = np.flatnonzero([is_common_noun(word, model.vectors) for word in everyday])
        # Cosines with keyword + offset are sums, so the offsets' part serves for every keyword.
        self._along_offsets = (broad - narrow) @ unit[self._nouns].T
        self._hubs = unit.mean(axis=0) @ model.projections.matrices

    def tags(self, subject: str, body: str, rarity: Rarity) -> list[Hypernym]:
        """Gives the hypernyms of a message's five best nouns. Other keywords, such as names, have none."""
        vectors = self._model.vectors
        words = dict.fromkeys(singular(word, vectors) for word in keywords(subject, body, rarity, None))
        nouns = (word for word in words if word in vectors.index and is_common_noun(word, vectors))
        return self.hypernyms(list(islice(nouns, SHOWN)))

    def hypernyms(self, words: Sequence[str]) -> list[Hypernym]:
        """Gives the best five over all the words. Those without a vector give none."""
        vectors = self._model.vectors
        ranked = sorted(
            (cost, vectors.keys[row], word)
            for word in words
            if (keyword := vectors.index.get(singular(word, vectors))) is not None
            for cost, row in self._accepted(keyword)
        )
        best: dict[str, str] = {}
        for _, hypernym, word in ranked:
            best.setdefault(hypernym, word)
        return [Hypernym(*pair) for pair in best.items()][:SHOWN]

    def _accepted(self, keyword: int) -> list[tuple[float, int]]:
        """Lists the candidates that pass the detector, each with a cost that is lower for the better ones."""
        unit, projections = self._model.vectors.unit, self._model.projections
        closeness = self._along_offsets + unit[self._nouns] @ unit[keyword]
        closeness[:, self._nouns == keyword] = -np.inf
        # The candidates have a row for each cluster.
        candidates = self._nouns[np.argpartition(closeness, -NEIGHBOURS)[:, -NEIGHBOURS:]]
        if self._classify:
            pairs = np.stack([np.full(candidates.size, keyword), candidates.ravel()], axis=1)
            costs = -self._model.classifier.logits(pairs).reshape(candidates.shape)
            passes = costs < 0
        else:
            distances, from_hubs = (
                np.linalg.norm(unit[candidates] - projected[:, None], axis=2)
                for projected in (unit[keyword] @ projections.matrices, self._hubs)
            )
            # Each cluster projects almost any word near one hub, which by distance alone would always win.
            costs, passes = distances - from_hubs, distances < projections.threshold
        passes &= unit[candidates] @ unit[keyword] >= LEAST_COSINE
        return list(zip(costs[passes].tolist(), candidates[passes].tolist(), strict=True))


def singular(word: str, vectors: Vectors) -> str:
    """Takes the plural ending off a word, if what is left is a commoner or nearly as common word."""
    forms = (word[:-3] + "y" if word.endswith("ies") else "", word.removesuffix("s"))
    place = vectors.index.get(word, np.inf)
    return next(
        (form for form in forms if len(form) > 2 and vectors.index.get(form, np.inf) < 3 * place), word
    )


def is_common_noun(word: str, vectors: Vectors) -> bool:
    """Tells whether a word could be a hypernym. A plural, a name or an adjective is only a neighbour."""
    is_noun = lexicon().trait(word, "noun") >= 0.5 and lexicon().trait(word, "name") <= 0.5
    return is_noun and len(word) > 2 and word not in stop_words()[ENGLISH] and singular(word, vectors) == word


def read_paragraphs(paths: Iterable[Path]) -> Iterator[list[str]]:
    """The tokens of each line. Lines longer than the tokeniser accepts come in pieces."""
    for path in paths:
        try:
            with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8") as file:
                while line := file.readline(MAX_CHARACTERS):
                    yield tokenize(line)
        except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise UserError(
                f"Cannot read {path} ({error}). Give UTF-8 text: plain, .bz2, .gz or .xz."
            ) from error
