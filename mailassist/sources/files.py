"""The files below a folder or inside an archive, all read the same way."""

import bz2
import calendar
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from mailassist.errors import UserError

# Mail shrinks to a third or so. An archive may expand to this many times its size, plus the allowance.
MAX_EXPANSION = 200
EXPANSION_ALLOWANCE = 64 * 2**20

HEAD_BYTES = 2**14
_BUFFER_BYTES = 2**15
_CHUNK_BYTES = 2**18
_COMPARED_BYTES = 1024
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_APPLE_MAIL = re.compile(r"/Library/(?:Mail|Containers/com\.apple\.mail)(?:/|$)")
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)

Parts = tuple[str, ...]

MAX_ARCHIVE_FILES = 1_000_000


class File(NamedTuple):
    parts: Parts  # its path below the imported one
    shown: str  # what to call it in a message
    size: int
    modified_ns: int
    open: Callable[[], IO[bytes]]


class FileList(NamedTuple):
    files: list[File]  # in the order in which they are quickest to read
    directories: set[Parts]


class Content:
    """A file's bytes in chunks, decompressed if they need it."""

    def __init__(self, file: File, chunk_bytes: int = _CHUNK_BYTES) -> None:
        self.file = file
        self.chunk_bytes = chunk_bytes
        self.position = 0  # in the file as it is stored

    def __iter__(self) -> Iterator[bytes]:
        try:
            with self.file.open() as stored, _decompressed(stored) as stream:
                expanded, tail = 0, b""
                while chunk := stream.read1(self.chunk_bytes):
                    expanded += len(chunk)
                    self.position = expanded if stream is stored else stored.tell()
                    check_expansion(self.file.shown, self.position, expanded)
                    if tail and stream is stored and type(stored) is io.BufferedReader:
                        self._check_unmoved(stored, tail, expanded - len(chunk))
                    tail = chunk[-_COMPARED_BYTES:]
                    yield chunk
        except (*DAMAGE, RuntimeError) as error:  # zipfile's word for a password or an unknown method
            raise unreadable(self.file.shown, error) from error

    def _check_unmoved(self, stored: io.BufferedReader, tail: bytes, end: int) -> None:
        """Compacting a mailbox shifts its bytes, and reading on would join halves of two messages."""
        raw = stored.raw
        position = raw.tell()
        raw.seek(end - len(tail), os.SEEK_SET)
        if raw.read(len(tail)) != tail:
            raise UserError(f"{self.file.shown} was rewritten while it was being read. Import it again.")
        raw.seek(position, os.SEEK_SET)


def read_stored(file: File) -> bytes:
    """Reads the bytes as they are, even if they are compressed."""
    try:
        with file.open() as stored:
            return stored.read()
    except (*DAMAGE, RuntimeError) as error:
        raise unreadable(file.shown, error) from error


def read_head(file: File) -> bytes:
    head = b""
    for chunk in Content(file, HEAD_BYTES):
        head += chunk
        if len(head) >= HEAD_BYTES:
            break
    return head


def unreadable(name: str, error: Exception) -> UserError:
    if isinstance(error, FileNotFoundError):
        return UserError(f"{name} does not exist. Check the path, then import again.")
    if isinstance(error, PermissionError) and _APPLE_MAIL.search(str(Path(name).absolute())):
        return UserError(
            f"macOS does not let this program read {name}. In System Settings, open Privacy & Security, then "
            "Full Disk Access, turn it on for mailassist (or for your terminal), and start it again."
        )
    if isinstance(error, OSError) and error.errno:
        return UserError(f"{name} cannot be read ({error.strerror}). Check that you may open it.")
    if isinstance(error, RuntimeError):
        return UserError(f"{name} has a password or an unusual compression. Unpack it, then import that.")
    return UserError(f"{name} is damaged or cut short. Copy or download it again.")


def disk_file(path: str, parts: Parts) -> File:
    """A Maildir has a file for each message, and pathlib would take longer than reading it."""
    status = os.stat(path)  # noqa: PTH116
    return File(parts, path, status.st_size, status.st_mtime_ns, lambda: open(path, "rb", _BUFFER_BYTES))  # noqa: PTH123


def list_directory(root: Path, skipped: list[str]) -> FileList:
    """Links are followed, as people keep mail on other disks, but no directory is entered twice."""
    listing = FileList([], set())
    seen = set()
    pending: list[Parts] = [()]
    linked: list[Parts] = []  # entered last, so that a directory goes by its real name
    while pending or linked:
        parts = (pending or linked).pop()
        directory = root.joinpath(*parts)
        try:
            real = directory.resolve()
            if real in seen or (parts and real in root.resolve().parents):
                continue
            seen.add(real)
            with os.scandir(directory) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            if not parts:
                raise
            skipped.append(str(unreadable(str(directory), error)))
            continue
        listing.directories.add(parts)
        for entry in entries:
            try:
                if entry.is_dir():
                    (linked if entry.is_symlink() else pending).append((*parts, entry.name))
                elif entry.is_file():
                    listing.files.append(disk_file(entry.path, (*parts, entry.name)))
            except OSError as error:
                skipped.append(str(unreadable(entry.path, error)))
    listing.files.sort(key=lambda file: file.parts)
    return listing


def _decompressed(stored: Any) -> Any:
    start = stored.peek(8)
    for magic, opener in _DECOMPRESSORS.items():
        if start.startswith(magic):
            return opener(stored)
    return stored


def check_expansion(name: str, stored: int, expanded: int) -> None:
    if expanded > EXPANSION_ALLOWANCE + MAX_EXPANSION * stored:
        raise UserError(
            f"{name} expands to more than {MAX_EXPANSION} times its size, which mail does not. "
            "If you trust it, unpack it and import that."
        )


def list_archive(path: Path, head: bytes) -> FileList | None:
    """None unless the file is a zip or tar archive. It stays open for as long as its files are in use."""
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        members = _zip_members(path)
    elif head[257:262] == b"ustar":
        members = _tar_members(path)
    else:
        return None
    listing = FileList([], {()})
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
