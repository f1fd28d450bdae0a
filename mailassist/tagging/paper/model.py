"""The word vectors and detectors that the paper's tagger runs on, as one file of plain arrays."""

from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from mailassist.embeddings.vectors import Vectors
from mailassist.errors import UserError
from mailassist.tagging.paper.classifier import Classifier, capped, fit_classifier, word_codes
from mailassist.tagging.paper.projection import CLUSTERS, Projections, fit_projections
from mailassist.tagging.paper.wordnet_pairs import wordnet_pairs

COMMON_WORDS = 22_000
MAX_WORDS = 30_000
MIN_PAIRS = 200
MAX_HYPONYMS = 50
_LEVELS = 31  # either side of zero: finer steps make the file larger, and the vectors no better
_MATRIX_STEPS = 512
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile, ZlibError)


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

    `more_vectors` gives the classifier a second vector for each of the words.
    """
    words = [word for word in trained.keys if word.isalpha()]
    named = wordnet_pairs(wordnet, set(words))
    nouns = {word for pair in named for word in pair}
    kept = (words[:COMMON_WORDS] + [word for word in words[COMMON_WORDS:] if word in nouns])[:MAX_WORDS]
    vectors = Vectors(kept, _coarse(trained.matrix[[trained.index[word] for word in kept]]))
    pairs = pair_rows(vectors, named)
    if len(pairs) < MIN_PAIRS:
        raise UserError(
            f"The vectors cover {len(pairs)} WordNet pairs; {MIN_PAIRS} are needed. Train on more English."
        )
    codes = _coarse(word_codes(vectors.matrix, more_vectors(kept) if more_vectors else None))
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
