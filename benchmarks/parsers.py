"""MIME parsers and text decoders, on the cases in tests/cases and on real internet mail.

usage: python benchmarks/parsers.py DATA_FOLDER
"""

import json
import logging
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from pathlib import Path

import charset_normalizer
import fast_mail_parser
import mailparser
import webencodings
from bs4.dammit import UnicodeDammit
from mailboxes import print_table, unpack
from w3lib.encoding import html_to_unicode

from mailassist.mail.body import text_parts
from mailassist.mail.headers import decode, split_message
from mailassist.mail.html import html_to_text
from mailassist.mail.parsing import parse_message, read_tree
from mailassist.sources.find import find_sources

CASES = Path(__file__).parent.parent / "tests" / "cases"
# Replacement characters, control codes where Windows has punctuation, and UTF-8 read as Latin-1.
GARBLED = re.compile("[\ufffd\x80-\x9f]|Ã[\xa0-\xbf]|â€")


def standard(raw: bytes) -> tuple[str, str]:
    message = message_from_bytes(raw, policy=policy.default)
    body = message.get_body(("plain", "html"))
    text = body.get_content() if body else ""
    return str(message["subject"] or ""), html_to_text(
        text
    ) if body and body.get_content_subtype() == "html" else text


def with_lists(parse: Callable) -> Callable[[bytes], tuple[str, str]]:
    def read(raw: bytes) -> tuple[str, str]:
        mail = parse(raw)
        return mail.subject or "", "".join(mail.text_plain).strip() or html_to_text("".join(mail.text_html))

    return read


def ours(raw: bytes) -> tuple[str, str]:
    message = parse_message(raw)
    assert not message.problem
    return message.subject, message.body


PARSERS = {
    "email (policy.default)": standard,
    "mail-parser": with_lists(mailparser.parse_from_bytes),
    "fast-mail-parser": with_lists(lambda raw: fast_mail_parser.parse_email(raw, mode="lazy")),
    "mailassist, which also reads people, dates and threads": ours,
}
DECODERS = {
    "bytes.decode": lambda data, label: data.decode(label or "utf-8", "replace"),
    "webencodings": lambda data, label: webencodings.decode(data, webencodings.lookup(label) or "utf-8")[0],
    "charset-normalizer": lambda data, label: str(charset_normalizer.from_bytes(data).best()),
    "UnicodeDammit": lambda data, label: UnicodeDammit(data, [label or "utf-8"]).unicode_markup,
    "w3lib": lambda data, label: html_to_unicode(f"text/plain; charset={label}", data)[1],
    "chardet (in use)": decode,
}


def messages(path: Path) -> list[bytes]:
    return [stored.raw for source in find_sources(path) for stored in source.read()]


def cases(*kinds: str) -> Iterator[tuple[bytes, dict]]:
    for case in sorted(case for kind in kinds for case in CASES.glob(f"{kind}-*")):
        expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))["messages"]
        yield from zip(messages(case / "input"), expected, strict=True)


def labelled_texts(raw: bytes) -> list[tuple[bytes, str]]:
    parts = text_parts(read_tree(raw, *split_message(raw)))
    return [(part.content(), part.parameters.get("charset", "")) for part in parts]


def attempt(function: Callable, *arguments: object):
    try:
        return function(*arguments)
    except Exception:
        return None


def holds(text: str, expected: dict) -> bool:
    has_all = all(
        " ".join(each.split()) in " ".join(text.split()) for each in expected.get("body_contains", [])
    )
    return has_all and not any(each in text for each in expected.get("body_lacks", []))


def on_real_mail(function: Callable, inputs: list[tuple]) -> list[object]:
    started = time.process_time()
    results = [attempt(function, *each) for each in inputs]
    rate = len(inputs) / (time.process_time() - started)
    garbled = sum(bool(GARBLED.search("".join(result))) for result in results if result)
    return [results.count(None), garbled, f"{rate:,.0f}"]


def main() -> None:
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        real = messages(unpack(Path(sys.argv[1]), "internet-mail", Path(scratch)))
    columns = ["Failed", "Garbled", "Per CPU second"]

    known, rows = list(cases("body", "charset", "headers")), []
    for name, parse in PARSERS.items():
        read = [(attempt(parse, raw) or ("", ""), expected) for raw, expected in known]
        right = sum(subject.split() == e["subject"].split() and holds(body, e) for (subject, body), e in read)
        rows.append([name, right, *on_real_mail(parse, [(raw,) for raw in real])])
    print_table([f"Parser, on {len(real):,} real messages", f"Right of {len(known)} cases", *columns], rows)

    known, rows = list(cases("charset")), []
    texts = [each for raw in real for each in labelled_texts(raw) if not each[0].isascii()]
    for name, decoder in DECODERS.items():
        right = sum(holds(attempt(decoder, *labelled_texts(raw)[0]) or "", e) for raw, e in known)
        rows.append([name, right, *on_real_mail(decoder, texts)])
    print_table(
        [f"Decoder, on {len(texts):,} real 8-bit texts", f"Right of {len(known)} cases", *columns], rows
    )


if __name__ == "__main__":
    main()
