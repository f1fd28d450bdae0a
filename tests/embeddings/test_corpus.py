import heapq
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mailassist.embeddings.corpus import CorpusBuilder
from mailassist.embeddings.numbering import Numbering, words_in
from mailassist.embeddings.sampling import CERTAIN
from mailassist.embeddings.vectors import huffman_paths


def test_keys_are_ranked_and_rare_ones_share_the_last_number():
    builder = CorpusBuilder()
    builder.add(["b x a", ""], limit=9)
    builder.add([" a a  b ", "c c a b b b"], limit=3)
    corpus = builder.finish(min_count=2, max_keys=2)
    assert (corpus.keys, corpus.counts.tolist()) == (["a", "b"], [4, 2])
    assert (corpus.items.tolist(), corpus.bounds.tolist()) == ([1, 2, 0, 0, 0, 1, 2, 2, 0], [0, 3, 3, 6, 9])


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.lists(st.text(["a", "b", " ", "你", "\n", "\0"], max_size=60))), st.integers(0, 20))
def test_numbering_agrees_with_split_and_a_dict(batches, limit):
    numbering, expected, spelled = Numbering(), {}, b""
    for texts in batches:
        words = [[word for word in text.split(" ") if word][:limit] for text in texts]
        numbering = Numbering(numbering.table.copy())
        found = numbering.number(texts, limit, adding=False).numbers
        assert found.tolist() == [expected.get(word, -1) for each in words for word in each]
        numbers, ends, new_words = numbering.number(texts, limit)
        spelled += new_words
        assert numbers.tolist() == [
            expected.setdefault(word, len(expected)) for each in words for word in each
        ]
        assert np.diff(ends, prepend=0).tolist() == [len(each) for each in words]
    assert words_in(spelled) == list(expected)


def test_frequent_words_are_subsampled_and_rare_ones_dropped():
    builder = CorpusBuilder()
    builder.add(["a " * 9998 + "b b c"], limit=20_000)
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
