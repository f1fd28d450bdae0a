import heapq
from itertools import pairwise

import numpy as np
import pytest

from mailassist.embeddings.corpus import CorpusBuilder
from mailassist.embeddings.huffman import huffman_paths
from mailassist.embeddings.sampling import CERTAIN


def test_keys_are_ranked_and_rare_ones_share_the_last_number():
    builder = CorpusBuilder()
    for sequence in ("bxa", "", "aab", "cca"):
        builder.add(sequence)
    corpus = builder.finish(min_count=2, max_keys=2)
    assert (corpus.keys, corpus.counts.tolist()) == (["a", "b"], [4, 2])
    assert (corpus.items.tolist(), corpus.bounds.tolist()) == ([1, 2, 0, 0, 0, 1, 2, 2, 0], [0, 3, 3, 6, 9])


def test_frequent_words_are_subsampled_and_rare_ones_dropped():
    builder = CorpusBuilder()
    builder.add("a" * 9998 + "bbc")
    chances = builder.finish(min_count=2, max_keys=9).keep_chances(0.01) / CERTAIN
    assert chances == pytest.approx([0.11, 1, 0], abs=1e-4)


@pytest.mark.parametrize("words", [2, 3, 10, 300])
def test_huffman_paths_are_a_shortest_prefix_code(words):
    counts = np.sort(np.random.default_rng(words).zipf(1.5, words))[::-1]
    paths = huffman_paths(counts)
    codes = sorted("".join(map(str, path[::-1] % 2)) for path in np.split(paths.steps, paths.bounds[1:-1]))
    assert not any(later.startswith(code) for code, later in pairwise(codes))

    heap, shortest = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        shortest += merged
    assert np.diff(paths.bounds) @ counts == shortest
