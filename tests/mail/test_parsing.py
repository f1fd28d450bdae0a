"""Messages as mail programs really write them."""

import base64
from datetime import datetime

import pytest

from mailassist.mail.message import ENCRYPTED
from mailassist.mail.parsing import fingerprint_of, parse_message

HEAD = b"From: ana@example.org\nMessage-ID: <1@example.org>\n"


def parsed(fields=b"", body=b"Text.\n"):
    message = parse_message(fields + b"\n" * bool(fields) + HEAD + b"\n" + body)
    assert message.problem is None
    return message


def multipart(kind, *parts, boundary=b"b"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts) + b"--%s--\n" % boundary
    return b'Content-Type: multipart/%s; boundary="%s"' % (kind, boundary), body


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("It’s “fine” – 5 €", "cp1252", "ISO-8859-1"),
        ("Le café est déjà prêt", "cp1252", "us-ascii"),
        ("Le café est déjà prêt", "utf-8", "ANSI_X3.4-1968"),
        ("Le café est déjà prêt", "utf-8", "utf8"),
        ("Le café est déjà prêt", "utf-8", "x-unknown"),
        ("Le café est déjà prêt", "utf-8-sig", "utf-8"),
        ("Le café est déjà prêt", "utf-16", "utf-16"),
        ("Le café est déjà prêt", "mac_roman", "macintosh"),
        ("Счёт за март во вложении", "koi8_r", "KOI8-R"),
        ("Счёт за март во вложении", "cp1251", "win-1251"),
        ("Zażółć gęślą jaźń", "iso8859_2", "iso-8859-2"),
        ("“Şubat” toplantısı", "cp1254", "iso-8859-9"),
        ("שלום עולם", "iso8859_8", "iso-8859-8-i"),
        ("สวัสดี", "cp874", "windows-874"),
        ("朱镕基的会议", "gbk", "GB2312"),
        ("會議記錄", "big5", "big5"),
        ("①会議は金曜日です", "cp932", "Shift_JIS"),
        ("会議は金曜日です", "iso2022_jp", "ISO-2022-JP"),
        ("똠방각하", "cp949", "euc-kr"),
    ],
)
def test_charsets_in_body_and_subject(text, codec, label):
    data = base64.b64encode(text.encode(codec))
    fields = b'Content-Type: text/plain;\n charset="%s"\nContent-Transfer-Encoding: BASE64\n' % label.encode()
    message = parsed(fields + b"Subject: =?%s?B?%s?=" % (label.encode(), data), data)
    assert (message.subject, message.body) == (text, text)


@pytest.mark.parametrize(
    ("fields", "subject"),
    [
        (b"SUBJECT:Tight", "Tight"),
        (b"Subject:\n Folded\n\tover", "Folded over"),
        (b"Subject: =?utf-8?q?two words?=", "two words"),
        (b"Subject: Re:=?utf-8*de?q?K=c3=b6ln?=!", "Re:Köln!"),
        (b"Subject: =?utf-8?B?S8O2\n bG4=?=", "Köln"),
        (b"Subject: =?utf-8?q?Why??=", "Why?"),
        (b"Subject: =?utf-8?q?Tea=C3=A9? No?= x", "Teaé? No x"),
        (b"Subject: =?utf-8?q?a=0D=0Ab=00c?=", "a b c"),
        (b"Subject: 50% =? off", "50% =? off"),
        (b"Subject: K\xc3\xb6ln\nContent-Type: text/plain; charset=us-ascii", "Köln"),
        (b"Subject: R\xe9union d\xe9plac\xe9e", "Réunion déplacée"),
        (b"Subject: \x1b$B2q5D\x1b(B\nContent-Type: text/plain; charset=iso-2022-jp", "会議"),
        (b"Subject: K\xc3\xb6ln\nContent-Type: text/plain; charset=utf-16", "Köln"),
        (b"Subject: =?us-ascii?q?K=C3=B6ln?=", "Köln"),
        (b"X-Broken: one\nstray line\nSubject: After", "After"),
    ],
)
def test_subjects(fields, subject):
    assert parsed(fields).subject == subject


