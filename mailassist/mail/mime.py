"""A message's MIME tree. fast-mail-parser reads sound mail, and the standard library the damaged rest."""

import binascii
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from email.message import Message as StandardPart
from email.policy import Compat32
from email.utils import unquote
from functools import cache, reduce
from typing import Any

from fast_mail_parser import MimeStructureError, ParseError, PyLazyMimePart, parse_email_tree

from mailassist.mail.headers import DEFAULT_LABELS, Fields, decode, from_base64, header_text, one_line
from mailassist.mail.message import MAX_DEPTH, MAX_PARTS, Unreadable

# A bounce returns these in place of the whole message that failed.
RETURNED_HEADERS = ("text/rfc822-headers", "message/global-headers", "message/rfc822-headers")
_REPORT_KINDS = ("delivery-status", "disposition-notification", "feedback-report")
_REPORTS = {f"message/{scope}{kind}" for kind in _REPORT_KINDS for scope in ("", "global-")}
_REPORTS.update(RETURNED_HEADERS)
_TEXTS = ("text/plain", "text/html", "text/enriched", "text/markdown", "text/x-markdown")
_TIDY_ENCODINGS = ("", "7bit", "8bit", "binary", "base64", "quoted-printable")
_ENCODING_NAME = re.compile(r"[\w-]+|$")

_TOO_DEEP = f"its parts are nested more than {MAX_DEPTH} deep"
_TOO_MANY = f"it has more than {MAX_PARTS:,} parts"
_LONGEST_FIELD = 4000
# fast-mail-parser takes quadratic time over a field of encoded words that never end.
_MAX_ENCODED_WORDS = 500
_UNFOLDED = Compat32(max_line_length=None)
_CONTENT_FIELDS = (b"content-type", b"content-transfer-encoding", b"content-disposition", b"content-id")
_MEDIA_TYPE = re.compile(r"\s*+([\w.+-]++/[\w.+-]++)")
_PARAMETER = re.compile(r"""[;\s](charset|format|delsp|smime-type)\s*+=\s*+["']?(?:3d)?([\w.:-]*+)""")
# Mailing lists append plain text to a base64 body, below a blank line or a rule.
_FOOTER = re.compile(rb"\n(?:\r?\n[A-Za-z0-9+/=]*+[ \t]*+[^\s]|--|__)")
_PADDED_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_BOUNDARY = re.compile(rb'boundary(?:\*\d?\*?)?\s*+=\s*+"?([^"\r\n;]{0,70})', re.IGNORECASE)


