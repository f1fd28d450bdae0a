"""Reads inputs that make careless parsers quadratic. test_limits.py runs it under a cap on time."""

import sys

from mailassist.mail.digest import digest_of
from mailassist.mail.display import render
from mailassist.mail.parsing import parse_message
from mailassist.mail.roles import role_of
from mailassist.sources.labels import label_folders
from mailassist.sources.mbox import read_mbox
from mailassist.sources.names import plain_name

SIZE = 50_000
HEAD = b"From: ana@example.org\n"
MIXED = HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n"
IN_FIELDS = [
    b" ",
    b"a",
    b"<",
    b"(",
    b'"',
    b'"\\',
    b"a,",
    b"a@",
    b"'a",
    b"a.",
    b"=?",
    b"=?a?q?",
    b'";',
    b"\n ",
]
IN_HTML = [b"<", b"<a ", b'<a b="', b"<a b=", b"<!--", b"<style ", b"<style></style ", b"<div>", b"<pre>\n"]
IN_HTML += [b"<p><b>x</p>", b"&#1", b"&a", b"1"]
IN_TEXT = [b">", b"\n>", b" \n", b"1", b"1 ", b"may 1", b"(1", b"+1 ", b"a-", b"weg ", b"www.", b"\n--"]
IN_MBOX = [
    b"From ",
    b"\nFrom ",
    b"\n\nFrom a 1:11",
    b">",
    b"\r",
    b"\n",
    b"\nFrom - Tue Mar  5 09:15:00 2024\n\n",
]


def filled(piece, size=None):
    return piece * ((size or SIZE) // len(piece))


def messages():
    for piece in IN_FIELDS:
        for name in (b"To", b"Subject", b"Date", b"References", b"Content-Type", b"Content-Disposition"):
            yield HEAD + name + b": " + filled(piece) + b"\n\nText"
        yield MIXED + b"--b\nContent-Type: text/plain; name=" + filled(piece) + b"\nstray line\n\nText"
    # Compiled parsers need more bytes to show it.
    yield MIXED + b"--b\nX-Any: " + filled(b"=?", 2_000_000) + b"\n\nText"
    yield MIXED + b"--b\nContent-Type: text/plain; a=" + filled(b'";', 500_000) + b"\nstray line\n\nText"
    yield HEAD + b"Content-Type: text/html\n\n" + filled(b"<div>", 450_000)
    yield from (HEAD + b"Content-Type: text/html\n\n&#" + filled(piece) for piece in IN_HTML)
    yield HEAD + b"Content-Type: text/html\n\n<a " + b" ".join(b"a%d" % n for n in range(200_000))
    yield from (HEAD + b"Content-Type: text/plain; format=flowed\n\n" + filled(piece) for piece in IN_TEXT)
    yield MIXED + b"--b\nContent-Transfer-Encoding: base64\n\nQ*UJDR\n" * 1000
    yield HEAD + b"Content-Type: message/rfc822\n\n" * 40 + filled(b"a\n")


if __name__ == "__main__":
    for raw in messages():
        print(raw[:120], file=sys.stderr, flush=True)
        message = parse_message(raw)
        assert message.problem is None, message.problem
        digest_of(message)
        if b"html" in raw[:60]:
            render(raw)
    for piece in IN_MBOX:
        print(piece, file=sys.stderr, flush=True)
        list(read_mbox([b"From - Tue Mar  5 09:15:00 2024\n", HEAD, filled(piece)]))
    for piece in (b'"', b" ", b'"a', b"&", b"&a", b".", b"\\"):
        print(piece, file=sys.stderr, flush=True)
        label_folders({b"x-gmail-labels": filled(piece)})
        role_of(plain_name(filled(piece).decode()))
