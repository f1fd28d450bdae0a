"""Finds the messages that match a query."""

import numpy as np

from mailassist.services.query import Term, folded, parse_query, period
from mailassist.store import finding
from mailassist.store.browsing import folder_ids
from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.placements import last_change

_PAGE = 2000
_UNDATED = -(2**36)  # before the year 1
_UNREAD, _GONE = -1, -2  # in place of a sender's number
_TEXT_FIELDS = ("", "subject")
# A shorter start of a word matches most mail, and the index takes seconds to say so.
_SHORTEST_PREFIX = 3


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
            from mailassist.services.tagging import tagged_ids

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
