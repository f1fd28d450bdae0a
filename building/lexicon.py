"""Build lexicon.npz from Wikipedia text and WordNet."""

import bz2
import math
import re
from collections import Counter
from pathlib import Path

import click
import numpy as np

from mailassist.papers.wordnet import WordNet
from mailassist.tagging.words import RAREST

MIN_PARAGRAPHS = 12
_WORD = re.compile(r"[^\W\d_]{2,}")
_MID_SENTENCE = re.compile(r"(?<=[a-z,] )[^\W\d_]{2,}")


@click.command()
@click.argument("wikipedia", type=click.Path(exists=True, path_type=Path))
@click.argument("wordnet", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def main(wikipedia: Path, wordnet: Path, output: Path) -> None:
    """Count the words of WIKIPEDIA/part*.txt.bz2 and look them up in the WORDNET folder."""
    holding: Counter[str] = Counter()
    spellings: Counter[str] = Counter()
    paragraphs = 0
    for part in sorted(wikipedia.glob("part*.txt.bz2")):
        with bz2.open(part, "rt", encoding="utf-8") as lines:
            for line in lines:
                paragraphs += 1
                holding.update(set(_WORD.findall(line.casefold())))
                spellings.update(_MID_SENTENCE.findall(line))
    dictionary = WordNet(wordnet)
    words, traits = [], []
    for word, count in sorted(holding.items(), key=lambda item: (-item[1], item[0])):
        uses = np.array(dictionary.uses(word))
        if count < (2 if uses.any() else MIN_PARAGRAPHS):
            continue
        capitals = spellings[word.capitalize()] + spellings[word.upper()]
        name = (capitals + 0.25) / (capitals + spellings[word] + 0.5)
        parts = uses / uses.sum() if uses.any() else (1, 0, 0, 0)
        words.append(word)
        traits.append([min(1, math.log(paragraphs / count) / RAREST), *parts, name])
    np.savez_compressed(
        output,
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        traits=np.round(np.array(traits) * 255).astype(np.uint8),
    )


if __name__ == "__main__":
    main()
