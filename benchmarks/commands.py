"""Training and suggesting beside their peers, every other command, and a cold start. Linux only.

usage: python benchmarks/commands.py DATA_FOLDER [MESSAGES ...]
"""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from importing import Run, command_for, ours, run
from mailboxes import print_table
from varied_mail import write_mailbox

from mailassist.parallel import collect_seldom
from mailassist.services.filing import file_messages, undo
from mailassist.services.folders import inboxes
from mailassist.services.suggestions import Suggester
from mailassist.store.lessons import digests
from mailassist.store.library import Library
from mailassist.store.mail import ids_in_folder

SIZES = (5_000, 47_000, 470_000)
PEER_LIMIT = 100_000  # messages; past it the peer needs most of an hour
RELEASE = "2379186"
PEER = Path(__file__).with_name("training_peer.py")


def seconds(work: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def cell(result: Run) -> str:
    return f"{result.seconds:.2f} s, {result.peak_bytes / 1e6:,.0f} MB"


def whole_processes(library: Path, mail: Path, model: Path | None) -> dict[str, str]:
    cells = {"`import`": cell(ours(library, "import", mail))}
    for command in ("train", "suggest"):
        result = ours(library, command)
        cells[f"`{command}`"] = cell(result)
        if model:
            peer = run(sys.executable, PEER, command, library, model)
            cells[f"Its peer ({command})"] = f"{cell(peer)}: {peer.seconds / result.seconds:.1f}x"
    message = json.loads(result.output.partition("\n")[0])["id"]
    for arguments in (
        ["list", "--folder", "Inbox"],
        ["list"],
        ["list", "--folder", "Inbox", "--full"],
        ["search", "meeting tomorrow"],
        ["folders"],
        ["file", message, "--to", "Folder 0"],
        ["undo"],
        ["evaluate", "--newest", 1000],
        ["suggest", "--misfiled"],
        ["file", "--sure"],
        ["undo"],
        ["senders"],
        ["propose"],
    ):
        name = " ".join(map(str, ["file"] if "--to" in arguments else arguments))
        cells.setdefault(f"`{name}`", cell(ours(library, *arguments)))
    return cells | {"`list`, first line": f"{first_line(library):.2f} s"}


def first_line(library: Path) -> float:
    command = [*command_for(library), "list", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        taken = seconds(process.stdout.readline)
        process.kill()
    return taken


def whole_library(library: Path) -> dict[str, str]:
    """These read or rewrite every message, and the last leaves nothing."""
    cells = {f"`{command}`": cell(ours(library, command)) for command in ("tags", "repair")}
    removal = run(*command_for(library), "account", "remove", "Local", "--yes")
    return cells | {"`account remove`": cell(removal)}


def maildir_account(library: Path, scratch: Path) -> dict[str, str]:
    maildir, synced = scratch / "Maildir", scratch / "synced"
    cells = {"`export`": cell(ours(library, "export", maildir, "--format", "maildir"))}
    run(*command_for(synced), "account", "add", "Files", "--maildir", maildir)
    for name in ("the first", "nothing new"):
        cells[f"`sync` of a Maildir, {name}"] = cell(ours(synced, "sync"))
    for folder in (maildir, synced):
        shutil.rmtree(folder)
    return cells


def upgrade(mail: Path, scratch: Path) -> dict[str, str]:
    """Has the release, from this repository's history, store the mail."""
    release, library = scratch / "release", scratch / "old"
    release.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
    command = [*command_for(library), "import", mail, "--json"]
    subprocess.run(command, cwd=release, check=True, stdout=subprocess.DEVNULL)
    cells = {"The upgrade from format 3": cell(ours(library, "folders"))}
    assert (library / "library-format-3.backup").exists()
    shutil.rmtree(library)
    return cells


def once_loaded(library: Library, model: Path | None) -> dict[str, str]:
    backlog, suggester = ids_in_folder(library, inboxes(library)[0].id), Suggester(library)
    suggester.suggest(backlog[:1])
    # The peer gives no reasons. This comes first, so that nothing about these words is remembered yet.
    taken = seconds(lambda: suggester.suggest(backlog, with_reasons=False))
    cells = {"The backlog, models loaded": f"{taken:.2f} s"}
    cells["Again, with reasons"] = f"{seconds(suggester.suggest, backlog):.2f} s"
    if model:
        peer = pickle.loads(model.read_bytes()).without_vectors()
        theirs = seconds(lambda: peer.rank([digest for _, digest in digests(library, backlog)]))
        cells["Its peer (models loaded)"] = f"{theirs:.2f} s: {theirs / taken:.2f}x"
    suggesting, learning = [], []
    for message, following in pairwise(backlog[:301]):
        suggesting.append(seconds(suggester.suggest, [message]))
        file_messages(library, [(message, suggester.suggest([message])[message].suggestions[0].folder)])
        learning.append(seconds(suggester.suggest, [following]) - seconds(suggester.suggest, [following]))
    for _ in suggesting:
        undo(library)
    for name, times in (("Suggest for one message", suggesting), ("Learn one filing", learning)):
        cells[f"{name} (p95)"] = f"{np.percentile(times, 95) * 1000:.1f} ms"
    return cells


def start_up() -> None:
    def timed(*arguments: str, **settings: str) -> str:
        unset = [f"--unset={name}" for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")]
        environment = ["env", *unset, *(f"{name}={value}" for name, value in settings.items())]
        return f"{run(*environment, sys.executable, '-m', 'mailassist', *arguments).seconds:.2f}"

    with tempfile.TemporaryDirectory() as kernels:
        rows = [
            [f"`--demo`, {when}", timed("--demo", NUMBA_CACHE_DIR=kernels)] for when in ("first run", "again")
        ]
    timed("--demo")  # so that no later row pays for compiling
    print_table(["Start-up", "Seconds"], [*rows, ["`--help`", min(timed("--help") for _ in range(5))]])


def main() -> None:
    collect_seldom()  # The product does, and the peer gains by it too.
    sizes, columns = [int(each) for each in sys.argv[2:]] or SIZES, []
    start_up()
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            mail = write_mailbox(Path(sys.argv[1]), size, Path(scratch, "mail"))
            folder, model = Path(scratch, "library"), Path(scratch, "peer") if size <= PEER_LIMIT else None
            cells = whole_processes(folder, mail, model)
            with Library(folder) as library:
                cells |= once_loaded(library, model)
            cells |= maildir_account(folder, Path(scratch)) | whole_library(folder)
            columns.append(cells | upgrade(mail, Path(scratch)))
    names = dict.fromkeys(name for column in columns for name in column)
    print_table(
        ["Messages", *(f"{size:,}" for size in sizes)], ([n, *(c.get(n, "") for c in columns)] for n in names)
    )


if __name__ == "__main__":
    main()
