import numpy as np
import pytest

from mailassist.embeddings.skipgram import Settings, noise_table, train_skipgram

SMALL = Settings(dimensions=20, window=4, threshold=1, epochs=3)


def sentences(count=400):
    random = np.random.default_rng(0)
    return [[f"topic{number % 5}-{word}" for word in random.integers(10, size=15)] for number in range(count)]


@pytest.mark.parametrize(("threads", "dimensions"), [(1, 20), (3, 300)])
def test_words_lie_nearest_their_own_topic(threads, dimensions):
    vectors = train_skipgram(sentences(), SMALL._replace(dimensions=dimensions), threads=threads)
    assert vectors.matrix.shape == (50, dimensions)
    nearest = vectors.nearest(vectors.matrix[vectors.index["topic3-0"]], 10)
    assert {word[:6] for word, _ in nearest} == {"topic3"}


def test_one_thread_and_a_seed_give_the_same_vectors():
    first, again, other = (train_skipgram(sentences(50), SMALL, threads=1, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_equal(first.to_arrays(), again.to_arrays())
    assert not np.array_equal(first.matrix, other.matrix)


def test_negatives_follow_the_counts_to_the_power_of_three_quarters():
    assert np.bincount(noise_table(np.array([16 * 16, 16]))).tolist() == [71, 9]  # 64 to 8, of 80


@pytest.mark.parametrize(
    ("text", "words"),
    [([], []), ([[], ["once"]], []), ([["a"]] * 5, ["a"]), ([["a", "b"] * 15_000], ["a", "b"])],
)
def test_odd_corpora_train(text, words):
    vectors = train_skipgram(text, SMALL)
    assert vectors.keys == words
    assert np.isfinite(vectors.matrix).all()
