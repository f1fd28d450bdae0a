import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailassist.sources.mbox import as_mbox_entry, is_mbox, read_mbox
from tests.properties import jumble, seeded

SEPARATOR = b"From ana@example.org Tue Mar  5 09:15:00 2024\n"
HEAD = b"From: ana@example.org\nSubject: Hello\n"
AWKWARD = [
    SEPARATOR,
    HEAD,
    b"From ",
    b">",
    b"\n",
    b"\n",
    b"\r",
    b"#",
    b"\xef\xbb\xbf",
    b"\0",
    b"Content-Length: 2\n",
]
bodies = st.lists(jumble([b"From me\n", b">From me\n", b"\n", b"text\n", SEPARATOR + HEAD], 6), max_size=4)
chunk_sizes = st.sampled_from([1, 7, 100_000])


def read(data, size=100_000):
    return [entry.raw for entry in read_mbox(data[at : at + size] for at in range(0, len(data), size))]


@seeded(200)
@given(st.lists(jumble(AWKWARD, 10), max_size=4), chunk_sizes)
def test_any_bytes_come_back_from_our_own_mbox(messages, size):
    assert read(b"".join(as_mbox_entry(raw, None) for raw in messages), size) == messages


@seeded()
@given(bodies, chunk_sizes, st.sampled_from([b"\n", b"\r\n"]))
def test_mboxrd(bodies, size, end):
    messages = [HEAD + b"\n" + body for body in bodies]
    data = b"".join(SEPARATOR + re.sub(rb"(?m)^(>*From )", rb">\1", raw) + b"\n" for raw in messages)
    assert read(data.replace(b"\n", end), size) == [raw.replace(b"\n", end) for raw in messages]


@seeded()
@given(bodies, chunk_sizes)
def test_mboxcl2(bodies, size):
    messages = [HEAD + b"Content-Length: %d\n\nFrom me\n%s" % (len(body) + 8, body) for body in bodies]
    assert read(b"".join(SEPARATOR + raw + b"\n" for raw in messages), size) == messages


@seeded()
@given(jumble(AWKWARD), chunk_sizes)
def test_no_text_is_dropped_from_any_file(data, size):
    assert b"".join(read(SEPARATOR + data.replace(b"#", b"\n#\n"), size)).count(b"#") == data.count(b"#")


@pytest.mark.parametrize(
    "separator",
    [
        b"From ???@??? Tue Mar 05 09:15:00 2024\n",
        b"From - Tue Mar 05 09:15:00 2024\n",
        b"From 1792684023948@xxx Tue Mar 05 09:15:00 +0000 2024\n",
        b'From "Ana Verel" <ana@example.org>  Tue Mar  5 09:15 CET 2024\n',
        b"From ana@example.org Tue, 05 Mar 2024 09:15:00 +0000\n",
        b"From ana@example.org 2024-03-05T09:15:00Z\n",
        b"From ana Di Mrz  5 09:15:00 2024\n",
        "From ana Вт мар  5 09:15:00 2024\n".encode(),
        b"From ana at example.org  Tue Mar  5 09:15:00 2024\n",
        b"From MAILER-DAEMON\n",
        b"From nobody\n",
        b"From \n",
        b"\x01\x01\x01\x01\n",
    ],
)
@pytest.mark.parametrize("gap", [b"\n", b""])
def test_separators(separator, gap):
    raw = HEAD + b"To: tom@example.org\n\nText\n"
    data = gap.join([separator + raw] * 2)
    assert is_mbox(data)
    assert [each.rstrip() for each in read(data)] == [raw.rstrip()] * 2


@pytest.mark.parametrize(
    "prose",
    [
        b"From Monday 9:00 to 17:00\nNote: bring keys\n",
        b"From ana@example.org I heard:\nSubject: closed\n",
        b"From tom@example.org Tue Mar  5 09:15:00 2024\nis how a separator looks.\n",
        b"From the log:\nFrom: a@example.org\nTo: b@example.org\nSubject: quoted\n",
        b"From Ana\nTo: all of you\n",
    ],
)
def test_unquoted_prose_starts_no_message(prose):
    assert read(SEPARATOR + HEAD + b"\nText\n\n" + prose) == [HEAD + b"\nText\n\n" + prose]


@pytest.mark.parametrize("length", [0, 3, 40, 10_000])
def test_a_wrong_content_length_is_ignored(length):
    raw = HEAD + b"Content-Length: %d\n\nSome text\n" % length
    assert read((SEPARATOR + raw + b"\n") * 2) == [raw, raw]
