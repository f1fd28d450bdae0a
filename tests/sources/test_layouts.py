"""How programs lay mail out on disk, beyond the cases in tests/cases."""

import bz2
import gzip
import lzma
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailassist.errors import UserError
from mailassist.mail.parsing import parse_message
from mailassist.sources.files import unreadable
from mailassist.sources.find import find_sources
from mailassist.sources.labels import label_folders
from mailassist.sources.names import from_modified_utf7, to_modified_utf7
from tests.properties import jumble, seeded


def eml(subject, extra=""):
    return f"{extra}From: ana@example.org\nSubject: {subject}\n\nText\n".encode()


def mbox(subject, extra=""):
    return b"From - Tue Mar  5 09:15:00 2024\n" + eml(subject, extra) + b"\n"


def emlx(raw, flags=1):
    plist = b'<?xml version="1.0"?><plist><dict><key>flags</key><integer>%d</integer></dict></plist>' % flags
    return b"%-10d\n%s%s" % (len(raw), raw, plist)


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def found(path):
    stored = (each for source in find_sources(path) for each in source.read())
    return sorted((folder, parse_message(each.raw).subject) for each in stored for folder in each.folders)


# Each message's subject is the folder that it belongs in.
LAYOUTS = {
    "MH": {
        "inbox/1": eml("Inbox"),
        "inbox/.mh_sequences": b"unseen: 1\n",
        "a/b/7": eml("a/b"),
        "a/,2": eml("x"),
    },
    "mbsync": {"INBOX/cur/1709630100.1.h,U=1!2,S": eml("Inbox"), "A/B.C/new/1709630100.2.h": eml("A/B.C")},
    "Maildir with trashed mail": {
        "cur/1709630100.1.h!2,ST": eml("x"),
        "cur/1709630100.2.h!2,S": eml("Inbox"),
    },
    "Dovecot": {".A.B/cur/1709630100.1.h": gzip.compress(eml("A/B")), ".A.B/dovecot.index": b"\x07\x03"},
    "KMail": {".A.directory/B/cur/1709630100.1.h": eml("A/B"), "A/cur/1709630100.2.h": eml("A")},
    "Thunderbird as Maildir": {"A.sbd/B/cur/17096301.eml": mbox("A/B"), "A.sbd/B.msf": b"// <!-- <mdb:mork"},
    "Thunderbird over IMAP": {"INBOX": mbox("Inbox") + mbox("x", "X-Mozilla-Status2: 00200000\n")},
    "Thunderbird compacting": {"A": mbox("A"), "nstmp": mbox("x"), "A.mozmsgs/1.wdseml": eml("x")},
    "Eudora": {"A.fol/B.mbx": mbox("A/B").replace(b"\n", b"\r"), "A.fol/B.toc": b"\0\1"},
    "Apple Mail": {
        "A.mbox/B.mbox/0A1B/Data/1/Messages/1.partial.emlx": emlx(eml("A/B")),
        "A.mbox/B.mbox/0A1B/Data/1/Messages/2.emlx": emlx(eml("x"), flags=3),
        "A.mbox/B.mbox/0A1B/Data/1/Attachments/1/2/note.eml": eml("x"),
        "A.mbox/0A1B/Data/Messages/3.emlx": emlx(eml("A")).replace(b"\n", b"\r\n"),
    },
    "compressed": {
        "A.mbox.gz": gzip.compress(mbox("A")) * 2,
        "B.bz2": bz2.compress(mbox("B")),
        "C.mbox.xz": lzma.compress(mbox("C")),
    },
    "names": {
        "Ko\u0308ln.MBOX": mbox("Köln"),
        "R&D-2/v1.2": mbox("R&D-2/v1.2"),
        "A/.DS_Store": b"\0\0\0\1Bud1",
    },
    "Takeout": {"a.mbox": mbox("Trash", "X-Gmail-Labels: Trash,A\n") + mbox("All Mail", "X-GM-THRID: 1\n")},
}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    ("layout", "count"), list(zip(LAYOUTS, [2, 2, 1, 1, 2, 1, 1, 1, 1, 2, 4, 2, 2], strict=True))
)
def test_layouts(tmp_path, layout, count, packing):
    path = write(tmp_path / "input", LAYOUTS[layout])
    if packing:
        path = Path(shutil.make_archive(tmp_path / "packed", packing, path))
    pairs = found(path)
    assert [folder for folder, _ in pairs] == [subject for _, subject in pairs]
    assert len(pairs) == count


