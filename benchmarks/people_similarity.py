"""Plots how alike two people's vectors are against how often they write to each other; and so for words.

usage: python benchmarks/people_similarity.py DATA_FOLDER PICTURE
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from mailboxes import print_table, unpack
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from mailassist.embeddings.vectors import centred
from mailassist.services.importing import find_mail, import_mail
from mailassist.services.training import load_embeddings, train
from mailassist.store import lessons
from mailassist.store.library import Library
from mailassist.store.mail import all_ids

PEOPLE, WORDS, COMMON_WORDS = 1000, 5000, 200
EDGES = [0, 1, 2, 4, 8, 16, 32, 64]


def measures(library: Library) -> dict[tuple[str, str], tuple[np.ndarray, np.ndarray]]:
    """For each kind of pair, how often each pair occurs and how close the model holds it."""
    embeddings = load_embeddings(library)
    digests = [digest for _, digest in lessons.digests(library, all_ids(library))]
    sent = Counter(digest.sender for digest in digests if digest.sender in embeddings.people.index)
    people = {address: row for row, (address, _) in enumerate(sent.most_common(PEOPLE))}
    words = {word: row for row, word in enumerate(embeddings.words.keys[COMMON_WORDS:WORDS])}
    written, used = np.zeros((len(people), len(people))), np.zeros((len(people), len(words)))
    for digest in digests:
        if (sender := people.get(digest.sender)) is not None:
            written[sender, [people[each] for each in digest.recipients.split() if each in people]] += 1
            used[sender, [words[each] for each in digest.text.split() if each in words]] += 1
    vectors = centred(embeddings.people.matrix)[[embeddings.people.index[address] for address in people]]
    pairs = np.triu_indices(len(people), 1)
    word_vectors = centred(embeddings.words.matrix)[COMMON_WORDS:WORDS]
    tree, anyone = embeddings.tree, embeddings.people.matrix[0]
    usual = np.log(tree.counts / tree.counts.sum())
    senders = embeddings.people.matrix[[embeddings.people.index[address] for address in people]]
    lift = np.array([(tree.log_probabilities(each - anyone) - usual)[COMMON_WORDS:WORDS] for each in senders])
    uses = "Messages in which a person used a word"
    return {
        ("Messages between two people", "Cosine"): (
            (written + written.T)[pairs],
            (vectors @ vectors.T)[pairs],
        ),
        (uses, "Cosine"): (used.ravel(), (vectors @ word_vectors.T).ravel()),
        (uses, "Log of the word's predicted lift"): (used.ravel(), lift.ravel()),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        import_mail(library, find_mail([unpack(Path(sys.argv[1]), "enron-inboxes", Path(scratch))]))
        train(library)
        measured = measures(library)
    figure, rows = Figure((13, 3.4), layout="constrained"), []
    labels = ["0", "1", *(f"{low}–{2 * low - 1}" for low in EDGES[2:-1]), f"{EDGES[-1]}+"]
    for axes, ((name, measure), (counts, values)) in zip(
        figure.subplots(1, 3), measured.items(), strict=True
    ):
        bins = np.digitize(counts, EDGES) - 1
        low, middle, high = np.array(
            [np.percentile(values[bins == b], [25, 50, 75]) for b in range(len(EDGES))]
        ).T
        axes.fill_between(labels, low, high, alpha=0.2, linewidth=0, label="Middle half")
        axes.plot(labels, middle, marker="o", label="Median")
        axes.set(xlabel=name, ylabel=measure)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        correlation = spearmanr(counts[counts > 0], values[counts > 0]).statistic
        rows.append([name, measure, f"{middle[0]:.2f}", f"{middle[-1]:.2f}", f"{correlation:.2f}"])
    figure.axes[1].sharey(figure.axes[0])
    figure.axes[0].legend(frameon=False)
    figure.savefig(sys.argv[2], dpi=100)
    print_table(["Pairs", "Measure", "Median at none", "At 64 or more", "Rank correlation, above none"], rows)


if __name__ == "__main__":
    main()
