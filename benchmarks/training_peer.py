"""What `mailassist train` and `suggest` are timed against: gensim and scikit-learn on the same library.

usage: python benchmarks/training_peer.py train|suggest LIBRARY_FOLDER MODEL_FILE
"""

import os
import pickle
import sys
from pathlib import Path

from filing_peers import BatchSvm

from mailassist.services.folders import inboxes
from mailassist.services.insights import dealt_with
from mailassist.store.lessons import digests, lessons
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, ids_in_folder


def train(library: Library, model: Path) -> None:
    from gensim.models import Word2Vec

    sentences = [digest.text.split()[:1000] for _, digest in digests(library, all_ids(library))]
    Word2Vec(sentences, vector_size=300, hs=1, negative=0, min_count=3, epochs=5, workers=os.cpu_count())
    model.write_bytes(
        pickle.dumps(
            BatchSvm(list(lessons(library, [each for each in dealt_with(library, 1) if each.is_filed])))
        )
    )


def suggest(library: Library, model: Path) -> None:
    backlog = [digest for _, digest in digests(library, ids_in_folder(library, inboxes(library)[0].id))]
    print(*pickle.loads(model.read_bytes()).rank(backlog), sep="\n")


if __name__ == "__main__":
    with Library(Path(sys.argv[2])) as opened:
        {"train": train, "suggest": suggest}[sys.argv[1]](opened, Path(sys.argv[3]))
