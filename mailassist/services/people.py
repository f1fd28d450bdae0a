"""The user's correspondents, as the embeddings see them."""

from typing import NamedTuple

import numpy as np

from mailassist.embeddings.vectors import Vectors, centred
from mailassist.progress import Progress, reported, silent
from mailassist.records import Folder
from mailassist.services.training import load_embeddings
from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.mail import folder_counts, name_and_count
from mailassist.tagging.words import stop_tokens

_SHOWN = 8
_COMPARED = 3000  # the vectors of rarer people are mostly noise


class Correspondent(NamedTuple):
    address: str
    name: str
    messages: int  # that they sent


class Profile(NamedTuple):
    person: Correspondent
    similar: list[tuple[Correspondent, float]]  # with the cosine; empty for someone not trained on
    words: list[str]
    folders: list[tuple[Folder, int]]


class Point(NamedTuple):
    person: Correspondent
    x: float  # 0 to 1
    y: float
    folder: Folder | None  # where most of their mail goes


class People:
    """As of the last training. Belongs to its library's thread."""

    def __init__(self, library: Library) -> None:
        self._library, self._embeddings = library, load_embeddings(library)
        known = self._embeddings.people if self._embeddings else Vectors([""], np.zeros((1, 1)))
        self._all = Vectors(known.keys[1:], centred(known.matrix)[1:])
        self._frequent = Vectors(self._all.keys[:_COMPARED], self._all.matrix[:_COMPARED])

    def correspondents(self, count: int = 300, progress: Progress = silent) -> list[Correspondent]:
        """Those who appear most, as sender or recipient."""
        addresses = self._all.keys[:count]
        return [
            self._person(each) for each in reported(addresses, "Finding people", len(addresses), progress)
        ]

    def profile(self, address: str) -> Profile:
        address = address.strip().lower()
        by_id = {folder.id: folder for folder in all_folders(self._library)}
        folders = [(by_id[folder], count) for folder, count in folder_counts(self._library, address)[:_SHOWN]]
        person, row = self._person(address), self._all.index.get(address)
        if row is None or self._embeddings is None:
            return Profile(person, [], [], folders)
        nearest = self._frequent.nearest(self._all.matrix[row], _SHOWN + 1)
        similar = [
            (self._person(other), cosine) for other, cosine in nearest if other != address and cosine > 0
        ]
        expected = self._embeddings.characteristic_words(address, 100) if person.messages else []
        words = [word for word in expected if word.isalpha() and len(word) > 1 and word not in stop_tokens()]
        return Profile(person, similar[:_SHOWN], words[: 2 * _SHOWN], folders)

    def map(self, count: int = 300) -> list[Point]:
        """Similar people lie near each other (t-SNE)."""
        from sklearn.manifold import TSNE

        people = self.correspondents(count)
        if len(people) < 3:
            return []
        layout = TSNE(perplexity=min(20, len(people) / 4), max_iter=500, random_state=0)
        places = layout.fit_transform(self._all.matrix[: len(people)])
        places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
        by_id = {folder.id: folder for folder in all_folders(self._library)}
        points = []
        for person, (x, y) in zip(people, places.tolist(), strict=True):
            counts = folder_counts(self._library, person.address, newest=100)
            points.append(Point(person, x, y, by_id[counts[0][0]] if counts else None))
        return points

    def _person(self, address: str) -> Correspondent:
        return Correspondent(address, *name_and_count(self._library, address))


def people_map(library: Library, progress: Progress = silent) -> list[Point]:
    progress("Placing people", 0, 0)
    return People(library).map()
