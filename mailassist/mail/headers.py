"""A message's header fields, as bytes and as text."""

import binascii
import re
from itertools import groupby

from mailassist.mail.charsets import DEFAULT_LABELS, decode
from mailassist.mail.limits import MAX_HEADER_BYTES

Fields = dict[bytes, bytes]

_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+(?:>?From (?![ \t]*+:)[^\n]*+\n)?")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"^([!-9;-~]++)[ \t]*+:[ \t]*+(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_MAIL_FIELDS = frozenset(b"from to cc subject date message-id received return-path mime-version".split())
# Senders leave question marks unencoded. The text still ends at the next "=?", which keeps this linear.
_ENCODED_WORD = re.compile(
    r"=\?([\w.:-]{0,40})(?:\*[\w-]{0,20})?\?([bBqQ])\?((?:[^?]++|(?<!=)\?(?!=))*+)\?=", re.ASCII
)
_NOT_BASE64 = bytes(code for code in range(256) if not re.match(rb"[A-Za-z0-9+/]", bytes([code])))
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def split_message(raw: bytes) -> tuple[Fields, int]:
    """The first value of each field, by lower-case name and still folded, and where the body starts."""
    preamble = _PREAMBLE.match(raw)
    start = preamble.end() if preamble else 0
    stop = start + MAX_HEADER_BYTES + 1
    blank = _BLANK_LINE.search(raw, start, stop)
    end, body_start = blank.span() if blank else (min(stop, len(raw)),) * 2
    block = raw[start:end]
    found = _FIELD.findall(block)
    if not found:
        return {}, start
    fields = {name.lower(): value for name, value in reversed(found)}
    last_value = found[-1][1]
    if end < stop and not block.endswith(last_value) and b"content-transfer-encoding" not in fields:
        # Scripts forget the blank line, which would hide the first paragraph.
        *_, last = _FIELD.finditer(block)
        body_start = start + last.end() + 1
    return fields, body_start


def count_mail_fields(fields: Fields) -> int:
    """How many of the fields that mail usually has are here."""
    return len(_MAIL_FIELDS.intersection(fields))


def header_text(value: bytes, charset: str = "") -> str:
    """A field as one line of text. `charset` is the body's, which raw 8-bit headers tend to share."""
    return one_line(decode_words(unfolded(value, charset))) if value else ""


def unfolded(value: bytes, charset: str = "") -> str:
    """A field as text with its encoded words left alone."""
    value = value.replace(b"\r", b"").replace(b"\n", b"")
    return value.decode("ascii") if value.isascii() and b"\x1b" not in value else decode(value, charset)


def one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else _CONTROLS.sub(" ", text)).split())


def decode_words(text: str) -> str:
    """Undo RFC 2047. Neighbouring words are decoded together, since senders cut characters in two."""
    if "=?" not in text:
        return text
    first, *rest = _ENCODED_WORD.split(text)
    pieces: list[tuple[str | None, bytes]] = []
    for index in range(0, len(rest), 4):
        charset, encoding, payload, after = rest[index : index + 4]
        data = payload.encode()
        data = from_base64(data) if encoding in "bB" else binascii.a2b_qp(data, header=True)
        pieces.append(("" if charset.lower() in DEFAULT_LABELS else charset.lower(), data))
        if after.strip():
            pieces.append((None, after.encode()))
    runs = (
        (charset, _joined([data for _, data in run]))
        for charset, run in groupby(pieces, key=lambda piece: piece[0])
    )
    return first + "".join(data.decode() if label is None else decode(data, label) for label, data in runs)


def _joined(words: list[bytes]) -> bytes:
    """Each ISO-2022-JP word shifts back to ASCII, and two shifts in a row would be an error."""
    return b"".join(words).replace(b"\x1b(B\x1b", b"\x1b")


def from_base64(data: bytes) -> bytes:
    """As much as can be decoded, whatever became of the padding."""
    letters = data.translate(None, _NOT_BASE64)
    return binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")
