"""Sources that read a mailbox file or a folder of message files, leaving out what was deleted."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.mail.headers import Fields, plausible, split_message
from mailassist.mail.message import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES
from mailassist.records import Flags
from mailassist.sources.files import Content, File
from mailassist.sources.labels import is_takeout, label_folders
from mailassist.sources.mbox import is_mbox, read_mbox, stand_in
from mailassist.sources.names import printable

# Until a mailbox is compacted, deleted and moved mail stays in it with one of these bits set.
_DELETED_BITS = {b"x-mozilla-status": 0x8, b"x-mozilla-status2": 0x200000, b"x-evolution": 0x2}
_FLAGS = re.compile(rb"(?:[0-9a-f]{8}-)?([0-9a-f]{4,8})\b", re.IGNORECASE)
_NOTABLE = re.compile(rb"\nX-(?:Mozilla-Status|Evolution:|Status|IMAP:|G[Mm])")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_EMLX_DATE = re.compile(rb"<key>date-(?:received|sent)</key>\s*<\w+>(\d{1,10})\b")
_EMLX_DELETED = 0x2
_MAILDIR_DATE = re.compile(r"(\d{9,10})\.")
_MAILDIR_INFO = re.compile(r"[:;!\uf022_]2,([A-Za-z]*)$")


def maildir_flags(name: str) -> Flags:
    """Reads the letters at the end of a Maildir file's name. A file without them is new."""
    info = _MAILDIR_INFO.search(name)
    letters = info[1] if info else ""
    return Flags("S" not in letters, "F" in letters, "R" in letters)


class Stored(NamedTuple):
    raw: bytes  # the message alone: separator removed, quoting undone
    folders: tuple[str, ...]
    date: int | None  # the container's, for a message that has none of its own
    position: int  # bytes of the source consumed so far


@dataclass(frozen=True, slots=True)
class Source:
    """One mailbox file, or one folder of message files."""

    folder: str  # empty when each message names its own
    size: int
    key: str  # its stable name below the imported path
    stamp: str  # changes whenever the content may have
    # Always in the same order. It carries on past a file that it cannot read, after yielding the error.
    items: Callable[[], Iterator[Stored | UserError]]

    def read(self) -> Iterator[Stored]:
        """The messages, up to the first error."""
        for item in self.items():
            if isinstance(item, UserError):
                raise item
            yield item


def mailbox_source(file: File, folder: str, head: bytes, may_have_labels: bool) -> Source:
    first = next(read_mbox([head]), None)
    labelled = may_have_labels and first and not first.is_exported and is_takeout(split_message(first.raw)[0])
    read = partial(_read_mailbox, file, folder, may_have_labels)
    return Source("" if labelled else folder, file.size, _key(file.parts), _stamp([file]), read)


def folder_source(place: tuple[str, ...], files: list[File], folder: str, is_maildir: bool) -> Source:
    read = partial(_read_folder, files, folder, is_maildir)
    return Source(folder, sum(file.size for file in files), _key(place) + "/", _stamp(files), read)


def _key(parts: tuple[str, ...]) -> str:
    return "/".join(parts).encode(errors="backslashreplace").decode()


def _stamp(files: list[File]) -> str:
    listed = "".join(f"{printable(file.parts[-1])}/{file.size}/{file.modified_ns}/" for file in files)
    return hashlib.sha256(listed.encode()).hexdigest()[:32]


def _read_mailbox(file: File, folder: str, may_have_labels: bool) -> Iterator[Stored | UserError]:
    content = Content(file)
    try:
        for raw, date, is_exported in read_mbox(content):
            fields = {} if is_exported else _bookkeeping(raw)
            if not _is_deleted(fields):
                folders = label_folders(fields) if may_have_labels and is_takeout(fields) else (folder,)
                yield Stored(raw, folders, date, content.position)
    except UserError as error:
        yield error


def _bookkeeping(raw: bytes) -> Fields:
    """The message's fields, unless a glance shows that no mail program left a note in them."""
    start = b"\n" + raw[:8192]
    return split_message(raw)[0] if b"\nX-" in start and _NOTABLE.search(start) else {}


def _is_deleted(fields: Fields) -> bool:
    if not fields:
        return False
    for name, bit in _DELETED_BITS.items():
        if name in fields and (flags := _FLAGS.match(fields[name])) and int(flags[1], 16) & bit:
            return True
    is_pine_record = b"x-imap" in fields and b"FOLDER INTERNAL DATA" in fields.get(b"subject", b"")
    return is_pine_record or re.fullmatch(rb"[AFT]*D[AFT]*\s*", fields.get(b"x-status", b"")) is not None


def _read_folder(files: list[File], folder: str, is_maildir: bool) -> Iterator[Stored | UserError]:
    position = 0
    for file in files:
        position += file.size
        try:
            for raw, date in _read_message_file(file, is_maildir):
                yield Stored(raw, (folder,), date or plausible(file.modified_ns // 10**9), position)
        except UserError as error:
            yield error


def _read_message_file(file: File, is_maildir: bool) -> Iterator[tuple[bytes, int | None]]:
    chunks = iter(Content(file))
    first = next(chunks, b"")
    if not is_maildir and is_mbox(first[:MAX_HEADER_BYTES]):  # saved with its separator
        yield from ((entry.raw, entry.date) for entry in read_mbox(chain([first], chunks)))
        return
    raw = _whole(first, chunks)
    if is_maildir:
        delivered = _MAILDIR_DATE.match(file.parts[-1])
        yield raw, plausible(int(delivered[1])) if delivered else None
    elif length := EMLX_LENGTH.match(raw):
        yield from _unwrap_emlx(raw, length.end(), int(length[1]))
    elif raw:
        yield raw.removeprefix(b"\xef\xbb\xbf"), None


def _whole(first: bytes, rest: Iterator[bytes]) -> bytes:
    chunks, size = [first], len(first)
    for chunk in rest:
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_MESSAGE_BYTES:
            return stand_in(first)
    return b"".join(chunks)


def _unwrap_emlx(data: bytes, start: int, length: int) -> Iterator[tuple[bytes, int | None]]:
    """Apple Mail stores a byte count, the message, then a property list."""
    end = start + length
    if not data[end:].lstrip().startswith(b"<?xml"):  # the count is off once line endings were converted
        found = data.rfind(b"<?xml")
        end = found if found > 0 and b"<plist" in data[found : found + 300] else len(data)
    flags, date = _EMLX_FLAGS.search(data, end), _EMLX_DATE.search(data, end)
    if not (flags and int(flags[1]) & _EMLX_DELETED):
        yield data[start:end], plausible(int(date[1])) if date else None


EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")
