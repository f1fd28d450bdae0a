"""A large message without its attachments, put together from the sections that hold its text.

The result depends on the message alone, so every copy of one message gives the same skeleton.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from imapclient.response_types import BodyData

from mailassist.mail.message import MAX_TEXT_BYTES

# Attachments are left on the server when together they are larger than this.
LARGE_BYTES = 256 * 1024
# Logos and signatures always come along.
_SMALL_PART_BYTES = 32 * 1024


class BodyPart(NamedTuple):
    header: str  # the names of its sections
    body: str
    size: int
    is_text: bool
    boundary: bytes  # empty when its one child is a forwarded message
    children: list["BodyPart"]

    @property
    def wanted_bytes(self) -> int:
        if self.is_text:
            return min(self.size, MAX_TEXT_BYTES)
        return self.size if self.size <= _SMALL_PART_BYTES else 0

    def walk(self) -> Iterator["BodyPart"]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_structure(structure: Any, number: str = "", is_message: bool = True) -> BodyPart:
    """From imapclient's BODYSTRUCTURE. `number` is the part's, or that of the part holding the message."""
    prefix = f"{number}." if number else ""
    header, body = (f"{prefix}HEADER", f"{prefix}TEXT") if is_message else (f"{prefix}MIME", number)
    if structure.is_multipart:
        parts = enumerate(structure[0], 1)
        children = [read_structure(part, f"{prefix}{index}", is_message=False) for index, part in parts]
        names, values = structure[2][::2], structure[2][1::2]
        boundary = values[[name.lower() for name in names].index(b"boundary")]
        return BodyPart(
            header, body, 0, False, boundary if isinstance(boundary, bytes) else b"%d" % boundary, children
        )
    kind = b"/".join(structure[:2]).lower()
    if kind == b"message/rfc822" and structure[5].lower() in (b"7bit", b"8bit", b"binary"):
        forwarded = read_structure(BodyData.create(structure[8]), f"{prefix}1" if is_message else number)
        return BodyPart(header, body, 0, False, b"", [forwarded])
    is_text = kind in (b"text/plain", b"text/html")
    disposition = structure[9] if is_text and len(structure) > 9 else None
    is_attached = isinstance(disposition, tuple) and disposition[0].lower() == b"attachment"
    return BodyPart(header, body, int(structure[6]), is_text and not is_attached, b"", [])


def is_worth_trimming(root: BodyPart) -> bool:
    return sum(part.size - part.wanted_bytes for part in root.walk()) > LARGE_BYTES


def items_to_fetch(root: BodyPart) -> list[str]:
    headers = [f"BODY.PEEK[{part.header}]" for part in root.walk()]
    return headers + [
        f"BODY.PEEK[{part.body}]" + (f"<0.{part.wanted_bytes}>" if part.wanted_bytes < part.size else "")
        for part in root.walk()
        if part.wanted_bytes
    ]


def assemble(part: BodyPart, fetched: dict[bytes, Any]) -> bytes:
    header = (fetched[f"BODY[{part.header}]".encode()] or b"").rstrip(b"\r\n")
    if part.children and not part.boundary:
        body = assemble(part.children[0], fetched)
    elif part.children:
        mark = b"--" + part.boundary
        body = b"".join(b"%s\r\n%s\r\n" % (mark, assemble(child, fetched)) for child in part.children)
        body += mark + b"--\r\n"
    elif part.wanted_bytes:
        key = f"BODY[{part.body}]".encode()
        body = fetched[key + b"<0>" if part.wanted_bytes < part.size else key] or b""
    else:
        # The size keeps messages apart that differ only in what was left out.
        body = b"%d" % part.size if part.size else b""
    return (header + b"\r\n" if header else b"") + b"\r\n" + body
