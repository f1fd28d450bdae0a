"""Which "From " lines of an mbox start a message, and what they say."""

import re

from mailassist.mail.dates import parse_date
from mailassist.mail.headers import count_mail_fields, split_message

LOOKAHEAD = 4096

LEADING = re.compile(rb"(?:\xef\xbb\xbf|[\s\0])*+")
CANDIDATE = re.compile(rb"\n(?:\xef\xbb\xbf)?From ")
_ASCTIME = rb"[A-Z][a-z]{2},? +[A-Z][a-z]{2} +\d\d? +\d\d?:\d\d(?::\d\d)?(?: +[\w+:-]{1,9}){1,3}"
DATED = re.compile(rb"From [^\n]{0,300}?(%s)(?: remote from \S+)?[ \t\r]*+(?:\n|\Z)" % _ASCTIME)
# A sender or none, and then nothing or a date in some other form.
_LOOSE = re.compile(rb"From ([^\s:]{0,200}+)(?: [^\n]{0,40}\d:\d\d[^\n]{0,30})?[ \t\r]*+\n")
_FIELD_START = re.compile(rb"[A-Za-z][\w.-]{0,80}+[ \t]?:|>From ")
_BINARY = re.compile(rb"[^\n]*?[\0-\x08\x0e-\x1a]")


def is_separator(data: bytearray, at: int, sender: bytes) -> bool:
    """Many writers leave "From " unquoted in a body, so the line and what follows must both fit."""
    follows_blank = data.endswith((b"\n\n", b"\n\r\n"), 0, at)
    at = skip(LEADING, data, at)
    if dated := DATED.match(data, at, at + LOOKAHEAD):
        if _FIELD_START.match(data, dated.end()):
            return follows_blank or _starts_headers(data, dated.end(), 1)
        # A message that lost its headers, or a separator quoted in prose.
        is_binary = _BINARY.match(data, dated.end(), dated.end() + 200)
        return follows_blank and bool(is_binary or sender_of(dated[0]) == sender)
    loose = _LOOSE.match(data, at, at + LOOKAHEAD)
    if not loose:
        return False
    is_no_word = loose[1] in (b"", b"-", b"MAILER-DAEMON") or b"@" in loose[1]
    return _starts_headers(data, loose.end(), 1 if follows_blank and is_no_word else 3)


def _starts_headers(data: bytearray, at: int, needed: int) -> bool:
    if not _FIELD_START.match(data, at):
        return False
    following = CANDIDATE.search(data, at, at + LOOKAHEAD)
    fields, _ = split_message(bytes(data[at : following.start() if following else at + LOOKAHEAD]))
    return count_mail_fields(fields) + (b"x-mozilla-status" in fields) + (len(fields) > 5) >= needed


def skip(pattern: re.Pattern[bytes], data: bytes | bytearray, at: int) -> int:
    found = pattern.match(data, at)
    return found.end() if found else at


def sender_of(separator: bytes) -> bytes:
    return bytes(separator[5:].partition(b" ")[0].partition(b"+")[0])


def date_of(separator: bytes) -> int | None:
    dated = DATED.match(separator)
    return parse_date(dated[1] if dated else separator[5:].partition(b" ")[2])
