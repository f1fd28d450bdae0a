"""The real window on a large library: launch, each action, stalls during background work, memory. Linux only.

    python benchmarks/window.py LIBRARY_FOLDER

It works on a copy, which it first trains and tags if that is due. The sync row needs dovecot-imapd.
With no display, the window is painted off screen.
"""

import argparse
import json
import mailbox
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from mailboxes import print_table
from sync import Account, Dovecot, fill

from mailassist.services.tags import update_tags
from mailassist.services.training import is_stale, train
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, message_count, original

LAUNCHES = 3
NEW_MESSAGES = 30_000


def drive(scene: str, *arguments: Path, **variables: str) -> dict:
    """In a process of its own, so that launch time and memory are the window's alone."""
    command = [
        sys.executable,
        Path(__file__).with_name("window_scenes.py"),
        str(time.time()),
        scene,
        *arguments,
    ]
    platform = (
        {}
        if os.environ.get("DISPLAY")
        else {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    )
    return json.loads(
        subprocess.run(
            command, env=platform | dict(os.environ) | variables, stdout=subprocess.PIPE, check=True
        ).stdout
    )


def write_mbox(library: Library, path: Path) -> Path:
    box = mailbox.mbox(path)
    for message in all_ids(library)[:NEW_MESSAGES]:
        box.add(original(library, message))
    box.close()
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(parser.parse_args().library, Path(scratch, "library"))
        with Library(folder) as library:
            count = message_count(library)
            if is_stale(library):
                train(library)
            update_tags(library)
            mbox = write_mbox(library, Path(scratch, "Inbox.mbox"))
        launches = [drive("launch", folder) for _ in range(LAUNCHES)]
        fresh = drive("sample", Path(scratch, "unused"), NUMBA_CACHE_DIR=str(Path(scratch, "kernels")))
        actions, pages, idle = (drive(scene, folder) for scene in ("actions", "pages", "idle"))
        busy = {"Training": drive("training", folder), "Import": drive("importing", folder, mbox)}
        if shutil.which("dovecot"):
            with Dovecot("mail_plugins =") as dovecot:
                user = dovecot.new_user()
                fill(dovecot, user, [mbox], 1)
                with Library(folder) as library:
                    Account(library, user, dovecot.port, dovecot.certificate)
                busy["Sync"] = drive("syncing", folder)

    print_table(
        [f"Launch on {count:,} messages, median of {LAUNCHES}", "Seconds"],
        [
            [name, f"{np.median([each['times'][name] for each in launches]):.2f}"]
            for name in launches[0]["times"]
        ],
    )
    print_table(
        ["A fresh install", "Seconds"], [[name, f"{seconds:.1f}"] for name, seconds in fresh["times"].items()]
    )
    print_table(
        ["From the key or click until painted", "Runs", "Median ms", "p95 ms"],
        [
            [name, len(each), *np.percentile(each, [50, 95]).round().astype(int)]
            for name, each in actions["times"].items()
        ],
    )
    print_table(
        ["Page, from a cold start", "Seconds"],
        [[name, f"{ms / 1000:.2f}"] for name, (ms,) in pages["times"].items()],
    )
    print_table(
        ["Resident memory", "Window MB", "Children MB", "In all MB"],
        [[name, *map(round, (*each, sum(each)))] for name, each in idle["times"].items()],
    )
    print_table(
        ["While reading and filing during", "Seconds", "Longest stall ms", "Filing p95 ms"],
        [[name, *(round(value) for value in each["times"].values())] for name, each in busy.items()],
    )
    print_table(
        ["Peak memory", "Window MB", "With its model process MB"],
        [[name, *map(round, each["megabytes"])] for name, each in ({"Actions": actions} | busy).items()],
    )


if __name__ == "__main__":
    main()
