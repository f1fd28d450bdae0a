"""Scores both hypernym detectors by 10-fold cross-validation, on the shipped word vectors.

    python benchmarks/hypernyms.py DATA_FOLDER [--wordnet FOLDER] [--model FILE]

DATA_FOLDER/hypernymy holds baroni2012.tsv and bless_relations.test.tsv. Every detector is fitted anew,
without the pairs that it is scored on.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from mailboxes import print_table

from mailassist.embeddings.vectors import Vectors
from mailassist.papers.detectors import fit_classifier, fit_projections, is_among
from mailassist.papers.hypernyms import PaperModel, PaperTagger, balanced, load_model, pair_rows
from mailassist.papers.wordnet import wordnet_pairs

FOLDS = 10
TESTS = ["True", "Reversed", "Random", "Co-hyponym"]
CLUSTERS = (1, 5, 20, 50)
THRESHOLDS = (0.8, 0.85, 0.9, 0.95)
PAPERS_REVERSED = 0.885

Tests = list[np.ndarray]  # pairs for each of TESTS
Fold = tuple[np.ndarray, Tests]  # the pairs to fit on, and those to score
Fit = Callable[[np.ndarray, np.ndarray], Callable[[np.ndarray], np.ndarray]]


def read_tests(folder: Path, vectors: Vectors) -> tuple[np.ndarray, Tests]:
    """All of Baroni's true pairs, and the pairs to score."""
    baroni, bless = (
        [line.split("\t") for line in (folder / name).read_text(encoding="utf-8").splitlines()]
        for name in ("baroni2012.tsv", "bless_relations.test.tsv")
    )
    every = [(narrow, broad) for narrow, broad, label, _ in baroni if label == "True"]
    true, false = (
        [(a, b) for a, b, *rest in baroni if rest == [label, "test"]] for label in ("True", "False")
    )
    named = [
        true,
        [pair[::-1] for pair in true],
        [pair for pair in false if pair[::-1] not in every],
        [
            (one.removesuffix("-n"), other.removesuffix("-n"))
            for one, other, _, kind in bless
            if kind == "coord"
        ],
    ]
    tests = [pair_rows(vectors, pairs) for pairs in named]
    print_table(["Pairs", *TESTS], [["In the data", *map(len, named)], ["With vectors", *map(len, tests)]])
    return pair_rows(vectors, every), tests


def folds(pairs: np.ndarray, tests: Tests, unseen_words: bool, count: int = FOLDS) -> Iterator[Fold]:
    # One seed for all, so that a pair and its reverse fall in the same fold.
    parts = [np.array_split(np.random.default_rng(0).permutation(test), count) for test in tests]
    for scored in zip(*parts, strict=True):
        held = np.vstack(scored)
        yield (
            pairs[~(np.isin(pairs, held).any(axis=1) if unseen_words else is_among(pairs, held))],
            list(scored),
        )


def accuracies(fit: Fit, splits: Iterator[Fold]) -> list[str]:
    found = []
    for pairs, tests in splits:
        margins = fit(pairs, np.vstack(tests))
        found.append([margins(test) > 0 for test in tests])
    accepted = [np.concatenate(each).mean() for each in zip(*found, strict=True)]
    return [f"{100 * each:.1f}" for each in (accepted[0], *(1 - share for share in accepted[1:]))]


def grid_row(unit: np.ndarray, clusters: int, splits: Iterator[Fold]) -> list[object]:
    found = []
    for pairs, tests in splits:
        projections = fit_projections(unit, pairs, clusters, threshold=0)
        found.append([projections.distances(unit, test) for test in tests[:2]])
    true, reverse = np.hstack(found)
    return [
        clusters,
        *(f"{100 * np.mean(true < t):.1f} / {100 * np.mean(reverse >= t):.1f}" for t in THRESHOLDS),
    ]


def pairs_row(unit: np.ndarray, name: str, splits: Iterator[Fold]) -> list[object]:
    """Finds the share of true pairs accepted at the threshold that refuses as many reversed as the paper."""
    found, fitted_on = [], []
    for pairs, tests in splits:
        projections = fit_projections(unit, pairs, threshold=0)
        found.append([projections.distances(unit, test) for test in tests[:2]])
        fitted_on.append(len(pairs))
    true, reverse = np.hstack(found)
    accepted = np.mean(true < np.quantile(reverse, 1 - PAPERS_REVERSED))
    return [name, round(np.mean(fitted_on)), f"{100 * accepted:.1f}"]


def thinned(splits: Iterator[Fold], step: int) -> Iterator[Fold]:
    return ((np.random.default_rng(0).permutation(pairs)[::step], tests) for pairs, tests in splits)


def print_generation(model: PaperModel, wordnet: np.ndarray) -> None:
    """Scores the tags of 300 nouns against WordNet, with projections fitted without those nouns."""
    keys, nouns = model.vectors.keys, np.unique(wordnet[:, 0])
    held = np.random.default_rng(0).choice(nouns[nouns < 15_000], 300, replace=False)
    projections = fit_projections(model.vectors.unit, balanced(wordnet[~np.isin(wordnet[:, 0], held)]))
    tagger = PaperTagger(model._replace(projections=projections))
    true = {(keys[narrow], keys[broad]) for narrow, broad in wordnet}
    found = [[(keys[row], tag.word) in true for tag in tagger.hypernyms([keys[row]])] for row in held]
    shares = [np.mean([any(each[:count]) for each in found]) for count in (1, 5)]
    print_table(["The first tag is a hypernym", "One of five is"], [[f"{100 * each:.1f}" for each in shares]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--model", type=Path, help="made by `mailassist paper fit`")
    options = parser.parse_args()
    vectors, _, shipped = model = load_model(options.model)
    unit = vectors.unit
    baroni, tests = read_tests(options.data / "hypernymy", vectors)
    wordnet = pair_rows(vectors, wordnet_pairs(options.wordnet, vectors.index))

    def projections(pairs, withheld):
        return partial(fit_projections(unit, balanced(pairs)).margins, unit)

    def classifier(pairs, withheld):
        return fit_classifier(shipped.codes, pairs, withheld).logits

    print_generation(model, wordnet)
    grid = (grid_row(unit, clusters, folds(baroni, tests, False)) for clusters in CLUSTERS)
    print_table(["True / reversed: k", *(f"Threshold {each}" for each in THRESHOLDS)], grid)
    rows = [
        pairs_row(unit, name, thinned(folds(baroni, tests, False), step))
        for name, step in (("A quarter", 4), ("Half", 2), ("All", 1))
    ]
    rows.append(pairs_row(unit, "All, with the scored pairs", iter([(baroni, tests)])))
    print_table(["Pairs fitted on", "Pairs", "True, with 88.5% of the reversed refused"], rows)
    for title, unseen in (("Unseen pairs", False), ("Unseen words", True)):
        rows = (
            [name, source, *accuracies(fit, folds(pairs, tests, unseen, count))]
            for name, fit in (("Projections", projections), ("Classifier", classifier))
            # WordNet is large enough to lose all the scored pairs at once.
            for source, pairs, count in (
                ("Baroni", baroni, FOLDS),
                ("WordNet", wordnet, FOLDS if unseen else 1),
            )
        )
        print_table([title, "Fitted on", *TESTS], rows)


if __name__ == "__main__":
    main()
