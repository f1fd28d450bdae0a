"""Builds tag-glossary.npz, which leads from words of any language to the taxonomy's English cues."""

from pathlib import Path

import click
import numpy as np

from mailassist.embeddings.multilingual import shipped_table
from mailassist.embeddings.texts import embed
from mailassist.embeddings.vectors import unit_rows
from mailassist.tagging.clues import translatable_cues

_NO_TRUST, _FULL_TRUST = 0.6, 0.9  # cosines
_PAIR_COST = 0.03  # A pair must fit clearly better than a single word.


def glossary_terms() -> list[str]:
    """Lists the cues' words, and their pairs, for which other languages often have one word."""
    keys = translatable_cues()
    return sorted({word for key in keys for word in key} | {" ".join(sorted(key)) for key in keys})


@click.command()
@click.argument("output", type=click.Path(path_type=Path))
def main(output: Path) -> None:
    table, terms = shipped_table(), glossary_terms()
    # A word that the table knows only by its parts would draw words like those parts.
    is_known = np.array([None not in map(table.row, term.split()) for term in terms])
    vectors = embed(terms) * is_known[:, None]
    vectors[[" " in term for term in terms]] *= 1 - _PAIR_COST
    nearest, cosines = [], []
    for rows in np.array_split(np.arange(len(table)), 500):
        block = unit_rows(table.vectors(rows)) @ vectors.T
        nearest.append(block.argmax(axis=1))
        cosines.append(block.max(axis=1))
    # Eight levels of trust are enough, and pack well.
    levels = np.rint(7 * np.clip((np.concatenate(cosines) - _NO_TRUST) / (_FULL_TRUST - _NO_TRUST), 0, 1))
    np.savez_compressed(
        output,
        terms=np.frombuffer("\n".join(terms).encode(), np.uint8),
        nearest=(np.concatenate(nearest) * (levels > 0)).astype(np.uint16),
        trust=(levels * 255 / 7).astype(np.uint8),
    )


if __name__ == "__main__":
    main()
