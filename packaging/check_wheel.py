"""Builds the sdist, and the wheel from it, and checks that the wheel holds just what the repository does."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = {"mailassist": "mailassist", "models": "mailassist_models", "resources": "mailassist_resources"}


def main() -> None:
    tracked = subprocess.check_output(["git", "ls-files", "-z", *PACKAGES], cwd=ROOT, text=True).split("\0")[
        :-1
    ]
    expected = {PACKAGES[path.partition("/")[0]] + path[path.index("/") :]: ROOT / path for path in tracked}
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "build", "--quiet", "--outdir", scratch, ROOT], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            found = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    faults = [f"Not in the repository: {name}" for name in found.keys() - expected.keys()]
    faults += [
        f"Missing or different: {name}"
        for name, path in expected.items()
        if found.get(name) != path.read_bytes()
    ]
    if faults:
        raise SystemExit("\n".join(sorted(faults)))
    print(f"The wheel holds the repository's {len(found)} files.")


if __name__ == "__main__":
    main()
