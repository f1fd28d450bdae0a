"""Each parser reads back what a correct writer wrote, and survives anything else."""

import base64
import html
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime, formataddr
from pathlib import PurePosixPath, PureWindowsPath

from hypothesis import given
from hypothesis import strategies as st

from mailassist.mail.addresses import parse_people, parse_sender
from mailassist.mail.body import unflow
from mailassist.mail.display import render
from mailassist.mail.file_names import UniqueNames, safe_name
from mailassist.mail.headers import decode_words, parse_date, split_message
from mailassist.mail.html import html_to_text
from mailassist.mail.parsing import fingerprint_of, parse_message
from mailassist.mail.tokens import MAX_WORD_LENGTH, tokenize
from tests.properties import jumble, seeded

word = st.text("abcXYZ019éЖ会", min_size=1, max_size=8)
words = st.lists(word, min_size=1, max_size=12)
MIME = [
    *(b"Content-Type: multipart/%s; boundary=b\n" % kind for kind in (b"mixed", b"alternative", b"digest")),
    *(b"Content-Type: %s\n" % kind for kind in (b"text/html", b"message/rfc822", b"image/png; name*=x''%ff")),
    *(b"Content-Transfer-Encoding: %s\n" % kind for kind in (b"base64", b"quoted-printable", b"x-uuencode")),
    *(
        b"\n--b\n",
        b"\n--b--\n",
        b"\n",
        b"\r",
        b" ",
        b"\xff",
        b"\0",
        b"=",
        b"QUJD",
        b"<pre>",
        b"&#xD800;",
        b"\x1b",
    ),
    *(
        b"Subject: ",
        b"From: ",
        b"Date: ",
        b"=?utf-16?b?ANg=?=",
        b"Content-Disposition: attachment; filename=",
    ),
]


@seeded(300)
@given(jumble(MIME))
def test_any_bytes_give_a_message_that_can_be_stored_and_shown(raw):
    raw = b"To: tom@example.org\n" + raw
    message, display = parse_message(raw), render(raw)
    assert message.problem is None
    assert message.fingerprint == fingerprint_of(raw)
    assert "\0" not in (message.subject + message.body + "".join(message.sender)).encode().decode()
    assert display.text == message.body


@seeded()
@given(
    st.dictionaries(st.text("abc-", min_size=1, max_size=5), words, min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_fields_are_found_however_they_are_folded(fields, end):
    head = "".join(f"{name.title()}: {f'{end} '.join(value)}{end}" for name, value in fields.items())
    raw = f"{head}{end}x: body".encode()
    found, body_start = split_message(raw)
    assert {name.decode(): value.decode().split() for name, value in found.items()} == fields
    assert raw[body_start:] == b"x: body"


@seeded()
@given(words.map(" ".join), st.integers(1, 9), st.sampled_from(["utf-8", "gb18030"]))
def test_encoded_words_may_be_cut_at_any_byte(text, size, charset):
    data = text.encode(charset)
    pieces = (base64.b64encode(data[at : at + size]).decode() for at in range(0, len(data), size))
    assert decode_words(" ".join(f"=?{charset}?B?{piece}?=" for piece in pieces)) == text


@seeded()
@given(st.lists(st.tuples(jumble(list('aé,;<>()@\\". '), 8), st.integers(0, 99)), max_size=4))
def test_no_name_disturbs_an_address(people):
    field = ", ".join(formataddr((name, f"u{number}@example.org")) for name, number in people)
    assert [person.address for person in parse_people(field)] == [f"u{n}@example.org" for _, n in people]


@seeded()
@given(jumble([*'a@.,;:<>()"\\ ', "=?utf-8?q?", "?=", "X@Y.Z"]))
def test_any_field_gives_a_bare_lower_case_address(field):
    address = parse_sender(field).address
    assert address == address.lower().strip()
    assert not set(address) & set("<>")


@seeded()
@given(st.integers(40_000_000, 4_000_000_000), st.integers(-48, 56))
def test_dates_in_any_zone(seconds, quarters):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarters)))
    for text in (format_datetime(moment), moment.isoformat(), f"{moment:%a %b %d %H:%M:%S %z %Y}"):
        assert parse_date(text.encode()) == seconds


@seeded(200)
@given(
    jumble(
        [b"Tue", b",", b" ", b" ", b"5", b"Mar", b"2024", b"9" * 30, b"09:15", b":", b"+", b"-", b"PM", b"("]
    )
)
def test_any_date_is_plausible_or_none(field):
    assert 0 < (parse_date(field) or 1) < 2**32


@seeded()
@given(st.lists(words, min_size=1, max_size=4), st.booleans())
def test_flowed_paragraphs_are_restored(paragraphs, delete_space):
    flowed = "\n".join((" " * delete_space + " \n").join(paragraph) for paragraph in paragraphs)
    assert unflow(flowed, delete_space) == "\n".join(map(" ".join, paragraphs))


@seeded()
@given(st.lists(st.tuples(jumble([*"a<>&\"'é", "&lt;"], 6), st.sampled_from(["p", "DIV", "td", "li"]))))
def test_html_keeps_every_word_and_no_markup(cells):
    page = "".join(f'<{tag} title="a>b"><!-- <p> -->{html.escape(text)}</{tag}>' for text, tag in cells)
    assert html_to_text(page).split() == [text for text, _ in cells if text]


@seeded()
@given(st.lists(jumble([*"aA./\\:\0 \u202eé", "..", "CON", "x" * 200], 6), max_size=6))
def test_file_names_are_single_and_distinct(wanted):
    unique = UniqueNames()
    names = [unique.claim(safe_name(name)) for name in wanted]
    assert len({name.lower() for name in names}) == len(wanted)
    for name in names:
        assert PurePosixPath(name).parts == PureWindowsPath(name).parts == (name,)
        assert name.isprintable() and not name.startswith(".") and len(name.encode()) < 255


@seeded()
@given(jumble(["May", "марта", " ", " ", "5", "2024", ".", ",", ":", "_", "www.", "会", "x" * 39]))
def test_tokens_survive_being_joined_by_spaces(text):
    tokens = tokenize(text)
    assert " ".join(tokens).split() == tokens
    assert all(token.strip("_") and len(token) <= MAX_WORD_LENGTH for token in tokens)
