"""Sources that read a mailbox file or a folder of message files, leaving out what was deleted."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.mail.flags import flags_in, is_deleted
from mailassist.mail.headers import Fields, plausible, split_message
from mailassist.mail.message import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES
from mailassist.records import Flags
from mailassist.sources.apple import EMLX_LENGTH, read_emlx
from mailassist.sources.files import Content, File, Parts, read_stored
from mailassist.sources.labels import is_takeout, label_folders, proton_message
from mailassist.sources.mbox import is_mbox, read_mbox, stand_in
from mailassist.sources.names import printable

_NOTED = re.compile(rb"\n(?:X-(?:Mozilla-Status|Evolution:|Status|IMAP:|GM)|Status:)", re.IGNORECASE)
_GLANCE = 2**15
_NO_FLAGS = Flags()
_MAILDIR_DATE = re.compile(r"(\d{9,10})\.")
_MAILDIR_INFO = re.compile(r"[:;!\uf022_]2,([A-Za-z]*)$")

# For each .partial.emlx, the files that belong in it, by the number of their part.
Outside = Mapping[Parts, Mapping[str, File]]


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
    flags: Flags = _NO_FLAGS
    may_be_cut: bool = False  # It ends a mailbox, which another program may have been writing.


@dataclass(frozen=True, slots=True)
class Source:
    """One mailbox file, or one folder of message files."""

    folder: str  # empty when each message names its own
    size: int
    key: str  # its stable name below the imported path
    stamp: str  # changes whenever the content may have
    # Always in the same order. It carries on past a file that it cannot read, after yielding the error.
    items: Callable[[], Iterator[Stored | UserError]]

    @property
    def is_mailbox(self) -> bool:
        return not self.key.endswith("/")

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


def folder_source(
    place: Parts, files: list[File], folder: str, is_maildir: bool, outside: Outside | None = None
) -> Source:
    outside = outside or {}
    attached = [each for file in files for each in outside.get(file.parts, {}).values()] if outside else []
    read = partial(_read_folder, files, folder, is_maildir, outside)
    return Source(folder, sum(file.size for file in files), _key(place) + "/", _stamp(files + attached), read)


def proton_source(place: Parts, files: list[File], notes: dict[str, File], folders: dict[str, str]) -> Source:
    """`notes` has the directory's JSON files by name, and `folders` the folder for each label."""

    def read() -> Iterator[Stored | UserError]:
        position = 0
        for file in files:
            position += file.size
            note = notes.get(file.parts[-1].removesuffix(".eml") + ".metadata.json")
            try:
                paths, flags = proton_message(read_stored(note) if note else b"", folders)
                for raw, date, _ in _read_message_file(file, False, {}):
                    yield Stored(raw, paths, date, position, flags)
            except UserError as error:
                yield error

    stamp = _stamp([*files, *notes.values()])
    return Source("", sum(file.size for file in files), _key(place) + "/", stamp, read)


def _key(parts: tuple[str, ...]) -> str:
    return "/".join(parts).encode(errors="backslashreplace").decode()


def _stamp(files: list[File]) -> str:
    listed = "".join(f"{printable(file.parts[-1])}/{file.size}/{file.modified_ns}/" for file in files)
    return hashlib.sha256(listed.encode()).hexdigest()[:32]


def _read_mailbox(file: File, folder: str, may_have_labels: bool) -> Iterator[Stored | UserError]:
    content = Content(file)
    try:
        for entry in read_mbox(content):
            fields = _bookkeeping(entry.raw)
            if entry.is_exported or not (fields and is_deleted(fields)):
                is_labelled = may_have_labels and not entry.is_exported and is_takeout(fields)
                folders = label_folders(fields) if is_labelled else (folder,)
                flags = entry.added_flags or (flags_in(fields) if fields else _NO_FLAGS)
                yield Stored(entry.raw, folders, entry.date, content.position, flags, entry.is_last)
    except UserError as error:
        yield error


def _bookkeeping(raw: bytes) -> Fields:
    """Gives the message's fields, unless a glance shows that no mail program left a note in them."""
    blank = raw.find(b"\n\n", 0, _GLANCE)
    return split_message(raw)[0] if _NOTED.search(b"\n" + raw[: blank if blank > 0 else _GLANCE]) else {}


def _read_folder(
    files: list[File], folder: str, is_maildir: bool, outside: Outside
) -> Iterator[Stored | UserError]:
    position = 0
    for file in files:
        position += file.size
        try:
            for raw, date, flags in _read_message_file(file, is_maildir, outside.get(file.parts, {})):
                yield Stored(raw, (folder,), date or plausible(file.modified_ns // 10**9), position, flags)
        except UserError as error:
            yield error


def _read_message_file(
    file: File, is_maildir: bool, outside: Mapping[str, File]
) -> Iterator[tuple[bytes, int | None, Flags]]:
    chunks = iter(Content(file))
    first = next(chunks, b"")
    if not is_maildir and is_mbox(first[:MAX_HEADER_BYTES]):  # It was saved with its separator.
        for entry in read_mbox(chain([first], chunks)):
            yield entry.raw, entry.date, flags_in(_bookkeeping(entry.raw))
        return
    raw = _whole(first, chunks)
    if is_maildir:
        name = file.parts[-1]
        delivered = _MAILDIR_DATE.match(name)
        # Thunderbird's maildir store has no letters in its names, and notes flags in the headers.
        is_named = file.parts[-2] == "new" or _MAILDIR_INFO.search(name)
        flags = maildir_flags(name) if is_named else flags_in(_bookkeeping(raw))
        yield raw, plausible(int(delivered[1])) if delivered else None, flags
    elif EMLX_LENGTH.match(raw):
        if emlx := read_emlx(raw, outside):
            yield emlx
    elif raw:
        yield raw.removeprefix(b"\xef\xbb\xbf"), None, flags_in(_bookkeeping(raw))


def read_whole(file: File) -> bytes:
    """Reads a file that is one message. For one that is too large, it returns a stand-in."""
    chunks = iter(Content(file))
    return _whole(next(chunks, b""), chunks)


def _whole(first: bytes, rest: Iterator[bytes]) -> bytes:
    chunks, size = [first], len(first)
    for chunk in rest:
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_MESSAGE_BYTES:
            return stand_in(first)
    return b"".join(chunks)
