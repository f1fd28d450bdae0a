"""The built-in tags, with their parents and cue words, and the names that the user gave them."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Topic(NamedTuple):
    name: str
    parents: tuple[str, ...]  # nearest first
    cues: list[str]  # nearly always mean the tag
    hints: list[str]  # need the rest of the message to agree


@cache
def taxonomy() -> tuple[Topic, ...]:
    """Parents come before their children."""
    topics = []
    path: list[str] = []
    for line in (files("mailassist_models") / "taxonomy.txt").read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        indented, _, words = line.partition(":")
        name = indented.lstrip()
        del path[(len(indented) - len(name)) // 2 :]
        cues, _, hints = words.partition("|")
        topics.append(Topic(name, tuple(reversed(path)), _listed(cues), _listed(hints)))
        path.append(name)
    return tuple(topics)


def _listed(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split(",") if phrase.strip()]


class TagTree:
    """Several built-in tags may share a name. The one nearest the top then gives it its place."""

    def __init__(self, renames: Mapping[str, str]) -> None:
        self.names = {topic.name: renames.get(topic.name, topic.name) for topic in taxonomy()}
        self._parents: dict[str, tuple[str, ...]] = {}
        for topic in sorted(taxonomy(), key=lambda topic: len(topic.parents)):
            above = [self.names[parent] for parent in topic.parents[:1]]
            chain = tuple(name for parent in above for name in (parent, *self._parents[parent]))
            self._parents.setdefault(self.names[topic.name], chain)

    def parents(self, tag: str) -> tuple[str, ...]:
        """Nearest first. The user's own tags have none."""
        return self._parents.get(tag, ())

    def built_in(self, tag: str) -> list[str]:
        return [original for original, name in self.names.items() if name == tag]

    def renamed(self, found: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
        """Of built-in tags that now share a name, the first stands for all."""
        tags: dict[str, Sequence[str]] = {}
        for original, because in found.items():
            tags.setdefault(self.names[original], because)
        return tags
