"""The full-text index: how text is folded for it, the queries behind a search, and erasing from it."""

import re
import string
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from mailassist.mail.message import Message
from mailassist.parallel import batches
from mailassist.progress import Progress, silent
from mailassist.store.library import Library, id_array, id_list

if TYPE_CHECKING:
    import numpy as np

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
# Accents, Hebrew points, Arabic vowels and variation selectors. Other scripts' marks make different letters.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")
# Unicode does not take these apart into a letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("łøđðħıŧŋəґىیکة", "loddhitneгييكه", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)
# Thai, Lao, Burmese, Khmer, kana and Han have no spaces, and Korean joins particles to its nouns.
_UNSPACED = re.compile("[\u0e01-\u0edf\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
_WORD_BYTES = bytes(ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(128))
_WORD_BYTES += bytes(range(128, 256))

# The index finds words by their start. So that it finds "rechnung" in "stromrechnung", it also holds the end
# of each long word backwards, after a mark that no folded text has.
_END_MARK = "·"
_END_OF_LONG_WORD = re.compile(" [^ ][^ ][^ ]([^ ]{4,60}+)(?![^ ])")
_NUMBER_IN_WORD = re.compile(b"000(?:(?<=a000)0*|(?<!0000)0*+(?=a))")  # This is for a text's shape.
_SHAPES = bytes.maketrans((string.ascii_lowercase + string.digits).encode(), b"a" * 26 + b"0" * 10)

_PURGED_AT_ONCE = 500
_MERGED_PAGES = 500


class Indexed(NamedTuple):
    subject: str
    sender: str
    recipients: str
    files: str
    body: str


def folded(text: str) -> str:
    """Gives the text without case or accents."""
    if text.isascii():
        return text.lower()
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return unicodedata.normalize("NFC", letters).translate(_PLAIN_LETTERS)


def words_of(text: str) -> str:
    """Gives the folded words, spaced. In a script without spaces, each character is a word."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _folded_run(run[0]), text)
    return text.encode().translate(_WORD_BYTES).decode()


@lru_cache(maxsize=20_000)
def _folded_run(run: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", "".join(map(_as_indexed, folded(run))))


@lru_cache(maxsize=20_000)
def _as_indexed(character: str) -> str:
    kind = unicodedata.category(character)
    if kind == "Nd":
        return str(int(character))
    return character if kind[0] in "LMN" else "" if kind == "Cf" else " "


def _with_ends(text: str) -> str:
    text = words_of(text)
    ends = set(_END_OF_LONG_WORD.findall(f" {text}"))
    encoded = text.encode()
    for number in _NUMBER_IN_WORD.finditer(encoded.translate(_SHAPES)):
        ends.add(encoded[number.start() : number.end()].decode())
    return f"{text} {_END_MARK}{f'{_END_MARK} '.join(ends)[::-1]}" if ends else text


def indexed_text(message: Message) -> Indexed:
    recipients = " ".join(map(" ".join, message.recipients + message.blind_recipients))
    return Indexed(
        _with_ends(message.subject),
        words_of(" ".join(message.sender)),
        words_of(recipients),
        _with_ends(" ".join(message.attachments)) if message.attachments else "",
        _with_ends(message.body),
    )


def index_text(library: Library, message: int, text: Indexed) -> None:
    """Adds to whatever words the message has in the index already."""
    insert = "INSERT INTO search (rowid, subject, sender, recipients, files, body) VALUES (?, ?, ?, ?, ?, ?)"
    library.db.execute(insert, (message, *text))


def expression(text: str, column: str = "", *, as_start: bool = False, as_end: bool = False) -> str:
    """Matches the text as a phrase, and if asked also as the start of a word or the end of one."""
    words = words_of(text).split()  # They hold no character that means anything to FTS5.
    phrase = f'"{" ".join(words)}"' + " *" * as_start
    if as_end and len(words) == 1:
        phrase = f'({phrase} OR "{_END_MARK}{words[0][::-1]}" *)'
    return f"{column} : {phrase}" if column else phrase


def matching(library: Library, expressions: list[str]) -> "np.ndarray":
    """Finds the messages that match them all. Deleted ones can be among them."""
    return id_array(library, "SELECT rowid AS id FROM search WHERE search MATCH ?", " AND ".join(expressions))


def any_matches(library: Library, wanted: str) -> bool:
    return bool(library.value("SELECT 1 FROM search WHERE search MATCH ? LIMIT 1", wanted))


def with_flag(library: Library, flag: str) -> "np.ndarray":
    assert flag in ("unread", "flagged", "answered")
    return id_array(library, f"SELECT id FROM messages WHERE {flag}")


def last_id(library: Library) -> int:
    return int(library.value("SELECT coalesce(max(id), 0) FROM messages"))


def changed_since(library: Library, change: int) -> "np.ndarray":
    return id_array(library, "SELECT message AS id FROM placement_changes WHERE id > ?", change)


def facts(library: Library, ids: list[int]) -> list[tuple[int, int | None, str, bool]]:
    """Gives (id, date, sender's name and address, has attachments) for those that are in a folder."""
    return library.db.execute(
        """SELECT m.id, date, sender_name || ' ' || sender, has_attachments
           FROM json_each(?) AS wanted CROSS JOIN messages AS m ON m.id = wanted.value
           WHERE EXISTS (SELECT 1 FROM placements WHERE message = m.id)""",
        (id_list(ids),),
    ).fetchall()


def purge(library: Library, progress: Progress = silent) -> None:
    """Removes the words of deleted messages from the index's file. It may be stopped and called again."""
    deleted = library.column("SELECT message FROM to_purge")
    if not deleted:
        return
    with library.transaction():
        if not library.value("SELECT 1 FROM messages LIMIT 1"):
            library.db.execute("INSERT INTO search (search) VALUES ('delete-all')")
            library.db.execute("DELETE FROM to_purge")
            return
    _gather_words(library, deleted, progress)
    for done, some in enumerate(batches(deleted, _PURGED_AT_ONCE)):
        progress("Erasing from the search index", done * _PURGED_AT_ONCE, len(deleted))
        with library.transaction():
            _delete_words(library, some)
    library.db.execute("DROP TABLE temp.purged_words")
    _merge(library, progress)
    with library.transaction():
        library.db.execute(
            "DELETE FROM to_purge WHERE message IN (SELECT value FROM json_each(?))", (id_list(deleted),)
        )


def _gather_words(library: Library, deleted: list[int], progress: Progress) -> None:
    """The index keeps no text and must be told each word to delete. Only it knows them for certain."""
    db = library.db
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.search_words USING fts5vocab(main, search, instance)")
    db.execute("DROP TABLE IF EXISTS temp.purged_words")
    db.execute("CREATE TABLE temp.purged_words (message INTEGER, words TEXT)")
    limits = [
        "",
        *string.digits,
        *string.ascii_lowercase,
        *(_END_MARK + c for c in "0aeginrst{"),
        "\U0010ffff",
    ]
    for done, (low, high) in enumerate(pairwise(limits)):
        progress("Reading the search index", done, len(limits))
        db.execute(
            """INSERT INTO temp.purged_words SELECT doc, group_concat(DISTINCT term) FROM temp.search_words
               WHERE term >= ? AND term < ? AND +doc BETWEEN ? AND ?
               AND +doc IN (SELECT value FROM json_each(?)) GROUP BY doc""",
            (low, high, min(deleted), max(deleted), id_list(deleted)),
        )
    db.execute("CREATE INDEX temp.purged_words_by_message ON purged_words (message)")


def _delete_words(library: Library, messages: list[int]) -> None:
    # FTS5 reports damage if its counts of rows and of each column's words fall below zero. Adding the words
    # first keeps them up, wherever the words stood and however often this is repeated.
    rows = library.db.execute(
        """SELECT message, group_concat(words) FROM temp.purged_words
           WHERE message IN (SELECT value FROM json_each(?)) GROUP BY message""",
        (id_list(messages),),
    ).fetchall()
    library.db.executemany("INSERT INTO search (rowid, body) VALUES (?, ?)", rows)
    library.db.executemany("INSERT INTO search (search, rowid, body) VALUES ('delete', ?, ?)", rows)


def _merge(library: Library, progress: Progress) -> None:
    """Deleting only adds marks. The words leave the file once all its segments are merged into one."""
    pages = -_MERGED_PAGES  # A negative number starts such a merge, and a positive one goes on with it.
    while True:
        progress("Compacting the search index", 0, 0)
        with library.transaction():
            before = library.db.total_changes
            library.db.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", (pages,))
            is_done = library.db.total_changes - before < 2
        if is_done and pages < 0:
            return
        pages = -_MERGED_PAGES if is_done else _MERGED_PAGES
