import os
import threading
import time

import pytest

from mailassist.errors import UserError
from mailassist.store.library import DATABASE_NAME, Library
from mailassist.store.mail import original
from tests.mailboxes import add_mail, mail


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_its_files_are_private_whatever_the_umask(tmp_path):
    before = os.umask(0)
    try:
        with Library(tmp_path / "new") as library:
            modes = {
                each.name: each.stat().st_mode & 0o777 for each in (library.folder, *library.folder.iterdir())
            }
    finally:
        os.umask(before)
    assert modes == {"new": 0o700} | {DATABASE_NAME + suffix: 0o600 for suffix in ("", "-wal", "-shm")}


def test_an_inner_transaction_fails_with_the_outer_one(library):
    with pytest.raises(KeyError), library.transaction():
        library.set_setting("key", 1)
        raise KeyError
    assert library.setting("key") is None


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / DATABASE_NAME).write_text("my notes" * 100)
    with pytest.raises(UserError, match="not a library"):
        Library(tmp_path)
    assert (tmp_path / DATABASE_NAME).read_text() == "my notes" * 100


def test_a_writer_that_never_lets_go_is_named(library, monkeypatch):
    monkeypatch.setattr("mailassist.store.library._BUSY_SECONDS", 0.05)
    with library.transaction(), Library(library.folder) as other:
        with pytest.raises(UserError, match="another program"):
            other.set_setting("key", 1)
        assert other.setting("key") is None  # reading goes on


def test_a_damaged_original_is_never_passed_off_as_whole(library):
    (message,) = add_mail(library, {"Inbox": [mail()]})
    packed = bytearray(library.value("SELECT packed FROM packed_originals"))
    packed[-10] ^= 1
    library.db.execute("UPDATE packed_originals SET packed = ?", (packed,))
    with pytest.raises(UserError, match="damaged"):
        original(library, message)


def test_a_change_that_has_to_wait_asks_long_work_for_turns(library):
    def change():
        with Library(library.folder) as other:
            opened.set()
            held.wait()
            other.set_setting("theirs", 1)

    opened, held, waiter = threading.Event(), threading.Event(), threading.Thread(target=change)
    waiter.start()
    opened.wait()
    with library.bulk_writes(), library.transaction():
        assert not library.is_shared()
        held.set()
        deadline = time.monotonic() + 20
        while not library.is_shared() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert library.is_shared()
    waiter.join()
    assert library.setting("theirs") == 1
