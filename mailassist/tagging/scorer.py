"""The chance that each tag fits, for many messages at once.

Three steps. Signals that mean the same for every tag give a first guess, so a tag needs no examples.
A linear map learned from labelled mail corrects the tags that had some. A small network weighs both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from mailassist.embeddings.vectors import unit_rows
from mailassist.tagging.clues import HINT, SURE, Clues, Wording
from mailassist.tagging.taxonomy import taxonomy

# How much each part of a profile counts beside the meaning.
_MANNER_SCALE = 0.15
_GUESS_SCALE = 0.45
_CONSTANT = 0.3
_LEAST_GUESS = 0.01
_TAGS_IN_LIKENESS = 0.7


@dataclass(frozen=True)
class Scorer:
    """Each layer's last row is its bias."""

    tag_vectors: np.ndarray
    guess: np.ndarray  # signals to the first guess
    corrections: np.ndarray  # a profile to the first guess's error, then to the label itself
    word_weights: np.ndarray
    word_corrections: np.ndarray  # the same for the wording
    hidden: np.ndarray
    output: np.ndarray
    typical: np.ndarray  # the direction that all mail's senses share
    surprise: np.ndarray  # of each tag: -log of how often it fits

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.word_weights)

    def chances(self, batch: Sequence[Clues]) -> np.ndarray:
        """A row for each message. A parent is at least as likely as its children."""
        signals = tag_signals(batch, self.tag_vectors)
        guesses = first_guesses(signals, self.guess)
        # Most guesses are too low to be in a profile, and skipping their rows saves reading a megabyte.
        profile = profiles(batch, guesses)
        corrections = profile[:, : -guesses.shape[1]] @ self.corrections[: -guesses.shape[1]]
        guessed = np.flatnonzero(profile[:, -guesses.shape[1] :].any(axis=0)) - guesses.shape[1]
        corrections += profile[:, guessed] @ self.corrections[guessed]
        for row, clues in zip(corrections, batch, strict=True):
            columns, values = self._wording.of(clues.passage)
            row += values @ self.word_corrections[columns]
        inputs = network_inputs(signals, guesses, corrections)
        chances = _sigmoid(_layer(np.maximum(_layer(inputs, self.hidden), 0), self.output)[0])
        chances = chances.reshape(guesses.shape)
        return np.maximum(chances, _over_descendants(np.maximum, chances))

    def likenesses(self, batch: Sequence[Clues], chances: np.ndarray) -> np.ndarray:
        """Unit vectors whose products say how alike two messages are."""
        senses = np.array([each.sense.vector for each in batch])
        particular = senses - np.outer(senses @ self.typical, self.typical)
        return unit_rows(
            np.hstack([unit_rows(particular), _TAGS_IN_LIKENESS * unit_rows(chances * self.surprise)])
        )


@cache
def shipped_scorer(in_english: bool) -> Scorer:
    """Loads the scorer for English mail, or the one for every other language."""
    prefix = "english_" if in_english else "other_"
    with (files("mailassist_models") / "tag-scorer.npz").open("rb") as file, np.load(file) as arrays:
        return Scorer(*(arrays[prefix + field.name].astype(np.float32) for field in fields(Scorer)))


def tag_signals(batch: Sequence[Clues], tag_vectors: np.ndarray) -> np.ndarray:
    """Indexed by signal, message and tag."""
    counts = np.array([each.cues for each in batch]).transpose(2, 0, 1).copy()
    cues = np.log1p(counts)
    cosine = 3 * np.array([each.sense.vector for each in batch]) @ tag_vectors.T
    cue_mass = counts[SURE] + 0.4 * counts[HINT]
    support = cues[SURE] + 0.4 * cues[HINT] + cosine
    parents, mean = _parents(), cosine.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(cosine - mean, cosine - mean) / len(parents))[:, None]
    others = [
        cosine,
        cosine - 3 * np.array([_pull_of_cues(each, tag_vectors) for each in batch]),
        (cosine - mean) / (3 * spread + 1e-6),
        cosine - cosine.max(axis=1, keepdims=True),
        support - support.max(axis=1, keepdims=True),
        np.log1p(_over_descendants(np.add, cue_mass)),
        _over_descendants(np.maximum, support),
        np.where(parents >= 0, support[:, parents], 0),
        np.where(parents >= 0, cosine[:, parents], cosine),
        np.log1p([[len(each.sense.places)] for each in batch]) / 3,
        np.log1p(cue_mass.sum(axis=1, keepdims=True)) / 2,
        parents < 0,
        np.bincount(_families()[0], minlength=len(parents)),  # one for a tag with children
    ]
    signals = np.empty((len(cues) + len(others), *cosine.shape), np.float32)
    signals[: len(cues)] = cues
    for place, signal in enumerate(others, len(cues)):
        signals[place] = signal
    return signals


def first_guesses(signals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _sigmoid(_layer(signals, weights)).reshape(signals.shape[1:])


def profiles(batch: Sequence[Clues], guesses: np.ndarray) -> np.ndarray:
    senses = np.array([each.sense.vector for each in batch])
    manners = np.array([each.manner for each in batch]) * _MANNER_SCALE
    constant = np.full((len(batch), 1), _CONSTANT)
    guessed = np.sqrt(guesses) * (guesses >= _LEAST_GUESS) * _GUESS_SCALE
    return np.hstack([senses, manners, constant, guessed], dtype=np.float32)


def network_inputs(signals: np.ndarray, guesses: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    errors, labels = corrections[:, : guesses.shape[1]], corrections[:, guesses.shape[1] :]
    corrected = (guesses + errors).clip(0, 1)
    of_parent = np.where(_parents() >= 0, corrected[:, _parents()], 1)
    learned = [5 * errors, 5 * labels, 3 * of_parent, 3 * _over_descendants(np.maximum, corrected)]
    return np.concatenate([signals, learned], dtype=np.float32)


def _pull_of_cues(clues: Clues, tag_vectors: np.ndarray) -> np.ndarray:
    """How much of each tag's cosine is owed to its own cues. The rest says whether their context agrees."""
    parts = {place: index for index, place in enumerate(clues.sense.places)}
    pairs = {(hit.cue.topic, parts[place]) for hit in clues.hits for place in hit.places if place in parts}
    tags, words = np.array(list(pairs), int).reshape(-1, 2).T
    return np.bincount(tags, np.vecdot(tag_vectors[tags], clues.sense.parts[words]), len(tag_vectors))


def _layer(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights[:-1].T @ inputs.reshape(len(inputs), -1) + weights[-1][:, None]


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(values / 2)) / 2


@cache
def _parents() -> np.ndarray:
    """Each tag's parent, or -1."""
    places = {topic.name: place for place, topic in enumerate(taxonomy())}
    return np.array([places[topic.parents[0]] if topic.parents else -1 for topic in taxonomy()])


@cache
def _families() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tags with descendants, those descendants in one run, and where each tag's begin in it."""
    places = {topic.name: place for place, topic in enumerate(taxonomy())}
    pairs = sorted((places[parent], places[topic.name]) for topic in taxonomy() for parent in topic.parents)
    ancestors, descendants = np.array(pairs).T
    heads, starts = np.unique(ancestors, return_index=True)
    return heads, descendants, starts


def _over_descendants(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
    """Zero for a tag without any."""
    heads, descendants, starts = _families()
    combined = np.zeros_like(values)
    combined[:, heads] = combine.reduceat(values[:, descendants], starts, axis=1)
    return combined
