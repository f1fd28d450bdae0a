"""The messages of an mbox file in any dialect (mboxo, mboxrd, mboxcl, mboxcl2, MMDF), and writing one."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mailassist.mail.flags import flags_in, status_flags, status_lines
from mailassist.mail.headers import count_mail_fields, parse_date, split_message
from mailassist.mail.message import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES, STAND_IN_MARK, TOO_LARGE
from mailassist.records import Flags

LOOKAHEAD = 4096

LEADING = re.compile(rb"(?:\xef\xbb\xbf|[\s\0])*+")
CANDIDATE = re.compile(rb"\n(?:\xef\xbb\xbf)?From ")
_ASCTIME = rb"[A-Z][a-z]{2},? +[A-Z][a-z]{2} +\d\d? +\d\d?:\d\d(?::\d\d)?(?: +[\w+:-]{1,9}){1,3}"
DATED = re.compile(rb"From [^\n]{0,300}?(%s)(?: remote from \S+)?[ \t\r]*+(?:\n|\Z)" % _ASCTIME)
# A sender or none, and then nothing or a date in some other form.
_LOOSE = re.compile(rb"From ([^\s:]{0,200}+)(?: [^\n]{0,40}\d:\d\d[^\n]{0,30})?[ \t\r]*+\n")
_FIELD_START = re.compile(rb"[A-Za-z][\w.-]{0,80}+[ \t]?:|>From ")
_BINARY = re.compile(rb"[^\n]*?[\0-\x08\x0e-\x1a]")

# Our separators vouch that the file is strict mboxrd. Marks after the name say that the message's last line
# had no end, or that two status lines were put before it.
_OWN = re.compile(rb"From mailassist(?P<unended>\+unended)?(?P<status>\+status)? ")
_OWN_STATUS = re.compile(rb"Status: R?O\nX-Status: A?F?\n")
_NO_FLAGS = Flags()
_MMDF = b"\x01\x01\x01\x01"

_CONTENT_LENGTH = re.compile(rb"\nContent-[Ll]ength: *+(\d{1,10})\s")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LINE_ENDS = re.compile(rb"(?:\r?\n){0,3}")
_QUOTED = re.compile(rb"^>(>*+From )", re.MULTILINE)
_TO_QUOTE = re.compile(rb"^(>*+(?:\xef\xbb\xbf)?From )", re.MULTILINE)
_QUOTED_BY_US = re.compile(rb"^>(>*+(?:\xef\xbb\xbf)?From )", re.MULTILINE)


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


class MboxMessage(NamedTuple):
    raw: bytes
    date: int | None
    is_exported: bool  # by this program, so the headers say nothing about where it is filed
    added_flags: Flags | None = None  # An export wrote them beside the message's own headers.
    is_last: bool = False


def is_mbox(head: bytes) -> bool:
    data = b"".join(_line_fed([head]))
    data = data[skip(LEADING, data, 0) :]
    if data.startswith(_MMDF) or DATED.match(data):
        return True
    return data.startswith(b"From ") and count_mail_fields(split_message(data)[0]) >= 2


def read_mbox(chunks: Iterable[bytes]) -> Iterator[MboxMessage]:
    """Text before the first separator counts as a message, so that nothing is dropped."""
    window = _Window(_line_fed(chunks))
    window.skip_leading()
    cut = _cut_mmdf if window.data.startswith(_MMDF) else _cut_message
    while window.data:
        entry = cut(window)
        window.skip_leading()
        if entry.is_exported or (entry.raw and not entry.raw.isspace()):
            yield entry if window.data else entry._replace(is_last=True)


def as_mbox_entry(raw: bytes, date: int | None, flags: Flags = _NO_FLAGS) -> bytes:
    """Writes the message in mboxrd, the one dialect whose quoting can be undone exactly.

    Flags that its own headers do not give go in two lines before them, which importing takes off again.
    """
    is_ended = raw.endswith(b"\n")
    needs_status = False
    if flags != _NO_FLAGS:
        fields = split_message(raw)[0]
        needs_status = status_flags(fields) == _NO_FLAGS or any(
            status_lines(noted) != status_lines(flags) for noted in (status_flags(fields), flags_in(fields))
        )
    moment = time.asctime(time.gmtime(min(max(date or 0, 0), 2**32))).encode()
    lines = [b"From mailassist%s%s %s" % (b"+unended" * (not is_ended), b"+status" * needs_status, moment)]
    lines += status_lines(flags) if needs_status else ()
    return b"\n".join([*lines, _TO_QUOTE.sub(rb">\1", raw), b"" if is_ended else b"\n"])


def stand_in(start: bytes) -> bytes:
    """What is kept of a message too large to hold, given how it starts."""
    fields, _ = split_message(start)
    kept = (b"from", b"to", b"subject", b"date", b"message-id")
    head = b"".join(b"%s: %s\n" % (name.title(), fields[name].strip()) for name in kept if name in fields)
    return STAND_IN_MARK + head + f"\nThis message was not copied, because {TOO_LARGE}.\n".encode()


class _Window:
    """The part of the file from the current message on."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks = chunks
        self.data = bytearray()

    def fill(self, length: int) -> bool:
        while len(self.data) < length:
            chunk = next(self.chunks, None)
            if chunk is None:
                return False
            self.data += chunk
        return True

    def skip_leading(self) -> None:
        self.fill(LOOKAHEAD)
        while length := skip(LEADING, self.data, 0):
            del self.data[:length]
            self.fill(LOOKAHEAD)

    def find_end(self, start: int, pattern: re.Pattern[bytes], sender: bytes | None) -> tuple[int, bytes]:
        """Where the next separator starts, and a stand-in if the message proved too large to hold."""
        substitute, searched = b"", max(start - 1, 0)
        while True:
            found = pattern.search(self.data, searched)
            searched = found.start() if found else max(searched, len(self.data) - 16)
            if searched - start > MAX_MESSAGE_BYTES or (substitute and searched > MAX_HEADER_BYTES):
                substitute = substitute or stand_in(bytes(self.data[start : start + MAX_HEADER_BYTES]))
                del self.data[: searched - 4]
                searched = 4
            if found:
                searched += 1
                self.fill(searched + LOOKAHEAD)
                if sender is None or is_separator(self.data, searched, sender):
                    return searched, substitute
            elif not self.fill(len(self.data) + 1):
                return len(self.data), substitute

    def take(self, start: int, stop: int, consumed: int) -> bytes:
        taken = bytes(memoryview(self.data)[start:stop])
        del self.data[:consumed]
        return taken


