"""What a file is, told from its first bytes."""

import re

from mailassist.mail.headers import count_mail_fields, split_message
from mailassist.mail.parsing import with_line_feeds

EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")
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
