"""Fits the tag scorer to labelled messages."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from mailassist.embeddings.vectors import unit_rows
from mailassist.tagging.clues import Clues, Wording, lexicon_rows, sense_of
from mailassist.tagging.passage import read
from mailassist.tagging.scorer import Scorer, first_guesses, network_inputs, profiles, tag_signals
from mailassist.tagging.taxonomy import taxonomy
from mailassist.tagging.words import TRAITS, lexicon

_PENALTY = 2.2
_COMMON_WORDS = 30_000
_LEAST_MESSAGES = 5
_NAME = 0.8
# The network sees corrections learned from a message's own corpus, and from the other corpora alone. These
# are the shares of messages for each. Mail in another language is never like the corpora.
_SHARES_IN_ENGLISH, _SHARES_IN_OTHERS = (1.0, 0.5), (0.2, 1.0)
_EASY_NEGATIVES_KEPT = 0.05


def label_matrix(labels: Sequence[Collection[str]]) -> np.ndarray:
    """A tag's parents fit too."""
    topics = {topic.name: topic for topic in taxonomy()}
    fitting = [{name for tag in tags for name in (tag, *topics[tag].parents)} for tags in labels]
    return np.array([[name in names for name in topics] for names in fitting])


def tag_vectors() -> np.ndarray:
    """From each tag's name and cues, and from its descendants'."""

    def mean(phrases: Sequence[str]) -> np.ndarray:
        each = [sense_of(read(phrase, "")).vector for phrase in phrases]
        return unit_rows(np.sum(each, axis=0))

    own = unit_rows(
        np.array([0.35 * mean([each.name]) + mean(each.cues + each.hints) for each in taxonomy()])
    )
    is_below = np.array([[above.name in topic.parents for topic in taxonomy()] for above in taxonomy()])
    return unit_rows(own + 0.7 * unit_rows(is_below @ own)).astype(np.float32)


def fit_scorer(batch: Sequence[Clues], fits: np.ndarray, sources: np.ndarray, tags: np.ndarray) -> Scorer:
    """`fits` comes from `label_matrix`, `tags` from `tag_vectors`; `sources` names each message's corpus."""
    chance = np.random.default_rng(0)
    signals = tag_signals(batch, tags)
    senses = np.array([each.sense.vector for each in batch])
    is_easy = ~fits & ~np.array([each.cues.any(axis=1) for each in batch])
    is_easy &= senses @ tags.T < 0.12
    kept = chance.random(fits.shape) < _EASY_NEGATIVES_KEPT
    weights = np.where(is_easy, kept / _EASY_NEGATIVES_KEPT, 1)

    linear = LogisticRegression(max_iter=500)
    # Tripling the weights divides the penalty by three.
    linear.fit(signals[:, weights > 0].T, fits[weights > 0], sample_weight=3 * weights[weights > 0])
    guess = np.vstack([linear.coef_.T, linear.intercept_])
    guesses = first_guesses(signals, guess)

    word_weights = _word_weights(batch) if batch[0].in_english else np.zeros(0, np.float32)
    dense, targets = profiles(batch, guesses), np.hstack([fits - guesses, fits], dtype=np.float32)
    inputs = np.hstack([dense, _wordings(batch, Wording(word_weights))])
    products = inputs @ inputs.T + _PENALTY * np.eye(len(inputs), dtype=np.float32)
    # Ridge regression in its dual form, which also gives each row's prediction had it been left out.
    inverse = np.linalg.inv(products)
    shares = inverse @ targets
    corrections, word_corrections = np.split(inputs.T @ shares, [dense.shape[1]])
    left_out = targets - shares / inverse.diagonal()[:, None]
    as_strangers = left_out.copy()
    for source in np.unique(sources):
        own, others = sources == source, sources != source
        others_shares = np.linalg.solve(products[others][:, others], targets[others])
        as_strangers[own] = products[own][:, others] @ others_shares

    seen = np.hstack([network_inputs(signals, guesses, each) for each in (left_out, as_strangers)])
    kept_shares = _SHARES_IN_ENGLISH if batch[0].in_english else _SHARES_IN_OTHERS
    weights = np.vstack([weights * (chance.random((len(batch), 1)) < share) for share in kept_shares])
    network = MLPClassifier(
        (40,), alpha=0.05, max_iter=50, batch_size=1024, learning_rate_init=0.003, random_state=0
    )
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        network.fit(seen[:, weights > 0].T, np.vstack([fits, fits])[weights > 0], weights[weights > 0])
    hidden, output = (np.vstack(layer) for layer in zip(network.coefs_, network.intercepts_, strict=True))
    typical, surprise = unit_rows(senses.mean(axis=0)), np.log(len(fits) / (fits.sum(axis=0) + 5))
    arrays = (tags, guess, corrections, word_weights, word_corrections, hidden, output, typical, surprise)
    return Scorer(*(array.astype(np.float32) for array in arrays))


def packed(english: Scorer, other: Scorer) -> dict[str, np.ndarray]:
    """Gives the arrays of tag-scorer.npz. Rounded, the corrections compress to a third of their size."""
    return {
        f"{prefix}_{name}": (np.round(array * 2048) / 2048 if "corrections" in name else array).astype(
            np.float16
        )
        for prefix, scorer in (("english", english), ("other", other))
        for name, array in vars(scorer).items()
    }


def _word_weights(batch: Sequence[Clues]) -> np.ndarray:
    """Inverse document frequencies. Names are left out, since they belong to these mailboxes alone."""
    rows = np.concatenate([lexicon_rows(each.passage, _COMMON_WORDS) for each in batch])
    holding = np.bincount(rows, minlength=_COMMON_WORDS)
    is_name = lexicon().traits[:_COMMON_WORDS, TRAITS.index("name")] > _NAME
    weights = (1 + np.log((len(batch) + 1) / (holding + 1))) * ((holding >= _LEAST_MESSAGES) & ~is_name)
    return weights.astype(np.float32)


def _wordings(batch: Sequence[Clues], wording: Wording) -> np.ndarray:
    matrix = np.zeros((len(batch), wording.size), np.float32)
    for row, clues in zip(matrix, batch, strict=True):
        columns, values = wording.of(clues.passage)
        row[columns] = values
    return matrix
