"""Ranks folders by a few typed letters."""

import re
from collections.abc import Iterable

from mailassist.records import Folder
from mailassist.services.search import folded

_WORD_BREAK = re.compile(r"[\W_]+")


def matching(folders: Iterable[Folder], typed: str) -> list[Folder]:
    """Each typed word must match some part of the path. Better matches, then larger folders, come first."""
    whole = folded(typed).strip().strip("/")
    words = whole.replace("/", " ").split()
    scored = []
    for folder in folders:
        path, name = folded(folder.path), folded(folder.name)
        scores = [_score(word, path, name) for word in words]
        if all(scores):
            scored.append((whole != path, whole != name, -sum(scores), -folder.size, path, folder.id, folder))
    return [entry[-1] for entry in sorted(scored)]


def _score(word: str, path: str, name: str) -> int:
    if name.startswith(word):
        return 6
    if any(part.startswith(word) for part in _WORD_BREAK.split(name)):
        return 5
    parts = _WORD_BREAK.split(path)
    if any(part.startswith(word) for part in parts):
        return 4
    if word in path:
        return 3 if word in name else 2
    return int(word in "".join(part[:1] for part in parts))
