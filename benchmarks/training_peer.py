"""What `mailassist train` and `suggest` are timed against: gensim and scikit-learn on the same library.

gensim's vectors have the width, the words and the passes of ours, and the classifier uses them.

usage: python benchmarks/training_peer.py train|suggest LIBRARY_FOLDER MODEL_FILE
"""

import os
import pickle
import sys
from pathlib import Path

import numpy as np
from filing_peers import SvmWithVectors

from mailassist.services.folders import inboxes
from mailassist.services.insights import dealt_with
from mailassist.store.lessons import digests, lessons
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, ids_in_folder

# These follow mailassist.embeddings.cbow, which is not imported because the peer would pay for numba.
WIDTH, MOST_WORDS, MIN_COUNT = 100, 1000, 3


def passes(words: int) -> int:
    return int(np.clip(round(10_000 / words**0.5), 1, 20))


def train(library: Library, model: Path) -> None:
    from gensim.models import Word2Vec

    sentences = [digest.text.split()[:MOST_WORDS] for _, digest in digests(library, all_ids(library))]
    vectors = Word2Vec(
        sentences,
        vector_size=WIDTH,
        hs=1,
        negative=0,
        min_count=MIN_COUNT,
        epochs=passes(sum(map(len, sentences))),
        workers=os.cpu_count(),
    ).wv
    filed = list(lessons(library, [each for each in dealt_with(library, 1) if each.is_filed]))
    model.write_bytes(pickle.dumps(SvmWithVectors(filed, vectors)))


def suggest(library: Library, model: Path) -> None:
    backlog = [digest for _, digest in digests(library, ids_in_folder(library, inboxes(library)[0].id))]
    print(*pickle.loads(model.read_bytes()).without_vectors().rank(backlog), sep="\n")


if __name__ == "__main__":
    with Library(Path(sys.argv[2])) as opened:
        {"train": train, "suggest": suggest}[sys.argv[1]](opened, Path(sys.argv[3]))
