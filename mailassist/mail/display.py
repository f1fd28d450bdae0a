"""A message as the reading pane shows it."""

import mimetypes
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from mailassist.mail.body import attachments, decoded, plain_text, text_parts
from mailassist.mail.file_names import UniqueNames, safe_name
from mailassist.mail.formats import Appointment, events
from mailassist.mail.headers import decode, header_text, split_message
from mailassist.mail.html import is_too_intricate, sanitise
from mailassist.mail.message import MAX_TEXT_BYTES
from mailassist.mail.mime import Part
from mailassist.mail.parsing import read_tree, with_line_feeds

# No SVG: it can refer to other files.
_PICTURE_MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"BM", b"RIFF")


class Attachment(NamedTuple):
    name: str  # safe to save under, and unlike the others of its message
    content_type: str
    data: bytes


@dataclass(frozen=True, slots=True)
class Display:
    html: str | None  # safe for QTextBrowser; None when the message has only plain text
    text: str
    pictures: dict[str, bytes] = field(default_factory=dict)  # by what follows "cid:" in the HTML
    attachments: list[Attachment] = field(default_factory=list)
    blocked_pictures: int = 0
    events: list[Appointment] = field(default_factory=list)


def render(raw: bytes) -> Display:
    """Never raises: a message that cannot be read is shown as its source."""
    raw = with_line_feeds(raw)
    try:
        return _render(read_tree(raw, *split_message(raw)))
    except Exception:  # parse_message names the problem
        return Display(None, source_text(raw))


def source_text(raw: bytes) -> str:
    text = decode(raw[:MAX_TEXT_BYTES], "").replace("\r\n", "\n").replace("\0", "\ufffd")
    left_out = len(raw) - MAX_TEXT_BYTES
    return f"{text}\n\n[{left_out:,} more bytes]" if left_out > 0 else text


def _render(root: Part) -> Display:
    parts = root.leaves()
    available = {
        part.content_id: data
        for part in parts
        if part.content_id and (data := part.content()).startswith(_PICTURE_MAGIC)
    }
    texts = list(decoded(text_parts(root, as_html=True)))
    html, shown, blocked = None, set[str](), 0
    if any(is_html for _, is_html in texts):
        joined = "".join(text if is_html else _as_html(text) for text, is_html in texts)
        if not is_too_intricate(joined):
            html, shown, blocked = sanitise(joined, available.keys())
    names, attached = UniqueNames(), {id(part) for part in attachments(root)}
    files = [
        Attachment(names.claim(safe_name(_name(part))), part.content_type, part.content())
        for part in parts
        if id(part) in attached or (part.content_type.startswith("image/") and part.content_id not in shown)
    ]
    pictures = {cid: available[cid] for cid in shown}
    return Display(html, plain_text(root), pictures, files, blocked, events(root))


def _as_html(text: str) -> str:
    return f'<p style="white-space:pre-wrap">{escape(text)}</p>'


def _name(part: Part) -> str:
    if name := part.filename.replace("\\", "/").rpartition("/")[2].strip():
        return name
    if part.content_type == "message/rfc822":
        subject = header_text(split_message(part.content())[0].get(b"subject", b""))
        return f"{subject or 'message'}.eml"
    return "attachment" + (mimetypes.guess_extension(part.content_type) or "")
