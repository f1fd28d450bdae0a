"""Cross-validates the tag scorer on the development messages, and fits the shipped ones.

usage: python benchmarks/tag_fitting.py DATA_FOLDER [--save FILE]
"""

import sys
from pathlib import Path

import click
import numpy as np
from mailboxes import print_table, share
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold
from tag_messages import ENRON, INTERNET, LISTS, Corpora, Labelled, without_parents

sys.path.insert(0, str(Path(__file__).parents[1]))  # building/ is not installed

from building.tag_scorer import fit_scorer, label_matrix, packed, tag_vectors
from mailassist.tagging.clues import clues_of
from mailassist.tagging.scorer import Scorer
from mailassist.tagging.tagger import choose
from mailassist.tagging.taxonomy import taxonomy


class Development:
    def __init__(self, messages: list[Labelled], in_english: bool) -> None:
        self.clues = [clues_of(each.subject, each.body, in_english) for each in messages]
        self.fits = label_matrix([each.fit for each in messages])
        self.corpora = np.array([each.corpus for each in messages])
        self._tags = tag_vectors()

    def fit(self, rows: np.ndarray | None = None) -> Scorer:
        rows = np.arange(len(self.fits)) if rows is None else rows
        return fit_scorer([self.clues[row] for row in rows], self.fits[rows], self.corpora[rows], self._tags)

    def chances(self, splits: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        chances = np.zeros(self.fits.shape)
        for train, test in splits:
            chances[test] = self.fit(train).chances([self.clues[row] for row in test])
        return chances

    def scores(self, chances: np.ndarray, corpus: str) -> list[str]:
        fits, chances = self.fits[self.corpora == corpus], chances[self.corpora == corpus]
        columns = {topic.name: column for column, topic in enumerate(taxonomy())}
        shown = (without_parents([taxonomy()[tag].name for tag in choose(row)]) for row in chances)
        verdicts = [row[[columns[name] for name in names]] for row, names in zip(fits, shown, strict=True)]
        precision = average_precision_score(fits.ravel(), chances.ravel())
        two = np.mean([each.sum() >= 2 for each in verdicts])
        return [share(precision), share(two), share(np.concatenate(verdicts).mean())]


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--save", type=click.Path(path_type=Path), help="Only fit on all messages, and write the scorers."
)
def main(data: Path, save: Path | None) -> None:
    messages = Corpora(data).development()
    development = Development(messages, in_english=True)
    if save:
        np.savez_compressed(save, **packed(development.fit(), Development(messages, in_english=False).fit()))
        return
    public, corpora = (ENRON, INTERNET, LISTS), development.corpora
    protocols = {
        "5-fold": list(KFold(5, shuffle=True, random_state=0).split(messages)),
        "Fitted without it": [
            (np.flatnonzero(corpora != it), np.flatnonzero(corpora == it)) for it in public
        ],
    }
    rows = []
    for protocol, splits in protocols.items():
        chances = development.chances(splits)
        rows += [[corpus, protocol, *development.scores(chances, corpus)] for corpus in public]
    print_table(["Corpus", "Protocol", "Average precision", "Two fit", "Shown tags that fit"], rows)


if __name__ == "__main__":
    main()
