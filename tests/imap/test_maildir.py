"""A Maildir as an account: alone, under Dovecot, and mirrored by mbsync."""

import os
import shutil
import subprocess
import time

import pytest

from mailassist.errors import UserError
from mailassist.services import filing
from mailassist.services.accounts import credentials_for, save_account
from mailassist.services.flags import mark
from mailassist.services.folders import limits_of
from mailassist.services.sync.watcher import Watcher
from mailassist.sources import live_maildir
from mailassist.sources.imap.server import Server
from mailassist.store.library import Library
from tests.imap.accounts import Account, DovecotAccount
from tests.imap.dovecot import PASSWORD
from tests.imap.test_flags import flags_of
from tests.imap.test_watching import eventually
from tests.mailboxes import folder, mail

MBSYNC = """IMAPStore far
Host localhost
Port {port}
User {user}
Pass {password}
SSLType IMAPS
CertificateFile {certificate}

MaildirStore near
{layout}

Channel all
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
"""


class MaildirAccount(Account):
    def __init__(self, library, root):
        self.library, self.root = library, root
        self.id = save_account(library, "files", Server("", "", maildir=str(root)), ask=None)[0].id

    def files(self):
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file())


def make(directory, *files):
    """Each file is its path below the directory, and the subject is what follows its last dot."""
    for part in ("cur", "new", "tmp"):
        (directory / part).mkdir(parents=True, exist_ok=True)
    for name in files:
        (directory / name).write_bytes(mail(name.rpartition(".")[2].partition(",")[0].partition(":")[0]))
    return directory


@pytest.fixture
def root(tmp_path):
    make(tmp_path / "Maildir" / ".Work")
    return make(tmp_path / "Maildir", "new/1.a", "cur/2.b,S=9:2,FS")


@pytest.fixture
def server(dovecots, tmp_path):
    """A user on Dovecot, whose IMAP account is in another library."""
    with Library(tmp_path / "unused") as unused:
        account = DovecotAccount(unused, dovecots("modern"))
        yield account
        account.close()


def test_a_filing_is_a_rename_that_keeps_flags_and_date_and_undo_takes_it_back(library, root, command):
    os.utime(root / "new/1.a", (1e9, 1e9))
    inode = (root / "new/1.a").stat().st_ino
    account = MaildirAccount(library, root)
    assert account.sync().added == 2
    before = account.files()
    assert (flags_of(account, "a"), flags_of(account, "b")) == ((True, False, False), (False, True, False))
    account.file("a b", "Büro/2024")
    command("sync")
    assert account.files() == [".B&APw-ro.2024/cur/2.b,S=9:2,FS", ".B&APw-ro.2024/new/1.a"]
    moved = (root / ".B&APw-ro.2024/new/1.a").stat()
    assert (moved.st_ino, moved.st_mtime) == (inode, 1e9)
    filing.undo(library)
    account.sync()
    assert (account.files(), account.shown()) == (before, {"Inbox": "a b"})
    assert not (root / ".B&APw-ro.2024").exists()


def test_a_survey_lists_again_only_what_has_changed(root, monkeypatch):
    maildir, listed, scandir = live_maildir.Maildir(Server("", "", maildir=str(root))), [], os.scandir
    maildir.connect()
    monkeypatch.setattr(os, "scandir", lambda path: (listed.append(path.parent.name), scandir(path))[1])
    first = maildir.survey(["INBOX", "Work"])
    assert maildir.survey(["INBOX", "Work"]) == first and len(listed) == 8  # They are too fresh to trust.
    monkeypatch.setattr(live_maildir, "_COARSEST_CLOCK_NS", 20_000_000)
    time.sleep(0.05)
    maildir.survey(["INBOX", "Work"])
    listed.clear()
    (root / "cur/2.b,S=9:2,FS").rename(root / "cur/2.b,S=9:2,S")
    now = maildir.survey(["INBOX", "Work"])
    assert (now["Work"], set(listed)) == (first["Work"], {"Maildir"}) and now["INBOX"] != first["INBOX"]


def test_other_programs_are_followed(library, root):
    account = MaildirAccount(library, root)
    account.sync()
    message, work = account.message("a"), folder(library, "Work").id
    (root / "new/1.a").rename(root / ".Work/cur/77.other:2,RS")
    (root / "cur/2.b,S=9:2,FS").rename(root / "cur/2.b,S=9:2,FST")
    make(root, "new/3.c", "tmp/4.unfinished")
    report = account.sync()
    assert (report.added, report.moved, report.removed) == (1, 1, 1)
    assert (account.message("a"), flags_of(account, "a")) == (message, (False, False, True))
    (root / ".Work").rename(root / ".Job")
    account.sync()
    assert (account.shown(), folder(library, "Job").id) == ({"Inbox": "c", "Job": "a"}, work)


def test_marks_and_folder_changes(library, root, command):
    make(root / ".Work.Old", "cur/3.c:2,")
    account = MaildirAccount(library, root)
    account.sync()
    mark(library, [account.message("a")], unread=False, flagged=True)
    command("folders", "rename", "Work", "Job")
    command("folders", "merge", "Job/Old", "Job")
    assert account.sync().failures == []
    assert account.files() == [".Job/cur/3.c:2,", "cur/1.a:2,FS", "cur/2.b,S=9:2,FS"]
    assert [each.name for each in root.glob(".*")] == [".Job"]


