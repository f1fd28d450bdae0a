"""A message's built-in tags."""

from collections.abc import Sequence

from mailassist.tagging.passage import Passage
from mailassist.tagging.stopwords import ENGLISH
from mailassist.tagging.taxonomy import taxonomy

MAX_TAGS = 5


def find_tags(passage: Passage) -> dict[str, Sequence[str]]:
    """Best first, each with the words that led to it."""
    if passage.language != ENGLISH:
        return {}
    text = f" {' '.join(passage.words)} "
    found = {topic.name: [cue for cue in topic.cues if f" {cue.lower()} " in text] for topic in taxonomy()}
    best = sorted(found, key=lambda name: -len(found[name]))[:MAX_TAGS]
    return {name: found[name][:3] for name in best if found[name]}
