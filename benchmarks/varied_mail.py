"""Writes a mailbox of any size from the public mail, in which words, people and folders grow too.

usage: python benchmarks/varied_mail.py DATA_FOLDER MESSAGES TARGET_FOLDER
"""

import base64
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from mailboxes import unpack

from mailassist.sources.find import find_sources

BACKLOG = 2000  # in the inbox; the rest is filed
_ATTACHMENT_SHARE, _ATTACHMENT_BYTES = 0.02, 40_000
_LONG_WORD = re.compile(rb"(?<= )[a-z]{9,14}(?= )")
_YEAR = re.compile(rb"^(Date: .*? )(\d{4})", re.MULTILINE)
_FROM_LINE = re.compile(rb"^(>*From )", re.MULTILINE)


def folder_count(messages: int) -> int:
    """31 for 5,000 messages, 95 for 47,000 and 300 for 470,000."""
    return round(300 * (messages / 470_000) ** 0.5)


def write_mailbox(data: Path, messages: int, target: Path) -> Path:
    chance, folders = random.Random(0), folder_count(messages)
    public = list(_public_mail(data))
    chance.shuffle(public)
    target.mkdir(parents=True)
    with ExitStack() as stack:
        names = [*(f"Folder {number}" for number in range(folders)), "Inbox"]
        files = [stack.enter_context((target / f"{name}.mbox").open("wb")) for name in names]
        for number in range(messages):
            copy, position = divmod(number, len(public))
            owner, raw = public[position]
            raw = _varied(raw, copy)
            if chance.random() < _ATTACHMENT_SHARE:
                raw = _with_attachment(raw, chance)
            file = files[-1] if number >= messages - BACKLOG else files[(owner + 131 * copy) % folders]
            file.write(b"From - Thu Jan  1 00:00:00 2004\n" + _FROM_LINE.sub(rb">\1", raw) + b"\n")
    return target


def _public_mail(data: Path) -> Iterator[tuple[int, bytes]]:
    with tempfile.TemporaryDirectory() as scratch:
        roots = [unpack(data, name, Path(scratch)) for name in ("enron-inboxes", "internet-mail")]
        sources = [source for root in roots for source in find_sources(root, [])]
        for owner, source in enumerate(sources):
            yield from ((owner, stored.raw.rstrip(b"\n") + b"\n") for stored in source.read())


def _varied(raw: bytes, copy: int) -> bytes:
    """Each copy has its own people, IDs, long words and years."""
    if not copy:
        return raw
    mark = bytes([ord("a") + copy % 26]) * (1 + copy // 26)
    head, _, body = raw.partition(b"\n\n")
    head = _YEAR.sub(
        lambda found: b"%s%d" % (found[1], int(found[2]) + copy), head.replace(b"@", mark + b"@")
    )
    return head + b"\n\n" + _LONG_WORD.sub(lambda word: word[0] + mark, body)


def _with_attachment(raw: bytes, chance: random.Random) -> bytes:
    head, _, body = raw.partition(b"\n\n")
    if re.search(rb"(?im)^content-(type: (?!text/plain)|transfer-encoding: [qb])", head):
        return raw
    head = re.sub(rb"(?im)^content-type:.*\n(\s.*\n)*", b"", head + b"\n")
    return b"".join(
        [
            head + b'Content-Type: multipart/mixed; boundary="=part="\n\n--=part=\n\n' + body,
            b"\n--=part=\nContent-Type: application/pdf; name=report.pdf\n",
            b"Content-Transfer-Encoding: base64\n\n",
            base64.encodebytes(chance.randbytes(_ATTACHMENT_BYTES)) + b"--=part=--\n",
        ]
    )


if __name__ == "__main__":
    write_mailbox(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
