"""Names from mail, made safe to create on any system."""

import os
import re
import sys
import unicodedata
from pathlib import Path
from typing import BinaryIO

from mailassist.mail.headers import one_line

# Also the marks that reverse writing direction, which make "fdp.exe" read as "exe.pdf".
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\u200e\u200f\u202a-\u202e\u2066-\u2069]')
_WINDOWS_DEVICE = re.compile(
    r"(?:con|prn|aux|nul|conin\$|conout\$|com\d|lpt\d|com[¹²³]|lpt[¹²³]) *(?:\.|$)", re.I
)


def safe_name(name: str, max_bytes: int = 120) -> str:
    """One visible file name, never a path, and never empty."""
    name = _FORBIDDEN.sub("_", one_line(unicodedata.normalize("NFC", name[-1000:]))).strip(". ")
    encoding = sys.getfilesystemencoding()  # outside a UTF-8 locale, it lacks most scripts
    name = name.encode(encoding, "replace").decode(encoding).replace("?", "_")
    if len(name.encode()) > max_bytes:
        suffix = _suffix(name)
        name = name.encode()[: max_bytes - len(suffix)].decode(errors="ignore").rstrip(". ") + suffix
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name


def create_private(path: Path) -> BinaryIO:
    """Opens a new file that only its owner may read, and never overwrites one."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


class UniqueNames:
    """Hands out names that differ even where the file system ignores case."""

    def __init__(self) -> None:
        self._next_number: dict[str, int] = {}

    def claim(self, name: str, suffix: str | None = None) -> str:
        """`name`, numbered before its suffix if it was claimed before."""
        suffix = _suffix(name) if suffix is None else suffix
        wanted, free = _compared(name), name
        while _compared(free) in self._next_number:
            free = f"{name.removesuffix(suffix)} ({self._next_number[wanted]}){suffix}"
            self._next_number[wanted] += 1
        self._next_number[_compared(free)] = 2
        return free


def _suffix(name: str) -> str:
    found = re.search(r"\.[A-Za-z0-9]{1,10}$", name)
    return found[0] if found else ""


def _compared(name: str) -> str:
    return unicodedata.normalize("NFD", name.upper().casefold())
