"""The built-in tags, with their parents and cue words."""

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
