"""A large message without its attachments, put together from the sections that hold its text.

The result depends on the message alone, so every copy of one message gives the same skeleton.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mailassist.mail.limits import MAX_TEXT_BYTES

# Attachments are left on the server when together they are larger than this.
LARGE_BYTES = 256 * 1024
# Logos and signatures always come along.
_SMALL_PART_BYTES = 32 * 1024


class Node(NamedTuple):
    section: str  # empty for the message itself
    size: int
    is_text: bool
    boundary: bytes
    children: list["Node"]

    @property
    def header(self) -> str:
        return f"{self.section}.MIME" if self.section else "HEADER"

    @property
    def body(self) -> str:
        return self.section or "TEXT"

    @property
    def wanted_bytes(self) -> int:
        if self.is_text:
            return min(self.size, MAX_TEXT_BYTES)
        return self.size if self.size <= _SMALL_PART_BYTES else 0

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_structure(structure: Any, section: str = "") -> Node:
    """From imapclient's BODYSTRUCTURE."""
    if structure.is_multipart:
        parts = enumerate(structure[0], 1)
        children = [read_structure(part, f"{section}.{number}".lstrip(".")) for number, part in parts]
        names, values = structure[2][::2], structure[2][1::2]
        boundary = values[[name.lower() for name in names].index(b"boundary")]
        return Node(
            section, 0, False, boundary if isinstance(boundary, bytes) else b"%d" % boundary, children
        )
    is_text = (structure[0].lower(), structure[1].lower()) in ((b"text", b"plain"), (b"text", b"html"))
    disposition = structure[9] if is_text and len(structure) > 9 else None
    is_attached = isinstance(disposition, tuple) and disposition[0].lower() == b"attachment"
    return Node(section, int(structure[6]), is_text and not is_attached, b"", [])


def is_worth_trimming(root: Node) -> bool:
    return sum(node.size - node.wanted_bytes for node in root.walk()) > LARGE_BYTES


def items_to_fetch(root: Node) -> list[str]:
    headers = [f"BODY.PEEK[{node.header}]" for node in root.walk()]
    return headers + [
        f"BODY.PEEK[{node.body}]" + (f"<0.{node.wanted_bytes}>" if node.wanted_bytes < node.size else "")
        for node in root.walk()
        if node.wanted_bytes
    ]


def assemble(node: Node, fetched: dict[bytes, Any]) -> bytes:
    header = (fetched[f"BODY[{node.header}]".encode()] or b"").rstrip(b"\r\n")
    if node.children:
        mark = b"--" + node.boundary
        body = b"".join(b"%s\r\n%s\r\n" % (mark, assemble(child, fetched)) for child in node.children)
        body += mark + b"--\r\n"
    elif node.wanted_bytes:
        key = f"BODY[{node.body}]".encode()
        body = fetched[key + b"<0>" if node.wanted_bytes < node.size else key] or b""
    else:
        # The size keeps messages apart that differ only in what was left out.
        body = b"%d" % node.size if node.size else b""
    return (header + b"\r\n" if header else b"") + b"\r\n" + body
