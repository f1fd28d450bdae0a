import numpy as np
import pytest

from mailassist.tagging.words import Rarity


def test_counts_messages_not_occurrences():
    rarity = Rarity.count(iter(["tea tea cake", "tea", ""]))
    assert (rarity.messages, rarity.frequencies) == (3, {"tea": 2})


@pytest.mark.parametrize("rarity", [Rarity(), Rarity.count(["чай 合同 tea", "чай 合同"])])
def test_survives_a_file_without_pickles(rarity, tmp_path):
    np.savez(tmp_path / "rarity.npz", **rarity.to_arrays())
    with np.load(tmp_path / "rarity.npz") as arrays:
        assert Rarity.from_arrays(arrays) == rarity
