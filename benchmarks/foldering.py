"""Scores folder suggestions. Each of the four mailboxes is scored with a ranker fitted on the other three.

usage: python benchmarks/foldering.py DATA_FOLDER [TABLE ...]
The tables are replay, peers, backlog, habits, untuned, paper and ablation.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import filing_peers
import numpy as np
from ablation import ablation_rows
from fit_ranker import fit
from habits import HABITS, tally
from mailboxes import OWNERS, UNTUNED, Mailbox, labelled_mailbox, mailboxes, print_table, share
from ranker_examples import Examples, examples

from mailassist.foldering.ranker import Ranker
from mailassist.foldering.signals import Pool
from mailassist.papers.user_embeddings import paper_results
from mailassist.records import Action
from mailassist.services.insights import END_OF_TIME, score

PEERS = {
    "TF-IDF ridge, learning after each message": filing_peers.ridge,
    "Sender's last folder": filing_peers.senders_last_folder,
    "Online naive Bayes": filing_peers.naive_bayes,
    "TF-IDF SVM, refitted every 100": filing_peers.svm,
}
Everyone = tuple[Mailbox, ...]

examples_of = cache(examples)


@cache
def unseen_ranker(mailbox: Mailbox, everyone: Everyone) -> Ranker:
    if mailbox.name not in OWNERS:
        return Ranker.shipped()
    return fit(Examples.joined([examples_of(other) for other in everyone if other is not mailbox]))


def with_mean(name: str, figures: Sequence[Sequence[float]]) -> list[str]:
    return [name, *(" / ".join(map(share, each)) for each in [*figures, np.mean(figures, axis=0)])]


def top1_top3(rankings: Sequence[Sequence[int]], folders: Sequence[list[int]]) -> list[float]:
    pairs = list(zip(rankings, folders, strict=True))
    return [
        np.mean([bool(set(ranked[:places]) & set(right)) for ranked, right in pairs]) for places in (1, 3)
    ]


def replay_table(everyone: Everyone) -> None:
    known, whole = [], []
    for mailbox in everyone:
        ranker = unseen_ranker(mailbox, everyone)
        scored = [each for each in mailbox.replay(mailbox.filed, ranker) if not each.is_first]
        known.append(top1_top3([each.ranked for each in scored], [each.folders for each in scored]))
        whole.append(score(mailbox.replay(mailbox.dealt_with, ranker), mailbox.paths))
    rows = [
        with_mean("Top-1 / top-3", known),
        with_mean("Every miss: top-1 / top-3", [(each.top1, each.top3) for each in whole]),
        with_mean(
            "Shown as sure / right when sure",
            [(each.sure_share, each.sure_right or np.nan) for each in whole],
        ),
        with_mean("Calibration error", [(each.calibration_error,) for each in whole]),
    ]
    print_table(["Replay", *(each.name for each in everyone), "mean"], rows)


def peer_figures(mailbox: Mailbox, peer: Callable) -> list[float]:
    rankings, scored = list(peer(mailbox.filed)), mailbox.scored_positions()
    return top1_top3([rankings[each] for each in scored], [mailbox.filed[each].folders for each in scored])


def peers_table(everyone: Everyone) -> None:
    rows = (with_mean(name, [peer_figures(each, peer) for each in everyone]) for name, peer in PEERS.items())
    print_table(["Replay, top-1 / top-3", *(each.name for each in everyone), "mean"], rows)


def backlog_table(everyone: Everyone) -> None:
    ours, theirs = [], []
    for mailbox in everyone:
        counts = tally(mailbox, HABITS["Files everything"], unseen_ranker(mailbox, everyone))
        ours.append([counts[places] / counts["has_folder"] for places in ("first", "among_three")])
        cut = len(mailbox.filed) * 4 // 5
        used = {each.folders[0] for each in mailbox.filed[:cut]}
        new = [each for each in mailbox.filed[cut:] if each.folders[0] in used]
        rankings = filing_peers.BatchSvm(mailbox.filed[:cut]).rank([each.digest for each in new])
        theirs.append(top1_top3(rankings, [each.folders for each in new]))
    rows = [with_mean("mailassist", ours), with_mean("TF-IDF SVM", theirs)]
    print_table(["Backlog, top-1 / top-3", *(each.name for each in everyone), "mean"], rows)


def habits_table(everyone: Everyone) -> None:
    # Nearly all of williams-w3's newest mail is in one folder, which would flatter the figures.
    chosen, rows = [each for each in everyone if each.name != "williams-w3"], []
    for name, habit in HABITS.items():
        counts = sum((tally(each, habit, unseen_ranker(each, everyone)) for each in chosen), Counter())
        right, trashed = counts["sure_and_right"], counts["rightly_trashed"]
        figures = [right / max(counts["sure"], 1), right / counts["has_folder"]]
        if habit.rest_goes_to is Pool.TRASH:
            figures += [trashed / max(counts["trashed"], 1), trashed / counts["unwanted"]]
        rows.append([name, f"{right} of {counts['sure']}", " / ".join(map(share, figures))])
    print_table(["The owner", "Sure and right", "Right / coverage (/ trash right / found)"], rows)


def untuned_table(_: object) -> None:
    """Uses the shipped ranker, on mail that had no part in choosing the design."""
    with mailboxes(Path(sys.argv[1]), UNTUNED) as others, labelled_mailbox(Path(sys.argv[1])) as labelled:
        for table in (replay_table, peers_table):
            table((*others, labelled))
        habits_table(tuple(others))
        for mailbox in others:
            bins = [folder for folder, pool in mailbox.offer.pools.items() if pool is Pool.TRASH]
            outcomes = mailbox.replay(mailbox.dealt_with, Ranker.shipped())
            trashed = [each.folders[0] in bins for each in outcomes if each.verdict.action is Action.TRASH]
            if deleted := sum(each.folders[0] in bins for each in outcomes):
                print(f"\n{mailbox.name}: {sum(trashed)} of {len(trashed)} trashed rightly, of {deleted}")


def paper_table(everyone: Everyone) -> None:
    cells: dict[tuple[str, str], dict[str, list[str]]] = {}
    for mailbox in everyone:
        meaning, ranker = mailbox.meaning_before(END_OF_TIME), unseen_ranker(mailbox, everyone)
        for result in paper_results(mailbox.filed, mailbox.paths, meaning, ranker, lambda *_: None):
            row = cells.setdefault((result.set, result.learner), {})
            row.setdefault(mailbox.name, []).append(share(result.accuracy))
    rows = ([", ".join(key), *map(" ".join, row.values())] for key, row in cells.items())
    print_table(["SB, SB+Emb, SBFT, SBFT+Emb", *OWNERS], rows)


def ablation_table(everyone: Everyone) -> None:
    with mailboxes(Path(sys.argv[1]), ["de-10kgnad"]) as (news,):
        rows = ([name, *map(share, figures)] for name, *figures in ablation_rows(everyone, news, examples_of))
        print_table(["Top-1", "Replay", "Three examples", "Three examples, German news"], rows)


if __name__ == "__main__":
    tables = (
        replay_table,
        peers_table,
        backlog_table,
        habits_table,
        untuned_table,
        paper_table,
        ablation_table,
    )
    by_name = {table.__name__.removesuffix("_table"): table for table in tables}
    with mailboxes(Path(sys.argv[1])) as opened:
        for name in sys.argv[2:] or by_name:
            by_name[name](tuple(opened))
