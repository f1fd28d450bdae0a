"""Syncs with a Maildir, directly and through Dovecot, at two sizes. Linux only.

    python benchmarks/sync_changes.py DATA_FOLDER [--messages N] [--folders N]

It times a first sync, a sync with nothing new, a large filing, and following a renamed parent folder.
Needs Debian's dovecot-imapd.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from mailbox import mbox
from pathlib import Path

from mailboxes import print_table, unpack
from sync import Account, Dovecot, Library, fill

from mailassist.services import filing
from mailassist.services.folders import create_folder
from mailassist.store.mail import all_ids
from tests.imap.test_maildir import MaildirAccount, make
from tests.mailboxes import mail


def timed(work: Callable[[], object]) -> list[str]:
    started, before = time.perf_counter(), os.times()
    work()
    return [f"{time.perf_counter() - started:.2f}", f"{sum(os.times()[:4]) - sum(before[:4]):.2f}"]


def connect(kind: str, library: Library, dovecot: Dovecot, user: str) -> Account:
    if kind == "Maildir":
        return MaildirAccount(library, dovecot.maildir(user))
    return Account(library, user, dovecot.port, dovecot.certificate)


def with_mail(
    kind: str, dovecot: Dovecot, scratch: Path, mboxes: list[Path], share: float
) -> Iterator[list[str]]:
    user = dovecot.new_user()
    total = fill(dovecot, user, mboxes, share)
    with Library(scratch / user) as library:
        account = connect(kind, library, dovecot, user)
        yield [kind, f"First sync of {total:,} messages", *timed(account.sync)]
        yield [kind, "Nothing new", *timed(account.sync)]
        ids, target = (
            all_ids(library),
            create_folder(library, account.id, "New"),
        )
        filing.file_messages(library, [(message, target.id) for message in ids])
        yield [kind, f"Sending {len(ids):,} moves", *timed(account.sync)]


def with_folders(kind: str, dovecot: Dovecot, scratch: Path, count: int) -> list[str]:
    user = dovecot.new_user()
    root = make(dovecot.maildir(user))
    for number in range(count):
        (make(root / f".Old.{number}") / "cur" / f"{number}.host:2,S").write_bytes(mail())
    subprocess.run(["chown", "-R", dovecot.owner, root.parent], check=True)
    with Library(scratch / user) as library:
        account = connect(kind, library, dovecot, user)
        account.sync()
        below = "SELECT id FROM folders WHERE path LIKE ? ORDER BY id"
        before = library.column(below, "Old/%")
        for old in list(root.glob(".Old.*")):
            old.rename(old.with_name(old.name.replace("Old", "New")))
        cost = timed(account.sync)
        assert library.column(below, "New/%") == before
    return [kind, f"Following a rename of {count:,} folders", *cost]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=40_000)
    parser.add_argument("--folders", type=int, default=3000)
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name, Dovecot("mail_plugins =") as dovecot:
        scratch = Path(name)
        mboxes = sorted(unpack(arguments.data, "enron-inboxes", scratch).rglob("*.mbox"))
        share = min(arguments.messages / sum(len(mbox(path)) for path in mboxes), 1)
        for kind in ("Maildir", "IMAP"):
            for part in (10, 1):
                rows += with_mail(kind, dovecot, scratch, mboxes, share / part)
                rows.append(with_folders(kind, dovecot, scratch, arguments.folders // part))
    print_table(["Account", "Step", "Seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
