"""Trains the models that are kept beside the library."""

from collections.abc import Iterable, Iterator

import numpy as np

from mailassist.embeddings.vectors import Embeddings
from mailassist.mail.digest import Digest
from mailassist.progress import Progress, reported, silent
from mailassist.store.accounts import all_accounts
from mailassist.store.cache import Arrays, Cache
from mailassist.store.folders import last_change
from mailassist.store.lessons import digests, newest_ids
from mailassist.store.library import Library
from mailassist.store.mail import message_count
from mailassist.tagging.words import Rarity

# Older mail than this adds time and memory, and says little about where today's goes.
MAX_MESSAGES = 150_000
_STALE_SHARE = 0.1
_SAMPLE = 500


def train(library: Library, progress: Progress = silent) -> int:
    """Says how many messages it read. Until it has finished, the earlier models stay in use."""
    # These load numba, which the window's own process must not.
    from mailassist.foldering.meaning import Meaning
    from mailassist.services.learning import Learner, model_name
    from mailassist.services.similar import text_vectors

    cache, change, total = Cache(library), last_change(library), message_count(library)
    ids = newest_ids(library, MAX_MESSAGES)
    embeddings = train_embeddings(_digests(library, ids, "Reading", progress), progress)
    rarity = Rarity.count(digest.text for digest in _digests(library, ids, "Counting words", progress))
    # A folder model holds vectors, so it is of use only with the embeddings that it was built on.
    run = {"run": np.random.default_rng().integers(1 << 62, size=1)}
    meaning = Meaning(embeddings, sample_of(library, ids))
    models = {
        model_name(account.id): Learner.trained(library, account.id, meaning, progress).to_arrays()
        for account in all_accounts(library)
    }
    text_vectors(library, progress)
    progress("Saving", 0, 0)
    for name, arrays in models.items():
        cache.save(name, arrays | run)
    cache.save("rarity", rarity.to_arrays())
    cache.save("embeddings", embeddings.to_arrays())
    cache.save("meaning", meaning.to_arrays() | run)
    cache.save("training", {"change": np.array(change), "messages": np.array(total)})
    return len(ids)


def sample_of(library: Library, ids: list[int]) -> list[Digest]:
    return [digest for _, digest in digests(library, ids[:: max(len(ids) // _SAMPLE, 1)])]


def train_embeddings(
    mail: Iterable[Digest], progress: Progress, threads: int | None = None, passes: int | None = None
) -> Embeddings:
    from mailassist.embeddings.cbow import Document, train_cbow

    documents = (Document(digest.text, digest.sender, digest.recipients.split()) for digest in mail)
    # Reading is reported by whoever supplies the mail, and so knows how much there is.
    return train_cbow(
        documents,
        epochs=passes,
        threads=threads,
        progress=lambda stage, done, total: progress(stage, done, total) if total else None,
    )


def load_embeddings(library: Library) -> Embeddings | None:
    saved = load_trained(Cache(library), "embeddings")
    return Embeddings.from_arrays(saved) if saved else None


def load_trained(cache: Cache, name: str) -> Arrays | None:
    """If it is missing or damaged, a training becomes due."""
    saved = cache.load(name)
    if saved is None:
        cache.discard("training")
    return saved


def last_trained(library: Library) -> float | None:
    """In seconds since 1970."""
    cache = Cache(library)
    return cache.saved_at("training") if cache.load("training") else None


def is_stale(library: Library) -> bool:
    """Whether enough mail has come or moved since the last training for another to be worth its time."""
    record = Cache(library).load("training")
    if record is None:
        return message_count(library) > 0
    changes = last_change(library) - int(record["change"])
    return changes > np.clip(_STALE_SHARE * int(record["messages"]), 50, 2000)


def _digests(library: Library, ids: list[int], stage: str, progress: Progress) -> Iterator[Digest]:
    return reported((digest for _, digest in digests(library, ids)), stage, len(ids), progress)
