"""Cross-validate the tag scorer on the development messages, and fit the shipped one."""

from pathlib import Path

import click
import numpy as np
from mailboxes import print_table, share
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold
from tag_messages import ENRON, INTERNET, Corpora, Labelled

from building.tag_scorer import fit_scorer, label_matrix, tag_vectors
from mailassist.tagging.clues import WordVectors, clues_of, shipped_vectors
from mailassist.tagging.scorer import Scorer
from mailassist.tagging.tagger import choose

vectors_option = click.option(
    "--vectors",
    type=click.Path(exists=True, path_type=Path),
    help="Other word vectors than the shipped ones.",
)


class Development:
    def __init__(self, messages: list[Labelled], vectors: WordVectors) -> None:
        self.clues = [clues_of(each.subject, each.body, vectors) for each in messages]
        self.fits = label_matrix([each.fit for each in messages])
        self.corpora = np.array([each.corpus for each in messages])
        self._tags = tag_vectors(vectors)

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
        verdicts = [row[choose(each)] for row, each in zip(fits, chances, strict=True)]
        precision = average_precision_score(fits.ravel(), chances.ravel())
        two = np.mean([each.sum() >= 2 for each in verdicts])
        return [share(precision), share(two), share(np.concatenate(verdicts).mean())]


def load_vectors(path: Path) -> WordVectors:
    with np.load(path) as arrays:
        return WordVectors(arrays)


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@vectors_option
@click.option(
    "--save", type=click.Path(path_type=Path), help="Only fit on all messages, and write the scorer."
)
def main(data: Path, vectors: Path | None, save: Path | None) -> None:
    messages = Corpora(data).development()
    development = Development(messages, load_vectors(vectors) if vectors else shipped_vectors())
    if save:
        arrays = {name: array.astype(np.float16) for name, array in vars(development.fit()).items()}
        for name in ("corrections", "word_corrections"):  # rounded, they pack to a third of the size
            arrays[name] = (arrays[name] * 2048).round() / 2048
        np.savez_compressed(save, **arrays)
        return
    public, corpora = (ENRON, INTERNET), development.corpora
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
    print_table(["Corpus", "Protocol", "Average precision", "Two of five fit", "Shown tags that fit"], rows)


if __name__ == "__main__":
    main()
