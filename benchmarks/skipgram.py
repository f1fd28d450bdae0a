"""Skip-gram's speed and analogy accuracy: beside gensim, over a sweep of settings, or on all the text.

    python benchmarks/skipgram.py WIKIPEDIA compare [--epochs 1]
    python benchmarks/skipgram.py WIKIPEDIA sweep
    python benchmarks/skipgram.py WIKIPEDIA full --save vectors.npz

WIKIPEDIA is a folder of part*.txt.bz2 and questions-words.txt. Only `full` reads past the first part.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from mailassist.embeddings import skipgram
from mailassist.embeddings.skipgram import Settings, train_skipgram
from mailassist.embeddings.skipgram_kernel import TARGETS
from mailassist.embeddings.vectors import Vectors
from mailassist.tagging.paper.texts import read_paragraphs

CANDIDATES = 30_000  # as word2vec's own scorer: questions with a rarer word are skipped
SWEEP = {"dimensions": (100, 200), "window": (5, 10), "threshold": (1e-4, 1e-3)}
HEADER = "| Trainer | Dimensions | Window | Threshold | Analogies | Semantic | Syntactic | Questions | Seconds | Words per CPU second |"


def analogies(vectors: Vectors, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """For each answerable question: is b - a + c nearest to d, and is the question syntactic?"""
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
    return np.concatenate(right), np.array(syntactic)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wikipedia", type=Path)
    parser.add_argument("run", choices=["compare", "sweep", "full"])
    parser.add_argument("--epochs", type=int, default=Settings().epochs)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--save", type=Path, help="where to write the last vectors trained")
    options = parser.parse_args()

    parts = sorted(options.wikipedia.glob("part*.txt.bz2"))[: None if options.run == "full" else 1]
    sentences = [list(map(sys.intern, words)) for words in read_paragraphs(parts)]
    words = sum(map(len, sentences))
    paper = Settings(epochs=options.epochs)
    runs = [("mailassist", train_skipgram, paper)]
    if options.run == "compare":
        runs.insert(0, ("gensim", train_gensim, paper))
    elif options.run == "sweep":
        runs += [
            ("mailassist", train_skipgram, paper._replace(**{name: value}))
            for name in SWEEP
            for value in SWEEP[name]
        ]

    train_skipgram([["compile"] * 9], paper)
    print(f"{words:,} words, {options.epochs} epochs, {options.threads} threads\n\n{HEADER}\n{'|---' * 10}|")
    for name, train, settings in runs:
        started, cpu_started = time.perf_counter(), time.process_time()
        vectors = train(sentences, settings, threads=options.threads)
        seconds, speed = (
            time.perf_counter() - started,
            words * settings.epochs / (time.process_time() - cpu_started),
        )
        if options.save:
            np.savez(options.save, **vectors.to_arrays())
        right, syntactic = analogies(vectors, options.wikipedia / "questions-words.txt")
        print(
            f"| {name} | {settings.dimensions} | {settings.window} | {settings.threshold:g} "
            f"| {right.mean():.1%} | {right[~syntactic].mean():.1%} | {right[syntactic].mean():.1%} "
            f"| {len(right):,} | {seconds:.0f} | {speed:,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
