"""Which files at a path are mail and the folders that they stand for, told from names and first bytes."""

import json
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from mailassist.errors import UserError
from mailassist.mail.headers import count_mail_fields, split_message
from mailassist.mail.parsing import with_line_feeds
from mailassist.mail.roles import role_of
from mailassist.sources.apple import EMLX_LENGTH
from mailassist.sources.files import (
    Content,
    File,
    FileList,
    Parts,
    disk_file,
    list_archive,
    list_directory,
    read_head,
    read_stored,
    unreadable,
)
from mailassist.sources.labels import proton_folders
from mailassist.sources.mbox import is_mbox
from mailassist.sources.names import INBOX, folder_path, mailbox_names, maildir_names, plain_name, printable
from mailassist.sources.readers import Source, folder_source, mailbox_source, proton_source

# Never opened: closing a file drops this process's locks on it, and it may be the library's own.
DATABASE = re.compile(r"\.sqlite(?:-shm|-wal|-journal)?$")

_FIRST_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?\s*+[A-Za-z][\w.-]*+[ \t]?:")
_CHOOSE = "Choose an mbox file, a Maildir, a folder of .eml files or a Takeout download."
# Mail that cannot be read, worth a word even when it lies in a folder among other mail.
_FOREIGN_MAIL = {
    b"!BDN": "is an Outlook data file (PST or OST). Convert it with `readpst -r`, "
    "or add the account over IMAP.",
    b"\xcf\xad\x12\xfe": "is an Outlook Express file (DBX). Convert it to .eml files with undbx.",
    b"BABYL OPTIONS": "is an Rmail Babyl file. Convert it to mbox with Emacs's `unrmail`.",
    b"PK\x03\x04": "is a zip archive inside a folder or archive. Import it by itself.",
    b"7z\xbc\xaf": "is a 7-Zip archive. Unpack it, then import that.",
    b"Rar!": "is a RAR archive. Unpack it, then import that.",
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard. Unpack it, then import that.",
}
_FOREIGN_SUFFIXES = {
    ".msg": "is an Outlook message (MSG). Save it as .eml, or convert it with msgconvert.",
    ".olm": "is an Outlook for Mac archive (OLM). Drag its folders out of Outlook to get mbox files.",
    ".nsf": "is a Notes database (NSF). Add the account over IMAP instead.",
} | dict.fromkeys(
    (".tar", ".tgz", ".tar.gz", ".tar.xz"), "is an archive inside another place. Import it by itself."
)
_OFFICE_SUFFIXES = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".epub", ".xpi", ".jar")
_NOT_MAIL = {
    b"// <!-- <mdb:mork": "is a Thunderbird index (.msf). Choose the file of the same name without .msf.",
    b"%PDF": f"is a PDF, not mail. {_CHOOSE}",
    b"SQLite format 3": f"is an SQLite database or index, not mail. {_CHOOSE}",
    b"\xd0\xcf\x11\xe0": "is an Outlook message (MSG) or an Office document. Save the mail as .eml.",
    b"\x00\x0d\xbb\xa0": "is Apple Mail's index. Choose the .mbox folder that holds it.",
}
_UTF_16_MAIL = re.compile(rb"(?:\xff\xfe|\xfe\xff\0)(?:F\0r\0o\0m\0|(?:[\w-]\0){2,40}:\0)")


# An export lists here, by source key, the folders whose names no file name could spell.
FOLDER_NAMES_FILE = ".mailassist-folders.json"

_PROFILE_MAIL = ("Mail", "ImapMail")
_CLUTTER = re.compile(
    r"\._.*|__MACOSX|\.git|\.notmuch|\.AppleDouble|.*\.mozmsgs|nstmp(?:-\d+)?"
    r"|,\d+",  # deleted from an MH folder
    re.DOTALL,
)
_MAILDIR_FILE = re.compile(r"\d{9,}[._]")
_MAILDIR_TRASHED = re.compile(r"[:;!\uf022_]2,[A-S]*T[A-Za-z]*$")
_MAILBOX_SUFFIXES = (".mbox", ".mbx", ".mbox.gz")
_APPLE_FOLDERS = (".mbox", ".imapmbox")
_NEVER_A_MAILBOX = ("maildirfolder", "subscriptions", "lock", "table_of_contents", "Icon\r")


