"""A Maildir that other programs use too, as sync sees it. No file's content is ever changed.

A message's UID is a hash of the part of its name that stays the same, and a folder's validity is its inode.
"""

import errno
import hashlib
import os
import re
import secrets
import stat
import time
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from string import ascii_letters, ascii_lowercase
from typing import NamedTuple, Self, TypeVar

from mailassist.errors import UserError
from mailassist.mail.message import STAND_IN_MARK
from mailassist.mail.roles import role_of
from mailassist.records import Role
from mailassist.sources.backend import (
    ANSWERED,
    DELETED,
    FLAGGED,
    SEEN,
    Contents,
    Copy,
    Fetched,
    OnSkip,
    Outline,
    header_fingerprint,
)
from mailassist.sources.files import disk_file, read_head
from mailassist.sources.imap.mailboxes import INBOX_NAME, Layout, Listed
from mailassist.sources.imap.server import Refused, Server, Unreachable
from mailassist.sources.imap.session import TICK_SECONDS, Renumbered, Status
from mailassist.sources.names import INBOX, folder_path, from_modified_utf7, maildir_names
from mailassist.sources.readers import maildir_flags, read_whole

Result = TypeVar("Result")

_PARTS = ("new", "cur", "tmp")
_FLAGS = {"D": "\\Draft", "F": FLAGGED, "P": "$Forwarded", "R": ANSWERED, "S": SEEN, "T": DELETED}
_INFO = re.compile(r"([:;!])2,([A-Za-z]*)$")
# mbsync and OfflineIMAP note the server's UID in the name. In another folder it would be another message's.
_SERVER_UID = re.compile(r",(?:U=\d+|FMD5=[0-9a-f]+)")
_MBSYNC_FILES = (".uidvalidity", ".isyncuidmap.db", ".mbsyncstate")
_INDEX_FILES = ("dovecot", "courier", "maildirfolder")
_KEYWORDS = "dovecot-keywords"
_COARSEST_CLOCK_NS = 3 * 10**9
_FINAL = {
    errno.ENOENT,
    errno.EACCES,
    errno.EPERM,
    errno.EROFS,
    errno.EXDEV,
    errno.ENAMETOOLONG,
    errno.ENOTEMPTY,
}
_MIRRORED = "Another program mirrors this Maildir from a server. Rename and delete its folders there."


class _MessageFile(NamedTuple):
    part: str  # "new" or "cur"
    base: str
    mark: str  # the character before its flags, or nothing if it has none
    letters: str

    @property
    def name(self) -> str:
        return f"{self.base}{self.mark}2,{self.letters}" if self.mark else self.base

    @property
    def uid(self) -> int:
        digest = hashlib.blake2b(os.fsencode(_SERVER_UID.sub("", self.base)), digest_size=8).digest()
        return int.from_bytes(digest) >> 2


class _Utf8Layout(Layout):
    """The layout of a Maildir whose folders are named in UTF-8, and not as IMAP spells them."""

    def name_for(self, path: str) -> str:
        parts = super().name_for(path).split(self.delimiter)
        return self.delimiter.join(
            from_modified_utf7(p).encode().decode("latin-1") if p.isascii() else p for p in parts
        )


