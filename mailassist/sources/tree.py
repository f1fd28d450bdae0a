"""Which files of a folder or archive are mail, and the folders they stand for."""

import json
import re
from collections import defaultdict
from functools import cache

from mailassist.errors import UserError
from mailassist.sources.files import Content, File, Listing, Parts, read_head
from mailassist.sources.kinds import DATABASE, foreign_mail, is_message
from mailassist.sources.mbox import is_mbox
from mailassist.sources.names import INBOX, folder_path, maildir_names, plain_name
from mailassist.sources.readers import folder_source, mailbox_source
from mailassist.sources.source import Source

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


class Tree:
    def __init__(self, listing: Listing, name: str, is_one_of_many: bool, skipped: list[str]) -> None:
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
        sources = [self._mailbox(file, head) for file, head in mailboxes]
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

    def _mailbox(self, file: File, head: bytes) -> Source:
        parts = file.parts
        above = parts[-2] if len(parts) > 1 else self.name
        is_apple = parts[-1] == "mbox" and above.endswith(_APPLE_FOLDERS)
        folder = folder_path(map(plain_name, self._visible(parts[:-1] if is_apple else parts) or [self.name]))
        return mailbox_source(file, self.exported_names.get("/".join(parts), folder), head, not is_apple)

    def _folder(self, place: Parts, files: list[File]) -> Source:
        is_maildir = place in self.maildirs
        if not is_maildir:
            is_apple = files[0].parts[-1].endswith(".emlx")
            shown = [name for name in place if is_apple and name.endswith(_APPLE_FOLDERS)]
            names = [plain_name(name) for name in shown or self._visible(place) or [self.name]]
        elif place in self.inboxes:
            names = [*map(plain_name, self._visible(place)), INBOX]
        else:
            names = [name for part in self._visible(place) or [self.name] for name in maildir_names(part)]
        folder = self.exported_names.get("/".join(place) + "/", folder_path(names))
        return folder_source(place, files, folder or INBOX, is_maildir)

    def _visible(self, parts: Parts) -> Parts:
        """In a Thunderbird profile, folders start at the account's directory."""
        depth = next((depth for depth in range(len(parts)) if parts[:depth] in self.profiles), -1)
        return parts[depth + 1 :]
