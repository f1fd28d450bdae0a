"""Reads what is typed into a search, and finds the messages that match it."""

import re
import unicodedata
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from mailassist.errors import UserError
from mailassist.store import search as finding
from mailassist.store.folders import all_folders, last_change
from mailassist.store.library import Library
from mailassist.store.mail import folder_ids

MAX_TERMS = 32
MAX_LENGTH = 2000

_TERM = re.compile(
    r'(-?)(?:(from|subject|folder|in|tag|has|after|since|before|date|on):)?(?:"([^"]*)("?)|(\S*))', re.I
)
_SYNONYMS = {"in": "folder", "since": "after", "on": "date"}
_DATE = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?[-/.]?")
_QUOTES = str.maketrans("“”„", '"""')

_PAGE = 2000
_UNDATED = -(2**36)  # before the year 1
_UNREAD, _GONE = -1, -2  # in place of a sender's number
_TEXT_FIELDS = ("", "subject")
# A shorter start of a word matches most mail, and the index takes seconds to say so.
_SHORTEST_PREFIX = 3


class Term(NamedTuple):
    field: str  # empty for words anywhere in the message
    text: str
    negated: bool
    unfinished: bool  # the query ends in the middle of it


def parse_query(query: str) -> list[Term]:
    query = "".join(each if each.isprintable() else " " for each in query[: MAX_LENGTH + 1]).translate(
        _QUOTES
    )
    terms = []
    for found in _TERM.finditer(query):
        minus, field, quoted, closed, bare = found.groups()
        field, text = (field or "").lower(), (quoted or bare or "").strip()
        if field == "has" and text and not "attachments".startswith(text.lower()):
            field, text = "", f"has {text}"
        # The index holds only letters and digits.
        if text and (field not in ("", "subject") or any(each.isalnum() for each in text)):
            unfinished = found.end() == len(query) and not closed
            terms.append(Term(_SYNONYMS.get(field, field), text, bool(minus), unfinished))
    if len(terms) > MAX_TERMS or len(query) > MAX_LENGTH:
        raise UserError(f"A search can have {MAX_TERMS} terms and {MAX_LENGTH:,} characters. Shorten it.")
    return terms


def term_for(field: str, text: str) -> str:
    """The query that looks for exactly this text."""
    text = " ".join(text.translate(_QUOTES).replace('"', " ").split())
    return f"{field}:{text}" if field and " " not in text else f'{field}:"{text}"'.removeprefix(":")


def period(text: str) -> tuple[float, float]:
    """The start and end of a day, month or year in local time, or of FIRST..LAST."""
    first, dots, last = text.partition("..")
    try:
        return _period(first)[0].timestamp(), _period(last if dots else first)[1].timestamp()
    except (ValueError, OverflowError, OSError) as error:
        raise UserError(
            f"{text!r} is not a date. Write it like 2026-03-15, 2026-03, 2026 or today."
        ) from error


def folded(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return "".join(
        each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each)
    )


def _period(text: str) -> tuple[datetime, datetime]:
    if (days_ago := {"today": 0, "yesterday": 1}.get(text.lower())) is not None:
        start = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days_ago)
        return start, start + timedelta(1)
    if not (found := _DATE.fullmatch(text)):
        raise ValueError(text)
    year, month, day = found.groups()
    start = datetime(int(year), int(month or 1), int(day or 1))
    if day:
        return start, start + timedelta(1)
    return start, (start + timedelta(31 if month else 366)).replace(day=1)


