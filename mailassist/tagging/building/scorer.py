"""Fits the tag scorer to labelled messages."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from mailassist.embeddings.vectors import unit_rows
from mailassist.tagging.evidence import Evidence
from mailassist.tagging.meaning import WordVectors
from mailassist.tagging.passage import read
from mailassist.tagging.rarity import Rarity
from mailassist.tagging.scorer import Scorer, first_guesses, network_inputs, profiles, tag_signals
from mailassist.tagging.taxonomy import taxonomy

_PENALTY = 1.5
# The share of messages that the network also sees with corrections learned from other sources alone,
# so that it does not count on them for mail of a new kind.
_AS_STRANGERS = 0.4
_EASY_NEGATIVES_KEPT = 0.05


def label_matrix(labels: Sequence[Collection[str]]) -> np.ndarray:
    """A tag's parents fit too."""
    topics = {topic.name: topic for topic in taxonomy()}
    fitting = [{name for tag in tags for name in (tag, *topics[tag].parents)} for tags in labels]
    return np.array([[name in names for name in topics] for names in fitting])


def tag_vectors(vectors: WordVectors) -> np.ndarray:
    """From each tag's name and cues, and from its descendants'."""

    def mean(phrases: Sequence[str]) -> np.ndarray:
        each = [vectors.meaning(read(phrase, "", Rarity())).vector for phrase in phrases]
        return unit_rows(np.sum(each, axis=0))

    own = unit_rows(
        np.array([0.35 * mean([each.name]) + mean(each.cues + each.hints) for each in taxonomy()])
    )
    is_below = np.array([[above.name in topic.parents for topic in taxonomy()] for above in taxonomy()])
    return unit_rows(own + 0.7 * unit_rows(is_below @ own)).astype(np.float32)


def fit_scorer(batch: Sequence[Evidence], fits: np.ndarray, sources: np.ndarray, tags: np.ndarray) -> Scorer:
    """`fits` comes from `label_matrix`, `tags` from `tag_vectors`; `sources` names each message's corpus."""
    chance = np.random.default_rng(0)
    signals = tag_signals(batch, tags)
    meanings = np.array([each.meaning.vector for each in batch])
    is_easy = ~fits & ~np.array([each.cues.any(axis=1) for each in batch])
    is_easy &= meanings @ tags.T < 0.12
    kept = chance.random(fits.shape) < _EASY_NEGATIVES_KEPT
    weights = np.where(is_easy, kept / _EASY_NEGATIVES_KEPT, 1)

    linear = LogisticRegression(C=3, max_iter=500)
    linear.fit(signals[:, weights > 0].T, fits[weights > 0], sample_weight=weights[weights > 0])
    guess = np.vstack([linear.coef_.T, linear.intercept_])
    guesses = first_guesses(signals, guess)

    inputs, targets = profiles(batch, guesses).astype(float), np.hstack([fits - guesses, fits])
    corrections, left_out = _ridge(inputs, targets)
    as_strangers = left_out.copy()
    for source in np.unique(sources):
        own = sources == source
        as_strangers[own] = inputs[own] @ _ridge(inputs[~own], targets[~own])[0]

    seen = np.hstack([network_inputs(signals, guesses, each) for each in (left_out, as_strangers)])
    weights = np.vstack([weights, weights * (chance.random((len(batch), 1)) < _AS_STRANGERS)])
    network = MLPClassifier(
        (16,), alpha=0.02, max_iter=40, batch_size=512, learning_rate_init=0.003, random_state=0
    )
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        network.fit(seen[:, weights > 0].T, np.vstack([fits, fits])[weights > 0], weights[weights > 0])
    hidden, output = (np.vstack(layer) for layer in zip(network.coefs_, network.intercepts_, strict=True))
    typical, surprise = unit_rows(meanings.mean(axis=0)), np.log(len(fits) / (fits.sum(axis=0) + 5))
    arrays = (tags, guess, corrections, hidden, output, typical, surprise)
    return Scorer(*(array.astype(np.float32) for array in arrays))


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and what they would predict for each row had it been left out."""
    solver = np.linalg.solve(inputs.T @ inputs + _PENALTY * np.eye(inputs.shape[1]), inputs.T)
    weights, leverage = solver @ targets, (inputs * solver.T).sum(axis=1, keepdims=True)
    return weights, targets - (targets - inputs @ weights) / (1 - leverage)
