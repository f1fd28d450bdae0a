from itertools import product

import numpy as np
import pytest

from mailassist.embeddings.vectors import Vectors

KINDS = [f"kind{letter}" for letter in "abcdefghijkl"]
MEMBERS = {f"{kind}{one}{two}": kind for kind, one, two in product(KINDS, "abcdefghij", "abcdefghij")}


@pytest.fixture(scope="session")
def invented():
    """Vectors in which each member lies near its kind, and kinds differ from members along one axis."""
    random = np.random.default_rng(0)
    topics = dict(zip(KINDS, random.normal(size=(len(KINDS), 30)), strict=True))
    members = [[-2, *(topics[kind] + random.normal(0, 0.4, 30))] for kind in MEMBERS.values()]
    return Vectors([*KINDS, *MEMBERS], np.array([*([2, *topic] for topic in topics.values()), *members]))


@pytest.fixture(scope="session")
def wordnet(tmp_path_factory):
    """WordNet's files for the invented words and a few real ones. Each synset is (words, pointers)."""
    synsets = {
        "0": ("entity", ""),
        "1": ("object", "@ 0"),
        "2": ("whole", "@ 1"),
        "3": ("organism", "@ 2"),
        "4": ("animal beast", "@ 3"),
        "5": ("dog", "@ 4 ~ 6"),
        "6": ("puppy", "@ 5"),
        "7": ("Lassie", "@i 5"),
        "8": ("fly", "@ 4"),
        "9": ("food", "@ 3"),
        "10": ("dog", "@ 9"),
    }
    synsets |= {kind: (kind, "@ 3") for kind in KINDS} | {
        word: (word, f"@ {kind}") for word, kind in MEMBERS.items()
    }
    senses, data = {}, ["  1 The licence is indented."]
    for name, (words, pointers) in synsets.items():
        lemmas = " ".join(f"{word} 0" for word in words.split())
        data.append(f"{name} 05 n {len(words.split()):02x} {lemmas} 001 {pointers} | a gloss @ 9")
        for word in words.lower().split():
            senses.setdefault(word, []).append(name)
    files = {
        "data.noun": data,
        "index.noun": [f"{word} n {len(names)} 1 @ 1 0 {' '.join(names)}" for word, names in senses.items()],
        "index.verb": ["fly v 14 1 @ 14 9 11"],
    }
    folder = tmp_path_factory.mktemp("wordnet")
    for name in [
        *files,
        "index.adj",
        "index.adv",
        "noun.exc",
        "verb.exc",
        "adj.exc",
        "adv.exc",
        "cntlist.rev",
    ]:
        (folder / name).write_text("\n".join(files.get(name, [])))
    return folder
