from mailassist.sources.imap.answers import flat_items


def test_items_in_any_order_and_form():
    lines = [
        (b'1 (UID 7 INTERNALDATE " 1-Jan-2024 10:00:00 +0100" BODY[] {9}', b"(UID 99)\n"),
        b")",
        (b"2 (body[1.MIME] {2}", b"ab"),
        (b" BODY[1]<0> {1}", b"c"),
        rb' BODY[2] "say \"UID 5\"" BODY[3] NIL UID 8)',
        rb"3 (FLAGS (\Seen UID 3) MODSEQ (12))",
        rb'1 (X-GM-LABELS ("a) UID 4") UID 7 X-GM-MSGID 18446744073709551615)',
        None,
    ]
    assert flat_items(lines) == {
        7: {
            b"UID": 7,
            b"INTERNALDATE": b" 1-Jan-2024 10:00:00 +0100",
            b"BODY[]": b"(UID 99)\n",
            b"X-GM-LABELS": b"",
            b"X-GM-MSGID": 2**64 - 1,
        },
        8: {
            b"UID": 8,
            b"BODY[1.MIME]": b"ab",
            b"BODY[1]<0>": b"c",
            b"BODY[2]": b'say "UID 5"',
            b"BODY[3]": b"",
        },
    }
