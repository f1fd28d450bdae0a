"""What `mailassist train` and `suggest` are timed against: gensim and scikit-learn on the same library.

usage: python benchmarks/training_peer.py train|suggest LIBRARY_FOLDER MODEL_FILE
"""

import os
import pickle
import sys
from pathlib import Path

from filing_peers import BatchSvm

from mailassist.services.folders import inboxes
from mailassist.store.lessons import filed_ids, lessons
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, ids_in_folder


def train(library: Library, model: Path) -> None:
    from gensim.models import Word2Vec

    sentences = [lesson.digest.text.split()[:1000] for lesson in lessons(library, all_ids(library))]
    Word2Vec(sentences, vector_size=300, hs=1, negative=0, min_count=3, epochs=5, workers=os.cpu_count())
    model.write_bytes(pickle.dumps(BatchSvm(list(lessons(library, filed_ids(library, 1))))))


def suggest(library: Library, model: Path) -> None:
    digests = [lesson.digest for lesson in lessons(library, ids_in_folder(library, inboxes(library)[0].id))]
    print(*pickle.loads(model.read_bytes()).rank(digests), sep="\n")


if __name__ == "__main__":
    with Library(Path(sys.argv[2])) as opened:
        {"train": train, "suggest": suggest}[sys.argv[1]](opened, Path(sys.argv[3]))
