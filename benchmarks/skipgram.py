"""Skip-gram's speed and analogy accuracy: beside gensim, over a sweep of settings, or for saved vectors.

    python benchmarks/skipgram.py DATA_FOLDER [--sweep | --vectors FILE]

DATA_FOLDER/wikipedia holds part1.txt.bz2, which is trained on, and questions-words.txt.
"""

import argparse
import sys
from pathlib import Path

import machine
import numpy as np
from mailboxes import print_table

from mailassist.embeddings import skipgram
from mailassist.embeddings.sampling import CERTAIN
from mailassist.embeddings.simd import WIDTH
from mailassist.embeddings.skipgram import TARGETS, Settings, train_skipgram
from mailassist.embeddings.vectors import Vectors
from mailassist.papers.hypernyms import load_vectors, read_paragraphs

CANDIDATES = 30_000  # as word2vec's own scorer: questions with a rarer word are skipped
SWEEP = {"dimensions": (100,), "window": (5,), "threshold": (1e-4, 1e-6)}
SCORES = ["Analogies", "Semantic", "Syntactic", "Questions"]


def analogies(vectors: Vectors, path: Path) -> list[str]:
    """How often b - a + c lies nearest to d, as the columns of SCORES."""
    questions, syntactic, section = [], [], ""
    for line in path.read_text(encoding="utf-8").lower().splitlines():
        if line.startswith(":"):
            section = line
        elif max(rows := [vectors.index.get(word, CANDIDATES) for word in line.split()]) < CANDIDATES:
            questions.append(rows)
            syntactic.append(section.startswith(": gram"))
    unit, right = vectors.unit[:CANDIDATES], []
    for batch in np.array_split(np.array(questions), 20):
        cosines = (unit[batch[:, 1]] - unit[batch[:, 0]] + unit[batch[:, 2]]) @ unit.T
        np.put_along_axis(cosines, batch[:, :3], -np.inf, axis=1)
        right.append(cosines.argmax(axis=1) == batch[:, 3])
    hits, kind = np.concatenate(right), np.array(syntactic)
    return [*(f"{part.mean():.1%}" for part in (hits, hits[~kind], hits[kind])), f"{len(hits):,}"]


def train_gensim(sentences: list[list[str]], settings: Settings, threads: int) -> Vectors:
    from gensim.models import Word2Vec

    model = Word2Vec(
        sentences,
        sg=1,
        negative=TARGETS - 1,
        vector_size=settings.dimensions,
        window=settings.window,
        sample=settings.threshold,
        epochs=settings.epochs,
        alpha=skipgram.RATE,
        min_count=skipgram.MIN_COUNT,
        workers=threads,
    )
    return Vectors(model.wv.index_to_key, model.wv.vectors)


def compare(sentences: list[list[str]], questions: Path, threads: int) -> None:
    peer, *peer_times = machine.timed(train_gensim, sentences, Settings(), threads)
    ours, *times = machine.timed(train_skipgram, sentences, Settings(), threads=threads)
    rows = [
        [
            name,
            threads,
            *analogies(vectors, questions),
            f"{wall:.0f}",
            f"{cpu:.0f}",
            f"{peer_times[0] / wall:.1f}x",
        ]
        for name, vectors, (wall, cpu) in [("gensim", peer, peer_times), ("mailassist", ours, times)]
    ]
    print_table(["Trainer", "Threads", *SCORES, "Seconds", "CPU seconds", "Against gensim"], rows)
    machine.print_instructions(skipgram.learn)
    print_limits(sentences, times[1])


def print_limits(sentences: list[list[str]], seconds: float) -> None:
    corpus, paper = machine.corpus_of(sentences, skipgram.MIN_COUNT), Settings()
    is_kept = np.random.default_rng(0).integers(CERTAIN, size=len(corpus.items))
    is_kept = is_kept < corpus.keep_chances(paper.threshold)[corpus.items]
    lengths = np.diff(np.append(0, np.cumsum(is_kept))[corpus.bounds])
    distances = np.arange(1, paper.window + 1)
    pairs = 2 * np.maximum(lengths[:, None] - distances, 0).sum(axis=0) @ (distances[::-1] / paper.window)
    blocks = -(-paper.dimensions // WIDTH)
    multiplied, fetched = 3 * TARGETS * pairs * blocks, (TARGETS + 1) * lengths.sum() * blocks
    model_bytes = 2 * len(corpus.keys) * blocks * WIDTH * 4
    machine.print_limits(seconds, paper.epochs * multiplied, paper.epochs * fetched, model_bytes)


def sweep(sentences: list[list[str]], questions: Path, threads: int) -> None:
    tried = [Settings(), *(Settings(**{name: value}) for name in SWEEP for value in SWEEP[name])]
    rows = (
        [*each[:3], *analogies(train_skipgram(sentences, each, threads=threads), questions)] for each in tried
    )
    print_table(["Dimensions", "Window", "Threshold", *SCORES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sweep", action="store_true")
    parser.add_argument("--vectors", type=Path, help="made by `mailassist paper train`")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()

    folder = options.data / "wikipedia"
    questions = folder / "questions-words.txt"
    if options.vectors:
        print_table(SCORES, [analogies(load_vectors(options.vectors), questions)])
        return
    sentences = [list(map(sys.intern, words)) for words in read_paragraphs([folder / "part1.txt.bz2"])]
    print(f"{sum(map(len, sentences)):,} words, {Settings().epochs} epochs")
    train_skipgram([["compile"] * 9], Settings())
    (sweep if options.sweep else compare)(sentences, questions, options.threads)


if __name__ == "__main__":
    main()
