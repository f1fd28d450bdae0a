"""Hyponym and hypernym pairs from WordNet's nouns, to train detectors on."""

from collections.abc import Container
from functools import cache
from pathlib import Path

from mailassist.errors import UserError
from mailassist.tagging.building.wordnet import WordNet

# Fewer ancestors than this marks the likes of "entity" and "abstraction", which describe nothing.
_MIN_ANCESTORS = 4


def wordnet_pairs(folder: Path, known: Container[str]) -> list[tuple[str, str]]:
    """Each known word that is mostly a common noun, with each such word above its commonest sense."""
    try:
        dictionary = WordNet(folder)
        senses = {row[0]: row[-int(row[2]) :] for row in _rows(folder / "index.noun")}
        synsets = {row[0]: row for row in _rows(folder / "data.noun")}
    except (OSError, ValueError, IndexError) as error:
        raise UserError(f"Cannot read WordNet in {folder} ({error}). Give its dict folder.") from error

    @cache
    def ancestors(synset: str) -> frozenset[str]:
        row = synsets[synset]
        parents = [row[i + 1] for i, field in enumerate(row) if field == "@"]
        return frozenset(parents).union(*map(ancestors, parents))

    @cache
    def words(synset: str) -> list[str]:
        """Those whose commonest sense it is: a rare sense leaves no trace in a vector."""
        row = synsets[synset]
        lemmas = row[4 : 4 + 2 * int(row[3], 16) : 2]
        return [
            word
            for word in lemmas
            if word in known and synset in senses.get(word, [])[:1] and _is_noun(dictionary.uses(word))
        ]

    pairs = {
        (narrow, broad)
        for synset in synsets
        for narrow in words(synset)
        for ancestor in ancestors(synset)
        if len(ancestors(ancestor)) >= _MIN_ANCESTORS
        for broad in words(ancestor)
        if broad != narrow
    }
    return sorted(pairs)


def _is_noun(uses: list[float]) -> bool:
    return uses[0] >= max(uses)


def _rows(path: Path) -> list[list[str]]:
    """Without the glosses, or the licence, which is indented."""
    with path.open(encoding="utf-8") as lines:
        return [line.partition(" | ")[0].split() for line in lines if not line.startswith(" ")]