@pytest.mark.parametrize(
    ("name", "data", "named"),
    [
        ("mail.ost", b"!BDN\0\0", "Outlook data file"),
        ("note.msg", b"\xd0\xcf\x11\xe0\xa1\xb1", "Outlook message"),
        ("Inbox.dbx", b"\xcf\xad\x12\xfe", "Outlook Express"),
        ("Inbox.mbox", b"%PDF-1.7\nFrom here", "PDF"),
        ("Inbox.mbox", mbox("A").decode().encode("utf-16"), "UTF-16"),
        ("Inbox.mbox.gz", gzip.compress(mbox("A"), mtime=0)[:-12], "cut short"),
        ("takeout.zip", b"PK\x03\x04 stopped", "cut short"),
        ("mail.7z", b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        ("letter.txt", b"From the desk of Ana\n\nDear Tom,\n", "not mail"),
        ("mail.csv", b"From,To,Subject\na,b,c\n", "not mail"),
        ("library.sqlite", b"SQLite format 3\0", "SQLite"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, data, named):
    with pytest.raises(UserError, match=named):
        find_sources(write(tmp_path, {name: data}) / name)


def test_keywords_set_over_imap_are_not_folders():
    assert label_folders({b"x-gmail-labels": b"IMAP_$Forwarded,IMAP_Old,IMAP help"}) == ("IMAP help",)


def test_foreign_mail_in_a_tree_is_mentioned(tmp_path):
    skipped = []
    find_sources(write(tmp_path, {"A": mbox("A"), "old.pst": b"!BDN", "photo.jpg": b"\xff\xd8"}), skipped)
    assert len(skipped) == 1 and "old.pst is an Outlook data file" in skipped[0]


@seeded()
@given(jumble([*"a&-,+ ä会", "😀"]))
def test_modified_utf7_is_undone(name):
    assert from_modified_utf7(to_modified_utf7(name)) == name


@seeded()
@given(st.lists(jumble([*'aЖ,"', "x y"], 5).map("L{}".format), min_size=1, max_size=4, unique=True))
def test_any_labels_become_folders(labels):
    quoted = ",".join('"{}"'.format(label.replace('"', '""')) for label in labels)
    assert label_folders({b"x-gmail-labels": f"Opened,{quoted},Category Updates".encode()}) == tuple(labels)


@seeded(50)
@given(jumble([b"<?xml", b"<plist", b"\n", b"12", b"<key>flags</key><integer>2<"], 8))
def test_an_emlx_gives_back_its_message(tmp_path, body):
    path = write(tmp_path, {"1.emlx": emlx(eml("A") + body)}) / "1.emlx"
    assert [each.raw for each in find_sources(path)[0].read()] == [eml("A") + body]


def test_thunderbirds_maildir_store_keeps_its_folders_and_flags(tmp_path):
    (tmp_path / "[Gmail].sbd/Trash/cur").mkdir(parents=True)
    (tmp_path / "[Gmail].sbd/Trash/cur/1700000000.eml").write_bytes(
        b"X-Mozilla-Status: 0005\nSubject: A\n\nText"
    )
    ((stored,),) = (list(source.read()) for source in find_sources(tmp_path))
    assert (stored.folders, stored.flags) == (("[Gmail]/Trash",), (False, True, False))


def test_a_refusal_by_macos_says_how_to_grant_access():
    denied = PermissionError(1, "Operation not permitted")
    assert "Full Disk Access" in str(unreadable("/Users/ada/Library/Mail/V10", denied))
    assert "Full Disk Access" not in str(unreadable("/Users/ada/Mail", denied))
