"""The files inside a zip or tar archive."""

import calendar
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mailassist.errors import UserError
from mailassist.sources.files import DAMAGE, File, Listing, check_expansion, unreadable

MAX_ARCHIVE_FILES = 1_000_000


def list_archive(path: Path, head: bytes) -> Listing | None:
    """None unless the file is a zip or tar archive. It stays open for as long as its files are in use."""
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        members = _zip_members(path)
    elif head[257:262] == b"ustar":
        members = _tar_members(path)
    else:
        return None
    listing = Listing([], {()})
    stored, expanded = path.stat(), 0
    try:
        for count, (name, size, modified, opener) in enumerate(members, 1):
            expanded += size
            check_expansion(str(path), stored.st_size, expanded)
            if count > MAX_ARCHIVE_FILES:
                raise UserError(
                    f"{path} holds over {MAX_ARCHIVE_FILES:,} files. Unpack it, then import that."
                )
            parts = tuple(part for part in name.replace("\\", "/").split("/") if part.strip("."))[-100:]
            listing.directories.update(parts[:depth] for depth in range(len(parts) + (opener is None)))
            if opener and parts:
                listing.files.append(File(parts, f"{name} in {path}", size, modified * 10**9, opener))
    except (*DAMAGE, ValueError, NotImplementedError) as error:
        raise unreadable(str(path), error) from error
    return listing


_Member = tuple[str, int, int, Callable[[], Any] | None]  # a directory has nothing to open


def _zip_members(path: Path) -> Iterator[_Member]:
    archive = zipfile.ZipFile(path, metadata_encoding=None)
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        year, month, *rest = member.date_time
        modified = calendar.timegm((year, min(max(month, 1), 12), *rest))
        opener = None if member.is_dir() else partial(archive.open, member)
        yield member.filename, member.file_size, modified, opener


def _tar_members(path: Path) -> Iterator[_Member]:
    archive = tarfile.open(path)  # noqa: SIM115
    for member in archive:
        if member.isfile() or member.isdir():
            opener = partial(archive.extractfile, member) if member.isfile() else None
            yield member.name, member.size, int(member.mtime), opener