def test_another_message_of_the_same_name_is_not_overwritten(library, root):
    (root / ".Work/new/1.a").write_bytes(mail("other"))
    account = MaildirAccount(library, root)
    account.sync()
    account.file("a", "Work")
    assert account.sync().failures == []
    assert (account.shown(), len(account.files())) == ({"Inbox": "b", "Work": "a other"}, 3)


@pytest.mark.parametrize("path", ["../Outside", "Work/cur", ".hidden"])
def test_a_folder_cannot_be_made_outside_the_tree_or_inside_a_maildirs_parts(library, tmp_path, path):
    account = MaildirAccount(library, make(tmp_path / "Mail" / "INBOX", "new/1.a").parent)
    account.sync()
    account.file("a", path)
    assert "cannot have a folder" in account.sync().failures[0]
    account.file("a", "R&D/Büro")
    account.sync()
    assert account.files() == ["R&D/Büro/new/1.a"]


def test_a_maildir_that_is_not_mounted_deletes_nothing(library, root):
    account = MaildirAccount(library, root)
    account.sync()
    account.file("a", "Work")
    away = root.rename(root.with_name("away"))
    root.mkdir()
    with pytest.raises(UserError, match="has no inbox"):
        account.sync()
    away.rename(root)
    account.sync()
    assert account.shown() == {"Inbox": "b", "Work": "a"}


def test_the_commands(root, command):
    assert "Cannot read" in command("account", "add", "home", "--maildir", root / "no", fails=True).stderr
    assert "alone" in command("account", "add", "home", "--maildir", root, "--user", "x", fails=True).stderr
    command("account", "add", "home", "--maildir", root)
    assert "already uses" in command("account", "add", "again", "--maildir", root, fails=True).stderr
    command("sync")
    ids = [each["id"] for each in command("list", "--json")]
    moved = shutil.copytree(root, root.with_name("moved"))
    command("account", "edit", "home", "--maildir", moved)
    command("sync")
    assert [each["id"] for each in command("list", "--json")] == ids
    assert str(moved) in command("account", "list").stdout
    assert [each["messages"] for each in command("account", "check", "home", "--json")[0]["folders"]] == [
        2,
        0,
    ]
    assert command("account", "remove", "home", "--yes").stderr == "Removed home.\n"
    assert (moved / "new/1.a").exists()


def test_it_is_watched(library, root):
    account = MaildirAccount(library, root)
    watcher = Watcher(library.folder, account.id, credentials_for(library, account.id), lambda event: None)
    watcher.start()
    try:
        eventually(lambda: account.shown() == {"Inbox": "a b"})
        make(root, "tmp/3.c")
        (root / "tmp/3.c").rename(root / "new/3.c")
        eventually(lambda: account.shown() == {"Inbox": "a b c"})
        account.file("c", "Work")
        eventually((root / ".Work/new/3.c").exists)
    finally:
        watcher.stop()
        watcher.join()


def test_dovecot_sees_a_filing_in_its_own_files_with_the_same_keywords(library, server):
    server.put("Inbox", mail("a"), "\\Flagged", "red", "blue").put("Work", mail("b"), "green", "blue")
    before = {subject: rest for _, subject, *rest in server.copies()}
    account = MaildirAccount(library, server.dovecot.maildir(server.name))
    account.sync()
    for path in ("Work", "Neu/Büro"):
        account.file("a", path)
        assert account.sync().failures == []
        server.other.logout()  # Dovecot lists a new directory only to the next connection.
        server.other = server.dovecot.client(server.name)
        assert server.on_server() == account.shown()
        assert {subject: rest for _, subject, *rest in server.copies()} == before


@pytest.mark.parametrize(
    "layout", ["Path {root}/\nInbox {root}/INBOX\nSubFolders Verbatim", "Inbox {root}\nSubFolders Maildir++"]
)
def test_a_filing_reaches_the_server_once_through_mbsync(library, server, tmp_path, layout):
    if not shutil.which("mbsync"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mbsync is not installed (Debian: isync)")
    root, settings, dovecot = tmp_path / "Mail", tmp_path / "mbsyncrc", server.dovecot
    root.mkdir()
    fields = {"port": dovecot.port, "user": server.name, "certificate": dovecot.certificate}
    settings.write_text(MBSYNC.format(password=PASSWORD, layout=layout.format(root=root), **fields))

    def mirror():
        for _ in range(2):
            assert account.sync().failures == []
            subprocess.run(["mbsync", "-q", "-c", settings, "all"], check=True, capture_output=True)
        assert account.shown() == server.on_server("ALL")
        return account.shown()

    server.put("Inbox", mail("a"), "\\Seen", "\\Flagged").fill({"Inbox": "b", "Work": "c d"})
    subprocess.run(["mbsync", "-q", "-c", settings, "all"], check=True, capture_output=True)
    account = MaildirAccount(library, root)
    before = mirror()
    ids = account.message("a"), account.message("b")
    account.file("a", "Work")
    account.file("b", "Büro")
    assert mirror() == {"Work": "a c d", "Büro": "b"}
    assert server.on_server("SEEN FLAGGED") == {"Work": "a"}
    filing.undo(library)
    filing.undo(library)
    assert mirror() == before
    server.move_elsewhere("a", "Inbox", "Work")
    assert mirror() == {"Inbox": "b", "Work": "a c d"}
    assert (account.message("a"), account.message("b")) == ids
    assert "mirrors" in limits_of(library, folder(library, "Work")).rename
