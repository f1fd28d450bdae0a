"""Groups unsorted mail by its words, its people and its lists."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from mailassist.embeddings.vectors import unit_rows
from mailassist.foldering.meaning import PART, Meaning
from mailassist.foldering.terms import term_lines
from mailassist.mail.digest import Digest

NO_GROUP = -1
_FIELD_WEIGHTS = (1.0, 0.5, 0.6)  # text, subject, people
_EMBEDDING_WEIGHTS = np.repeat(np.array([0.2, 0.2, 0.3], np.float32), PART)
_TOPICS = 100
_MAX_GROUPS = 30
_ALIKE = 0.75  # groups whose centres have this cosine are one
_LEAST_FIT = 0.3  # a message's cosine with its group's centre


class Groups:
    """Found in a sample, whose size sets the time and memory; any mail can then be assigned."""

    def __init__(self, sample: Sequence[Digest], meaning: Meaning) -> None:
        self._meaning, self._sample_size = meaning, len(sample)
        counts = _counts(sample)
        self._weighers = [TfidfTransformer(sublinear_tf=True).fit(field) for field in counts]
        weighted = self._weighted(counts)
        self._shared = np.flatnonzero(weighted.getnnz(axis=0) > 1)
        self._topics = np.zeros((0, 0), np.float32)
        if len(self._shared):
            self._topics = randomized_svd(weighted[:, self._shared], _TOPICS, n_iter=2, random_state=0)[2].T
        self._sample = self._places(sample)
        smoothed = self._smoothed(self._sample)
        wanted = min(
            round(np.sqrt(len(sample) / 2.5)), _MAX_GROUPS, len(np.unique(smoothed.round(3), axis=0))
        )
        self._centres = unit_rows(KMeans(wanted, n_init=3, random_state=0).fit(smoothed).cluster_centers_)
        self._merged = np.zeros(1, np.intp)
        if wanted > 1:
            merger = AgglomerativeClustering(
                None, metric="precomputed", linkage="average", distance_threshold=1 - _ALIKE
            )
            self._merged = merger.fit_predict(1 - self._centres @ self._centres.T)

    def assign(self, digests: Sequence[Digest]) -> np.ndarray:
        """Each message's group, or NO_GROUP."""
        places = self._places(digests)
        nearest = (self._smoothed(places) @ self._centres.T).argmax(axis=1)
        fit = np.einsum("md,md->m", places, self._centres[nearest])
        return np.where(fit >= _LEAST_FIT, self._merged[nearest], NO_GROUP)

    def _weighted(self, counts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
        fields = zip(_FIELD_WEIGHTS, self._weighers, counts, strict=True)
        return sparse.hstack([weight * weigher.transform(field) for weight, weigher, field in fields], "csr")

    def _places(self, digests: Sequence[Digest]) -> np.ndarray:
        topics = self._weighted(_counts(digests))[:, self._shared] @ self._topics
        embedded = np.array([self._meaning.of_message(digest) for digest in digests]) * _EMBEDDING_WEIGHTS
        return unit_rows(np.hstack([topics, embedded], dtype=np.float32))

    def _smoothed(self, places: np.ndarray) -> np.ndarray:
        """Each as the mean of its nearest, which draws a thread or a series together."""
        count = int(np.clip(self._sample_size // 60, 2, 15))
        nearest = np.argpartition(-places @ self._sample.T, count, axis=1)[:, :count]
        return unit_rows(sum((self._sample[column] for column in nearest.T), np.zeros_like(places)))


def _counts(digests: Sequence[Digest]) -> list[sparse.csr_matrix]:
    hasher = HashingVectorizer(
        analyzer=str.split, n_features=1 << 18, norm=None, alternate_sign=False, dtype=np.float32
    )
    lines = [term_lines(digest).decode().split("\n") for digest in digests]
    return [hasher.transform([each[field] for each in lines]) for field in range(len(_FIELD_WEIGHTS))]
