"""Other ways to suggest folders. Each gives the three best for every message, from earlier ones alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from operator import attrgetter
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from mailassist.mail.digest import Digest, Lesson

REFIT_EVERY = 100
VECTORS_WEIGHT = 0.3
Rankings = Iterator[list[int]]


def people(digest: Digest) -> str:
    return " ".join([f"from:{digest.sender}", *(f"to:{each}" for each in digest.recipients.split())])


FIELDS = ((1.0, attrgetter("text")), (0.6, people), (0.5, attrgetter("subject")))


def senders_last_folder(filed: Sequence[Lesson]) -> Rankings:
    """As mail add-ons do: this sender's latest folders, then anyone's."""
    latest: dict[str | None, list[int]] = defaultdict(list)
    for _, digest, (folder, *_), _ in filed:
        yield list(dict.fromkeys(latest[digest.sender] + latest[None]))[:3]
        for key in (digest.sender, None):
            latest[key] = list(dict.fromkeys([folder, *latest[key]]))[:3]


def naive_bayes(filed: Sequence[Lesson], smoothing: float = 0.01) -> Rankings:
    """Multinomial, learning after each message."""
    words = CountVectorizer(analyzer=str.split, binary=True)
    rows = words.fit_transform(f"{each.digest.text} {people(each.digest)}" for each in filed)
    folders, labels = np.unique([each.folders[0] for each in filed], return_inverse=True)
    counts, totals, sizes = (
        np.zeros((rows.shape[1], len(folders))),
        np.zeros(len(folders)),
        np.zeros(len(folders)),
    )
    seen = np.zeros(rows.shape[1], bool)
    for row, label in zip(rows, labels, strict=True):
        known = row.indices[seen[row.indices]]
        likelihood = np.log((counts[known] + smoothing) / (totals + smoothing * seen.sum() + 1e-9)).sum(
            axis=0
        )
        yield folders[
            np.argsort(-np.where(sizes > 0, likelihood + np.log(sizes + 1e-9), -np.inf))[:3]
        ].tolist()
        counts[row.indices, label] += 1
        totals[label], sizes[label], seen[row.indices] = totals[label] + row.nnz, sizes[label] + 1, True


def ridge(filed: Sequence[Lesson], penalty: float = 1.0) -> Rankings:
    """On TF-IDF of the text, the people and the subject, learning after each message.

    One Cholesky factor of the Gram matrix holds every step's solution. Words' rarity comes from all the mail.
    """
    vectoriser = TfidfVectorizer(analyzer=str.split, sublinear_tf=True)
    features = hstack([w * vectoriser.fit_transform(f(e.digest) for e in filed) for w, f in FIELDS], "csr")
    folders, labels = np.unique([each.folders[0] for each in filed], return_inverse=True)
    filings = np.eye(len(folders))[labels]
    factor = cholesky((features @ features.T).toarray() + penalty * np.eye(len(filed)), lower=True)
    scores = np.tril(factor, -1) @ solve_triangular(factor, filings, lower=True)
    scores[np.cumsum(filings, axis=0) == filings] = -np.inf  # These folders have no mail yet.
    return iter(folders[np.argsort(-scores, axis=1)[:, :3]].tolist())


def svm(filed: Sequence[Lesson]) -> Rankings:
    """On TF-IDF of the text, the people and the subject."""
    counts = [
        (w, CountVectorizer(analyzer=str.split).fit_transform(f(e.digest) for e in filed)) for w, f in FIELDS
    ]

    def fit_and_rank(known: int) -> list[list[int]]:
        seen = [
            (weight, each[: known + REFIT_EVERY, each[:known].getnnz(axis=0) > 0]) for weight, each in counts
        ]
        features = hstack(
            [w * TfidfTransformer(sublinear_tf=True).fit(c[:known]).transform(c) for w, c in seen], "csr"
        )
        model = LinearSVC(tol=0.01, random_state=0).fit(
            features[:known], [each.folders[0] for each in filed[:known]]
        )
        scores = model.decision_function(features[known:])
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return model.classes_[np.argsort(-scores)[:, :3]].tolist()

    return _refitted(filed, fit_and_rank)


def _refitted(filed: Sequence[Lesson], fit_and_rank: Callable[[int], list[list[int]]]) -> Rankings:
    for known in range(0, len(filed), REFIT_EVERY):
        folders = {each.folders[0] for each in filed[:known]}
        yield from fit_and_rank(known) if len(folders) > 1 else [list(folders)] * REFIT_EVERY


class BatchSvm:
    """On TF-IDF of words and word pairs, the people and the subject, fitted once."""

    def __init__(self, filed: Sequence[Lesson]) -> None:
        self._vectorisers = (
            TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), min_df=2),
            TfidfVectorizer(analyzer=str.split),
            TfidfVectorizer(),
        )
        features = self._features([each.digest for each in filed], TfidfVectorizer.fit_transform)
        self._model = LinearSVC(random_state=0).fit(features, [each.folders[0] for each in filed])

    def rank(self, digests: Sequence[Digest]) -> list[list[int]]:
        scores = self._model.decision_function(self._features(digests, TfidfVectorizer.transform))
        return self._model.classes_[np.argsort(-scores)[:, :3]].tolist()

    def _features(self, digests: Sequence[Digest], method: Callable) -> csr_matrix:
        fields = zip(FIELDS, self._vectorisers, strict=True)
        return hstack([weight * method(each, map(field, digests)) for (weight, field), each in fields], "csr")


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

    def without_vectors(self) -> BatchSvm:
        """Gives the plain TF-IDF part, which is quicker and so the stronger peer for speed."""
        plain = BatchSvm.__new__(BatchSvm)
        plain._vectorisers, plain._model = self._vectorisers, copy(self._model)
        plain._model.n_features_in_ -= self._vectors.shape[1]
        plain._model.coef_ = np.asfortranarray(self._model.coef_[:, : plain._model.n_features_in_])
        return plain
