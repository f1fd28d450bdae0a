"""Reads what is typed into a search, and finds the messages that match it."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from mailassist.errors import UserError
from mailassist.mail.html import without_padding
from mailassist.store import search as finding
from mailassist.store.folders import all_folders, last_change
from mailassist.store.library import Library
from mailassist.store.mail import folder_ids
from mailassist.store.search import folded as folded

MAX_TERMS = 32
MAX_LENGTH = 2000

_FIELDS = "from|to|cc|bcc|subject|filename|attachment|folder|in|tag|has|is|after|since|before|date|on"
_TERM = re.compile(
    rf"(?P<close>\))|(?P<minus>-?)(?:(?P<field>{_FIELDS}): ?(?!(?:{_FIELDS}):))?(?:(?P<open>\()"
    r'|"(?P<quoted>[^"]*)(?P<closed>"?)|(?P<bare>(?:[^\s()]|(?<=[^\s(])\([^\s()]*\)?)*))',
    re.IGNORECASE,
)
_SYNONYMS = {
    "in": "folder",
    "since": "after",
    "on": "date",
    "cc": "to",
    "bcc": "to",
    "attachment": "filename",
}
# The fields that the index answers, with its column for each.
_COLUMNS = {"": "", "subject": "subject", "to": "recipients", "filename": "files"}
# Each word of `is:`, with its flag and whether that is set.
_STATES = {"unread": ("unread", True), "read": ("unread", False), "flagged": ("flagged", True)}
_STATES |= {"starred": ("flagged", True), "unflagged": ("flagged", False), "answered": ("answered", True)}
_STATES |= {"replied": ("answered", True), "unanswered": ("answered", False)}
# Mail may say "re:lunch", so these are looked for as text, and refused only if that finds nothing.
_LIKE_AN_OPERATOR = re.compile(r"[A-Za-z_-]{2,20}+(?::(?!//)|[=<>])|[{~]\w|\w+[*?|]\w|(?:NEAR|AROUND|XOR)\b")
OPERATORS = (
    'OR, -word, "a phrase", word*, from:, to:, subject:, filename:, folder:, tag:, has:attachment, '
    "is:unread, is:flagged, is:answered, after:, before: and date:"
)
_DATE = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?[-/.]?")
_QUOTES = str.maketrans("“”„", '"""')

_PAGE = 2000
_UNDATED = -(2**36)  # before the year 1
_UNREAD, _GONE = -1, -2  # in place of a sender's number
# A shorter start of a word matches most mail, and the index takes seconds to say so.
_SHORTEST_PREFIX = 3
# A shorter word ends too many others by chance, as "rate" does "corporate".
_SHORTEST_END = 5


class Term(NamedTuple):
    field: str  # It is empty for words anywhere in the message.
    text: str
    negated: bool = False
    is_exact: bool = False  # It was in quotes.
    unfinished: bool = False  # The query ends in the middle of it.


class Clause(NamedTuple):
    parts: list["Term | Clause"]
    is_either: bool = False  # One of the parts is enough.
    negated: bool = False


def parse_query(query: str) -> Clause:
    """OR joins the terms on each side of it, and brackets group them."""
    if len(query) > MAX_LENGTH or len(query.split()) > 8 * MAX_TERMS or query.count("(") > MAX_TERMS:
        raise _too_long()
    query = "".join(each if each.isprintable() else " " for each in without_padding(query)).translate(_QUOTES)
    group = Clause(_parts((found for found in _TERM.finditer(query) if found[0]), "", is_inner=False))
    if len(terms_of(group)) > MAX_TERMS:
        raise _too_long()
    return group


def terms_of(part: Term | Clause) -> list[Term]:
    return [part] if isinstance(part, Term) else [term for each in part.parts for term in terms_of(each)]


def _parts(tokens: Iterator[re.Match[str]], outer_field: str, is_inner: bool) -> list[Term | Clause]:
    parts: list[Term | Clause] = []
    after_or = after_not = False
    for found in tokens:
        if found["close"] and is_inner:
            break
        if found[0] in ("OR", "|", "||", "AND", "NOT"):
            after_or |= found[0] not in ("AND", "NOT") and bool(parts)
            after_not = found[0] == "NOT"
            continue
        field, negated = (found["field"] or outer_field).lower(), bool(found["minus"]) != after_not
        part: Term | Clause | None
        if found["open"]:
            inner = _parts(tokens, field, is_inner=True)
            part = Clause(inner, negated=negated) if inner else None
        else:
            part = _term(found, _SYNONYMS.get(field, field), negated)
        if part:
            parts.append(Clause([parts.pop(), part], is_either=True) if after_or else part)
            after_or = after_not = False
    return parts


def _term(found: re.Match[str], field: str, negated: bool) -> Term | None:
    text = (found["quoted"] or found["bare"] or "").strip()
    # The index holds only letters and digits.
    if not text or (field in _COLUMNS and not finding.words_of(text).strip()):
        return None
    unfinished = found.end() == len(found.string) and not found["closed"]
    return Term(field, text, negated, found["quoted"] is not None, unfinished)


