import mailbox
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mailassist.progress import Cancelled
from mailassist.services.exporting import export
from mailassist.services.filing import file_messages
from mailassist.services.folders import create_folder
from mailassist.services.importing import find_mail, import_mail
from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.mail import all_ids, ids_in_folder, original, summaries
from tests.mailboxes import add_mail, folder, mail
from tests.properties import jumble, seeded

FORMATS = pytest.mark.parametrize("format", ["mbox", "maildir"])
NAMES = [
    "..",
    "/",
    "/",
    ".",
    "\\",
    "a",
    "A",
    "cur",
    "tmp",
    "CON",
    "_",
    "Köln",
    "&-",
    ".mbox",
    "git",
    "会" * 45,
]
SEPARATOR = b"\nFrom ana@example.org Tue Mar  5 09:15:00 2024\nFrom: a@example.org\n"
TEXT = [
    SEPARATOR,
    b"\n",
    b"\r\n",
    b">",
    b"From ",
    b"\0\xff",
    b"X-Gmail-Labels: x\n",
    b"X-Mozilla-Status: 0008\n",
]


def contents(library):
    return {
        each.path: sorted(
            (original(library, m.id), m.date) for m in summaries(library, ids_in_folder(library, each.id))
        )
        for each in all_folders(library)
    }


@FORMATS
@seeded(15)
@given(
    st.lists(st.tuples(jumble(NAMES, 6).filter(lambda name: name.strip("/")), jumble(TEXT, 6)), max_size=5)
)
@example([("../../x", b""), ("cur/a/b", b""), ("tmp/a", b""), ("a.mbox/mbox", b""), ("a", b""), ("_a", b"")])
@example(
    [("a/" * 200, b""), ("git", b""), ("a/mozmsgs", b""), (",1/a", b""), ("x/inbox", b""), ("a.sqlite", b"")]
)
def test_import_export_import_loses_nothing(format, filings):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "Maildir" / "cur").mkdir(parents=True)
        for number, (_, text) in enumerate([("", b""), *filings]):
            (root / "Maildir" / "cur" / f"{number:02}").write_bytes(b"Subject: %d\n%s" % (number, text))
        with Library(root / "first") as first, Library(root / "second") as second:
            import_mail(first, find_mail([root / "Maildir"]))
            assert len(all_ids(first)) == len(filings) + 1
            for message, (path, _) in enumerate(filings, 2):
                file_messages(first, [(message, create_folder(first, 1, path).id)])
            export(first, root / "deep" / "out", format)
            import_mail(second, find_mail([root / "deep" / "out"]))
            assert contents(second) == contents(first)
        assert {each.name for each in root.iterdir()} == {"Maildir", "first", "second", "deep"}
        assert [each.name for each in (root / "deep").iterdir()] == ["out"]


def test_other_programs_read_the_folders_as_now_filed(library, command, tmp_path):
    kept, filed = mail("Kept"), mail("Filed")
    _, message = add_mail(library, {"Inbox": [kept, filed], "Work/Köln": []})
    file_messages(library, [(message, folder(library, "Work/Köln").id)])
    assert command("export", tmp_path / "a", "--json") == [{"messages": 2, "folders": 2, "notes": []}]
    command("export", tmp_path / "b", "--format", "maildir")
    mbox, maildir = mailbox.mbox(tmp_path / "a" / "Work" / "Köln.mbox"), mailbox.Maildir(tmp_path / "b")
    for box, raw in ((mbox, filed), (maildir.get_folder("Work.K&APY-ln"), filed), (maildir, kept)):
        assert [box.get_bytes(key) for key in box.iterkeys()] == [raw]
    mbox.close()
    assert sorted(each.name for each in (tmp_path / "a").iterdir()) == ["Inbox.mbox", "Work"]


@FORMATS
def test_several_accounts_get_a_directory_each(library, tmp_path, format):
    for account in ("Home", "../Work"):
        add_mail(library, {"Inbox": [mail()], "A": [mail()]}, account)
    export(library, tmp_path / "out", format)
    folders = {source.folder for source in find_mail([tmp_path / "out"])[0].sources}
    assert folders == {"Home/Inbox", "Home/A", "_Work/Inbox", "_Work/A"}


@pytest.mark.parametrize("target", ["out", "out/Inbox.mbox"])
def test_nothing_is_overwritten(library, command, tmp_path, target):
    add_mail(library, {"Inbox": [mail()]})
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "Inbox.mbox").write_text("mine")
    assert "never overwrites" in command("export", tmp_path / target, fails=True).stderr
    assert [each.read_text() for each in (tmp_path / "out").iterdir()] == ["mine"]


def test_a_cancelled_export_leaves_nothing(library, tmp_path):
    add_mail(library, {"Inbox": [mail(), mail()]})

    def cancel(stage, done, total):
        if done:
            raise Cancelled

    with pytest.raises(Cancelled):
        export(library, tmp_path / "out", "mbox", cancel)
    assert not any((tmp_path / "out").iterdir())


def test_names_that_the_locale_cannot_spell_survive(library, tmp_path, monkeypatch):
    add_mail(library, {"工作/会议": [mail()], "工作/旅行": [mail()]})
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "ascii")
    export(library, tmp_path / "out")
    assert all(path.name.isascii() for path in (tmp_path / "out").rglob("*"))
    [found] = find_mail([tmp_path / "out"], "Again")
    assert sorted(source.folder for source in found.sources) == ["工作/会议", "工作/旅行"]
