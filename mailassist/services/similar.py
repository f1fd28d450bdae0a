"""Finds messages about the same things, in any language, by the shipped vectors. It needs no training."""

from contextlib import suppress

import numpy as np

from mailassist.embeddings.multilingual import DIMENSIONS
from mailassist.embeddings.texts import centre_of, embed
from mailassist.embeddings.vectors import QUANTUM, as_bytes, unit_rows
from mailassist.errors import UserError
from mailassist.parallel import batches
from mailassist.progress import Progress, reported, silent
from mailassist.store.cache import Cache
from mailassist.store.lessons import digests, newest_ids
from mailassist.store.library import Library
from mailassist.store.mail import require, summaries

MAX_MESSAGES = 150_000  # These are the newest.
_LEAST_COSINE = 0.25
_WORTH_SAVING = 500  # Fewer new messages are quicker to read again than to save.
_PAGE = 2000


def similar_messages(
    library: Library, message: int, count: int = 50, progress: Progress = silent
) -> list[int]:
    """Gives the most alike first."""
    require(library, [message])
    ids, vectors = text_vectors(library, progress)
    centre = centre_of(vectors) / QUANTUM
    (own,) = embed(digest.text for _, digest in digests(library, [message]))
    if not own.any():
        return []
    query, cosines = unit_rows(own - centre), np.zeros(len(ids), np.float32)
    for at in range(0, len(ids), _PAGE):
        page = vectors[at : at + _PAGE]
        cosines[at : at + _PAGE] = unit_rows(page / np.float32(QUANTUM) - centre) @ query * page.any(axis=1)
    close = np.flatnonzero((cosines > _LEAST_COSINE) & (ids != message))
    return [
        each.id for each in summaries(library, ids[close[np.argsort(-cosines[close], kind="stable")[:count]]])
    ]


def text_vectors(library: Library, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
    """Gives the newest messages' ids and vectors. Each is worked out once, and kept beside the models."""
    cache, wanted = Cache(library), np.array(newest_ids(library, MAX_MESSAGES), np.int64)
    saved = cache.load("texts") or {
        "ids": wanted[:0],
        "vectors": np.zeros((0, DIMENSIONS), np.int8),
    }
    kept, missing = np.isin(saved["ids"], wanted), np.setdiff1d(wanted, saved["ids"]).tolist()
    id_parts, vector_parts = [saved["ids"][kept]], [saved["vectors"][kept]]
    for page in batches(
        reported(digests(library, missing), "Placing messages", len(missing), progress), _PAGE
    ):
        id_parts.append(np.array([message for message, _ in page], np.int64))
        vector_parts.append(as_bytes(embed(digest.text for _, digest in page)))
    ids, vectors = np.concatenate(id_parts), np.concatenate(vector_parts)
    if len(missing) >= _WORTH_SAVING:
        with suppress(UserError):  # A full disk costs only time.
            cache.save("texts", {"ids": ids, "vectors": vectors})
    return ids, vectors
