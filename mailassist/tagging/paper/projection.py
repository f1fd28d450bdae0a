"""The paper's hypernym detector: a linear map from hyponym to hypernym for each cluster of offsets.

The method is that of Fu et al. 2014. A pair is two rows of a matrix of unit vectors, hyponym first.
"""

from typing import NamedTuple

import numpy as np

CLUSTERS = 20
# A cluster has about as many pairs as dimensions, where least squares without a penalty is at its worst.
PENALTY = 1.0


class Projections(NamedTuple):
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
