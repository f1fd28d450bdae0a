"""Runs every speed benchmark, each beside its peer. Linux only; takes over an hour.

usage: python benchmarks/speed.py DATA_FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from importing import ours
from varied_mail import write_mailbox


def run(name: str, argument: Path) -> None:
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), argument], check=True)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    for benchmark in ("embeddings", "skipgram", "importing", "commands", "sync", "sync_changes", "tags"):
        run(benchmark, data)
    for size in (5_000, 470_000):
        with tempfile.TemporaryDirectory() as scratch:
            ours(Path(scratch, "library"), "import", write_mailbox(data, size, Path(scratch, "mail")))
            run("window", Path(scratch, "library"))
