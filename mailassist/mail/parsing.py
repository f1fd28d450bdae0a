"""A message's bytes to a Message."""

import hashlib
import re

from mailassist.mail.addresses import parse_people, parse_sender
from mailassist.mail.body import is_attachment, leaves, plain_text
from mailassist.mail.headers import (
    Fields,
    count_mail_fields,
    header_text,
    parse_date,
    split_message,
    unfolded,
)
from mailassist.mail.message import (
    MAX_HEADER_BYTES,
    MAX_MESSAGE_BYTES,
    STAND_IN_MARK,
    TOO_LARGE,
    Message,
    Unreadable,
)
from mailassist.mail.mime import Part, parse_tree

# What the author wrote. Servers and mail programs add and rewrite the other fields.
_IDENTIFYING = (b"message-id", b"from", b"to", b"cc", b"subject", b"date", b"content-type")
_FROM_QUOTING = re.compile(rb"\n>++From ")
_BRACKETED = re.compile(r"<([^<>]*+)>")


def parse_message(raw: bytes, fallback_date: int | None = None) -> Message:
    """Never raises: what cannot be read comes back with `problem` set, and whatever could be."""
    raw = with_line_feeds(raw)
    fields, body_start = split_message(raw)
    fingerprint = _fingerprint(fields, raw[body_start:])  # first, so that fewer copies are held at once
    body, charset, has_attachments, problem = "", "", False, None
    try:
        root = read_tree(raw, fields, body_start)
        body = plain_text(root)
        parts = list(leaves(root))
        has_attachments = any(map(is_attachment, parts))
        charset = _header_charset(parts)
        if not count_mail_fields(fields):
            problem = "it has no mail headers"
    except Unreadable as error:
        problem = str(error)
    except Exception as error:  # a fault in a parser must not stop an import
        problem = f"its parts are damaged ({type(error).__name__})"

    def field(name: bytes) -> str:
        return unfolded(fields[name], charset) if name in fields else ""

    thread = _BRACKETED.findall(header_text(fields.get(b"references", b"")))
    thread += _BRACKETED.findall(header_text(fields.get(b"in-reply-to", b"")))[:1]
    return Message(
        fingerprint=fingerprint,
        message_id=_identifier(fields.get(b"message-id", b"")) or None,
        subject=header_text(fields.get(b"subject", b""), charset),
        sender=parse_sender(field(b"from") or field(b"sender")),
        recipients=(*parse_people(field(b"to")), *parse_people(field(b"cc"))),
        date=parse_date(fields.get(b"date", b"")) or _received(fields) or fallback_date,
        references=tuple(dict.fromkeys(found.replace(" ", "") for found in thread if found.strip())),
        list_id=_identifier(fields.get(b"list-id", b"")).lower(),
        body=body,
        has_attachments=has_attachments,
        problem=problem,
    )


def fingerprint_of(raw: bytes) -> bytes:
    """The one that `parse_message` would give, for a fraction of the work."""
    raw = with_line_feeds(raw)
    fields, body_start = split_message(raw)
    return _fingerprint(fields, raw[body_start:])


def with_line_feeds(raw: bytes) -> bytes:
    """The same bytes, unless lines end in a lone carriage return, as on the classic Mac."""
    return raw.replace(b"\r", b"\n") if raw.find(b"\n", 0, len(raw) - 2) < 0 else raw


def read_tree(raw: bytes, fields: Fields, body_start: int) -> Part:
    """Raises Unreadable past any limit."""
    if len(raw) > MAX_MESSAGE_BYTES:
        raise Unreadable(TOO_LARGE)
    if raw.startswith(STAND_IN_MARK):
        raise Unreadable(f"{TOO_LARGE}, so only its headers were copied")
    if body_start > MAX_HEADER_BYTES:
        raise Unreadable(f"its headers are longer than {MAX_HEADER_BYTES >> 20} MB")
    return parse_tree(raw, fields, body_start)


def _header_charset(parts: list[Part]) -> str:
    """The first that a part names, except that no header can be in UTF-16."""
    for part in parts:
        if (charset := part.parameters.get("charset")) and not charset.startswith(("utf-16", "unicode")):
            return charset
    return ""


def _identifier(value: bytes) -> str:
    text = header_text(value)
    found = _BRACKETED.search(text)
    return (found[1] if found else text.strip("<>")).replace(" ", "")


def _received(fields: Fields) -> int | None:
    return parse_date(fields.get(b"received", b"").rpartition(b";")[2][-100:])


def _fingerprint(fields: Fields, body: bytes) -> bytes:
    has_id = fields.get(b"message-id", b"").strip(b"<> \t\r\n")
    # Without an ID, only the delivery tells two identical alerts apart.
    names = _IDENTIFYING if has_id else (*_IDENTIFYING, b"received")
    digest = hashlib.sha256(b"\n".join(b" ".join(fields.get(name, b"").split()) for name in names))
    if b"\r" in body:
        body = body.replace(b"\r\n", b"\n")
    body = b"\n" + body.rstrip()
    # An mbox may or may not have quoted these lines, and reading cannot always tell.
    digest.update(_FROM_QUOTING.sub(b"\nFrom ", body) if b">From " in body else body)
    return digest.digest()[:16]
