"""The tags under the names that the user gave them."""

from collections.abc import Mapping, Sequence

from mailassist.tagging.taxonomy import taxonomy


class Tree:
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
