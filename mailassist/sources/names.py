"""The folder that a path on disk stands for, in each mail program's layout."""

import os
import re
import unicodedata
from collections.abc import Iterable

from mailassist.mail.headers import one_line
from mailassist.mail.roles import role_of
from mailassist.records import Role

INBOX = "Inbox"

_PACKING = re.compile(r"\.(?:gz|bz2|xz|zip|tgz|tar(?:\.(?:gz|bz2|xz))?)$", re.IGNORECASE)
_MAIL_SUFFIX = re.compile(r"(?<=.)\.(?:mbox|mbx|mbs|mmdf|imapmbox|sbd|fol|eml|emlx)$", re.IGNORECASE)
_KMAIL_CHILDREN = re.compile(r"\.(.+)\.directory")
_DOTTED = re.compile(r"\.|INBOX\.|\[[^]]+\]\.")
_EVOLUTION_ESCAPE = re.compile("_(2E|5F)")


def folder_path(names: Iterable[str]) -> str:
    """Names joined by "/", tidied, with the inbox called Inbox whatever its program calls it."""
    path: list[str] = []
    for name in names:
        # macOS stores accents apart from their letters.
        if name := one_line(unicodedata.normalize("NFC", printable(name))):
            is_inbox = role_of(name) is Role.INBOX and role_of("/".join([*path[-3:], name])) is Role.INBOX
            path.append(INBOX if is_inbox else name)
    return "/".join(path)


def printable(name: str) -> str:
    """A file name without the stand-ins that Python uses for bytes it cannot decode."""
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")


def plain_name(name: str) -> str:
    """One file's or directory's name as a folder's."""
    if children := _KMAIL_CHILDREN.fullmatch(name):
        return children[1]
    return from_modified_utf7(_MAIL_SUFFIX.sub("", _PACKING.sub("", name)))


def maildir_names(name: str) -> list[str]:
    """Maildir++ nests by dots. Evolution starts the inbox's children with two, and escapes real ones."""
    if not _DOTTED.match(name) or _KMAIL_CHILDREN.fullmatch(name) or name.endswith(".sbd"):
        return [plain_name(name)]
    first, *rest = name.removeprefix(".").split(".")
    names = (_EVOLUTION_ESCAPE.sub(lambda code: chr(int(code[1], 16)), n) for n in (first or INBOX, *rest))
    return [from_modified_utf7(name) for name in names]


def mailbox_names(name: str) -> list[str]:
    """Tools that back up IMAP name each file as the server names its folder, such as INBOX.Garden.mbox."""
    plain = plain_name(name)
    return plain.split(".") if _DOTTED.match(plain) and not plain.startswith(".") else [plain]


def from_modified_utf7(name: str) -> str:
    """Undoes IMAP's spelling of folder names. A name that only resembles it, like "R&D-2", stays."""
    if "&" not in name:
        return name
    from imapclient import imap_utf7  # Importing its package would slow every command's start.

    try:
        decoded: str = imap_utf7.decode(name.encode())
        return decoded if to_modified_utf7(decoded) == name else name
    except UnicodeError:
        return name


def to_modified_utf7(name: str) -> str:
    from imapclient import imap_utf7

    return str(imap_utf7.encode(name), "ascii")
