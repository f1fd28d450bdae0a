"""Build tag-vectors.npz from the project's skip-gram vectors."""

from pathlib import Path

import click
import numpy as np

from mailassist.embeddings.vectors import Vectors, unit_rows
from mailassist.tagging.clues import WordVectors
from mailassist.tagging.passage import split_words
from mailassist.tagging.taxonomy import taxonomy
from mailassist.tagging.words import lexicon

DIMENSIONS = 192
# The words whose spread sets the axes: common, but past the stop words.
_TYPICAL = slice(200, 20_000)


def vocabulary() -> list[str]:
    """The lexicon's words, then the cue words that it lacks."""
    phrases = (phrase for topic in taxonomy() for phrase in (topic.name, *topic.cues, *topic.hints))
    words = (word for phrase in phrases for word in split_words(phrase.casefold()))
    cue_words = {word for word in words if word.isalnum() and word[0].isalpha()}
    return [*lexicon().rows, *sorted(cue_words - lexicon().rows.keys())]


def whitened(matrix: np.ndarray) -> np.ndarray:
    """Along the main axes, each with the same spread. Rows of zeros stay zero."""
    known = matrix.any(axis=1, keepdims=True)
    matrix = unit_rows(matrix)
    matrix = (matrix - matrix[_TYPICAL].mean(axis=0)) * known
    variances, axes = np.linalg.eigh(matrix[_TYPICAL].T @ matrix[_TYPICAL])
    return unit_rows(matrix @ (axes[:, -DIMENSIONS:] / np.sqrt(variances[-DIMENSIONS:])))


def looked_up(words: list[str], vectors: Vectors) -> np.ndarray:
    rows = np.array([vectors.index.get(word, -1) for word in words])
    return vectors.matrix[rows] * (rows >= 0)[:, None]


@click.command()
@click.argument("skip_gram", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def main(skip_gram: Path, output: Path) -> None:
    """SKIP_GRAM holds vectors trained on Wikipedia."""
    words = vocabulary()
    with np.load(skip_gram) as arrays:
        matrix = whitened(looked_up(words, Vectors.from_arrays(arrays)))
    np.savez_compressed(output, allow_pickle=False, **WordVectors.to_arrays(words, matrix))


if __name__ == "__main__":
    main()