@dataclass(slots=True)
class Part:
    content_type: str
    parameters: dict[str, str]  # It has charset, format, delsp and smime-type, in lower case.
    content: Callable[[], bytes]  # with the transfer encoding undone
    filename: str = ""
    content_id: str = ""
    is_attached: bool = False
    children: list["Part"] = field(default_factory=list)  # of a multipart; an attached message has none
    is_encrypted: bool = False
    text: str | None = None  # Its words, kept once they have been worked out.

    @property
    def is_text(self) -> bool:
        return self.content_type in _REPORTS or (self.content_type in _TEXTS and not self.is_attached)

    def leaves(self) -> list["Part"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def parse_tree(raw: bytes, fields: Fields, body_start: int) -> Part:
    """Raises Unreadable past a limit."""
    content_type, parameters = _content_type(fields.get(b"content-type", b"").decode("latin-1"))
    encoding = fields.get(b"content-transfer-encoding", b"").strip().lower()
    is_bare_text = content_type in _TEXTS and b"content-disposition" not in fields
    if is_bare_text and encoding in (b"", b"7bit", b"8bit"):
        return Part(content_type, parameters, lambda: raw[body_start:])
    # Both parsers stop at a stray line among the headers, so they get only the fields they need.
    head = b"".join(b"%s: %s\n" % (name, fields[name].strip()) for name in _CONTENT_FIELDS if name in fields)
    entity = b"".join((head, b"\n", memoryview(raw)[body_start:]))
    _check_part_count(entity)
    if entity.count(b"=?") > _MAX_ENCODED_WORDS:
        return _parse_damaged(entity)
    try:
        tree = parse_email_tree(entity, mode="lazy")
        return _from_fast(tree, (), entity.isascii(), cache(lambda: _parse_damaged(entity)))
    except MimeStructureError as error:
        raise Unreadable(_TOO_DEEP) from error
    except ParseError:
        return _parse_damaged(entity)


def _check_part_count(entity: bytes) -> None:
    """Count before parsing, because a parser would build every part first."""
    if entity.count(b"\n--") <= MAX_PARTS:
        return
    boundaries = set()
    for found in _BOUNDARY.finditer(entity):
        boundaries.add(found[1].strip())
        if len(boundaries) > MAX_DEPTH:
            raise Unreadable(_TOO_MANY)
    if sum(entity.count(b"\n--" + boundary) for boundary in boundaries) > MAX_PARTS + len(boundaries):
        raise Unreadable(_TOO_MANY)


def _content_type(value: str) -> tuple[str, dict[str, str]]:
    value = value.lower()
    found = _MEDIA_TYPE.match(value)
    parameters = {name: given for name, given in _PARAMETER.findall(value) if given not in DEFAULT_LABELS}
    return found[1] if found else "text/plain", parameters


def _from_fast(
    node: PyLazyMimePart, place: tuple[int, ...], is_ascii: bool, reparse: Callable[[], Part]
) -> Part:
    """Raises ParseError wherever this parser would lose text."""
    if len(place) > MAX_DEPTH:
        raise Unreadable(_TOO_DEEP)
    headers = {name.lower(): values[0] for name, values in node.headers.items()}
    content_type, parameters = _content_type(headers.get("content-type", node.content_type))

    def standard() -> Part:
        return reduce(lambda part, index: part.children[index], place, reparse())

    def content() -> bytes:
        try:
            return node.content or b""
        except ParseError:
            return standard().content()

    encoding = headers.get("content-transfer-encoding", "").lower()
    if encoding not in _TIDY_ENCODINGS:
        raise ParseError("the transfer encoding would not be undone")
    part = Part(content_type, parameters, content, node.filename, node.content_id or "")
    if not part.filename.isascii():  # This parser decodes a name's pieces one by one, cutting characters.
        with suppress(IndexError):
            part.filename = standard().filename
    part.is_attached = node.disposition == "attachment"
    if content_type.startswith("multipart/"):
        if not node.children:
            raise ParseError("no boundary was found")
        part.children = [
            _from_fast(child, (*place, n), is_ascii, reparse) for n, child in enumerate(node.children)
        ]
    elif any(" " in name for name in headers):
        raise ParseError("text was taken for headers")
    elif "quoted" in encoding and not is_ascii:
        raise ParseError("8-bit bytes would be dropped from quoted-printable text")
    return part


class _ShortFields(Compat32):
    """The standard library takes quadratic time over a field's parameters."""

    def header_fetch_parse(self, name: str, value: str) -> Any:
        if name.lower() == "content-transfer-encoding":  # It must be the bare name, without blanks or quotes.
            return _ENCODING_NAME.findall(value[:100])[0]
        return value[:_LONGEST_FIELD]


def _parse_damaged(entity: bytes) -> Part:
    try:
        return _from_standard(message_from_bytes(entity, policy=_ShortFields()), 0)
    except RecursionError as error:
        raise Unreadable(_TOO_DEEP) from error


def _from_standard(node: StandardPart, depth: int) -> Part:
    if depth > MAX_DEPTH:
        raise Unreadable(_TOO_DEEP)
    content_type, parameters = _content_type(str(node.get("content-type", node.get_default_type())))
    part = Part(content_type, parameters, lambda: _standard_content(node))
    part.filename = _file_name(node)
    part.content_id = str(node.get("content-id", "")).strip("<> \r\n\t")
    part.is_attached = node.get_content_disposition() == "attachment"
    if content_type.startswith("multipart/"):
        if node.is_multipart():
            part.children = [_from_standard(child, depth + 1) for child in _children(node)]
        else:
            part.content_type = "text/plain"  # it promised parts and has none
    return part


def _file_name(node: StandardPart) -> str:
    name = node.get_param("filename", "", "content-disposition") or node.get_param("name", "")
    if isinstance(name, tuple):  # RFC 2231's pieces are joined, with a character standing for each byte.
        return one_line(decode(unquote(name[2]).encode("latin-1", "surrogateescape"), name[0] or ""))
    return header_text(name.encode("utf-8", "surrogateescape"))


def _children(node: StandardPart) -> list[StandardPart]:
    return [child for child in node.get_payload() if isinstance(child, StandardPart)]


def _standard_content(node: StandardPart) -> bytes:
    if node.is_multipart():
        return b"".join(child.as_bytes(policy=_UNFOLDED) for child in _children(node))
    if str(node.get("content-transfer-encoding", "")).strip().lower() == "base64":
        text = str(node.get_payload()).strip().encode("ascii", "replace")
        return b"".join(map(from_base64, _FOOTER.split(text, 1)[0].split(b"=")))
    if node.get("content-transfer-encoding", "").lower() == "quoted-printable":
        del node["content-transfer-encoding"]  # Python would miss a soft line break with blanks after it.
        quoted = node.get_payload(decode=True)
        node["content-transfer-encoding"] = "quoted-printable"
        assert isinstance(quoted, bytes)
        return binascii.a2b_qp(_PADDED_BREAK.sub(b"=", quoted))
    data = node.get_payload(decode=True)
    assert isinstance(data, bytes)
    return data
