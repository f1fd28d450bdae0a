"""The licences of everything that the app bundles."""

import re
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).resolve().parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_GNU_TEXTS = [Path("/usr/share/common-licenses", name) for name in ("LGPL-3", "GPL-3")]


def notices(bundled_files: Iterable[str]) -> str:
    python = next(filter(Path.exists, _python_licences()))
    sections = [
        (HERE.parent / "NOTICES.md").read_text(encoding="utf-8"),
        f"Python\n\n{python.read_text(encoding='utf-8')}",
        *sorted(_package_sections({Path(each) for each in bundled_files}), key=str.casefold),
        # Qt's wheels leave out the LGPL's text, and the GPL's, which it builds on.
        *(path.read_text(encoding="utf-8") for path in _GNU_TEXTS if path.exists()),
    ]
    return f"\n\n{'=' * 100}\n\n".join(sections)


def _python_licences() -> list[Path]:
    library = Path(sysconfig.get_path("stdlib"))
    return [library / "LICENSE.txt", library.parent / "LICENSE.txt"]


def _package_sections(bundled: set[Path]) -> Iterator[str]:
    for package in metadata.distributions():
        files = package.files or []
        if package.name == "mailassist" or bundled.isdisjoint(Path(file.locate()) for file in files):
            continue
        terms = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
        texts = [
            file.read_text(encoding="utf-8")
            for file in files
            if _LICENCE_FILE.match(file.name) and file.suffix not in (".py", ".pyc")
        ]
        yield "\n\n".join([f"{package.name} {package.version}", terms, *texts])