class Searcher:
    """Remembers each hit's date and sender, since SQLite takes a second to sort 400,000 hits by date."""

    def __init__(self, library: Library) -> None:
        self._library = library
        # By message id.
        self._dates, self._sent_by, self._attached = (
            np.zeros(0, kind) for kind in (np.int64, np.int32, bool)
        )
        self._senders: dict[str, int] = {}
        self._change = last_change(library)

    def search(self, query: str, *, as_typed: bool = False) -> np.ndarray:
        """Newest first. With `as_typed`, the last word may be only the start of one."""
        terms = parse_query(query)
        if not terms:
            return np.zeros(0, np.int64)
        self._catch_up()
        words = [term for term in terms if term.field in _TEXT_FIELDS and not term.negated]
        if words:
            ids = finding.matching(self._library, [_expression(term, as_typed) for term in words])
            ids = ids[ids < len(self._dates)]
        else:
            ids = np.arange(len(self._dates))
        filters = [term for term in terms if term not in words]
        # Those that narrow the hits without reading them come first.
        for term in sorted(filters, key=lambda term: term.field not in ("folder", "tag")):
            ids = ids[self._meets(term, ids) != term.negated]
        self._read(ids)
        ids = ids[self._sent_by[ids] != _GONE]
        # Sorting one number for each, with its id in the low bits, is much faster than an argsort.
        bits = len(self._dates).bit_length()
        latest = (1 << (62 - bits)) - 1
        return np.sort(self._dates[ids].clip(-latest, latest) << bits | ids)[::-1] & ((1 << bits) - 1)

    def read_ahead(self, count: int) -> bool:
        """Readies this many more messages for later searches, and says whether any were left."""
        self._catch_up()
        unread = np.flatnonzero(self._sent_by == _UNREAD)[-count:]
        self._read(unread)
        return len(unread) > 0

    def _meets(self, term: Term, ids: np.ndarray) -> np.ndarray:
        if term.field in (*_TEXT_FIELDS, "folder", "tag"):
            return np.isin(ids, self._members(term))
        self._read(ids)
        if term.field == "from":
            senders, wanted = self._sent_by[ids], folded(term.text)
            # A whole address must not also find those that merely end in it.
            wanted = f" {wanted}" if "@" in wanted[1:] and " " not in wanted else wanted
            return np.isin(senders, [number for name, number in self._senders.items() if wanted in name])
        if term.field == "has":
            return self._attached[ids]
        start, end = period(term.text)
        low, high = {"after": (start, np.inf), "before": (_UNDATED + 1, start), "date": (start, end)}[
            term.field
        ]
        dates = self._dates[ids]
        return (low <= dates) & (dates < high)

    def _members(self, term: Term) -> np.ndarray:
        if term.field == "tag":
            from mailassist.services.tags import tagged_ids

            return np.array(tagged_ids(self._library, term.text), np.int64)
        if term.field == "folder":
            members = [folder_ids(self._library, each) for each in self._folders_called(term.text)]
            return np.concatenate([np.zeros(0, np.int64), *members])
        return finding.matching(self._library, [_expression(term, as_typed=False)])

    def _folders_called(self, text: str) -> list[int]:
        """With their subfolders. Part of a name is enough where no folder has the whole of it."""
        paths = {folder.id: f"/{folded(folder.path)}/" for folder in all_folders(self._library)}
        name = folded(text).strip("/")
        whole = [folder for folder, path in paths.items() if f"/{name}/" in path]
        return whole or [folder for folder, path in paths.items() if name in path]

    def _catch_up(self) -> None:
        change = last_change(self._library)
        changed = finding.changed_since(self._library, self._change)
        self._sent_by[changed[changed < len(self._dates)]] = _UNREAD
        self._change = change
        if (new := finding.last_id(self._library) + 1 - len(self._dates)) > 0:
            self._dates, self._attached = np.pad(self._dates, (0, new)), np.pad(self._attached, (0, new))
            self._sent_by = np.pad(self._sent_by, (0, new), constant_values=_UNREAD)

    def _read(self, ids: np.ndarray) -> None:
        unread, known = ids[self._sent_by[ids] == _UNREAD], self._senders
        for start in range(0, len(unread), _PAGE):
            page = unread[start : start + _PAGE]
            rows = finding.facts(self._library, page.tolist())
            self._sent_by[page] = _GONE
            if rows:
                found, dates, senders, attached = map(list, zip(*rows, strict=True))
                self._dates[found] = [_UNDATED if date is None else date for date in dates]
                self._sent_by[found] = [known.setdefault(folded(sender), len(known)) for sender in senders]
                self._attached[found] = attached


def completes_a_word(query: str) -> bool:
    """Whether `as_typed` can find more for this query."""
    return any(_is_prefix(term) for term in parse_query(query))


def _is_prefix(term: Term) -> bool:
    last_word = term.text[-_SHORTEST_PREFIX:]
    is_text = term.field in _TEXT_FIELDS and not term.negated
    return is_text and term.unfinished and len(last_word) == _SHORTEST_PREFIX and last_word.isalnum()


def _expression(term: Term, as_typed: bool) -> str:
    return finding.expression(term.text, term.field, prefix=as_typed and _is_prefix(term))
