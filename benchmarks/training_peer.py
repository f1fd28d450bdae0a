"""What `mailassist train` and `suggest` are timed against: gensim and scikit-learn on the same library.

gensim's vectors have the width, the words and the passes of ours, and the classifier uses them.

usage: python benchmarks/training_peer.py train|suggest LIBRARY_FOLDER MODEL_FILE
"""

import os
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filing_peers import BatchSvm
from scipy.sparse import csr_matrix, hstack
from sklearn.preprocessing import normalize

from mailassist.mail.digest import Digest, Lesson
from mailassist.services.folders import inboxes
from mailassist.services.insights import dealt_with
from mailassist.store.lessons import digests, lessons
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, ids_in_folder

# These follow mailassist.embeddings.cbow, which is not imported because the peer would pay for numba.
WIDTH, MOST_WORDS, MIN_COUNT = 100, 1000, 3
VECTORS_WEIGHT = 0.3


def passes(words: int) -> int:
    return int(np.clip(round(10_000 / words**0.5), 1, 20))


class SvmWithVectors(BatchSvm):
    """Also sees each message's mean word vector."""

    def __init__(self, filed: Sequence[Lesson], vectors: Any) -> None:
        self._rows, unit = vectors.key_to_index, normalize(vectors.vectors)
        self._vectors = unit - unit.mean(axis=0)
        super().__init__(filed)

    def _features(self, digests: Sequence[Digest], method: Callable) -> csr_matrix:
        rows = (
            [self._rows[word] for word in set(each.text.split()) if word in self._rows] for each in digests
        )
        means = normalize([self._vectors[each].sum(axis=0) for each in rows])
        return hstack([super()._features(digests, method), VECTORS_WEIGHT * means], "csr")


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
    print(*pickle.loads(model.read_bytes()).rank(backlog), sep="\n")


if __name__ == "__main__":
    with Library(Path(sys.argv[2])) as opened:
        {"train": train, "suggest": suggest}[sys.argv[1]](opened, Path(sys.argv[3]))
