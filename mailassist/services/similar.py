"""Finds messages about the same things, by their words' embeddings."""

import numpy as np

from mailassist.errors import UserError
from mailassist.foldering.meaning import QUANTUM, Meaning, text_vectors
from mailassist.services.training import load_trained
from mailassist.store.cache import Cache
from mailassist.store.lessons import ids_after, lessons
from mailassist.store.library import Library

_LEAST_COSINE = 0.3


def similar_messages(library: Library, message: int, count: int = 50) -> list[int]:
    """Most alike first, among the mail that was trained on and all that has come since."""
    cache = Cache(library)
    saved, texts = load_trained(cache, "meaning"), load_trained(cache, "texts")
    if not (saved and texts and saved["run"] == texts["run"]):
        raise UserError("Finding similar messages needs a training. Train, and try again.")
    meaning = Meaning.from_arrays(saved)
    recent = list(lessons(library, [message, *ids_after(library, int(texts["ids"].max(initial=0)))]))
    if not recent or recent[0].message != message:
        raise UserError(
            f"There is no message {message}.", command="`mailassist list` shows each message's id."
        )
    vectors = text_vectors(meaning, (lesson.digest for lesson in recent))
    ids = np.concatenate([texts["ids"], [lesson.message for lesson in recent]])
    query = vectors[0].astype(np.int32)
    products = np.concatenate([np.einsum("md,d->m", each, query) for each in (texts["vectors"], vectors)])
    close = np.flatnonzero((products > _LEAST_COSINE * QUANTUM**2) & (ids != message))
    return ids[close[np.argsort(-products[close], kind="stable")[:count]]].tolist()