def is_message(head: bytes) -> bool:
    length = EMLX_LENGTH.match(head)
    head = with_line_feeds(head[length.end() :] if length else head)
    if not _FIRST_FIELD.match(head):
        return False
    fields, _ = split_message(head)
    # A head full of signatures and routing may end before the author's fields begin.
    return count_mail_fields(fields) + (b"x-unsent" in fields or b"delivered-to" in fields) >= 2 or (
        b"received" in fields
    )


def foreign_mail(name: str, head: bytes) -> str | None:
    """The end of a sentence that names a mail format that is not read, and the way round it."""
    name = name.lower()
    if name.endswith(_OFFICE_SUFFIXES):
        return None
    if _UTF_16_MAIL.match(head):
        return "was saved as UTF-16, which no mail program writes. Save it as UTF-8, or use the original."
    by_suffix = (why for suffix, why in _FOREIGN_SUFFIXES.items() if name.endswith(suffix))
    return next(by_suffix, None) or _by_magic(_FOREIGN_MAIL, head)


def refusal(name: str, head: bytes) -> str:
    """The end of a sentence that says why this file cannot be imported."""
    return foreign_mail(name, head) or _by_magic(_NOT_MAIL, head) or f"is not mail. {_CHOOSE}"


def _by_magic(table: dict[bytes, str], head: bytes) -> str | None:
    return next((why for magic, why in table.items() if head.startswith(magic)), None)


def find_sources(path: Path, skipped: list[str] | None = None) -> list[Source]:
    """Every mailbox and folder of messages at `path`, from names and first bytes alone.

    Raises UserError for a path that is missing, unreadable or holds no mail. `skipped` gains a sentence for
    each file in a tree that may hold mail but was passed over, such as a PST or a file that cannot be opened.
    """
    passed_over: list[str] = []
    try:
        sources = _find(path, passed_over)
    except OSError as error:
        raise unreadable(printable(str(path)), error) from error
    passed_over = [printable(sentence) for sentence in passed_over]
    if not sources:
        advice = "Choose a folder or archive of mbox, Maildir or .eml files."
        raise UserError(passed_over[0] if passed_over else f"{printable(str(path))} holds no mail. {advice}")
    if skipped is not None:
        skipped += passed_over
    return sources


def _find(path: Path, skipped: list[str]) -> list[Source]:
    real = path.resolve() if path.name in ("", "..") else path.absolute()
    if path.is_dir():
        listing = list_directory(path, skipped)
        return _Layout(listing, real.name, _is_one_maildir_of_many(real), skipped).sources()
    file = disk_file(str(path), (path.name,))
    if not path.is_file():
        raise UserError(f"{path} is a pipe or device. Save the mail to a file, then import that.")
    head = b"SQLite format 3" if DATABASE.search(path.name) else read_head(file)
    if not path.name.lower().endswith(".olm") and (archive := list_archive(path, head)):
        return _Layout(archive, path.name, False, skipped).sources()
    above = real.parent
    stands_for_directory = real.name == "mbox" and (above.suffix == ".mbox" or role_of(above.name))
    folder = folder_path(mailbox_names(above.name if stands_for_directory else real.name))
    return [_single(file, head, folder or INBOX)]


def _single(file: File, head: bytes, folder: str) -> Source:
    is_named_mailbox = file.parts[0].lower().endswith((".mbox", ".mbx"))
    is_blank = (file.size == len(head) and not head.removeprefix(b"\xef\xbb\xbf").strip()) or not head
    if is_blank or is_mbox(head) or (is_named_mailbox and is_message(head)):
        return mailbox_source(file, folder, head, may_have_labels=True)
    if is_message(head):
        return folder_source(file.parts, [file], folder, is_maildir=False)
    raise UserError(f"{printable(file.shown)} {refusal(file.parts[0], head)}")


