"""Which parts of a message are its text, and that text in plain form."""

from collections.abc import Iterator

from mailassist.mail.headers import decode, header_text, split_message
from mailassist.mail.html import html_to_text
from mailassist.mail.message import MAX_ENCLOSURE_DEPTH, MAX_TEXT_BYTES, Unreadable
from mailassist.mail.mime import Part, parse_tree

_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_MESSAGES = ("message/rfc822", "message/global")
_HEADING = (b"from", b"date", b"subject")
_TEXTS = ("text/plain", "text/html", "text/enriched", "text/markdown", "message/delivery-status")


def leaves(part: Part) -> Iterator[Part]:
    if not part.children:
        yield part
    for child in part.children:
        yield from leaves(child)


def is_text(part: Part) -> bool:
    return part.content_type in _TEXTS and not part.is_attached


def is_attachment(part: Part) -> bool:
    """Signatures and the pictures of an HTML layout are not what people mean by one."""
    if is_text(part) or part.content_type in _SIGNATURES:
        return False
    return part.is_attached or not (part.content_id and part.content_type.startswith("image/"))


def text_parts(part: Part, preferred: str, enclosures: int = MAX_ENCLOSURE_DEPTH) -> list[Part]:
    """The parts to read, in order. Among alternatives, the `preferred` type wins unless it is blank."""
    if part.content_type in _MESSAGES and enclosures:
        return _enclosed_text(part.content(), preferred, enclosures - 1)
    if not part.children:
        return [part] if is_text(part) and part.content().strip() else []
    choices = [found for child in part.children if (found := text_parts(child, preferred, enclosures))]
    if part.content_type == "multipart/alternative" and choices:
        return next((found for found in choices if found[0].content_type == preferred), choices[-1])
    return [leaf for found in choices for leaf in found]


def _enclosed_text(raw: bytes, preferred: str, enclosures: int) -> list[Part]:
    """A forwarded message is often all that the outer one says."""
    fields, body_start = split_message(raw)
    lines = (f"{name.decode().title()}: {header_text(fields[name])}\n" for name in _HEADING if name in fields)
    heading = "".join(lines).encode()
    try:
        parts = text_parts(parse_tree(raw, fields, body_start), preferred, enclosures)
    except Unreadable:
        parts = []
    return [Part("text/plain", {"charset": "utf-8"}, lambda: heading), *parts] if heading else parts


def decoded(parts: list[Part]) -> Iterator[tuple[str, bool]]:
    """Each part's text, and whether that is HTML."""
    room = MAX_TEXT_BYTES
    for part in parts:
        data = part.content()[:room]
        room -= len(data)
        text = decode(data, part.parameters.get("charset", "")).replace("\0", "")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if part.parameters.get("format") == "flowed" and part.content_type == "text/plain":
            text = unflow(text, delete_space=part.parameters.get("delsp") == "yes")
        yield text, part.content_type == "text/html"


def plain_text(root: Part) -> str:
    texts = decoded(text_parts(root, "text/plain"))
    return "\n\n".join((html_to_text(text) if is_html else text).strip("\n") for text, is_html in texts)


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
