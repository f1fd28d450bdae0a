"""Reads what is typed into a search. Any text is a query; only a wrong date is refused."""

import re
import unicodedata
from datetime import datetime, timedelta
from typing import NamedTuple

from mailassist.errors import UserError

MAX_TERMS = 32
MAX_LENGTH = 2000

_TERM = re.compile(
    r'(-?)(?:(from|subject|folder|in|tag|has|after|since|before|date|on):)?(?:"([^"]*)("?)|(\S*))', re.I
)
_SYNONYMS = {"in": "folder", "since": "after", "on": "date"}
_DATE = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?[-/.]?")
_QUOTES = str.maketrans("“”„", '"""')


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