@pytest.mark.parametrize(
    ("field", "name", "address"),
    [
        (b"Verel, Ana <Ana@Example.org>", "Verel, Ana", "ana@example.org"),
        (b"ana@example.org (Ana Verel)", "Ana Verel", "ana@example.org"),
        (b'"boss@example.com" <ana@example.org>', "boss@example.com", "ana@example.org"),
        (b'"Ana <boss@example.com>" <ana@example.org>', "Ana <boss@example.com>", "ana@example.org"),
        (b"Ana <boss@example.com> <ana@example.org>", "Ana", "ana@example.org"),
        (b"=?utf-8?q?Verel=2C_Ana?= <ana@example.org>", "Verel, Ana", "ana@example.org"),
        (b"=?utf-8?q?Ana_=3Cana=40example=2Eorg=3E?=", "Ana", "ana@example.org"),
        (b'"Ana <ana@example.org>', "Ana", "ana@example.org"),
        (b"Ana <ana@example.org", "", "ana@example.org"),
        (b"Ana [mailto:ana@example.org]", "", "ana@example.org"),
        (b"ana at example.org (Ana)", "Ana", "ana@example.org"),
        (b"Team: ana@example.org, tom@example.org;", "", "ana@example.org"),
        (b"Ana <@relay.example:ana@example.org>", "Ana", "ana@example.org"),
        (b"Ana <ana@example.org> <Sales>", "Ana", "ana@example.org"),
        (b"Ana <ana@example.org (home)>", "Ana", "ana@example.org"),
        (b'Ana <"ana"@example.org>', "Ana", "ana@example.org"),
        (b"Ana <=?utf-8?q?ana=40example=2Eorg?=>", "Ana", "ana@example.org"),
        (b"Mail Delivery System", "Mail Delivery System", ""),
    ],
)
def test_senders(field, name, address):
    assert parsed(b"From: " + field).sender == (name, address)


@pytest.mark.parametrize(
    "date",
    [
        "Tue, 5 Mar 24 09:15 GMT",
        "5 Mar 2024 04:15:00 EST",
        "Tue, 05 Mar 2024 10:15:00 +01:00",
        "Tue, 05 Mar 2024 10:15:00 GMT+1",
        "Tue, 05 Mar 2024 10:15:00 CET",
        "Tue, 05 Mar 2024 10:15:00 +0100 (Mitteleuropäische Zeit)",
        "Tue, 05 Mar 2024 10:15:00 +0100 (" + "a long name for a zone " * 5 + ")",
        "Tue,05 Mar 2024 09.15.00 -0000",
        "Tue, 05-Mar-2024 09:15:00 GMT",
        "Tuesday, March 5, 2024 9:15 AM",
        "Tue Mar  5 09:15:00 2024",
        "Tue Mar 05 10:15:00 CET 2024",
        "Tue Mar 05 2024 10:15:00 GMT+0100 (Central European Standard Time)",
        "Di, 05 Mar 2024 10:15:00 +0100",
        "Tue, 05 Mar 124 09:15:00 +0000",
        "2024-03-05T10:15:00+01:00",
        "2024-03-05 09:15:00",
        "2024/03/05 09:15:00",
        "2024-03-05 10:15:00 CET",
        "2024-03-05 10:15:00.123 +0100 CET",
        "2024-03-05 09:15:00 UTC",
        "2024-03-05T04:15:00.5-05:00",
        "Tue, 5 Mar 2024 09:15:00.123 +0000",
        "Tue, 5 Mar 2024 04:15:00 Eastern Standard Time",
        "Mar 5, 2024 at 9:15 AM",
    ],
)
def test_dates(date):
    assert parsed(f"Date: {date}".encode()).date == datetime.fromisoformat("2024-03-05T09:15Z").timestamp()


@pytest.mark.parametrize(
    "date", [b"", b"soon", b"31 Feb 2024 10:00 GMT", b"1 Jan 1970 00:00 GMT", b"03/05/2024"]
)
def test_an_unusable_date_gives_way_to_the_delivery(date):
    received = b"Received: by mx.example.org;\n Tue, 5 Mar 2024 09:15:00 +0000 (UTC)\n"
    assert parsed(received + b"Date: " + date).date == 1709630100
    assert parse_message(b"Date: %s\n%s\nText" % (date, HEAD), 1234567890).date == 1234567890


