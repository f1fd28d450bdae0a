"""`mailassist import` beside `mu index`, as whole processes on the same Maildir. Needs Linux and mu.

python benchmarks/importing.py DATA_FOLDER                             5,000 and 47,000 messages
python benchmarks/importing.py DATA_FOLDER --messages 47000 470000 --alone
python benchmarks/importing.py DATA_FOLDER --gigabytes 5               one large mbox
"""

import argparse
import base64
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mailboxes import print_table
from varied_mail import write_mailbox

HEADER = [
    "Messages",
    "Work",
    "Seconds",
    "CPU seconds",
    "Peak MB, all processes",
    "On disk / mail",
    "Against mu",
]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str

    def cells(self) -> list[str]:
        return [f"{self.seconds:.2f}", f"{self.cpu_seconds:.1f}", f"{self.peak_bytes / 1e6:.0f}"]


def run(*command: object) -> Run:
    """Memory is the sum of each process's own peak, so an upper bound."""
    peaks: dict[int, int] = {}

    def watch(pid: int) -> None:
        with suppress(OSError, TypeError):
            peaks[pid] = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                for child in children.read_text().split():
                    watch(int(child))

    def keep_watching() -> None:
        while not ended.wait(0.1):
            watch(process.pid)

    os.sync()  # or it would pay for writing out its input
    ended, before, started = threading.Event(), os.times(), time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        threading.Thread(target=keep_watching).start()
        output = process.communicate()[0]
    seconds, after = time.perf_counter() - started, os.times()
    ended.set()
    assert process.returncode == 0, command
    return Run(seconds, sum(after[2:4]) - sum(before[2:4]), sum(peaks.values()), output)


def command_for(library: Path) -> list[object]:
    return [sys.executable, "-m", "mailassist", "--library", library]


def ours(library: Path, *arguments: object) -> Run:
    return run(*command_for(library), *arguments, "--json")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def measure(mboxes: Path, scratch: Path, with_peer: bool) -> list[list[object]]:
    library, maildir, index = scratch / "library", scratch / "Maildir", scratch / "mu"
    first = ours(library, "import", mboxes)
    report, mail_bytes = json.loads(first.output), size_of(mboxes)
    assert report["added"] and not report["unreadable"], report
    rows = [["Import mbox files", *first.cells(), f"{size_of(library) / mail_bytes:.2f}", ""]]
    rows.append(["Refresh, nothing changed", *ours(library, "refresh").cells(), "", ""])
    if with_peer:
        rows.append(
            ["Export a Maildir", *ours(library, "export", maildir, "--format", "maildir").cells(), "", ""]
        )
        for mbox in mboxes.iterdir():
            mbox.touch()
        rows.append(["Refresh, every file changed", *ours(library, "refresh").cells(), "", ""])
        shutil.rmtree(library)
        run("mu", "init", "--muhome", index, "--maildir", maildir)
        peer, again = run("mu", "index", "--muhome", index, "--quiet"), ours(library, "import", maildir)
        assert json.loads(again.output)["added"] == report["added"]
        assert re.search(rf"store\W+{report['added']}\b", run("mu", "info", "--muhome", index).output)
        rows.append(["`mu index` of that Maildir", *peer.cells(), f"{size_of(index) / mail_bytes:.2f}", ""])
        rows.append(["Import that Maildir", *again.cells(), "", f"{peer.seconds / again.seconds:.1f}x"])
    return [[f"{report['added']:,} ({mail_bytes / 1e6:,.0f} MB)", *row] for row in rows]


def write_large_mbox(gigabytes: float, target: Path) -> Path:
    """As in a Takeout download, attachments make up most of it, and a few are as large as servers allow."""
    chance = random.Random(0)
    noise = base64.encodebytes(chance.randbytes(25_000_000))
    words = [chance.randbytes(4).hex() for _ in range(50_000)]
    target.mkdir()
    with (target / "All.mbox").open("wb") as file:
        while (number := file.tell()) < gigabytes * 1e9:
            lines = chance.choices([0, 3_000, 40_000, 430_000], [900, 90, 9, 1])[0]
            file.write(
                f"From - Thu Jan  1 00:00:00 2004\nFrom: p{number % 999}@example.org\nSubject: {number}\n"
                "Content-Type: multipart/mixed; boundary=b\n\n"
                f"--b\n\n{' '.join(chance.choices(words, k=200))}\n"
                "--b\nContent-Type: application/pdf\nContent-Transfer-Encoding: base64\n\n".encode()
            )
            file.writelines([noise[: 77 * lines], b"--b--\n\n"])
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, nargs="+", default=[5_000, 47_000])
    parser.add_argument("--alone", action="store_true", help="leave mu out")
    parser.add_argument("--gigabytes", type=float)
    options, rows = parser.parse_args(), []
    for count in [0] if options.gigabytes else options.messages:
        with tempfile.TemporaryDirectory() as scratch:
            mail = Path(scratch, "mail")
            write_mailbox(options.data, count, mail) if count else write_large_mbox(options.gigabytes, mail)
            rows += measure(mail, Path(scratch), with_peer=bool(count) and not options.alone)
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
