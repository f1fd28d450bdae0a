import shutil
import subprocess
import sys

import pytest

from mailassist.progress import Cancelled
from mailassist.services.accounts import remove_account
from mailassist.services.filing import file_messages
from mailassist.store.accounts import account_named, all_accounts
from mailassist.store.library import DATABASE_NAME
from mailassist.store.mail import message_count
from mailassist.store.packing import pack
from tests.mailboxes import add_mail, filed_by_topic, folder, mail

SECRET = "zqxjkvw"
# In a process of its own, since closing the library's file here would drop this process's locks.
SEARCH_FILES = """
import pathlib, sys
files = [each for each in pathlib.Path(sys.argv[1]).rglob("*") if each.is_file()]
print(*(each.name for each in files if any(bytes.fromhex(t) in each.read_bytes() for t in sys.argv[2:])))
"""


def files_holding(library, traces):
    line = [sys.executable, "-c", SEARCH_FILES, library.folder, *(trace.hex() for trace in traces)]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout.split()


def test_removing_an_account_leaves_no_trace_of_its_mail(library, command):
    private = [mail(SECRET, f"{SECRET} plans " * 9, f"{SECRET}@example.org") for _ in range(10)]
    first, *_ = add_mail(library, {"Inbox": private[:5], SECRET: private[5:]}, "Private")
    kept = add_mail(library, filed_by_topic(5))
    file_messages(library, [(first, folder(library, SECRET).id)])
    command("train")
    shutil.copy(next(library.folder.glob("models/*.npz")), library.folder / "library-format-1.backup")
    traces = [SECRET.encode(), SECRET.encode("utf-32-le"), pack(private[0])]
    assert f"{DATABASE_NAME}-wal" in files_holding(library, traces)

    remove_account(library, account_named(library, "Private").id)
    assert files_holding(library, traces) == []
    assert not [*library.folder.glob("models"), *library.folder.glob("*.backup")]
    assert library.column("SELECT rowid FROM search('example')") == kept


def test_a_cancelled_removal_removes_nothing(library):
    for account in ("Home", "Work"):
        add_mail(library, {"Inbox": [mail()]}, account)

    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        remove_account(library, 1, cancel)
    assert (len(all_accounts(library)), message_count(library)) == (2, 2)
    assert library.column("SELECT rowid FROM search('example')") == [1, 2]


def test_once_an_account_has_gone_a_cancellation_leaves_no_trace_of_it(library):
    add_mail(library, {"Inbox": [mail(SECRET)]}, "Private")
    add_mail(library, {"Inbox": [mail()]}, "Work")

    def cancel_late(stage, *_):
        if stage != "Removing the account":
            raise Cancelled

    remove_account(library, account_named(library, "Private").id, cancel_late)
    assert files_holding(library, [SECRET.encode()]) == []
