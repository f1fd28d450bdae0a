"""Builds the self-contained app in dist/mailassist and, where dpkg is installed, a .deb beside it."""

import shutil
import subprocess
import sys
from pathlib import Path

from debian_package import build_deb
from icons import render_icon
from notices import notices

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    build, dist = ROOT / "build", ROOT / "dist"
    render_icon(512, build / "icon.png")
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={build}", f"--distpath={dist}"]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, ROOT / "packaging/mailassist.spec"], check=True
    )
    app = dist / "mailassist"
    if sys.platform == "linux":
        # Only these: stripping breaks the libraries that numpy's and SciPy's wheels have rewritten.
        patterns = ("libpython*", "python3*/lib-dynload/*.so", "zstandard/*.so", "llvmlite/binding/*.so")
        subprocess.run(
            ["strip", *(p for each in patterns for p in (app / "_internal").glob(each))], check=True
        )
    text = notices((build / "bundled.txt").read_text(encoding="utf-8").splitlines())
    for folder in (app, *dist.glob("*.app/Contents/Resources")):
        (folder / "THIRD-PARTY-NOTICES.txt").write_text(text, encoding="utf-8")
    size = sum(path.lstat().st_size for path in app.rglob("*"))
    print(f"{app}: {size / 1e6:.0f} MB")
    if shutil.which("dpkg-deb"):
        deb = build_deb(app, size, build / "deb")
        print(f"{deb}: {deb.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
