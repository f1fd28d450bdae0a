"""A message as the values of its table rows, which any process can prepare for the one that writes."""

from typing import NamedTuple

from mailassist.mail.digest import Digest
from mailassist.mail.message import Message
from mailassist.store.packing import pack
from mailassist.store.search import indexed_text

_PREVIEW_LENGTH = 140


class Rows(NamedTuple):
    fingerprint: bytes
    problem: str | None
    summary: tuple[object, ...]
    packed: bytes
    digest: tuple[str, ...]
    indexed: tuple[str, str, str]


def rows_of(raw: bytes, message: Message, digest: Digest) -> Rows:
    preview = " ".join(message.body[: _PREVIEW_LENGTH * 4].split())[:_PREVIEW_LENGTH]
    name, address = message.sender
    return Rows(
        message.fingerprint,
        message.problem,
        (message.message_id, message.date, address, name, message.subject, preview, message.has_attachments),
        pack(raw),
        (digest.recipients, digest.thread, digest.list_id, digest.subject, digest.body),
        indexed_text(message),
    )
