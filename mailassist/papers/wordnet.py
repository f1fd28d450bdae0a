"""Parts of speech, and pairs of hyponym and hypernym, from WordNet's database files."""

from collections import Counter
from collections.abc import Container
from functools import cache
from pathlib import Path

from mailassist.errors import UserError

PARTS = ("noun", "verb", "adj", "adv")
_PART_BY_DIGIT = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_ENDINGS = {
    "noun": [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    "verb": [("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")],
    "adj": [("er", ""), ("er", "e"), ("est", ""), ("est", "e")],
    "adv": [],
}
# An inflected verb is only one of the forms that share its lemma's count.
_INFLECTED_SHARE = 0.3

# Fewer ancestors than this marks the likes of "entity" and "abstraction", which describe nothing.
_MIN_ANCESTORS = 4


class WordNet:
    def __init__(self, folder: Path) -> None:
        self._uses: dict[str, Counter[str]] = {part: Counter() for part in PARTS}
        self._irregular: dict[str, dict[str, list[str]]] = {}
        for part in PARTS:
            for lemma, _, senses, *_ in _rows(folder / f"index.{part}"):
                self._uses[part][lemma] = int(senses)
            self._irregular[part] = {form: lemmas for form, *lemmas in _rows(folder / f"{part}.exc")}
        for key, _, count in _rows(folder / "cntlist.rev"):
            lemma, _, sense = key.partition("%")
            self._uses[_PART_BY_DIGIT[sense[0]]][lemma] += int(count)

    def uses(self, word: str) -> list[float]:
        """How often the word is used as each of PARTS, going by WordNet's tagged texts."""
        return [
            self._uses[part][word] + _INFLECTED_SHARE * self._uses_when_inflected(word, part)
            for part in PARTS
        ]

    def _uses_when_inflected(self, word: str, part: str) -> int:
        lemmas = {word.removesuffix(end) + base for end, base in _ENDINGS[part] if word.endswith(end)}
        lemmas.update(self._irregular[part].get(word, ()))
        return max((self._uses[part][lemma] for lemma in lemmas), default=0)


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
