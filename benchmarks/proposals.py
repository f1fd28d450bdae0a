"""Scores proposed folders against the owners' real ones, beside k-means on TF-IDF.

usage: python benchmarks/proposals.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from mailboxes import ACCOUNT, Mailbox, mailboxes, print_table, share
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from mailassist.services.filing import file_messages
from mailassist.services.folders import create_folder
from mailassist.services.proposals import propose
from mailassist.services.training import train


def scores(mailbox: Mailbox) -> list[tuple[float, float]]:
    library, truth = mailbox.library, [each.folders[0] for each in mailbox.filed]
    pile = create_folder(library, ACCOUNT, "Unsorted").id
    file_messages(library, [(each.message, pile) for each in mailbox.filed])
    train(library)
    proposals = propose(library, pile)
    group_of = {message: group for group, each in enumerate(proposals) for message in each.messages}
    ours = [group_of.get(each.message, -1) for each in mailbox.filed]  # what is left counts as one more group
    vectoriser = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english")
    features = vectoriser.fit_transform(each.digest.text for each in mailbox.filed)
    peers = [
        KMeans(k, n_init=3, random_state=0).fit_predict(features) for k in (len(set(ours)), len(set(truth)))
    ]
    return [
        (adjusted_mutual_info_score(truth, each), adjusted_rand_score(truth, each)) for each in (ours, *peers)
    ]


if __name__ == "__main__":
    with mailboxes(Path(sys.argv[1])) as everyone:
        table = np.array([scores(mailbox) for mailbox in everyone])
    methods = ("mailassist", "k-means, as many groups", "k-means, told the number of folders")
    columns = np.concatenate([table, table.mean(axis=0, keepdims=True)]).transpose(1, 0, 2)
    print_table(
        ["Adjusted mutual information / Rand index", *(mailbox.name for mailbox in everyone), "mean"],
        (
            [name, *(f"{share(ami)} / {share(rand)}" for ami, rand in row)]
            for name, row in zip(methods, columns, strict=True)
        ),
    )
