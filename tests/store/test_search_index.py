import pytest

from mailassist.progress import Cancelled
from mailassist.services.search import Searcher
from mailassist.store import search
from mailassist.store.library import DATABASE_NAME, Library
from mailassist.store.mail import summaries
from tests.mailboxes import add_mail, mail


def words(library):
    library.db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, search, row)")
    return set(library.column("SELECT term FROM temp.words"))


def stop_at(calls):
    left = iter(range(calls))

    def progress(*_):
        if next(left, None) is None:
            raise Cancelled

    return progress


def test_purging_leaves_no_word_in_the_file_however_often_it_is_stopped(library):
    add_mail(library, {"Inbox": [mail("Stays", f"common word{n}") for n in range(600)]})
    before = words(library)
    (secret,) = add_mail(library, {"Inbox": [mail("Qwzxq", "common zzvkqj счёт", to="jjxqk@example.org")]})
    library.db.execute("DELETE FROM messages WHERE id = ?", (secret,))
    for calls in (3, 48, 49, 50):
        try:
            search.purge(library, stop_at(calls))
        except Cancelled:
            continue
    search.purge(library)
    assert words(library) == before
    assert len(Searcher(library).search("common")) == 600
    library.db.execute("INSERT INTO search (search) VALUES ('integrity-check')")
    library.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    stored = (library.folder / DATABASE_NAME).read_bytes()
    assert not any(word in stored for word in (b"wzxq", b"zvkqj", b"jxqk"))


def test_mail_in_no_folder_is_not_found(library):
    add_mail(library, {"Inbox": [mail("Tea"), mail("Tea")]})
    searcher = Searcher(library)
    assert searcher.search("tea").tolist() == [2, 1]
    library.db.execute("DELETE FROM placements WHERE message = 2")
    assert searcher.search("tea").tolist() == Searcher(library).search("-cake").tolist() == [1]


def test_outdated_mail_is_read_again_and_that_can_be_stopped(library):
    add_mail(library, {"Inbox": [mail(body="Łódź", status="O", precedence="bulk") for _ in range(300)]})
    library.db.executescript(
        """UPDATE messages SET unread = NULL, bulk = NULL, preview = '';
           INSERT INTO search (search) VALUES ('delete-all'); INSERT INTO outdated SELECT id FROM messages"""
    )
    with pytest.raises(Cancelled):
        Library(library.folder, stop_at(1))
    assert library.value("SELECT count(*) FROM outdated") == 50
    Library(library.folder).close()
    found = summaries(library, Searcher(library).search("lodz is:unread"))
    assert [each.preview for each in found] == ["Łódź"] * 300
    assert library.value("SELECT count(bulk) FROM messages") == 300
