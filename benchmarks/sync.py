"""The first sync from a local Dovecot, against mbsync followed by mu index. Linux only.

    python benchmarks/sync.py DATA_FOLDER [--messages N]

Needs Debian's dovecot-imapd, isync and maildir-utils.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from mailbox import mbox
from pathlib import Path
from typing import NamedTuple

from mailboxes import print_table, unpack

sys.path.insert(0, str(Path(__file__).parents[1]))

from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.mail import message_count
from tests.imap.accounts import Account
from tests.imap.dovecot import PASSWORD, Dovecot
from tests.imap.wire import Wire

# The peer is spared its fsync after each message, which is most of its time on a slow disk.
MBSYNC = """FSync no

IMAPStore far
Host localhost
Port {port}
User {user}
Pass {password}
SSLType IMAPS
CertificateFile {certificate}

MaildirStore near
Path {folder}/
Inbox {folder}/INBOX
SubFolders Verbatim

Channel all
Far :far:
Near :near:
Patterns *
Create Near
Sync Pull
SyncState *
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __add__(self, other):
        return Cost(self[0] + other[0], self[1] + other[1], max(self[2], other[2]))

    def cells(self):
        return [f"{self.seconds:.2f}", f"{self.cpu_seconds:.2f}", f"{self.megabytes:.0f}"]


def resident_megabytes(process: int) -> float:
    """With its children."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        tasks = Path(f"/proc/{process}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(map(resident_megabytes, children))
    return 0


def measure(*command, each_moment=lambda seconds: None) -> Cost:
    started, before, peak = time.perf_counter(), os.times(), 0.0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            each_moment(time.perf_counter() - started)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2 if time.perf_counter() - started > 2 else 0.01)
        seconds, after = time.perf_counter() - started, os.times()
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command[0]} failed: {output.read().decode()}")
    return Cost(seconds, sum(after[2:4]) - sum(before[2:4]), peak)


def fill(dovecot: Dovecot, user: str, mboxes: list[Path], share: float) -> int:
    """The largest mbox is the inbox. Dovecot then reads everything once, so that nobody finds it cold."""
    root, total = dovecot.maildir(user), 0
    for rank, path in enumerate(sorted(mboxes, key=lambda path: -path.stat().st_size)):
        folder = root / f".{path.stem.replace('.', '-')}" if rank else root
        for part in ("cur", "new", "tmp"):
            (folder / part).mkdir(parents=True)
        box = mbox(path)
        for key in box.keys()[: max(round(len(box) * share), 1)]:
            raw, total = box.get_bytes(key), total + 1
            sizes = len(raw), len(raw) + raw.count(b"\n") - raw.count(b"\r\n")
            (folder / "cur" / "{}.M{}.host,S={},W={}:2,".format(10**9 + total, total, *sizes)).write_bytes(
                raw
            )
    subprocess.run(["chown", "-R", dovecot.owner, root.parent], check=True)
    with dovecot.client(user) as client:
        for *_, name in client.list_folders():
            client.select_folder(name)
            client._imap.uid("FETCH", "1:*", "(RFC822.SIZE INTERNALDATE)")
    return total


def peer(dovecot: Dovecot, user: str, scratch: Path, total: int) -> tuple[Cost, Cost, Cost]:
    folder, home, settings = scratch / "maildir", f"--muhome={scratch / 'mu'}", scratch / "mbsyncrc"
    folder.mkdir()
    values = {"port": dovecot.port, "certificate": dovecot.certificate, "password": PASSWORD}
    settings.write_text(MBSYNC.format(user=user, folder=folder, **values))
    measure("mu", "init", home, f"--maildir={folder}")
    fetch, index = ("mbsync", "-q", "-c", settings, "all"), ("mu", "index", "-q", home)
    costs = measure(*fetch), measure(*index), measure(*fetch) + measure(*index)
    assert sum(1 for _ in folder.glob("*/[nc][eu][wr]/*")) == total
    return costs


def ours(dovecot: Dovecot, user: str, scratch: Path, total: int) -> tuple[Cost, Cost, float, int, int]:
    command = (sys.executable, "-m", "mailassist", "--library", scratch / "library")
    useful_after = []
    with Library(scratch / "library") as library:

        def note_when_useful(seconds: float) -> None:
            if not useful_after and (folders := all_folders(library)) and all(f.size for f in folders):
                useful_after.append(seconds)

        account = Account(library, user, dovecot.port, dovecot.certificate)
        first = measure(*command, "sync", each_moment=note_when_useful)
        again = measure(*command, "sync")
        assert library.value("SELECT count(*) FROM locations") == total
        stored = message_count(library)
        with closing(Wire(dovecot)) as wire:  # the same server, with the commands counted
            library.db.execute("UPDATE servers SET settings = json_set(settings, '$.port', ?)", (wire.port,))
            account.sync()
    return first, again, min([*useful_after, first.seconds]), len(wire.commands), stored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, help="use about this many, from every folder alike")
    arguments = parser.parse_args()
    if missing := [program for program in ("mbsync", "mu") if not shutil.which(program)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    # The server's own disk is no part of the comparison.
    in_memory = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 2**30 else None
    with tempfile.TemporaryDirectory() as name, Dovecot("mail_plugins =", in_memory) as dovecot:
        scratch, user = Path(name), dovecot.new_user()
        sets = [unpack(arguments.data, each, scratch) for each in ("enron-inboxes", "internet-mail")]
        mboxes = [path for each in sets for path in sorted(each.rglob("*.mbox"))]
        share = (
            min(arguments.messages / sum(len(mbox(path)) for path in mboxes), 1) if arguments.messages else 1
        )
        total = fill(dovecot, user, mboxes, share)
        first, again, useful_after, commands, stored = ours(dovecot, user, scratch, total)
        fetch, index, peer_again = peer(dovecot, user, scratch, total)
        print_table(
            [f"{total:,} messages in {len(mboxes)} folders", "Seconds", "CPU seconds", "Peak MB"],
            [
                ["First sync: mailassist", *first.cells()],
                ["First sync: mbsync", *fetch.cells()],
                ["First sync: mbsync, then mu index", *(fetch + index).cells()],
                ["Nothing new: mailassist", *again.cells()],
                ["Nothing new: mbsync, then mu index", *peer_again.cells()],
            ],
        )
        print_table(
            ["mailassist", ""],
            [
                ["First sync, times as fast as the peer", f"{(fetch + index).seconds / first.seconds:.1f}"],
                ["Seconds until every folder's newest mail is in", f"{useful_after:.1f}"],
                ["Commands sent when nothing is new", commands],
                ["Distinct messages stored", f"{stored:,}"],
            ],
        )


if __name__ == "__main__":
    main()
