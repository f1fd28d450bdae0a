"""Scores proposed folders against the owners' real ones and by their names, and times them.

usage: python benchmarks/proposals.py DATA_FOLDER
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mailboxes import ACCOUNT, OWNERS, print_table, share, unpack
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score

from mailassist.services.filing import file_messages
from mailassist.services.folders import create_folder, set_excluded, suggestible
from mailassist.services.importing import find_mail, import_mail
from mailassist.services.proposals import propose
from mailassist.store.folders import all_folders
from mailassist.store.lessons import digests
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, summaries

VERDICTS = Path(__file__).parent / "tag_labels" / "folder-names.txt"
INBOXES = ("bass-e", "dasovich-j", "lay-k", "nemec-g", "shackleton-s")


@contextmanager
def pile_of(mail: Path) -> Iterator[tuple[Library, int, dict[int, int]]]:
    """Gives a library with all of this mail in one folder, that folder, and where each message was."""
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch)) as library:
        import_mail(library, find_mail([mail]))
        truth = {each.id: each.folders[0] for each in summaries(library, all_ids(library))}
        set_excluded(library, suggestible(all_folders(library)), True)  # or they would be offered
        pile = create_folder(library, ACCOUNT, "Unsorted").id
        file_messages(library, [(message, pile) for message in truth])
        yield library, pile, truth


def agreement(mail: Path) -> list[object]:
    with pile_of(mail) as (library, pile, truth):
        proposals = propose(library, pile)
        texts = {message: digest.text for message, digest in digests(library, list(truth))}
    ours = {message: each.name for each in proposals for message in each.messages}
    features = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english").fit_transform(
        texts.values()
    )
    peer = KMeans(len(proposals), n_init=3, random_state=0).fit_predict(features)
    real = [truth[message] for message in texts]
    scores = [
        len(ours) / len(truth),
        adjusted_mutual_info_score([truth[message] for message in ours], list(ours.values())),
        adjusted_mutual_info_score(real, [ours.get(message, "") for message in texts]),
        adjusted_mutual_info_score(real, peer),
    ]
    return [mail.name, len(proposals), *map(share, scores)]


def names(mail: Path) -> list[object]:
    """Counts a name without a verdict as refused."""
    rows = [line.split(" | ") for line in VERDICTS.read_text(encoding="utf-8").splitlines()[1:]]
    verdicts = {name: verdict for pile, name, verdict in rows if pile == mail.stem}
    with pile_of(mail) as (library, pile, _):
        found = [each.name for each in propose(library, pile)]
    accepted = sum(verdicts.get(name) == "yes" for name in found)
    return [mail.stem, len(found), accepted, ", ".join(name for name in found if name not in verdicts)]


def timing(mail: Path) -> list[object]:
    with pile_of(mail) as (library, pile, truth):
        started = time.perf_counter()
        propose(library, pile)
        return [f"{len(truth):,}", f"{time.perf_counter() - started:.1f}"]


def main(data: Path, scratch: Path) -> None:
    print_table(
        ["Pile", "Proposals", "Mail placed", "Agreement on that mail", "On all", "k-means on all"],
        [agreement(unpack(data, name, scratch)) for name in ("lists-2021", *OWNERS)],
    )
    inboxes = unpack(data, "enron-inboxes", scratch)
    fresh = [inboxes / f"{name}.mbox" for name in INBOXES]
    print_table(["Pile", "Names", "Accepted", "Unjudged"], map(names, fresh))
    print_table(["Messages", "Seconds"], map(timing, (scratch / "farmer-d", inboxes)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
