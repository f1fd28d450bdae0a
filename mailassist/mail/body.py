"""Which parts of a message are its text, and that text in plain form."""

import re
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import unquote

from mailassist.mail.formats import Appointment, unwrap
from mailassist.mail.headers import decode, header_text, split_message
from mailassist.mail.html import html_to_text, without_padding
from mailassist.mail.message import MAX_ENCLOSURE_DEPTH, MAX_TEXT_BYTES, Unreadable
from mailassist.mail.mime import RETURNED_HEADERS, Part, parse_tree

_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_MESSAGES = ("message/rfc822", "message/global")
_HEADING = (b"from", b"date", b"subject")
_PICTURE_REFERENCE = re.compile(rb"""[cC][iI][dD]:([^\s"'>)]++)""")
_HTML_DOCUMENT = re.compile(r"\s*+<(?:!doctype html|html[\s>])", re.IGNORECASE)
_MARKUP = re.compile(
    r"<(?:/?(?:html|body|table|td|div|span|style|br|p|b|strong|font)[\s/>]|a href|img |!--)"
    r"|&(?:nbsp|zwnj|amp|[a-z]{1,2}(?:uml|acute|quo)|#x?[\da-f]{1,6});|\{\s*+[a-z-]{3,30}+\s*+:[^{}]{1,300}+\}",
    re.IGNORECASE,
)
_POINTER = re.compile("https?:|html|brows", re.IGNORECASE)
_WORD = re.compile(r"\w{3,}")
# A plain part may lack this share of the HTML's words, since menus and captions are often left out.
_MAY_LACK = 0.2
_COMPARED_CHARACTERS = 20_000


def attachments(root: Part) -> list[Part]:
    """Signatures and the pictures that the HTML draws are not what people mean by an attachment."""
    leaves = root.leaves()
    files = [part for part in leaves if not part.is_text and part.content_type not in _SIGNATURES]
    if not any(part.content_id for part in files):
        return files
    pages = (part.content() for part in leaves if part.content_type == "text/html")
    drawn = {unquote(found) for page in pages for found in _PICTURE_REFERENCE.findall(page)}
    return [part for part in files if part.is_attached or part.content_id not in drawn]


def text_parts(part: Part, as_html: bool = False, enclosures: int = MAX_ENCLOSURE_DEPTH) -> list[Part]:
    """Lists the parts to read, in order. A plain alternative is taken if it says what the HTML does."""
    if part.content_type in RETURNED_HEADERS or (part.content_type in _MESSAGES and enclosures):
        return _enclosed_text(part.content(), as_html, max(enclosures - 1, 0))
    if not part.children:
        return [part] if part.is_text and part.content().strip() else []
    choices = [found for child in part.children if (found := text_parts(child, as_html, enclosures))]
    if part.content_type != "multipart/alternative" or not choices:
        return [leaf for found in choices for leaf in found]
    html = next((found for found in choices if any(p.content_type == "text/html" for p in found)), None)
    plain = next((found for found in choices if found[0].content_type == "text/plain"), None)
    if html and plain and not as_html and _says_the_same(_joined(plain), _joined(html)):
        return plain
    return html or plain or choices[-1]


def _says_the_same(plain: str, shown: str) -> bool:
    """Tells whether a plain part is the message, and not its markup or a pointer to a web page."""
    if not shown:
        return True
    if not plain or _MARKUP.search(plain, 0, _COMPARED_CHARACTERS):
        return False
    words = set(_WORD.findall(shown[:_COMPARED_CHARACTERS].lower()))
    lacking = words.difference(_WORD.findall(plain[: 5 * _COMPARED_CHARACTERS].lower()))
    return len(lacking) <= _MAY_LACK * len(words) or (len(lacking) < 3 and not _POINTER.search(plain))


def _enclosed_text(raw: bytes, as_html: bool, enclosures: int) -> list[Part]:
    """A forwarded message is often all that the outer one says."""
    fields, body_start = split_message(raw)
    lines = (f"{name.decode().title()}: {header_text(fields[name])}\n" for name in _HEADING if name in fields)
    heading = "".join(lines).encode()
    try:
        parts = text_parts(unwrap(parse_tree(raw, fields, body_start)), as_html, enclosures)
    except Unreadable:
        parts = []
    return [Part("text/plain", {"charset": "utf-8"}, lambda: heading), *parts] if heading else parts


def decoded(parts: list[Part]) -> Iterator[tuple[str, bool]]:
    """Yields each part's text, and whether that is HTML."""
    room = MAX_TEXT_BYTES
    for part in parts:
        data = part.content()[:room]
        room -= len(data)
        text = decode(data, part.parameters.get("charset", "")).replace("\0", "")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if part.parameters.get("format") == "flowed" and part.content_type == "text/plain":
            text = unflow(text, delete_space=part.parameters.get("delsp") == "yes")
        yield text, part.content_type == "text/html" or bool(_HTML_DOCUMENT.match(text))


def plain_text(root: Part) -> str:
    if parts := text_parts(root):
        return _joined(parts)
    # A patch, a table or a log may be sent as the whole message, under a type of its own.
    others = [part for part in root.leaves() if part.content_type.startswith("text/")]
    return _joined([p for p in others if not (p.is_attached or p.filename or "calendar" in p.content_type)])


def _joined(parts: list[Part]) -> str:
    if len(parts) == 1 and parts[0].text is not None:
        return parts[0].text
    texts = (html_to_text(text) if is_html else without_padding(text) for text, is_html in decoded(parts))
    joined = "\n\n".join(text.strip("\n") for text in texts)
    if len(parts) == 1:
        parts[0].text = joined
    return joined


def event_text(event: Appointment, said: str) -> str:
    """Writes out what an invitation adds to the text that was `said` around it."""
    start = event.start
    when = f"{start:%Y-%m-%d %H:%M %Z}".strip() if isinstance(start, datetime) else str(start or "")
    lines = (
        event.title,
        when,
        event.place,
        "" if len(said) > len(event.description) / 2 else event.description,
    )
    return "\n".join(line for line in lines if line and line not in said)


def unflow(text: str, delete_space: bool) -> str:
    """Join the lines that format=flowed (RFC 3676) broke."""
    pieces: list[str] = []
    open_depth = None  # quoting of the paragraph that the last line left unfinished
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        is_signature_mark = content == "-- "
        if depth != open_depth or is_signature_mark:
            pieces.append("\n" + ">" * depth + " " * bool(depth))
        flows = content.endswith(" ") and not is_signature_mark
        pieces.append(content[:-1] if flows and delete_space else content)
        open_depth = depth if flows else None
    return "".join(pieces)[1:]