def _cut_message(window: _Window) -> MboxMessage:
    data = window.data
    start = data.find(b"\n", 0, LOOKAHEAD) + 1 if data.startswith(b"From ") else 0
    separator = bytes(data[:start])
    own = _OWN.match(separator)
    is_exported = own is not None
    end, substitute = window.find_end(start, CANDIDATE, sender_of(separator))
    declared = None if is_exported or substitute else _declared_end(window, start, end)
    end = stop = declared or end
    if data.endswith(b"\n\n", start, end):
        stop -= 2 if own and own["unended"] else 1
    elif data.endswith(b"\n\r\n", start, end):
        stop -= 2
    raw = window.take(start, start if substitute else stop, end)
    # A writer that relies on Content-Length and left one such line bare has quoted none.
    if b"From " in raw and not (declared and b"\nFrom " in raw):
        raw = (_QUOTED_BY_US if is_exported else _QUOTED).sub(rb"\1", raw)
    if own and own["status"] and (status := _OWN_STATUS.match(raw)):
        return MboxMessage(
            raw[status.end() :], date_of(separator), True, status_flags(split_message(status[0])[0])
        )
    return MboxMessage(substitute or raw, date_of(separator), is_exported)


def _cut_mmdf(window: _Window) -> MboxMessage:
    start = window.data.find(b"\n", 0, 8) + 1 if window.data.startswith(_MMDF) else 0
    end, substitute = window.find_end(start, re.compile(b"\n" + _MMDF), None)
    raw = window.take(start, start if substitute else end, end)
    separator, _, rest = raw.partition(b"\n") if raw.startswith(b"From ") else (b"", b"", raw)
    return MboxMessage(substitute or rest, date_of(separator), False)


def _declared_end(window: _Window, start: int, end: int) -> int | None:
    """The end that Content-Length gives, if a separator or the end of the file is really there."""
    data = window.data
    blank = _BLANK_LINE.search(data, start, end)
    length = blank and _CONTENT_LENGTH.search(data, max(start - 1, 0), blank.end())
    if not blank or not length or int(length[1]) > MAX_MESSAGE_BYTES:
        return None
    declared = blank.end() + int(length[1])
    window.fill(declared + LOOKAHEAD)
    if declared > len(data):
        return None
    declared = skip(_LINE_ENDS, data, declared)
    is_next = data.endswith(b"\n", 0, declared) and data.startswith(b"From ", declared)
    fits = declared == len(data) or (is_next and is_separator(data, declared, b""))
    return declared if fits and declared >= end else None


def _line_fed(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Turn the classic Mac's carriage returns into line feeds, in a file that has only those."""
    is_classic = None
    for chunk in chunks:
        if is_classic is None:
            is_classic = b"\n" not in chunk[:LOOKAHEAD] and chunk.count(b"\r", 0, LOOKAHEAD) > 1
        yield chunk.replace(b"\r", b"\n") if is_classic else chunk
