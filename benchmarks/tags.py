"""Scores the default tags and the paper's on held-out messages, and times keywords and tags.

usage: python benchmarks/tags.py DATA_FOLDER [--pool FILE]
"""

import random
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np
from mailboxes import OWNERS, print_table, share, unpack
from tag_messages import Corpora, Labelled, without_parents

from mailassist.papers import hypernyms
from mailassist.services.importing import find_mail, import_mail
from mailassist.services.tags import update_tags
from mailassist.store.library import Library
from mailassist.tagging.keywords import keywords
from mailassist.tagging.tagger import read_messages
from mailassist.tagging.words import Rarity

Offers = list[list[str]]  # each message's tags


def default_tags(message: Labelled) -> list[str]:
    return list(read_messages([(message.subject, message.body)])[0].tags)


def paper_tags(messages: Sequence[Labelled], rarities: dict[str, Rarity]) -> Offers:
    tagger = hypernyms.PaperTagger(hypernyms.load_model())
    return [[tag.word for tag in tagger.tags(m.subject, m.body, rarities[m.mailbox])] for m in messages]


def scores(messages: Sequence[Labelled], offers: Offers, corpus: str | None = None) -> list[object]:
    """Counts a tag without a verdict as unfit."""
    pairs = [
        (each, tags) for each, tags in zip(messages, offers, strict=True) if corpus in (None, each.corpus)
    ]
    fitting = np.array([len(each.fit.intersection(tags)) for each, tags in pairs])
    shown = sum(len(tags) for _, tags in pairs)
    unjudged = sum(len(set(tags) - each.fit - each.unfit) for each, tags in pairs)
    shares = ((fitting >= 2).mean(), (fitting >= 1).mean(), fitting.sum() / shown)
    return [len(pairs), *map(share, shares), f"{shown / len(pairs):.1f}", unjudged]


def write_pool(path: Path, messages: Sequence[Labelled], methods: dict[str, Offers]) -> None:
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for message, *offers in zip(messages, *methods.values(), strict=True):
            if tags := sorted(set().union(*offers) - message.fit - message.unfit):
                chance.shuffle(tags)
                print(message.key, ", ".join(tags), sep=" | ", file=file)


def milliseconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def print_timings(data: Path, messages: Sequence[Labelled], rarities: dict[str, Rarity]) -> None:
    def describe() -> None:
        for each in messages:
            keywords(each.subject, each.body, rarities[each.mailbox])
            default_tags(each)

    rows = [["Keywords and tags, one message at a time", milliseconds(describe) / len(messages)]]
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        paths = [unpack(data, name, Path(scratch)) for name in ("internet-mail", *OWNERS)]
        count = import_mail(library, find_mail(paths)).added
        whole = milliseconds(lambda: update_tags(library), repeats=1)
    rows.append([f"Tagging a library of {count:,} messages", whole / count])
    print_table(["Work", "ms a message"], [[work, f"{each:.2f}"] for work, each in rows])


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--pool", type=click.Path(path_type=Path), help="Only write the unjudged tags, shuffled.")
def main(data: Path, pool: Path | None) -> None:
    corpora = Corpora(data)
    messages = corpora.held_out()
    rarities = {name: corpora.rarity(name) for name in {each.mailbox for each in messages}}
    default = [without_parents(default_tags(each)) for each in messages]
    methods = {
        "Default, parents not counted": default,
        "The paper's pipeline": paper_tags(messages, rarities),
    }
    if pool:
        write_pool(pool, messages, methods)
        return
    rows = [[name, *scores(messages, offers)] for name, offers in methods.items()]
    rows[1:1] = [
        [f"Default: {corpus}", *scores(messages, default, corpus)]
        for corpus in dict.fromkeys(each.corpus for each in messages)
    ]
    header = ["Tags", "Messages", "Two fit", "One fits", "Shown tags that fit", "Tags a message", "Unjudged"]
    print_table(header, rows)
    print_timings(data, messages, rarities)


if __name__ == "__main__":
    main()
