import os

import numpy as np
import pytest

from mailassist.store.cache import Cache

MODEL = {"weights": np.arange(1000.0)}


def flip_a_bit(data):
    return data[:4000] + bytes([data[4000] ^ 1]) + data[4001:]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-30], flip_a_bit])
def test_a_damaged_model_counts_as_missing(library, damage):
    cache, file = Cache(library), library.folder / "models" / "model.npz"
    cache.save("model", MODEL)
    assert np.array_equal(cache.load("model")["weights"], MODEL["weights"])
    file.write_bytes(damage(file.read_bytes()))
    assert cache.load("model") is None


def test_a_model_trained_before_an_account_was_removed_is_not_saved(library):
    cache = Cache(library)
    library.set_setting("cache_mark", "another")
    cache.save("model", MODEL)
    assert not any((library.folder / "models").iterdir())


def test_drafts_left_by_a_crash_are_cleared_but_not_those_in_use(library):
    for name in ("tmpold", "tmpnew"):
        (library.folder / "models" / name).mkdir(parents=True)
    os.utime(library.folder / "models" / "tmpold", (0, 0))
    Cache(library).save("model", MODEL)
    assert sorted(each.name for each in library.folder.glob("models/*")) == ["model.npz", "tmpnew"]
