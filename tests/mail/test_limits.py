"""Past a limit comes a quick refusal in little memory, and below it time is linear."""

import gzip
import json
import sys
import zipfile

import pytest

from mailassist.mail.message import MAX_DEPTH, MAX_HEADER_BYTES, MAX_MESSAGE_BYTES, MAX_PARTS
from mailassist.mail.parsing import parse_message
from mailassist.store.mail import original, summaries
from tests.capped import run_capped

CAPS = {"CPU": 20} | ({"DATA": 500 * 2**20} if sys.platform == "linux" else {})
SEPARATOR = b"From - Tue Mar  5 09:15:00 2024\n"
HEAD = b"From: ana@example.org\nSubject: Large\n"


def nested(depth):
    levels = (b"Content-Type: multipart/mixed; boundary=%dx\n\n--%dx\n" % (n, n) for n in range(depth))
    return HEAD + b"".join(levels) + b"\nText\n"


def many_parts(count):
    return HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nText\n" * count + b"--b--\n"


def long_header(length):
    return HEAD + b"X-Long: " + b"a" * length + b"\n\nText\n"


def run_import(library, path):
    return run_capped("-m", "mailassist", "--library", library.folder, "import", path, "--json", **CAPS)


@pytest.mark.parametrize(
    ("make", "limit"), [(nested, MAX_DEPTH), (many_parts, MAX_PARTS), (long_header, MAX_HEADER_BYTES - 100)]
)
def test_each_limit_is_where_it_is_stated(make, limit):
    assert parse_message(make(limit)).body.endswith("Text")
    assert parse_message(make(limit + 100)).problem


def test_messages_past_a_limit_are_reported_and_the_import_goes_on(library, tmp_path):
    kept = [nested(4_900), many_parts(500_000), long_header(5_000_000)]
    with (tmp_path / "Inbox").open("wb") as file:
        file.writelines(SEPARATOR + raw + b"\n" for raw in kept)
        file.write(SEPARATOR + HEAD + b"\n")
        file.seek(6 * MAX_MESSAGE_BYTES)  # a hole, which takes no room on disk
        file.write(b"\n\n" + SEPARATOR + b"From: ana@example.org\nSubject: After\n\nText\n")
    report = json.loads(run_import(library, tmp_path / "Inbox").stdout)
    assert (report["added"], report["unreadable"]) == (1, 4)
    causes = ("50 deep", "5,000 parts", "headers are longer than 1 MB", "larger than 100 MB")
    assert all(cause in note for cause, note in zip(causes, report["notes"], strict=True))
    assert [original(library, message) for message in (1, 2, 3)] == kept
    assert [each.subject for each in summaries(library, [4, 5])] == ["Large", "After"]


@pytest.mark.parametrize("name", ["mail.gz", "mail.zip"])
def test_an_archive_that_expands_without_end_is_refused(library, tmp_path, name):
    start, filler = SEPARATOR + HEAD + b"\n", b"a" * 2**22
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(start) + gzip.compress(filler) * 2000)
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.mbox", start + filler * 25)
    done = run_import(library, tmp_path / name)
    assert done.returncode == 1
    assert "expands to more than 200 times" in done.stderr


def test_no_input_takes_quadratic_time():
    done = run_capped("tests/mail/awkward.py", **CAPS)
    assert done.returncode == 0, done.stderr[-500:]