PLAIN, HTML = b"Content-Type: text/plain\n\nPlain", b"Content-Type: text/html\n\n<p>Rich</p>"
PDF = b"Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n\nJVBERi0x"
INNER = b"From: ivo@example.org\nSubject: Boiler\n\nAt two."
ENCLOSED = "Plain\n\nFrom: ivo@example.org\nSubject: Boiler\n\nAt two."
QUOTED = b"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: Quoted-Printable"


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (multipart(b"alternative", HTML, PLAIN), "Plain"),
        (
            multipart(b"alternative", b"\n \n", b"\n\n".join(multipart(b"related", HTML, boundary=b"c"))),
            "Rich",
        ),
        (multipart(b"mixed", PDF, PLAIN, PDF, HTML), "Plain\n\nRich"),
        (
            multipart(b"mixed", PLAIN, b"\n\n".join(multipart(b"mixed", HTML, boundary=b"bb"))),
            "Plain\n\nRich",
        ),
        (multipart(b"signed", PLAIN, b"Content-Type: application/pgp-signature\n\nabc"), "Plain"),
        (multipart(b"mixed", b"\nNo headers"), "No headers"),
        (multipart(b"mixed", PLAIN, b"Content-Type: message/rfc822\n\n" + INNER), ENCLOSED),
        (multipart(b"digest", PLAIN, b"\n" + INNER), ENCLOSED),
        (
            multipart(
                b"mixed",
                PLAIN,
                b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
                + base64.b64encode(INNER),
            ),
            ENCLOSED,
        ),
        ((b"Content-Type: multipart/mixed; boundary=b", b"--b\n" + PLAIN + b" and cut"), "Plain and cut"),
        ((b"Content-Type: multipart/mixed; boundary=other", b"Never split"), "Never split"),
        ((b"Content-Type: multipart/mixed", b"No boundary"), "No boundary"),
        ((b"Content-Type: multipart/mixed; boundary=a=b/c", b"--a=b/c\n" + PLAIN + b"\n--a=b/c--"), "Plain"),
        ((b"Content-Type: text", b"Half a type"), "Half a type"),
        ((b"Content-Transfer-Encoding: 8-bit", b"Odd name"), "Odd name"),
        ((b"Content-Transfer-Encoding: base64", b"Q3V0IG9mZiBoZ"), "Cut off h"),
        ((b"Content-Transfer-Encoding: base64", b"T25lIA==\ndHdv\n"), "One two"),
        ((b"Content-Transfer-Encoding: base64", b"SGVsbG8=\n\n-- \nList footer\n"), "Hello"),
        ((QUOTED, b"K=c3=b6=\nln = 5=\r\n0%"), "Köln = 50%"),
        (multipart(b"mixed", QUOTED + b" \n\nK=c3=b6=  \nln"), "Köln"),
        ((b"Content-Type: text/html", b"<img src=x alt='Lamps &amp; shades'>"), "Lamps & shades"),
        ((b"Content-Type: text/calendar", b"BEGIN:VCALENDAR\nstray\nBEGIN:VEVENT\nLOCATION:Ha\n ll"), "Hall"),
        ((QUOTED, "Köln =3D raw".encode()), "Köln = raw"),
        (
            (b"Content-Type: text/plain; Format=Flowed", b"> one \n> two\nthree \n four"),
            "> one two\nthree four",
        ),
        ((b"Content-Type: text/html", b"<meta charset=koi8-r><p>" + "Счёт".encode("koi8_r")), "Счёт"),
        ((b"Content-Type: text/html", b"<p>a<b>b</b>c<br>d&nbsp;&amp;<td>e<td>f"), "abc\nd & e f"),
        ((b"Content-Type: text/html", b"<a title='a > b'>1 < 2</a><!--[if mso]>x<![endif]-->"), "1 < 2"),
        (
            (b"Content-Type: text/html", b"<TITLE>t</TITLE><STYLE>p>b{}</STYLE><pre>a\n<b>b\nc</b></pre>"),
            "a\nb\nc",
        ),
    ],
)
def test_bodies(message, text):
    assert parsed(*message).body == text


@pytest.mark.parametrize("text", ["Grüße", "Grüße!", "Grüße!!"])
@pytest.mark.parametrize("footer", [b"\n____\nThe list\n", b"-- \nThe list\n", b"\nTo leave, write to us.\n"])
def test_a_list_footer_does_not_garble_base64(text, footer):
    head = b"Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n"
    assert parse_message(head + base64.encodebytes(text.encode()) + footer).body == text


def test_copies_are_one_message_however_they_were_stored():
    raw = HEAD + b"Subject: One two\n\nFrom here\n"
    copies = [
        raw.replace(b"\n", b"\r\n"),
        raw.replace(b"\n", b"\r"),
        b"X-Mozilla-Status: 0001\nStatus: RO\n" + raw + b"\n\n",
        raw.replace(b"One two", b"One\n two").replace(b"From here", b">From here"),
    ]
    assert {fingerprint_of(copy) for copy in copies} == {parse_message(raw).fingerprint}
    assert fingerprint_of(raw.replace(b"here", b"there")) != fingerprint_of(raw)


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Grüße aus Köln", "utf-8", "windows-1252"),
        ("Счёт за март", "utf-8", "koi8-r"),
        ("Die Überweisung für März ist da", "cp1252", "utf-8"),
        ("Счёт за март во вложении", "cp1251", "utf-8"),
        ("通知", "gbk", "gb2312"),  # These bytes happen to be valid UTF-8.
        ("Michał", "iso8859_2", "iso-8859-2"),
        ("Grüße", "utf-16-be", "utf-16be"),
        ("Grüße", "utf-8", "hz-gb-2312"),
    ],
)
def test_a_wrong_label_is_overruled_and_a_right_one_believed(text, codec, label):
    assert parsed(b"Content-Type: text/plain; charset=" + label.encode(), text.encode(codec)).body == text