def _too_long() -> UserError:
    return UserError(f"A search can have {MAX_TERMS} terms and {MAX_LENGTH:,} characters. Shorten it.")


def _unknown(text: str) -> UserError:
    return UserError(f"Search does not know {text!r}. It knows {OPERATORS}.")


def term_for(field: str, text: str) -> str:
    """The query that looks for exactly this text."""
    text = " ".join(text.translate(_QUOTES).replace('"', " ").split())
    return (
        f"{field}:{text}" if field and set(text).isdisjoint(" ():") else f'{field}:"{text}"'.removeprefix(":")
    )


def period(text: str) -> tuple[float, float]:
    """The start and end of a day, month or year in local time, or of FIRST..LAST."""
    first, dots, last = text.partition("..")
    try:
        return _period(first)[0].timestamp(), _period(last if dots else first)[1].timestamp()
    except (ValueError, OverflowError, OSError) as error:
        raise UserError(
            f"{text!r} is not a date. Write it like 2026-03-15, 2026-03, 2026 or today."
        ) from error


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
        self._as_typed = False

    def search(self, query: str, *, as_typed: bool = False) -> np.ndarray:
        """Newest first. With `as_typed`, the last word may be only the start of one."""
        parts = parse_query(query).parts
        if not parts:
            return np.zeros(0, np.int64)
        self._catch_up()
        self._as_typed = as_typed
        words = [part for part in parts if _is_text(part) and not part.negated]
        if words:
            ids = finding.matching(self._library, [self._expression(part) for part in words])
            ids = ids[ids < len(self._dates)]
        else:
            ids = np.arange(len(self._dates))
        filters = [part for part in parts if part not in words]
        # Those that narrow the hits without reading them come first.
        for part in sorted(filters, key=lambda part: terms_of(part)[0].field not in ("folder", "tag", "is")):
            ids = ids[self._meets(part, ids) != part.negated]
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

    def _meets(self, term: Term | Clause, ids: np.ndarray) -> np.ndarray:
        """Says for each id whether it meets the term, whose own minus is left to the caller."""
        if _is_text(term):
            return np.isin(ids, finding.matching(self._library, [self._expression(term)]))
        if isinstance(term, Clause):
            met = [self._meets(part, ids) != part.negated for part in term.parts]
            return np.any(met, axis=0) if term.is_either else np.all(met, axis=0)
        if term.field == "is":
            flag, wanted = _STATES[_completed(term, _STATES)]
            return np.isin(ids, finding.with_flag(self._library, flag), invert=not wanted)
        if term.field in ("folder", "tag"):
            return np.isin(ids, self._members(term))
        self._read(ids)
        if term.field == "from":
            senders, name = self._sent_by[ids], folded(term.text).strip("*")
            # A whole address must not also find those that merely end in it.
            name = f" {name}" if "@" in name[1:] and " " not in name else name
            return np.isin(senders, [number for sender, number in self._senders.items() if name in sender])
        if term.field == "has":
            _completed(term, ["attachments"])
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
        members = [folder_ids(self._library, each) for each in self._folders_called(term.text.strip("*"))]
        return np.concatenate([np.zeros(0, np.int64), *members])

    def _expression(self, term: Term | Clause) -> str:
        if isinstance(term, Clause):
            return f"({(' OR ' if term.is_either else ' AND ').join(map(self._expression, term.parts))})"
        column, is_being_typed = _COLUMNS[term.field], self._as_typed and _is_prefix(term)
        if term.is_exact:
            return finding.expression(term.text, column, as_start=is_being_typed)
        is_name = term.field == "to" and "@" not in term.text[1:]
        as_start = is_being_typed or is_name or term.text.endswith("*")
        whole = finding.expression(term.text, column, as_start=as_start)
        length = len(finding.words_of(term.text).strip())
        if (
            _LIKE_AN_OPERATOR.match(term.text)
            and not term.field
            and not finding.any_matches(self._library, whole)
        ):
            raise _unknown(term.text)
        as_end = (
            term.text.startswith("*")
            or length >= _SHORTEST_END
            or (length == _SHORTEST_END - 1 and not finding.any_matches(self._library, whole))
        )
        return finding.expression(term.text, column, as_start=as_start, as_end=as_end)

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
    return any(_is_prefix(term) for term in terms_of(parse_query(query)))


def _is_prefix(term: Term) -> bool:
    last_word = term.text[-_SHORTEST_PREFIX:]
    is_text = term.field in _COLUMNS and not term.negated
    return is_text and term.unfinished and len(last_word) == _SHORTEST_PREFIX and last_word.isalnum()


def _is_text(part: Term | Clause) -> bool:
    """Tells whether the index alone can find what this asks for."""
    if isinstance(part, Term):
        return part.field in _COLUMNS
    return all(_is_text(each) and not each.negated for each in part.parts)


def _completed(term: Term, words: Iterable[str]) -> str:
    """Gives the first of the words that starts with the term's text, so that it works while being typed."""
    for word in words:
        if word.startswith(term.text.lower()):
            return word
    raise _unknown(f"{term.field}:{term.text}")
