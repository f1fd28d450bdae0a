"""Wraps the self-contained app in a .deb."""

import platform
import shutil
import subprocess
from pathlib import Path

from icons import ICON, render_icon

from mailassist import __version__

HERE = Path(__file__).resolve().parent
_ICON_SIZES = (32, 48, 64, 128, 256)
# Loaded while running, so that no program's header names them.
_ALSO_NEEDED = ["ca-certificates", "libxcb-cursor0", "xkb-data"]
_CONTROL = """\
Package: mailassist
Version: {version}
Architecture: {architecture}
Maintainer: mailassist maintainers <maintainers@mailassist.invalid>
Installed-Size: {kilobytes}
Depends: {depends}
Recommends: fonts-noto-core | fonts-dejavu-core
Section: mail
Priority: optional
Description: suggests folders for your mail, learning on this computer
 Works beside your usual mail client, on an IMAP account or on imported files.
"""


def build_deb(app: Path, app_bytes: int, root: Path) -> Path:
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(app, root / "usr/lib/mailassist", symlinks=True)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/mailassist").symlink_to("../lib/mailassist/mailassist")
    for source, target in {
        HERE / "mailassist.desktop": "applications",
        HERE / "app.mailassist.mailassist.metainfo.xml": "metainfo",
        ICON: "icons/hicolor/scalable/apps",
        app / "THIRD-PARTY-NOTICES.txt": "doc/mailassist",
    }.items():
        (root / "usr/share" / target).mkdir(parents=True)
        shutil.copy(source, root / "usr/share" / target)
    for size in _ICON_SIZES:
        render_icon(size, root / f"usr/share/icons/hicolor/{size}x{size}/apps/mailassist.png")
    architecture = _output("dpkg", "--print-architecture").strip()
    depends = [
        f"libc6 (>= {platform.libc_ver()[1]})",
        *sorted({*_system_packages(app), *_ALSO_NEEDED} - {"libc6"}),
    ]
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text(
        _CONTROL.format(
            version=__version__,
            architecture=architecture,
            kilobytes=app_bytes // 1024,
            depends=", ".join(depends),
        )
    )
    deb = app.parent / f"mailassist_{__version__}_{architecture}.deb"
    _output("dpkg-deb", "--root-owner-group", "-Zxz", "-z3", "--build", root, deb)
    return deb


def _system_packages(app: Path) -> set[str]:
    """Those that own the libraries which the app links to and does not hold."""
    programs = [app / "mailassist", *app.rglob("*.so*")]
    lines = _output("objdump", "--private-headers", *programs).splitlines()
    needed = {line.split()[1] for line in lines if line.split()[:1] == ["NEEDED"]}
    # dpkg-query fails, naming the library, if this machine lacks one.
    owners = _output(
        "dpkg-query", "--search", *(f"*-linux-gnu/{name}" for name in needed - {p.name for p in programs})
    )
    return {line.partition(":")[0] for line in owners.splitlines() if not line.startswith("diversion")}


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
