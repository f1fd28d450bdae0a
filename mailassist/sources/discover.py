"""The mail that other programs keep on this machine, in the places where they put it."""

import configparser
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mailassist.sources.names import printable

# Each holds a profiles.ini. Patterns are relative to the home folder.
_PROFILE_LISTS = {
    "Thunderbird": (
        ".thunderbird",
        ".config/thunderbird",
        "snap/thunderbird/common/.thunderbird",
        ".var/app/*/.thunderbird",
        "Library/Thunderbird",
        "AppData/Roaming/Thunderbird",
        "AppData/Local/Packages/Mozilla*Thunderbird*/LocalCache/Roaming/Thunderbird",
    ),
    "SeaMonkey": (
        ".mozilla/seamonkey",
        "Library/Application Support/SeaMonkey",
        "AppData/Roaming/Mozilla/SeaMonkey",
    ),
}
_APPLE_MAIL = "Library/Mail"
_PLACES = {
    "Apple Mail": (f"{_APPLE_MAIL}/V[0-9]*",),
    "Evolution": (".local/share/evolution/mail/local", ".var/app/*/data/evolution/mail/local"),
    "KMail": (".local/share/local-mail", ".local/share/akonadi_maildir_resource_*"),
    "Mail folder": ("Maildir", ".maildir", "Mail", "mail", ".mail", ".local/share/mail"),
    "Mailbox": ("mbox",),
    "Google Takeout": ("Downloads/takeout-*.zip", "Downloads/takeout-*.tgz", "Downloads/Takeout*/Mail"),
}


class Store(NamedTuple):
    title: str
    path: Path  # to import


def discover(home: Path | None = None) -> list[Store]:
    """Goes by names and reads no mail, so it is quick. Never raises."""
    home = home or Path.home()
    stores: dict[tuple[int, int], Store] = {}
    for store in _candidates(home):
        try:
            status = store.path.stat()
            if any(store.path.iterdir()) if store.path.is_dir() else status.st_size:
                # Links, and file systems that ignore case, give one store several names.
                stores.setdefault((status.st_dev, status.st_ino), store)
        except OSError:
            continue  # missing, or not ours to read
    try:
        any((home / _APPLE_MAIL).iterdir())
    except PermissionError:  # Importing it then says how to grant access.
        return [*stores.values(), Store("Apple Mail", home / _APPLE_MAIL)]
    except OSError:
        pass
    return list(stores.values())


def thunderbird_profiles() -> list[Path]:
    folders = _matching(Path.home(), _PROFILE_LISTS["Thunderbird"])
    return [path for folder in folders for _, path in _profiles(folder)]


def _candidates(home: Path) -> Iterator[Store]:
    for program, patterns in _PROFILE_LISTS.items():
        for folder in _matching(home, patterns):
            yield from (Store(f"{program} ({name})", path) for name, path in _profiles(folder))
    for program, patterns in _PLACES.items():
        yield from (Store(f"{program} ({printable(p.name)})", p) for p in _matching(home, patterns))
    for variable in ("MAILDIR", "MAIL"):
        if path := os.environ.get(variable):
            yield Store(f"System mail ({printable(path)})", Path(path))


def _matching(home: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    for pattern in patterns:
        try:
            yield from sorted(home.glob(pattern))
        except OSError:
            continue


def _profiles(folder: Path) -> Iterator[tuple[str, Path]]:
    """Those that hold mail: a fresh install also makes an empty one."""
    listed = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        listed.read(folder / "profiles.ini", encoding="utf-8-sig")
        for section in listed.values():
            path = folder / section.get("Path", "")  # an absolute path replaces the folder
            if "Path" in section and ((path / "Mail").is_dir() or (path / "ImapMail").is_dir()):
                yield section.get("Name", path.name), path
    except (configparser.Error, ValueError, OSError):
        return
