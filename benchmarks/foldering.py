"""Scores folder suggestions. Each mailbox is scored with a ranker fitted on the other three.

usage: python benchmarks/foldering.py DATA_FOLDER [replay] [peers] [untuned] [backlog] [paper] [ablation]
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import filing_peers
import numpy as np
from ablation import ablation_rows
from fit_ranker import fit
from mailboxes import OWNERS, Mailbox, labelled_mailbox, mailboxes, print_table, share
from ranker_examples import examples

from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel
from mailassist.foldering.paper import paper_results
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.replay import replay
from mailassist.services.insights import END_OF_TIME, score

PEERS = {
    "Sender's last folder": filing_peers.senders_last_folder,
    "Online naive Bayes": filing_peers.naive_bayes,
    "TF-IDF SVM, refitted every 100": filing_peers.svm,
    "fastText, refitted every 100": filing_peers.fast_text,
}
examples_of = cache(examples)


@cache
def unseen_ranker(mailbox: Mailbox, everyone: tuple[Mailbox, ...]) -> Ranker:
    return fit([example for other in everyone if other is not mailbox for example in examples_of(other)])


def with_mean(name: str, figures: Sequence[Sequence[float]]) -> list[str]:
    return [name, *(" / ".join(map(share, each)) for each in [*figures, np.mean(figures, axis=0)])]


def top1_top3(rankings: Sequence[Sequence[int]], folders: Sequence[list[int]]) -> list[float]:
    pairs = list(zip(rankings, folders, strict=True))
    return [
        np.mean([bool(set(ranked[:places]) & set(right)) for ranked, right in pairs]) for places in (1, 3)
    ]


def replay_table(everyone: tuple[Mailbox, ...]) -> None:
    scores = [
        score(
            list(replay(each.filed.copy, each.paths, each.embeddings_before, unseen_ranker(each, everyone)))
        )
        for each in everyone
    ]
    rows = [
        with_mean("Top-1 / top-3", [(each.top1, each.top3) for each in scores]),
        with_mean("Calibration error", [(each.calibration_error,) for each in scores]),
        with_mean("Shown as sure / right when sure", [(each.sure_share, each.sure_right) for each in scores]),
    ]
    print_table(["Replay", *OWNERS, "mean"], rows)


def peer_figures(mailbox: Mailbox, peer: Callable) -> list[float]:
    rankings, scored = list(peer(mailbox.filed)), mailbox.scored_positions()
    return top1_top3([rankings[each] for each in scored], [mailbox.filed[each].folders for each in scored])


def peers_table(everyone: tuple[Mailbox, ...]) -> None:
    rows = (with_mean(name, [peer_figures(each, peer) for each in everyone]) for name, peer in PEERS.items())
    print_table(["Replay, top-1 / top-3", *OWNERS, "mean"], rows)


def untuned_table(_: object) -> None:
    """On mail that had no part in choosing the design, with the shipped ranker."""
    with labelled_mailbox(Path(sys.argv[1])) as mailbox:
        ours = score(
            list(replay(mailbox.filed.copy, mailbox.paths, mailbox.embeddings_before, Ranker.shipped()))
        )
        figures = {name: peer_figures(mailbox, peer) for name, peer in PEERS.items()}
    rows = (with_mean(name, [each])[:2] for name, each in ({"mailassist": ours[1:3]} | figures).items())
    print_table(
        ["Replay, top-1 / top-3", f"{len(mailbox.filed):,} messages in {len(mailbox.paths)} folders"], rows
    )
    print(f"\n{ours}")


def backlog_table(everyone: tuple[Mailbox, ...]) -> None:
    ours, theirs = [], []
    for mailbox in everyone:
        old, new = mailbox.filed[: len(mailbox.filed) * 4 // 5], mailbox.filed[len(mailbox.filed) * 4 // 5 :]
        paths = {folder: mailbox.paths[folder] for each in old for folder in each.folders}
        new = [each for each in new if each.folders[0] in paths]
        model = FolderModel(Meaning(mailbox.embeddings_before(END_OF_TIME)), unseen_ranker(mailbox, everyone))
        model.offer(paths)
        model.learn_all(old, len(old))
        right = [each.folders for each in new]
        ours.append(top1_top3([[guess.folder for guess in model.rank(*each[:2])] for each in new], right))
        theirs.append(top1_top3(filing_peers.BatchSvm(old).rank([each.digest for each in new]), right))
    print_table(
        ["Backlog, top-1 / top-3", *OWNERS, "mean"],
        [with_mean("mailassist", ours), with_mean("TF-IDF SVM", theirs)],
    )


def paper_table(everyone: tuple[Mailbox, ...]) -> None:
    cells: dict[tuple[str, str], dict[str, list[str]]] = {}
    for mailbox in everyone:
        meaning, ranker = Meaning(mailbox.embeddings_before(END_OF_TIME)), unseen_ranker(mailbox, everyone)
        for result in paper_results(mailbox.filed, mailbox.paths, meaning, ranker, lambda *_: None):
            row = cells.setdefault((result.set, result.learner), {})
            row.setdefault(mailbox.name, []).append(share(result.accuracy))
    rows = ([", ".join(key), *map(" ".join, row.values())] for key, row in cells.items())
    print_table(["SB, SB+Emb, SBFT, SBFT+Emb", *OWNERS], rows)


def ablation_table(everyone: tuple[Mailbox, ...]) -> None:
    rows = (with_mean(name, figures) for name, figures in ablation_rows(everyone, examples_of))
    print_table(["Replay, top-1 / top-3", *OWNERS, "mean"], rows)


if __name__ == "__main__":
    tables = (replay_table, peers_table, untuned_table, backlog_table, paper_table, ablation_table)
    by_name = {table.__name__.removesuffix("_table"): table for table in tables}
    with mailboxes(Path(sys.argv[1])) as opened:
        for name in sys.argv[2:] or by_name:
            by_name[name](tuple(opened))
