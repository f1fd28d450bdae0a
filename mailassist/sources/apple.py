"""Apple Mail's message files (.emlx), and the attachments that it keeps beside a .partial.emlx."""

import base64
import quopri
import re
from collections.abc import Iterator, Mapping
from email import message_from_bytes
from email.message import Message
from typing import NamedTuple

from mailassist.mail.headers import plausible
from mailassist.mail.message import APPLE_PLACEHOLDER, MAX_MESSAGE_BYTES
from mailassist.records import Flags
from mailassist.sources.files import File, read_stored

EMLX_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")
_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_DATE = re.compile(rb"<key>date-(?:received|sent)</key>\s*<\w+>(\d{1,10})\b")
_READ, _DELETED, _ANSWERED, _FLAGGED = 0x1, 0x2, 0x4, 0x10
_REST_OF_HEADERS = re.compile(rb"\n%s[^\n]*+\n(?:[^\r\n][^\n]*+\n)*+(\r?\n)" % APPLE_PLACEHOLDER)


class Emlx(NamedTuple):
    raw: bytes
    date: int | None
    flags: Flags


def read_emlx(data: bytes, outside: Mapping[str, File]) -> Emlx | None:
    """The file holds a byte count, the message, then a property list. A deleted message gives None.

    `outside` has the attachments that lie beside it, by the number of their part, such as "2" or "1.3".
    """
    length = EMLX_LENGTH.match(data)
    assert length
    start, end = length.end(), length.end() + int(length[1])
    if not data[end:].lstrip().startswith(b"<?xml"):  # The count is off once line endings were converted.
        found = data.rfind(b"<?xml")
        end = found if found > 0 and b"<plist" in data[found : found + 300] else len(data)
    noted, date = _FLAGS.search(data, end), _DATE.search(data, end)
    bits = int(noted[1]) if noted else 0
    if bits & _DELETED:
        return None
    raw = data[start:end]
    if outside and len(raw) + 1.4 * sum(file.size for file in outside.values()) < MAX_MESSAGE_BYTES:
        raw = _with_attachments(raw, outside)
    flags = Flags(not bits & _READ, bool(bits & _FLAGGED), bool(bits & _ANSWERED)) if noted else Flags()
    return Emlx(raw, plausible(int(date[1])) if date else None, flags)


def _with_attachments(raw: bytes, outside: Mapping[str, File]) -> bytes:
    """Fills the empty parts in place, so that every other byte stays as it was."""
    try:
        parts = list(_placeholders(message_from_bytes(raw), ""))
    except RecursionError:
        return raw
    places = list(_REST_OF_HEADERS.finditer(raw))
    if len(places) != len(parts):
        return raw
    pieces, done = [], 0
    for (number, part), place in zip(parts, places, strict=True):
        if number in outside and not part.is_multipart() and not str(part.get_payload()).strip():
            data, encoding = read_stored(outside[number]), str(part["content-transfer-encoding"]).lower()
            if "base64" in encoding:
                data = base64.encodebytes(data).replace(b"\n", place[1])
            elif "quoted" in encoding:
                data = quopri.encodestring(data)
            is_boundary_next = raw.startswith(b"--", place.end())
            pieces += [raw[done : place.end()], data, place[1] * is_boundary_next]
            done = place.end()
    return b"".join([*pieces, raw[done:]])


def _placeholders(part: Message, number: str) -> Iterator[tuple[str, Message]]:
    """Parts are numbered as IMAP numbers them."""
    if APPLE_PLACEHOLDER.decode().rstrip(":") in part:
        yield number or "1", part
    for index, child in enumerate(part.get_payload() if part.is_multipart() else [], 1):
        assert isinstance(child, Message)
        is_forwarded_whole = part.get_content_maintype() == "message" and child.is_multipart()
        yield from _placeholders(child, number if is_forwarded_whole else f"{number}.{index}".lstrip("."))
