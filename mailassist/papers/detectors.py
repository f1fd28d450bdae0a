"""Two ways to tell whether one word is a kind of another: the paper's projections, and a classifier.

A pair is two words' rows in a matrix that is in order of frequency, hyponym first.
"""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.vectors import unit_rows

CLUSTERS = 20
# A cluster has about as many pairs as dimensions, where least squares without a penalty is at its worst.
PENALTY = 1.0

ROUNDS = 10
HIDDEN = 128
COMPONENTS = 150
DROPOUT = 0.2
# Reversed; another pair's hyponym; a word like the hyponym as hypernym; a word like the hypernym as hyponym.
FALSE_SHARES = (0.2, 0.35, 0.3, 0.15)
_OWN_WEIGHT = 0.7  # beside vectors from far more text
_NEIGHBOURS = 10
_MAX_HYPONYMS = 100  # of one hypernym in a round, or "person" would teach most of the lessons
_NO_PAIRS = np.zeros((0, 2), int)


class Projections(NamedTuple):
    """A linear map from hyponym to hypernym for each cluster of offsets (Fu et al. 2014)."""

    centroids: np.ndarray  # of each cluster's offsets, hypernym minus hyponym
    matrices: np.ndarray  # hyponym @ matrices[cluster] lands near its hypernym
    exemplars: np.ndarray  # each cluster's pair nearest the centroid
    threshold: float

    def distances(self, unit: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """From each hypernym to its hyponym's projection, in the cluster nearest their offset."""
        narrow, broad = unit[pairs.T]
        clusters = ((broad - narrow) @ self.centroids.T * 2 - (self.centroids**2).sum(axis=1)).argmax(axis=1)
        for cluster in np.unique(clusters):
            narrow[clusters == cluster] = narrow[clusters == cluster] @ self.matrices[cluster]
        return np.linalg.norm(narrow - broad, axis=1)

    def margins(self, unit: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Above zero for a pair that it takes to be true."""
        return self.threshold - self.distances(unit, pairs)


def fit_projections(
    unit: np.ndarray, pairs: np.ndarray, clusters: int = CLUSTERS, threshold: float | None = None
) -> Projections:
    """Without a threshold, takes the one that best tells held-out pairs from the same pairs reversed."""
    from sklearn.cluster import KMeans
    from sklearn.linear_model import ridge_regression

    if threshold is None:
        held_out, rest = np.split(np.random.default_rng(0).permutation(pairs), [len(pairs) // 5])
        trial = fit_projections(unit, rest, clusters, threshold=0)
        threshold = best_threshold(trial.distances(unit, held_out), trial.distances(unit, held_out[:, ::-1]))
    narrow, broad = unit[pairs.T]
    means = KMeans(clusters, random_state=0)
    from_centroid = means.fit_transform(broad - narrow).min(axis=1)
    filled = np.unique(means.labels_)  # too few distinct offsets leave clusters empty
    members = [means.labels_ == cluster for cluster in filled]
    matrices = np.stack([ridge_regression(narrow[each], broad[each], PENALTY).T for each in members])
    # A pair of near-synonyms can lie nearer to a centroid than any of the cluster's own pairs.
    exemplars = np.stack([pairs[each][from_centroid[each].argmin()] for each in members])
    return Projections(means.cluster_centers_[filled], matrices, exemplars, threshold)


def best_threshold(true: np.ndarray, false: np.ndarray) -> float:
    """The distance with the best mean of the two accuracies, halfway between two that were seen."""
    seen = np.unique(np.concatenate([true, false]))
    tried = (seen + np.append(seen[1:], seen[-1] + 1)) / 2
    accepted = [np.searchsorted(np.sort(distances), tried) / len(distances) for distances in (true, false)]
    return float(tried[np.argmax(accepted[0] - accepted[1])])


class Classifier(NamedTuple):
    """A small neural network, which also learns from false pairs."""

    codes: np.ndarray  # a short vector for each word
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    def logits(self, pairs: np.ndarray) -> np.ndarray:
        """Above zero for a pair that it takes to be true."""
        hidden = np.maximum(_features(self.codes, pairs) @ self.hidden_weights + self.hidden_biases, 0)
        return (hidden @ self.output_weights + self.output_bias).ravel()


def word_codes(own: np.ndarray, more: np.ndarray | None = None) -> np.ndarray:
    """The main components of the words' vectors, or of two sets of vectors side by side."""
    parts = [
        unit_rows(each - each.mean(axis=0)) for each in map(unit_rows, [own] if more is None else [own, more])
    ]
    joined = np.hstack([_OWN_WEIGHT * parts[0], *parts[1:]])
    return joined @ np.linalg.eigh(joined.T @ joined).eigenvectors[:, -COMPONENTS:]


def fit_classifier(codes: np.ndarray, pairs: np.ndarray, withheld: np.ndarray = _NO_PAIRS) -> Classifier:
    """Makes up new false pairs in each round, from the words of `pairs` and never among the `withheld`."""
    from sklearn.neural_network import MLPClassifier

    generator = np.random.default_rng(0)
    neighbours, not_false = _neighbours(codes, np.unique(pairs)), np.vstack([pairs, withheld])
    network = MLPClassifier([HIDDEN], random_state=0)
    for _ in range(ROUNDS):
        true = capped(generator.permutation(pairs), _MAX_HYPONYMS)
        false = _falsified(true, neighbours, generator)
        both = np.vstack([true, false[~is_among(false, not_false)]])
        features = _features(codes, both)
        of_vectors = features[:, :-3]
        of_vectors *= (generator.random(of_vectors.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        network.partial_fit(features, np.arange(len(both)) < len(true), classes=[False, True])
    (hidden, output), (hidden_biases, output_bias) = network.coefs_, network.intercepts_
    return Classifier(codes, hidden, hidden_biases, output, output_bias)


def capped(pairs: np.ndarray, limit: int) -> np.ndarray:
    """The first `limit` pairs of each hypernym."""
    grouped = pairs[np.argsort(pairs[:, 1], kind="stable")]
    return grouped[np.arange(len(grouped)) - np.searchsorted(grouped[:, 1], grouped[:, 1]) < limit]


def is_among(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    as_one_number = np.array([1 << 32, 1])
    return np.isin(pairs @ as_one_number, others @ as_one_number)


def _features(codes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Both words, their product, their cosine and how rare each is, all scaled to vary by about one half."""
    unit = unit_rows(codes[pairs.T].astype(np.float32))
    narrow, broad = unit * (codes.shape[1] ** 0.5 / 2)
    cosines = (unit[0] * unit[1]).sum(axis=1, keepdims=True)
    return np.hstack(
        [narrow, broad, narrow * broad, 10 * cosines - 3, np.log(pairs + 50) - 9], dtype=np.float32
    )


def _neighbours(codes: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each of these words, the nearest others among them."""
    table, among = np.zeros((len(codes), _NEIGHBOURS), int), unit_rows(codes[words].astype(np.float32))
    for block in np.array_split(np.arange(len(words)), len(words) // 500 + 1):
        cosines = among[block] @ among.T
        cosines[np.arange(len(block)), block] = -1
        table[words[block]] = words[np.argpartition(cosines, -_NEIGHBOURS)[:, -_NEIGHBOURS:]]
    return table


def _falsified(pairs: np.ndarray, neighbours: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    narrow, broad = pairs.T
    like_narrow, like_broad = neighbours[pairs.T, generator.integers(_NEIGHBOURS, size=len(pairs))]
    kinds = [
        (broad, narrow),
        (generator.permutation(narrow), broad),
        (narrow, like_narrow),
        (like_broad, broad),
    ]
    return np.array(kinds)[generator.choice(len(kinds), len(pairs), p=FALSE_SHARES), :, np.arange(len(pairs))]
