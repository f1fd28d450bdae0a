"""Runs the tagger of Rodriguez 2015 on the library, and builds its models from text and WordNet."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mailassist.errors import UserError
from mailassist.mail.parsing import parse_message
from mailassist.papers.hypernyms import (
    Hypernym,
    PaperTagger,
    build_model,
    keywords,
    load_vectors,
    model_arrays,
    read_paragraphs,
)
from mailassist.progress import Progress
from mailassist.store.cache import Cache
from mailassist.store.lessons import digests
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, original_or_empty
from mailassist.tagging.words import Rarity


def describe(
    library: Library, ids: Sequence[int], tagger: PaperTagger
) -> Iterator[tuple[int, str, list[str], list[Hypernym]]]:
    """Each message's id, subject, keywords and tags. Nothing is stored."""
    if saved := Cache(library).load("rarity"):
        rarity = Rarity.from_arrays(saved)
    else:
        rarity = Rarity.count(digest.text for _, digest in digests(library, all_ids(library)))
    for each in ids:
        message = parse_message(original_or_empty(library, each))
        words = keywords(message.subject, message.body, rarity)
        yield each, message.subject, words, tagger.tags(message.subject, message.body, rarity)


def train_vectors(
    texts: Sequence[Path],
    output: Path,
    settings: Mapping[str, float],
    threads: int | None,
    progress: Progress,
) -> None:
    from mailassist.embeddings.skipgram import MIN_COUNT, Settings, train_skipgram

    def train() -> Mapping[str, np.ndarray]:
        chosen = Settings(**settings)  # type: ignore[arg-type]
        vectors = train_skipgram(read_paragraphs(texts), chosen, threads=threads, progress=progress)
        if not vectors.keys:
            raise UserError(f"No word occurs {MIN_COUNT} times. Give more text.")
        return vectors.to_arrays()

    _write_new(output, train)


def fit_model(vectors: Path, wordnet: Path, output: Path, clusters: int, spacy_model: str | None) -> None:
    more = partial(_spacy_vectors, spacy_model) if spacy_model else None
    _write_new(output, lambda: model_arrays(build_model(load_vectors(vectors), wordnet, clusters, more)))


def _spacy_vectors(name: str, words: list[str]) -> np.ndarray:
    try:
        import spacy

        vocabulary = spacy.load(name).vocab
    except (ImportError, OSError) as error:
        raise UserError(
            f"Cannot load spaCy's {name}. Install spacy and that model, or leave it out."
        ) from error
    return np.array([vocabulary.get_vector(word) for word in words])


def _write_new(path: Path, make: Callable[[], Mapping[str, np.ndarray]]) -> None:
    """Finds out that the file cannot be written before the long work, and never leaves half of one."""
    if path.exists():
        raise UserError(f"{path} already exists. Remove it, or choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, "draft.npz")
            np.savez_compressed(draft, allow_pickle=False, **make())
            draft.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