SHOWN = "Your ferry leaves on Friday from berth four"


@pytest.mark.parametrize(
    ("plain", "text"),
    [
        ("Ihr Programm kann kein HTML anzeigen.", SHOWN),
        ("View online: https://x.example/1\n" + "Our address and small print. " * 30, SHOWN),
        (f"td {{ color: red }}\n{SHOWN}", SHOWN),
        (f"&zwnj;&nbsp;{SHOWN}", SHOWN),
        ("\u200b\u034f", SHOWN),
        (f"> {SHOWN}", f"> {SHOWN}"),
    ],
)
def test_the_plain_part_is_the_text_only_if_it_says_what_the_html_does(plain, text):
    parts = (
        b"Content-Type: text/plain\n\n" + plain.encode(),
        b"Content-Type: text/html\n\n<p>" + SHOWN.encode(),
    )
    assert parsed(*multipart(b"alternative", *parts)).body == text


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d💻", "❤\ufe0f\u200d🔥"])
def test_joiners_within_words_stay(text):
    assert parsed(body=f"{text} \u200c \u200d\u2060 x".encode()).body.split() == [text, "x"]


@pytest.mark.parametrize("encoding", [b"base64 ", b"BASE64\t", b'"base64"', b"base64;", b"\n base64 (x)"])
def test_untidy_transfer_encodings(encoding):
    part = b"Content-Transfer-Encoding: " + encoding, b"SGVsbG8="
    assert parsed(*part).body == parsed(*multipart(b"mixed", b"\n\n".join(part))).body == "Hello"


@pytest.mark.parametrize(
    "parameter",
    [
        b"filename*0*=utf-8''M%C3; filename*1*=%A4rz.pdf",
        b"filename*=iso-8859-1'de'M%E4rz.pdf",
        b'filename="=?utf-8?q?M=C3?= =?utf-8?q?=A4rz.pdf?="',
        b'filename*0="=?utf-8?q?M=C3"; filename*1="=A4rz.pdf?="',
        'filename="März.pdf"'.encode(),
    ],
)
def test_attachment_names(parameter):
    part = b"Content-Disposition: attachment; %s\n%s" % (parameter, PDF)
    assert parsed(*multipart(b"mixed", PLAIN, part)).attachments == ("März.pdf",)


@pytest.mark.parametrize(
    "message",
    [
        (b"Content-Type: application/pkcs7-mime; smime-type=enveloped-data", b"not even DER"),
        (b"Content-Type: text/plain", b"-----BEGIN PGP MESSAGE-----\n\nabc\n-----END PGP MESSAGE-----\n"),
        multipart(b"mixed", b"Content-Type: application/pgp-encrypted\n\nVersion: 1", PDF),
    ],
)
def test_encrypted_mail_says_so(message):
    found = parse_message(HEAD + b"\n\n".join(message))
    assert (found.body, found.problem) == ("", ENCRYPTED)


@pytest.mark.parametrize("kind", [b"application/ms-tnef", b"text/calendar"])
def test_a_damaged_wrapper_stays_an_attachment(kind):
    message = parsed(*multipart(b"mixed", PLAIN, b"Content-Type: %s; name=a.dat\n\nbroken" % kind))
    assert (message.body, message.attachments) == ("Plain", ("a.dat",))


def test_rtf_is_the_text_unless_it_was_attached():
    rtf = rb"{\rtf1\ansi\ansicpg1251 \'c4\'e0}"
    assert parsed(b"Content-Type: text/rtf", rtf).body == "Да"
    in_font = rb"{\rtf1\ansi{\fonttbl{\f1\fnil\fcharset204 Arial;}}\f1 \'c4\'e0 "
    link = rb'{\field{\*\fldinst{HYPERLINK "https://x.example"}}{\fldrslt{here}}}}'
    assert parsed(b"Content-Type: text/rtf", in_font + link).body == "Да here"
    assert parsed(b"Content-Type: text/rtf; name=cv.rtf", rtf).attachments == ("cv.rtf",)


def test_an_invitation_adds_its_time_and_place_to_the_text():
    lines = "BEGIN:VCALENDAR BEGIN:VEVENT DTSTART;TZID=Europe/Oslo:20260312T100000 LOCATION:Tromsø END:VEVENT"
    calendar = b"Content-Type: text/calendar\n\n" + "\n".join([*lines.split(), "END:VCALENDAR"]).encode()
    assert parsed(*multipart(b"alternative", PLAIN, calendar)).body == "Plain\n\n2026-03-12 10:00 CET\nTromsø"
