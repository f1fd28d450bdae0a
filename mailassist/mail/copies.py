"""Whether two stored forms are one message, although their fingerprints differ, and which has more of it."""

import re

from mailassist.mail.body import decoded
from mailassist.mail.headers import split_message
from mailassist.mail.message import APPLE_PLACEHOLDER, EXPECTED_PROBLEMS, MAX_TEXT_BYTES
from mailassist.mail.parsing import parse_message, read_tree, with_line_feeds

# Mail programs add these to a mailbox and rewrite them at will.
_BOOKKEEPING = re.compile(
    rb"^(?:Status|X-Status|X-Mozilla-\w++|X-Evolution|X-Keywords|X-UID|X-IMAPbase|Content-Length|Lines):.*+\n?",
    re.MULTILINE | re.IGNORECASE,
)
_QUOTING = re.compile(rb"\n>++")  # A cut can fall within a quoted "From ".
# The start of the next message's separator, and perhaps of its first field.
_CUT_SEPARATOR = re.compile(rb"\n\n(?:F|Fr|Fro|From|From \S*+(?: ++[A-Z][\w :+,-]{0,40})?(?:\n[\w-]*+)?)\Z")


def cut_form(raw: bytes) -> bytes:
    """Gives what a message that may have been cut off shares with the start of the whole one."""
    raw = whole_form(raw).removesuffix(b"\n")
    if b"\n\n" not in raw:  # It ends among the headers, perhaps within a note that is gone from the other.
        return raw[: raw.rfind(b"\n") + 1]
    if tail := _CUT_SEPARATOR.search(raw, max(len(raw) - 300, 0)):
        raw = raw[: tail.start() + 1]
    return raw.rstrip(b"\n") + b"\n" if raw.endswith(b"\n") else raw


def whole_form(raw: bytes) -> bytes:
    head, blank, body = raw.replace(b"\r", b"").partition(b"\n\n")
    raw = _BOOKKEEPING.sub(b"", head + blank[:1]) + blank[1:] + body + b"\n"
    return _QUOTING.sub(b"\n", raw)


def has_all_of(raw: bytes, other: bytes) -> bool:
    """Tells whether the first holds all that the other's author wrote and attached, however it is encoded."""
    contents, others = _contents(raw), _contents(other)
    if not contents or len(contents) != len(others):
        return False
    may_lack_files = APPLE_PLACEHOLDER in other
    return all(
        name == other_name and (data == other_data or (may_lack_files and not other_data.strip()))
        for (name, data), (other_name, other_data) in zip(contents, others, strict=True)
    )


def _contents(raw: bytes) -> list[tuple[str, bytes]]:
    message, raw = parse_message(raw), with_line_feeds(raw)
    if message.problem not in EXPECTED_PROBLEMS:
        return []
    contents = [(text, b"") for text in (message.subject, *(each.address for each in message.recipients))]
    for part in read_tree(raw, *split_message(raw)).leaves():
        data = part.content()
        if part.is_text and len(data) < MAX_TEXT_BYTES:
            data = " ".join(next(decoded([part]))[0].split()).encode(errors="replace")
        elif part.content_type.startswith(("text/", "message/")):
            data = data.replace(b"\r\n", b"\n").rstrip()
        contents.append((part.filename, data))
    return contents
