"""What the benchmarks share: the public mailboxes as libraries, and Markdown tables."""

import gzip
import json
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from mailassist.foldering.meaning import Meaning
from mailassist.foldering.ranker import Ranker
from mailassist.foldering.replay import WARM_UP, Outcome, replay, trainings
from mailassist.mail.digest import Lesson
from mailassist.services.importing import find_mail, import_mail
from mailassist.services.insights import dealt_with, meaning_before
from mailassist.services.learning import offer_for
from mailassist.store.folders import all_folders
from mailassist.store.lessons import lessons
from mailassist.store.library import Library

# As in the product, which arranges this before numpy is imported.
threadpool_limits(1, "blas")

OWNERS = ("beck-s", "farmer-d", "lokay-m", "williams-w3")
UNTUNED = ("taylor-m", "kean-s", "arnold-j")  # These had no part in any design or setting.
ACCOUNT = 1


class Mailbox:
    def __init__(self, name: str, library: Library) -> None:
        self.name, self.library = name, library
        # What was passed over, trashed or archived is in `dealt_with` too.
        decided = dealt_with(library, ACCOUNT)
        self.dealt_with = list(lessons(library, decided))
        self.filed = [lesson for lesson, each in zip(self.dealt_with, decided, strict=True) if each.is_filed]
        self.offer = offer_for(all_folders(library), ACCOUNT)
        self.paths = self.offer.paths
        self._meanings: dict[int | None, Meaning] = {}

    def scored_positions(self) -> list[int]:
        first_use = {f: p for p, each in reversed(list(enumerate(self.filed))) for f in each.folders}
        return [
            p
            for p, each in enumerate(self.filed)
            if p >= WARM_UP and min(map(first_use.get, each.folders)) < p
        ]

    def trainings(self) -> list[int]:
        return trainings(len(self.filed))

    def meaning_before(self, date: int | None) -> Meaning:
        if date not in self._meanings:
            self._meanings[date] = meaning_before(self.library, date)
        return self._meanings[date]

    def replay(self, mail: list[Lesson], ranker: Ranker) -> list[Outcome]:
        return list(
            replay(lambda start, stop: mail[start:stop], len(mail), self.offer, self.meaning_before, ranker)
        )


def unpack(data: Path, name: str, scratch: Path) -> Path:
    with tarfile.open(data / "mail" / f"{name}.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    return scratch / name


@contextmanager
def mailboxes(data: Path, owners: Sequence[str] = OWNERS) -> Iterator[list[Mailbox]]:
    with tempfile.TemporaryDirectory() as scratch:
        libraries = {owner: Library(Path(scratch, "libraries", owner)) for owner in owners}
        for owner, library in libraries.items():
            import_mail(library, find_mail([unpack(data, owner, Path(scratch))]))
        yield [Mailbox(owner, library) for owner, library in libraries.items()]
        for library in libraries.values():
            library.close()


@contextmanager
def labelled_mailbox(data: Path) -> Iterator[Mailbox]:
    """UC Berkeley's labelled Enron mail, filed by each message's main topic or else its genre."""
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        with gzip.open(data / "keywords" / "enron_berkeley_categories.jsonl.gz") as lines:
            for record in map(json.loads, lines):
                labels = [
                    (kind, votes, -number) for kind, number, votes in record["categories"] if kind in (1, 3)
                ]
                kind, _, number = max(labels)
                path = Path(scratch, "mail", f"label{kind}x{-number}", f"{record['id']}.eml")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(record["raw"], encoding="utf-8")
        import_mail(library, find_mail([Path(scratch, "mail")]))
        yield Mailbox("Berkeley", library)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def share(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")
