from functools import partial

import numpy as np
import pytest

from mailassist.papers import detectors
from mailassist.papers.detectors import best_threshold, fit_projections
from mailassist.papers.hypernyms import pair_rows
from mailassist.papers.wordnet import wordnet_pairs


@pytest.fixture
def pairs(invented, wordnet):
    return np.random.default_rng(0).permutation(pair_rows(invented, wordnet_pairs(wordnet, invented.index)))


def test_wordnet_gives_common_nouns_above_their_commonest_sense(wordnet):
    known = {"entity", "organism", "animal", "dog", "puppy", "lassie", "fly", "food"}
    assert wordnet_pairs(wordnet, known) == [("dog", "animal"), ("puppy", "animal"), ("puppy", "dog")]


def test_each_cluster_gets_its_least_squares_map_and_its_most_typical_pair():
    random = np.random.default_rng(0)
    narrow = random.normal(size=(600, 4)) + np.repeat([[8, 0, 0, 0], [0, 8, 0, 0]], 300, axis=0)
    maps = [-np.eye(4), 3 * np.eye(4)[::-1]]
    broad = np.vstack([narrow[:300] @ maps[0], narrow[300:] @ maps[1]])
    words, pairs = np.vstack([narrow, broad]), np.arange(1200).reshape(2, -1).T
    fitted = fit_projections(words, pairs, clusters=2)
    for (row, _), matrix in zip(fitted.exemplars, fitted.matrices, strict=True):
        group = row // 300
        np.testing.assert_allclose(matrix, maps[group], atol=0.02)
        offsets = np.split(broad - narrow, 2)[group]
        assert row % 300 == np.linalg.norm(offsets - offsets.mean(axis=0), axis=1).argmin()
    assert fitted.distances(words, pairs).max() < 0.1


def test_threshold_parts_the_two_sets_as_well_as_any():
    assert best_threshold(np.array([1.0, 2, 3, 9]), np.array([0.0, 5, 6, 7])) == 4


@pytest.mark.parametrize("detector", ["projections", "classifier"])
def test_held_out_pairs_are_told_from_reversed_random_and_sibling_ones(invented, pairs, detector):
    held, rest = pairs[:200], pairs[200:]
    if detector == "projections":
        margins = partial(
            fit_projections(invented.unit, rest, clusters=3, threshold=0.42).margins, invented.unit
        )
    else:
        margins = detectors.fit_classifier(detectors.word_codes(invented.matrix), rest).logits
    shifted = np.roll(held, 1, axis=0)
    other_kind = np.stack([held[:, 0], shifted[:, 1]], axis=1)[held[:, 1] != shifted[:, 1]]
    siblings = np.sort(held[:, 0]).reshape(-1, 2)
    assert np.mean(margins(held) > 0) > 0.9
    for false in (held[:, ::-1], other_kind, siblings):
        assert np.mean(margins(false) > 0) < 0.2


def test_withheld_pairs_are_never_made_up_as_false_ones(invented, pairs, monkeypatch):
    seen, features = [], detectors._features
    monkeypatch.setattr(
        detectors, "_features", lambda codes, both: seen.append(both) or features(codes, both)
    )
    detectors.fit_classifier(invented.unit, pairs, withheld=pairs[:600, ::-1])
    assert not detectors.is_among(np.vstack(seen), pairs[:600, ::-1]).any()
    assert detectors.is_among(np.vstack(seen), pairs[600:, ::-1]).any()


def test_a_clusters_typical_pair_is_one_of_its_own():
    random = np.random.default_rng(0)
    offsets = random.normal(size=(400, 50)) + np.repeat(3 * np.eye(50)[:2], 200, axis=0)
    offsets[0] = 0  # nearer to both centroids than any other
    narrow = random.normal(size=offsets.shape)
    fitted = fit_projections(np.vstack([narrow, narrow + offsets]), np.arange(800).reshape(2, -1).T, 2, 1)
    assert len(set(fitted.exemplars[:, 0])) == 2
