from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from mailassist.errors import UserError
from mailassist.services.triage import kept_until, reply_link, set_keeping, undo_keeping
from tests.mailboxes import add_mail, mail


def reply_to(library, raw):
    link = reply_link(library, *add_mail(library, {"Inbox": [raw]}))
    assert link.isascii() and len(link) < 2000
    parts = urlsplit(link)
    return unquote(parts.path), {
        key: value for key, (value,) in parse_qs(parts.query, errors="strict").items()
    }


def test_a_reply_goes_to_the_reply_address_and_quotes(library):
    raw = mail("Antw: Grüße", "One\nTwo", reply_to="List <list@example.org>", message_id="<a@b>")
    assert reply_to(library, raw) == (
        "list@example.org",
        {"subject": "Antw: Grüße", "In-Reply-To": "<a@b>", "body": "\r\n\r\n> One\r\n> Two"},
    )


def test_nothing_in_a_message_adds_a_field_or_makes_the_link_too_long(library):
    raw = mail(
        "a&bcc=eve@example.org#%0A" + "件" * 900, "&attach=notes.txt " + "名" * 5000, "a?cc=b&c@example.org"
    )
    address, fields = reply_to(library, raw)
    assert (address, sorted(fields)) == ("a?cc=b&c@example.org", ["In-Reply-To", "body", "subject"])
    assert fields["subject"].startswith("Re: a&bcc=eve@example.org#%0A件")


def test_mail_without_an_address_gets_no_reply(library):
    with pytest.raises(UserError, match="no address"):
        reply_to(library, b"From: Somebody\nSubject: Hello\n\nText")


def test_undoing_keep_brings_back_the_earlier_end(library):
    first, second = add_mail(library, {"Inbox": [mail(), mail()]})
    set_keeping(library, [first], True, 2**40)
    undo_keeping(library, set_keeping(library, [first, second], True))
    assert kept_until(library, [first, second]) == {first: 2**40}
