"""Build tag-vectors.npz from the project's skip-gram vectors and a sentence encoder."""

from pathlib import Path

import click
import numpy as np

from mailassist.embeddings.vectors import Vectors, unit_rows
from mailassist.tagging.lexicon import lexicon
from mailassist.tagging.meaning import WordVectors
from mailassist.tagging.passage import split_words
from mailassist.tagging.taxonomy import taxonomy

ENCODER = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, exported to ONNX
DIMENSIONS = 192
# The words whose spread sets the axes: common, but past the stop words.
_TYPICAL = slice(200, 20_000)
_SKIP_GRAM_SHARE = 0.8


def vocabulary() -> list[str]:
    """The lexicon's words, then the cue words that it lacks."""
    phrases = (phrase for topic in taxonomy() for phrase in (topic.name, *topic.cues, *topic.hints))
    words = (word for phrase in phrases for word in split_words(phrase.casefold()))
    cue_words = {word for word in words if word.isalnum() and word[0].isalpha()}
    return [*lexicon().rows, *sorted(cue_words - lexicon().rows.keys())]


def encoded(words: list[str]) -> np.ndarray:
    """Each word as the encoder reads it alone."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    tokenizer.padding = None
    pieces = [encoding.ids for encoding in tokenizer.compile().encode_batch(words)]
    lengths = np.array([len(each) for each in pieces])
    session = InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))
    vectors = np.zeros((len(words), session.get_outputs()[0].shape[-1]), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for rows in np.array_split(alike, len(alike) // 128 + 1):
            ids = np.array([pieces[row] for row in rows])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1)
    return vectors


def whitened(matrix: np.ndarray, dimensions: int, strength: float) -> np.ndarray:
    """Along the main axes, with the largest damped. Rows of zeros stay zero."""
    known = matrix.any(axis=1, keepdims=True)
    matrix = unit_rows(matrix)
    matrix = (matrix - matrix[_TYPICAL].mean(axis=0)) * known
    variances, axes = np.linalg.eigh(matrix[_TYPICAL].T @ matrix[_TYPICAL])
    return unit_rows(matrix @ (axes[:, -dimensions:] / variances[-dimensions:] ** strength))


def looked_up(words: list[str], vectors: Vectors) -> np.ndarray:
    rows = np.array([vectors.index.get(word, -1) for word in words])
    return vectors.matrix[rows] * (rows >= 0)[:, None]


@click.command()
@click.argument("skip_gram", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--alone", is_flag=True, help="Use the skip-gram vectors without the encoder's.")
def main(skip_gram: Path, output: Path, alone: bool) -> None:
    """SKIP_GRAM holds vectors trained on Wikipedia."""
    words = vocabulary()
    with np.load(skip_gram) as arrays:
        own = looked_up(words, Vectors.from_arrays(arrays))
    if alone:
        matrix = whitened(own, DIMENSIONS, 0.5)
    else:
        both = [whitened(encoded(words), 256, 0.5), whitened(own, 256, 0.25) * _SKIP_GRAM_SHARE]
        matrix = whitened(np.hstack(both), DIMENSIONS, 0.25)
    np.savez_compressed(output, allow_pickle=False, **WordVectors.to_arrays(words, matrix))


if __name__ == "__main__":
    main()
