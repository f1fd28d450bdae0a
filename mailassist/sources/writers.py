"""Lays folders out as an mbox tree or a Maildir++, and writes messages into them."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from mailassist.mail.file_names import UniqueNames, create_private, safe_name
from mailassist.records import Flags
from mailassist.sources.find import FOLDER_NAMES_FILE, find_sources
from mailassist.sources.mbox import as_mbox_entry
from mailassist.sources.names import INBOX, to_modified_utf7

_MAX_DEPTH = 8
_MAX_MAILDIR_NAME = 200
# Mail programs, and this one, give directories of these names a meaning of their own.
_RESERVED = re.compile(r"cur|new|tmp|Attachments|__MACOSX|nstmp(?:-\d+)?|.*\.mozmsgs|,\d+")
_INFO = "!2," if os.name == "nt" else ":2,"


class Outgoing(NamedTuple):
    id: int
    raw: bytes
    date: int | None
    flags: Flags


class Format(NamedTuple):
    lay_out: Callable[[Path, list[str]], dict[str, Path]]  # creates each folder, empty, below a root
    write: Callable[[Path, Iterable[Outgoing]], None]


def directory_name(name: str) -> str:
    name = safe_name(name)
    return f"{name}_" if _RESERVED.fullmatch(name) else name


def record_names(root: Path, places: dict[str, Path]) -> None:
    """Lists the folders that an import would not name rightly from their files alone."""
    paths = {place: path for path, place in places.items()}
    misnamed = {
        source.key: path
        for source in find_sources(root)
        if (path := paths.get(root / source.key.strip("/"), source.folder)) != source.folder
    }
    if misnamed:
        with create_private(root / FOLDER_NAMES_FILE) as file:
            file.write(json.dumps(misnamed, indent=1).encode())


def _lay_out_mboxes(root: Path, paths: list[str]) -> dict[str, Path]:
    names: dict[Path, UniqueNames] = defaultdict(UniqueNames)
    directories: dict[tuple[Path, str], Path] = {}
    places = {}
    for path in paths:
        *parents, last = path.split("/", _MAX_DEPTH)
        above = root
        for name in parents:
            if (above, name) not in directories:
                directories[above, name] = above / names[above].claim(directory_name(name), "")
                directories[above, name].mkdir(mode=0o700)
            above = directories[above, name]
        places[path] = above / names[above].claim(f"{safe_name(last)}.mbox", ".mbox")
        create_private(places[path]).close()
    return places


def _write_mbox(place: Path, messages: Iterable[Outgoing]) -> None:
    with place.open("ab") as file:
        file.writelines(as_mbox_entry(message.raw, message.date, message.flags) for message in messages)
        file.flush()
        os.fsync(file.fileno())


def _lay_out_maildirs(root: Path, paths: list[str]) -> dict[str, Path]:
    names = UniqueNames()
    places = {path: root if path == INBOX else root / names.claim(_dotted(path), "") for path in paths}
    for place in {root, *places.values()}:
        for directory in (place, place / "cur", place / "new", place / "tmp"):
            directory.mkdir(mode=0o700, exist_ok=directory == root)
        if place != root:
            create_private(place / "maildirfolder").close()
    return places


def _dotted(path: str) -> str:
    names = (to_modified_utf7(safe_name(name).replace(".", "_")) for name in path.split("/"))
    dotted = f".{'.'.join(names)}"[:_MAX_MAILDIR_NAME].rstrip(". ")
    # These would be taken for a tool's hidden files.
    is_hidden = dotted.startswith("._") or dotted in (".git", ".notmuch", ".AppleDouble")
    return f".-{dotted[1:]}" if is_hidden else f"{dotted}_" if _RESERVED.fullmatch(dotted) else dotted


def _write_maildir(place: Path, messages: Iterable[Outgoing]) -> None:
    for message in messages:
        date = max(message.date or 0, 0)
        unread, flagged, answered = map(bool, message.flags)
        letters = "F" * flagged + "R" * answered + "S" * (not unread)
        path = place / "cur" / f"{date:010}.M{message.id}.mailassist{_INFO}{letters}"
        with create_private(path) as file:
            file.write(message.raw)
        os.utime(path, (date, date))  # servers show this as the time of arrival


FORMATS = {"mbox": Format(_lay_out_mboxes, _write_mbox), "maildir": Format(_lay_out_maildirs, _write_maildir)}
