"""A message's bytes to a Message."""

import hashlib
import re
import time
from functools import lru_cache

from mailassist.mail.addresses import parse_people, parse_sender
from mailassist.mail.body import attachments, event_text, plain_text
from mailassist.mail.formats import events, unwrap
from mailassist.mail.headers import (
    Fields,
    count_mail_fields,
    header_text,
    parse_date,
    split_message,
    unfolded,
)
from mailassist.mail.message import (
    APPLE_PLACEHOLDER,
    ENCRYPTED,
    MAX_HEADER_BYTES,
    MAX_MESSAGE_BYTES,
    NOT_DOWNLOADED,
    STAND_IN_MARK,
    TOO_LARGE,
    Message,
    Person,
    Unreadable,
)
from mailassist.mail.mime import Part, parse_tree

# What the author wrote. Servers and mail programs add and rewrite the other fields.
_IDENTIFYING = (b"message-id", b"from", b"to", b"cc", b"subject", b"date", b"content-type")
_FROM_QUOTING = re.compile(rb"\n>++From ")
_LONGEST_CACHED, _LONGEST_SENDER = 500, 4000
_CLOCK_ERROR = 7 * 86400
_PGP_MESSAGE = re.compile(r"(?ms)^-----BEGIN PGP MESSAGE-----(?:.*?-----END PGP MESSAGE-----|.*)")
_LIST_FIELDS = frozenset(b"x-beenthere x-mailing-list mailing-list list-subscribe".split())
_BULK_FIELDS = frozenset(b"list-id list-unsubscribe mailing-list feedback-id x-campaign x-campaignid".split())
_UNATTENDED = re.compile(
    r"[^@]{0,40}?(?:no[-_.]?reply|do[-_.]?not[-_.]?reply)|(?:news(?:letters?)?|notifications?|alerts?)@"
)
# Printable ASCII only, so that the address that the user is shown is the one that opens.
_UNSUBSCRIBE = re.compile(
    r"https?://[a-z0-9][!-~]*|mailto:[!-?A-~]+(?:@|%40)[!-~]+", re.IGNORECASE | re.ASCII
)
_BRACKETED = re.compile(r"<([^<>]*+)>")


def parse_message(raw: bytes, fallback_date: int | None = None) -> Message:
    """Never raises: what cannot be read comes back with `problem` set, and whatever could be."""
    raw = with_line_feeds(raw)
    fields, body_start = split_message(raw)
    fingerprint = _fingerprint(fields, raw[body_start:])  # first, so that fewer copies are held at once
    body, charset, problem = "", "", None
    names: tuple[str, ...] = ()
    try:
        root = read_tree(raw, fields, body_start)
        body, parts = plain_text(root), root.leaves()
        if root.children or not root.is_text:
            names = tuple(part.filename for part in attachments(root))
            body = "\n\n".join(filter(None, [body, *(event_text(each, body) for each in events(root))]))
        charset = _header_charset(parts)
        if armour := _PGP_MESSAGE.search(body) if "-BEGIN PGP M" in body else None:
            body = (body[: armour.start()] + body[armour.end() :]).strip()
        if (
            names
            and APPLE_PLACEHOLDER in raw
            and not all(part.content().strip() for part in attachments(root))
        ):
            problem = NOT_DOWNLOADED
        if armour or any(part.is_encrypted for part in parts):
            problem = ENCRYPTED
        if not count_mail_fields(fields):
            problem = "it has no mail headers"
    except Unreadable as error:
        problem = str(error)
    except Exception as error:  # a fault in a parser must not stop an import
        problem = f"its parts are damaged ({type(error).__name__})"

    def people(name: bytes) -> tuple[Person, ...]:
        value = fields.get(name)
        return (_people if len(value) > _LONGEST_CACHED else _usual_people)(value, charset) if value else ()

    thread = _BRACKETED.findall(header_text(fields.get(b"references", b"")))
    thread += _BRACKETED.findall(header_text(fields.get(b"in-reply-to", b"")))[:1]
    sender = _sender(
        (fields.get(b"from", b"").strip() or fields.get(b"sender", b""))[:_LONGEST_SENDER], charset
    )
    list_id = _identifier(fields.get(b"list-id", b"")).lower()
    return Message(
        fingerprint=fingerprint,
        message_id=_identifier(fields.get(b"message-id", b"")) or None,
        subject=header_text(fields.get(b"subject", b""), charset),
        sender=sender,
        recipients=people(b"to") + people(b"cc"),
        blind_recipients=people(b"bcc"),
        date=_date(fields, fallback_date),
        references=tuple(dict.fromkeys(found.replace(" ", "") for found in thread if found.strip())),
        list_id=list_id,
        body=body,
        attachments=names,
        bulk=_bulk_source(fields, sender.address, list_id),
        problem=problem,
    )


def unsubscribe_address(raw: bytes) -> str | None:
    """Gives the web page, or else the mailto address, that the message offers for leaving its list."""
    value = header_text(split_message(with_line_feeds(raw))[0].get(b"list-unsubscribe", b""))
    offered = (each.replace(" ", "") for each in _BRACKETED.findall(value) or value.split(","))
    usable = [each for each in offered if _UNSUBSCRIBE.fullmatch(each)]
    return min(usable, key=lambda each: each.lower().startswith("mailto:"), default=None)


def list_name(raw: bytes) -> str:
    """Gives the words before the id in List-Id, which may be none."""
    value = header_text(split_message(with_line_feeds(raw))[0].get(b"list-id", b""))
    return value.rpartition("<")[0].strip('" ')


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
    root = parse_tree(raw, fields, body_start)
    return root if root.is_text else unwrap(root)


def _people(value: bytes, charset: str) -> tuple[Person, ...]:
    return tuple(parse_people(unfolded(value, charset)))


# The same people write again and again.
_usual_people = lru_cache(maxsize=4096)(_people)


@lru_cache(maxsize=4096)
def _sender(value: bytes, charset: str) -> Person:
    return parse_sender(unfolded(value, charset))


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


def _date(fields: Fields, fallback: int | None) -> int | None:
    """A date long after the delivery comes from a wrong clock, or is a trick to stay on top of the list."""
    written = parse_date(fields.get(b"date", b""))
    if written and written < time.time() - _CLOCK_ERROR and b"received" not in fields:
        return written
    received = parse_date(fields.get(b"received", b"").rpartition(b";")[2][-100:])
    delivered = received or fallback
    return written if written and not (delivered and written > delivered + _CLOCK_ERROR) else delivered


def _bulk_source(fields: Fields, sender: str, list_id: str) -> str:
    """A discussion list has many senders and goes by its id. Other bulk mail goes by its sender."""
    if list_id and (
        b"@" in fields.get(b"list-post", b"")
        or not _LIST_FIELDS.isdisjoint(fields)
        or (b"in-reply-to" in fields and b"list-unsubscribe-post" not in fields)
    ):
        return list_id.replace("@", ".")
    is_bulk = (
        not _BULK_FIELDS.isdisjoint(fields)
        or fields.get(b"precedence", b"").strip().lower() in (b"bulk", b"list")
        or fields.get(b"auto-submitted", b"").lower().startswith(b"auto-generated")
        or _UNATTENDED.match(sender)
    )
    return sender if is_bulk and "@" in sender else ""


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