class Maildir:
    """Its folders are dotted directories beside the inbox's cur and new (Maildir++), or nested ones."""

    at_once = 10_000  # Each step lists both directories several times.
    can_move = can_listen = True
    is_gmail = has_labels = False

    def __init__(self, server: Server) -> None:
        self.server = server
        self.why_folders_stay: str | None = None
        self._root = self._inbox = Path(server.maildir)
        self._is_dotted = False
        self._looked_at: dict[int, _MessageFile] = {}
        self._surveyed: dict[str, tuple[object, Status]] = {}
        self._listed: dict[Path, dict[tuple[str, str], tuple[int, _MessageFile]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        """There is nothing to close."""

    def interrupt(self) -> None:
        """No step waits, so there is nothing to interrupt."""

    def connect(self) -> None:
        """Finds the inbox, and how the folders are laid out."""
        try:
            below = [
                each for each in sorted(self._root.iterdir()) if each.name not in _PARTS and each.is_dir()
            ]
        except OSError as error:
            raise Unreachable(
                f"Cannot read {self._root}: {error.strerror}. Check that it is there."
            ) from error
        inboxes = [self._root] * _is_maildir(self._root) + [
            each for each in below if role_of(each.name.removeprefix(".")) is Role.INBOX and _is_maildir(each)
        ]
        if not inboxes:
            raise Unreachable(
                f"{self._root} has no inbox. Give the directory with cur and new, or the one above INBOX."
            )
        self._inbox = inboxes[0]
        self._is_dotted = all(each.name.startswith(".") for each in below)
        self.why_folders_stay = _MIRRORED if _is_mirrored(self._inbox) else None

    def layout(self) -> Layout:
        listed = [Listed(INBOX_NAME, INBOX, Role.INBOX)]
        for directory in self._directories():
            parts = directory.relative_to(self._root).parts
            path = folder_path(name for part in parts for name in maildir_names(part)) or "Unnamed"
            name = os.fsencode("/".join(parts).removeprefix("." * self._is_dotted)).decode("latin-1")
            if name != INBOX_NAME:
                listed.append(Listed(name, path, role_of(path)))
        is_like_imap = (self._is_dotted or self.why_folders_stay) and all(
            each.name.isascii() for each in listed
        )
        return (Layout if is_like_imap else _Utf8Layout)(listed, "", "." if self._is_dotted else "/", {})

    def survey(self, names: Collection[str]) -> dict[str, Status]:
        """Lists only the directories that have changed since the last survey."""
        found = {}
        for name in names:
            with suppress(Refused):
                settled, stamps = time.time_ns() - _COARSEST_CLOCK_NS, _stamps(self.directory(name))
                before, status = self._surveyed.get(name, (None, None))
                found[name] = status if status and stamps == before else self.look(name)
                # A second change within one tick of a coarse clock would leave the same stamp.
                if all(changed < settled for _, changed in stamps):
                    self._surveyed[name] = stamps, found[name]
        return found

    def look(self, name: str) -> Status:
        directory = self.directory(name)
        with _explained(directory):
            self._looked_at = files = self.files_in(directory)
            names = "/".join(sorted(each.name for each in files.values()))
            return Status(_validity(directory), 0, len(files), 0, zlib.crc32(os.fsencode(names)))

    def contents(self, status: Status, known: set[int], then: Status | None) -> Contents:
        live = {uid: file for uid, file in self._looked_at.items() if "T" not in file.letters}
        return Contents(set(live), {uid: maildir_flags(live[uid].name) for uid in known & live.keys()})

    def listen(self, known: Sequence[int] | None, seconds: float, interrupted: Callable[[], bool]) -> None:
        deadline, before = time.monotonic() + seconds, _stamps(self._inbox)
        if self.look(INBOX_NAME) == known:
            while not interrupted() and time.monotonic() < deadline and _stamps(self._inbox) == before:
                time.sleep(TICK_SECONDS)

    def files_in(self, directory: Path) -> dict[int, _MessageFile]:
        """A move lists its directories several times, so the names in the last three are kept parsed."""
        known = self._listed.pop(directory, {})
        listed = {place: known.get(place) or _parsed(*place) for place in _places_in(directory)}
        self._listed = dict([*self._listed.items()][-2:]) | {directory: listed}
        return dict(listed.values())

    def box(self, name: str, validity: int, on_skip: OnSkip) -> "MaildirBox":
        return MaildirBox(self, self.directory(name), validity, on_skip)

    def create(self, name: str) -> None:
        directory = self._new_directory(name)
        with _explained(directory):
            for part in ("tmp", "new", "cur"):  # With cur it becomes a folder, so that comes last.
                self._make_directory(directory / part)

    def rename(self, name: str, new_name: str) -> None:
        old, new = self.directory(name), self._new_directory(new_name)
        if self.why_folders_stay:
            raise Refused(self.why_folders_stay, is_final=True)
        with _explained(old):
            self._make_directory(new.parent)
            old.rename(new)  # This replaces no directory that holds anything.

    def delete_if_empty(self, name: str) -> bool:
        """Relies on rmdir, which refuses a directory that a delivery has just reached."""
        directory = self.directory(name)
        if _is_mirrored(directory):
            raise Refused(_MIRRORED, is_final=True)
        if directory.is_symlink():
            raise Refused("It is a link to another directory, so it stays.", is_final=True)
        with _explained(directory):
            if any(any((directory / part).iterdir()) for part in _PARTS[:2]):
                return False
            try:
                for part in _PARTS[:2]:
                    (directory / part).rmdir()
            except OSError:
                self._make_directory(directory / "new")
                return False
        with suppress(OSError):  # Whatever else it holds is not ours to delete.
            (directory / "tmp").rmdir()
            for each in directory.iterdir():
                if each.name.startswith(_INDEX_FILES) and each.is_file():
                    each.unlink()
            directory.rmdir()
        return True

    def directory(self, name: str) -> Path:
        if name == INBOX_NAME:
            return self._inbox
        relative = os.fsdecode(name.encode("latin-1"))
        if self._is_dotted:
            return self._root / f".{relative}"
        if relative.startswith(f"{INBOX_NAME}/") and self._inbox != self._root:
            return self._inbox / relative.partition("/")[2]
        return self._root / relative

    def _new_directory(self, name: str) -> Path:
        parts = name.split("/")
        if (
            len(parts) > 1
            if self._is_dotted
            else any(part in _PARTS or part.startswith(".") for part in parts)
        ):
            raise Refused("A Maildir cannot have a folder of that name. Choose another name.", is_final=True)
        return self.directory(name)

    def _directories(self) -> list[Path]:
        """Lists the folders other than the inbox. One that has several names through links counts once."""
        found: list[Path] = []
        for parent, names, _ in os.walk(self._root):
            names[:] = [name for name in sorted(names) if name not in _PARTS]
            if self._is_dotted:
                found = [Path(parent, name) for name in names if name.startswith(".")]
                break
            found += (Path(parent, name) for name in names)
        unique = {self._inbox.resolve(): self._inbox}
        for each in sorted(filter(_is_maildir, found), key=Path.is_symlink):
            unique.setdefault(each.resolve(), each)
        return list(unique.values())[1:]

    def _make_directory(self, directory: Path) -> None:
        """Gives it the inbox's permissions and owner, so that a mail server can use it too."""
        if not directory.is_dir():
            self._make_directory(directory.parent)
            directory.mkdir()
            _make_like(directory, self._inbox / "cur", 0o7777)


class MaildirBox:
    def __init__(self, maildir: Maildir, directory: Path, validity: int, on_skip: OnSkip) -> None:
        self._maildir, self._directory, self._validity, self._on_skip = maildir, directory, validity, on_skip
        self._files: dict[int, _MessageFile] | None = None

    def outlines(self, uids: Sequence[int]) -> list[Outline]:
        def read(file: _MessageFile, path: Path) -> Outline:
            return Outline(file.uid, path.stat().st_size, None, maildir_flags(file.name))

        return list(self._each(uids, read).values())

    def messages(self, outlines: Sequence[Outline]) -> dict[int, Fetched]:
        def read(file: _MessageFile, path: Path) -> Fetched:
            found = disk_file(str(path), (file.name,))
            return Fetched(read_whole(found), found.modified_ns // 10**9, is_whole=True)

        return self._each([each.uid for each in outlines], read)

    def whole(self, uids: Sequence[int]) -> dict[int, Fetched]:
        found = self.messages(self.outlines(uids))
        return {uid: each for uid, each in found.items() if not each.raw.startswith(STAND_IN_MARK)}

    def existing(self, uids: Collection[int]) -> set[int]:
        files = self._list() if uids else {}
        return {uid for uid in uids if uid in files and "T" not in files[uid].letters}

    def copies(self, uids: Collection[int]) -> dict[int, Copy]:
        names = self._flag_names()

        def read(file: _MessageFile, path: Path) -> Copy:
            found = disk_file(str(path), (file.name,))
            flags = frozenset(names.get(letter, letter) for letter in file.letters)
            return Copy(header_fingerprint(read_head(found)), found.size, found.modified_ns // 10**9, flags)

        return self._each(sorted(self.existing(uids)), read)

    def uids_since(self, status: Status) -> set[int]:
        return {uid for uid, file in self._list().items() if "T" not in file.letters}

    def require_removable(self) -> None:
        if not os.access(self._directory / "cur", os.W_OK):
            raise Refused(f"{self._directory} is read-only. Check its permissions.", is_final=True)

    def transfer(self, uids: Sequence[int], target: str, *, move: bool) -> None:
        """Renames or links each file, which keeps its date. No file is ever replaced."""
        directory, names = self._maildir.directory(target), self._flag_names()
        with _explained(directory):
            taken = set(self._maildir.files_in(directory))

        def send(file: _MessageFile, path: Path) -> None:
            letters = _letters_for(directory, [names.get(letter, letter) for letter in file.letters])
            new = file._replace(base=_SERVER_UID.sub("", file.base), letters=letters)
            if new.uid in taken:
                first, comma, sizes = new.base.partition(",")
                new = new._replace(base=f"{first}.R{secrets.token_hex(8)}{comma}{sizes}")
            taken.add(new.uid)
            (os.rename if move else os.link)(path, directory / new.part / new.name)

        self._each(uids, send, is_change=True)

    def set_flags(self, uids: Sequence[int], flags: Collection[str], on: bool) -> None:
        with _explained(self._directory):
            given = set(_letters_for(self._directory, flags))

        def mark(file: _MessageFile, path: Path) -> None:
            letters = set(file.letters) | given if on else set(file.letters) - given
            new = _MessageFile(
                "cur", file.base, file.mark or (";" if os.name == "nt" else ":"), "".join(sorted(letters))
            )
            path.rename(self._directory / new.part / new.name)

        self._each(uids, mark, is_change=True)

    def expunge(self, uids: Sequence[int]) -> None:
        self._each(uids, lambda file, path: path.unlink() if "T" in file.letters else None, is_change=True)

    def _each(
        self, uids: Sequence[int], act: Callable[[_MessageFile, Path], Result], is_change: bool = False
    ) -> dict[int, Result]:
        """Acts on each file that is still there, even if another program has renamed it meanwhile."""
        results: dict[int, Result] = {}
        left = list(uids)
        for is_last_try in (False, True):
            if not left:
                break
            files = self._list() if is_change or is_last_try or self._files is None else self._files
            for uid in left:
                if file := files.get(uid):
                    path = self._directory / file.part / file.name
                    try:
                        with _explained(self._directory):
                            results[uid] = act(file, path)
                    except UserError as error:
                        if os.path.lexists(path) and is_change:
                            raise
                        if os.path.lexists(path) and is_last_try:
                            self._on_skip(uid, str(error))
            left = [uid for uid in left if uid not in results]
        if is_change:
            self._files = None
        return results

    def _list(self) -> dict[int, _MessageFile]:
        with _explained(self._directory):
            if _validity(self._directory) != self._validity:
                raise Renumbered("The folder has just been replaced. Sync, and try again.")
            self._files = self._maildir.files_in(self._directory)
        return self._files

    def _flag_names(self) -> dict[str, str]:
        with _explained(self._directory):
            return _FLAGS | _keywords_of(self._directory)


def _is_maildir(directory: Path) -> bool:
    with suppress(OSError):
        return all((directory / part).is_dir() for part in _PARTS[:2])
    return False


def _is_mirrored(directory: Path) -> bool:
    """Finds traces of mbsync or OfflineIMAP, which would take a renamed folder for a new one."""
    with suppress(OSError), os.scandir(directory / "cur") as entries:
        has_state = any((directory / name).exists() for name in _MBSYNC_FILES)
        return has_state or any(_SERVER_UID.search(each.name) for each in islice(entries, 20))
    return False


def _validity(directory: Path) -> int:
    return (directory / "cur").stat().st_ino % 2**62


def _stamps(directory: Path) -> list[tuple[int, int]]:
    """Gives what changes whenever a file comes, goes or is renamed."""
    with _explained(directory):
        parts = [(directory / part).stat() for part in _PARTS[:2]]
    return [(each.st_ino, max(each.st_mtime_ns, each.st_ctime_ns)) for each in parts]


def _places_in(directory: Path) -> Iterator[tuple[str, str]]:
    """Reads new before cur, so that a file which is moving between them is not missed."""
    for part in _PARTS[:2]:
        with os.scandir(directory / part) as entries:
            yield from [(part, each.name) for each in entries if each.name[0] != "." and each.is_file()]


def _parsed(part: str, name: str) -> tuple[int, _MessageFile]:
    info = _INFO.search(name)
    file = (
        _MessageFile(part, name[: info.start()], *info.groups()) if info else _MessageFile(part, name, "", "")
    )
    return file.uid, file


def _keywords_of(directory: Path) -> dict[str, str]:
    """Dovecot writes keywords as small letters, whose meaning differs from folder to folder."""
    try:
        listed = (directory / _KEYWORDS).read_text("latin-1")
    except FileNotFoundError:
        return {}
    rows = re.findall(r"^(\d{1,2}) (.+)$", listed, re.MULTILINE)
    return {ascii_lowercase[int(number)]: name for number, name in rows if int(number) < len(ascii_lowercase)}


def _letters_for(directory: Path, flags: Collection[str]) -> str:
    """Spells flags and keywords as a folder does. A letter of unknown meaning stays as it is."""
    letters = {name: letter for letter, name in _FLAGS.items()}
    if keywords := [flag for flag in flags if flag not in letters and flag not in set(ascii_letters)]:
        known = _keywords_of(directory)
        if not set(keywords) <= set(known.values()):
            known = _add_keywords(directory, keywords)
        letters |= {name: letter for letter, name in known.items()}
    return "".join(sorted(letters.get(flag, flag) for flag in flags))


def _add_keywords(directory: Path, keywords: list[str]) -> dict[str, str]:
    """Extends Dovecot's list under Dovecot's own lock. If that is held, the move waits for the next sync."""
    lock, draft = directory / "dovecot-uidlist.lock", directory / "tmp" / f"{secrets.token_hex(8)}.keywords"
    lock.touch(exist_ok=False)
    try:
        known = _keywords_of(directory)
        new = [name for name in keywords if name not in known.values()]
        free = [letter for letter in ascii_lowercase if letter not in known]
        if len(new) > len(free):
            raise Refused("The folder has no room for the message's keywords.", is_final=True)
        known |= dict(zip(free, new, strict=False))
        lines = (f"{ascii_lowercase.index(letter)} {name}\n" for letter, name in sorted(known.items()))
        draft.write_text("".join(lines), "latin-1")
        _make_like(draft, directory / "cur", 0o666)
        draft.replace(directory / _KEYWORDS)
        return known
    finally:
        lock.unlink()


def _make_like(path: Path, model: Path, mask: int) -> None:
    found = model.stat()
    path.chmod(stat.S_IMODE(found.st_mode) & mask)
    with suppress(PermissionError):
        if hasattr(os, "chown"):
            os.chown(path, found.st_uid, found.st_gid)


@contextmanager
def _explained(directory: Path) -> Iterator[None]:
    """Turns trouble with the disk into a refusal, which is final only where waiting cannot help."""
    try:
        yield
    except OSError as error:
        raise Refused(f"Cannot use {directory}: {error.strerror}.", is_final=error.errno in _FINAL) from error
