"""CBOW for words and people beside gensim's CBOW with hierarchical softmax.

Our words are 100 wide, in a hidden layer of 300 with the people, so gensim is run at both widths.

    python benchmarks/embeddings.py DATA_FOLDER

Both train on all the mail of four mailboxes. Times include building the vocabulary, and no compiling.
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import machine
import numpy as np
from gensim.models import Word2Vec
from mailboxes import OWNERS, print_table, share, unpack
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict

from mailassist.embeddings import cbow
from mailassist.embeddings.cbow import Document, train_cbow
from mailassist.embeddings.sampling import CERTAIN
from mailassist.embeddings.simd import WIDTH
from mailassist.embeddings.vectors import Vectors, huffman_paths, unit_rows
from mailassist.mail.digest import digest_of
from mailassist.mail.parsing import parse_message
from mailassist.mail.roles import role_of
from mailassist.sources.find import find_sources

EPOCHS = 5
PEOPLE_WEIGHT = 0.5
COLD_START = (
    "import time; from mailassist.embeddings.cbow import Document, train_cbow; started = time.perf_counter();"
    "train_cbow([Document('a b ' * 9, '', [])]); print(time.perf_counter() - started)"
)


def read_mail(data: Path) -> tuple[list[Document], np.ndarray, np.ndarray]:
    """The messages, whose mailbox each is in, and its folder if the owner chose one."""
    documents, owners, folders = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        for owner in OWNERS:
            for source in find_sources(unpack(data, owner, Path(scratch))):
                for stored in source.read():
                    digest = digest_of(parse_message(stored.raw))
                    text = " ".join(digest.text.split()[: cbow.MAX_DOCUMENT_WORDS])
                    documents.append(Document(text, digest.sender, digest.recipients.split()))
                    owners.append(owner)
                    folders.append("" if role_of(source.folder) else source.folder)
    return documents, np.array(owners), np.array(folders)


def train_gensim(sentences: list[list[str]], threads: int, width: int) -> Vectors:
    model = Word2Vec(
        sentences,
        vector_size=width,
        hs=1,
        negative=0,
        cbow_mean=0,
        window=cbow.WINDOW,
        min_count=cbow.MIN_WORD_COUNT,
        sample=cbow.SUBSAMPLING,
        alpha=cbow.RATE,
        epochs=EPOCHS,
        workers=threads,
    )
    return Vectors(model.wv.index_to_key, model.wv.vectors)


def means(vectors: Vectors, groups: list) -> np.ndarray:
    centred, index = unit_rows(vectors.unit - vectors.unit.mean(axis=0)), vectors.index
    return unit_rows(
        np.array([centred[[index[key] for key in keys if key in index]].sum(0) for keys in groups])
    )


def features(documents: list[Document], words: Vectors, people: Vectors | None) -> list[np.ndarray]:
    """Words alone, then with people. Without trained people, a person is the mean of their messages."""
    texts = means(words, [set(each.text.split()) for each in documents])
    if people is None:
        theirs = defaultdict(list)
        for row, each in enumerate(documents):
            for person in (each.sender, *each.recipients):
                theirs[person].append(row)
        people = Vectors(list(theirs), np.array([texts[rows].mean(axis=0) for rows in theirs.values()]))
    senders = means(people, [[each.sender] for each in documents])
    recipients = means(people, [each.recipients for each in documents])
    return [texts, np.hstack([texts, PEOPLE_WEIGHT * senders, PEOPLE_WEIGHT * recipients])]


def accuracy(table: np.ndarray, owners: np.ndarray, folders: np.ndarray) -> float:
    """Of a linear classifier that picks the folder, by 5-fold cross-validation; the mailboxes' mean."""
    scores, folds = [], KFold(5, shuffle=True, random_state=0)
    for owner in OWNERS:
        filed = (owners == owner) & (folders != "")
        found = cross_val_predict(RidgeClassifier(0.3), table[filed], folders[filed], cv=folds)
        scores.append(np.mean(found == folders[filed]))
    return float(np.mean(scores))


def print_limits(sentences: list[list[str]], seconds: float) -> None:
    corpus, generator = machine.corpus_of(sentences, cbow.MIN_WORD_COUNT), np.random.default_rng(0)
    steps, bounds = huffman_paths(corpus.counts)
    paths, chances = np.split(steps // 2, bounds[1:-1]), corpus.keep_chances(cbow.SUBSAMPLING)
    multiplied = fetched = 0
    for words in np.split(corpus.items, corpus.bounds[1:-1]):
        kept = words[generator.integers(CERTAIN, size=len(words)) < chances[words]]
        nodes = np.concatenate([steps[:0], *(paths[word] for word in kept)])
        distinct = len(np.unique(nodes))
        multiplied += 2 * (cbow.WINDOW + 1) * len(kept) + 3 * len(nodes) + 8 * distinct
        fetched += len(np.unique(kept)) + 3 * distinct
    machine.print_limits(seconds, EPOCHS * multiplied, EPOCHS * fetched, len(corpus.keys) * 4 * WIDTH * 4)


def main(data: Path) -> None:
    documents, owners, folders = read_mail(data)
    sentences = [each.text.split() for each in documents]
    words = sum(map(len, sentences))
    print(f"{len(documents):,} messages, {words:,} words, {EPOCHS} epochs")
    train_cbow(documents[:9])

    rows, seconds = [], {}
    for threads in (1, 2):
        peers = {
            f"gensim, {width} wide": machine.timed(train_gensim, sentences, threads, width)
            for width in (cbow.DIMENSIONS, 3 * cbow.DIMENSIONS)
        }
        ours, *times = machine.timed(train_cbow, documents, epochs=EPOCHS, threads=threads)
        runs = [(name, peer_times, (peer, None)) for name, (peer, *peer_times) in peers.items()]
        for name, (wall, cpu), vectors in [*runs, ("mailassist", times, (ours.words, ours.people))]:
            seconds[name, threads] = wall, cpu
            scores = [share(accuracy(table, owners, folders)) for table in features(documents, *vectors)]
            against = [*(peer_wall for _, peer_wall, _ in peers.values()), seconds[name, 1][0]]
            ratios = [f"{each / wall:.1f}x" for each in against]
            rows.append([name, threads, f"{wall:.1f}", f"{cpu:.1f}", *ratios, *scores])
    header = ["Trainer", "Threads", "Seconds", "CPU seconds", *(f"Against {name}" for name in peers)]
    print_table([*header, "Against one thread", "Folder accuracy: words", "Words and people"], rows)
    machine.print_instructions(cbow.learn)
    print_limits(sentences, seconds["mailassist", 1][1])
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        starts = [
            subprocess.check_output([sys.executable, "-c", COLD_START], env=environment) for _ in range(2)
        ]
    print_table(
        ["Seconds to compile", "Seconds to load once compiled"], [[f"{float(each):.1f}" for each in starts]]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
