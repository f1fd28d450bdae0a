"""Parts of speech from WordNet's database files."""

from collections import Counter
from pathlib import Path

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


def _rows(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith(" ")]  # the licence is indented