def _is_one_maildir_of_many(path: Path) -> bool:
    """A Maildir by itself is someone's inbox; one with others beside it is a folder with a name."""
    if not (path / "cur").is_dir() or path.name.lower().lstrip(".") in ("maildir", "mail"):
        return False
    return (path / "maildirfolder").exists() or any(cur.parent != path for cur in path.parent.glob("*/cur"))


class _Layout:
    def __init__(self, listing: FileList, name: str, is_one_of_many: bool, skipped: list[str]) -> None:
        """`name` is the root's own, and `is_one_of_many` says that it has Maildirs beside it."""
        self.listing = listing
        self.name = name
        self.skipped = skipped
        self.paths = {file.parts for file in listing.files}
        self.profiles = {parts[:-1] for parts in self.paths if parts[-1] == "prefs.js"}
        self.maildirs = {parts[:-1] for parts in listing.directories if parts[-1:] == ("cur",)}
        self.maildirs |= {p[:-2] for p in self.paths if p[-2:-1] == ("new",) and _MAILDIR_FILE.match(p[-1])}
        self.maildirs -= {p[:-2] for p in self.paths if p[-2:-1] == ("cur",) and p[-1].endswith(".mbox")}
        # The top of a Maildir++ is its inbox.
        self.inboxes = {
            parts[:-1]
            for parts in self.maildirs
            if parts and parts[-1].startswith(".") and parts[:-1] in self.maildirs
        } | (set() if is_one_of_many else {()})
        self.exported_names: dict[str, str] = {}
        self.notes: dict[Parts, dict[str, File]] = defaultdict(dict)  # Proton's JSON files, by directory.
        self.outside: dict[Parts, dict[str, File]] = defaultdict(dict)
        for file in listing.files:
            # Apple Mail keeps part 2 of Messages/41.partial.emlx in Attachments/41/2.
            if file.parts[-4:-3] == ("Attachments",) and not file.parts[-1].startswith((".DS_Store", "._")):
                *above, _, message, number, _ = file.parts
                self.outside[*above, "Messages", f"{message}.partial.emlx"][number] = file

    def sources(self) -> list[Source]:
        mailboxes: list[tuple[File, bytes]] = []
        folders: dict[Parts, list[File]] = defaultdict(list)
        is_clutter = cache(self._is_clutter)
        for file in self.listing.files:
            if not (is_clutter(file.parts[:-1]) or self._is_clutter_itself(file.parts)):
                try:
                    self._sort(file, mailboxes, folders)
                except UserError as error:
                    self.skipped.append(str(error))
        for place in sorted(self.maildirs):
            if not self._is_clutter(place):
                folders.setdefault(place, [])
        # readpst writes a folder as a directory with one file called mbox.
        counts = Counter(file.parts[:-1] for file, _ in mailboxes)
        alone = {
            file.parts for file, _ in mailboxes if file.parts[-1] == "mbox" and counts[file.parts[:-1]] == 1
        }
        if alone == {("mbox",)} and not role_of(self.name):
            alone.clear()
        sources = [self._mailbox(file, head, file.parts in alone) for file, head in mailboxes]
        return sources + [self._folder(place, files) for place, files in folders.items()]

    def _is_clutter(self, parts: Parts) -> bool:
        return any(self._is_clutter_itself(parts[: depth + 1]) for depth in range(len(parts)))

    def _is_clutter_itself(self, parts: Parts) -> bool:
        above, name = parts[:-1], parts[-1]
        return bool(
            _CLUTTER.fullmatch(name)
            or (above in self.profiles and name not in _PROFILE_MAIL)
            or (name == "tmp" and above in self.maildirs and parts not in self.maildirs)
            or (name == "Attachments" and (*above, "Messages") in self.listing.directories)
        )

    def _sort(
        self, file: File, mailboxes: list[tuple[File, bytes]], folders: dict[Parts, list[File]]
    ) -> None:
        directory, name = file.parts[:-1], file.parts[-1]
        if name == FOLDER_NAMES_FILE:
            self._read_exported_names(file)
        elif directory[-1:] in (("cur",), ("new",)) and directory[:-1] in self.maildirs:
            if file.size and not name.startswith(".") and not _MAILDIR_TRASHED.search(name):
                folders[directory[:-1]].append(file)
        elif name == "labels.json" or name.endswith(".metadata.json"):
            self.notes[directory][name] = file
        elif DATABASE.search(name):
            return
        elif name.lower().endswith(".emlx"):
            folders[self._apple_folder(directory)].append(file)
        else:
            head = read_head(file)
            is_eml = name.lower().endswith((".eml", ".eml.gz"))
            is_named_mailbox = self._is_named_mailbox(file.parts)
            if (is_message(head) and not is_named_mailbox) or (is_eml and is_mbox(head)):
                folders[directory].append(file)
            elif is_mbox(head) or (not head and self._may_be_empty_mailbox(file.parts)):
                mailboxes.append((file, head))
            elif why := foreign_mail(name, head):
                self.skipped.append(f"{file.shown} {why}")
            elif is_named_mailbox and (is_message(head) or b"\nFrom " in head or not head.strip(b"\0\r\n ")):
                mailboxes.append((file, head))
            elif is_eml and head:
                folders[directory].append(file)  # to be kept and reported as unreadable
            elif is_named_mailbox:
                self.skipped.append(f"{file.shown} is named like a mailbox but does not start like one.")

    def _is_named_mailbox(self, parts: Parts) -> bool:
        *directory, name = parts
        has_index = (*directory, f"{name}.msf") in self.paths
        return has_index or name == "mbox" or name.lower().endswith(_MAILBOX_SUFFIXES)

    def _may_be_empty_mailbox(self, parts: Parts) -> bool:
        name = parts[-1]
        is_bare = "." not in name and name not in _NEVER_A_MAILBOX and parts[:-1] not in self.maildirs
        return is_bare or self._is_named_mailbox(parts)

    def _apple_folder(self, directory: Parts) -> Parts:
        """Below Name.mbox, Apple Mail spreads messages over directories that mean nothing to the user."""
        for depth in range(len(directory), 0, -1):
            if directory[depth - 1].endswith(_APPLE_FOLDERS):
                return directory[:depth]
        return () if self.name.endswith(_APPLE_FOLDERS) else directory

    def _read_exported_names(self, file: File) -> None:
        above = "".join(f"{name}/" for name in file.parts[:-1])
        try:
            names = json.loads(b"".join(Content(file)))
            self.exported_names |= {above + key: above + name for key, name in names.items()}
        except (ValueError, TypeError, AttributeError, RecursionError):
            self.skipped.append(f"{file.shown} is damaged, so folders are named after their files.")

    def _mailbox(self, file: File, head: bytes, stands_for_directory: bool) -> Source:
        parts = file.parts
        above = parts[-2] if len(parts) > 1 else self.name
        is_apple = parts[-1] == "mbox" and above.endswith(_APPLE_FOLDERS)
        *parents, last = self._visible(parts[:-1] if is_apple or stands_for_directory else parts) or [
            self.name
        ]
        folder = folder_path([*map(plain_name, parents), *mailbox_names(last)])
        return mailbox_source(file, self.exported_names.get("/".join(parts), folder), head, not is_apple)

    def _folder(self, place: Parts, files: list[File]) -> Source:
        is_maildir = place in self.maildirs
        labels = self.notes.get(place, {}).get("labels.json")
        if labels and (by_label := proton_folders(read_stored(labels))):
            return proton_source(place, files, self.notes[place], by_label)
        if not is_maildir:
            is_apple = files[0].parts[-1].endswith(".emlx")
            shown = [name for name in place if is_apple and name.endswith(_APPLE_FOLDERS)]
            names = [plain_name(name) for name in shown or self._visible(place) or [self.name]]
        elif place in self.inboxes:
            names = [*map(plain_name, self._visible(place)), INBOX]
        else:
            names = [name for part in self._visible(place) or [self.name] for name in maildir_names(part)]
        folder = self.exported_names.get("/".join(place) + "/", folder_path(names))
        return folder_source(place, files, folder or INBOX, is_maildir, self.outside)

    def _visible(self, parts: Parts) -> Parts:
        """In a Thunderbird profile, folders start at the account's directory."""
        depth = next((depth for depth in range(len(parts)) if parts[:depth] in self.profiles), -1)
        return parts[depth + 1 :]
