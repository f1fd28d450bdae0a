"""Copies mail from files into the library. The files are only ever read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.mail.message import ENCRYPTED
from mailassist.mail.parsing import fingerprint_of
from mailassist.progress import Progress, silent
from mailassist.services.preparing import Prepared, Unparsed, prepare_all
from mailassist.sources.discover import discover as discover
from mailassist.sources.find import find_sources
from mailassist.sources.names import printable as printable
from mailassist.sources.readers import Source, Stored
from mailassist.store import imports
from mailassist.store.accounts import ensure_account
from mailassist.store.folders import imported_folder
from mailassist.store.imports import Bookmark
from mailassist.store.library import Library
from mailassist.store.mail import Rows, add_rows, known_id

# A batch holds the write lock, so it is kept short enough that a filing never notices.
_MESSAGES = 250
_BYTES = 2_000_000

DEFAULT_ACCOUNT = "Local"
_MAX_NOTES = 100

SAMPLE_ACCOUNT = "Sample"


class Batch(NamedTuple):
    stored: list[Stored]
    known: list[int | None]  # for each, its id if it was recognised
    bookmark: Bookmark  # as it will stand once the batch is stored
    is_last: bool

    @property
    def unparsed(self) -> Unparsed:
        return [
            (each.raw, each.date) for each, known in zip(self.stored, self.known, strict=True) if not known
        ]


def read_batches(
    source: Source,
    bookmark: Bookmark,
    recognise: Callable[[bytes], int | None] | None,
    on_skip: Callable[[], None],
    failures: list[str],
) -> Iterator[Batch]:
    """From the bookmark on. `recognise` gives a fingerprint's message, and `failures` gains each error."""

    def batch(is_last: bool) -> Batch:
        known = [recognise(fingerprint_of(each.raw)) if recognise else None for each in stored]
        reached = bookmark._replace(messages_read=messages_read, finished=is_last and is_whole)
        return Batch(stored, known, reached, is_last)

    stored: list[Stored] = []
    messages_read, size, is_whole = bookmark.messages_read, 0, True
    items = source.items()
    for _ in islice(items, messages_read):  # which takes a while in a large file
        on_skip()
    for item in items:
        if isinstance(item, UserError):
            failures.append(str(item))
            is_whole = False  # the bookmark stays here, so that the next import tries again
            continue
        stored.append(item)
        messages_read += is_whole
        size += len(item.raw)
        if len(stored) == _MESSAGES or size >= _BYTES:
            yield batch(is_last=False)
            stored, size = [], 0
    yield batch(is_last=True)


@dataclass
class ImportReport:
    added: int = 0
    already_there: int = 0
    unreadable: int = 0  # new messages that are kept whole but could not be read; not counted as added
    moved: int = 0  # messages that followed a move made in the files
    notes: list[str] = field(default_factory=list)  # what was passed over or could not be read
    failures: list[str] = field(default_factory=list)  # files that could not be read to the end

    @property
    def summary(self) -> str:
        counts = f"{self.added:,} added, {self.already_there:,} already there, {self.unreadable:,} unreadable"
        return f"{counts}, {self.moved:,} moved" if self.moved else counts


class Found(NamedTuple):
    """The mail at one path."""

    account: str
    path: Path
    sources: list[Source]
    skipped: list[str]


class _Entry(NamedTuple):
    account: int
    source: Source
    bookmark: imports.Bookmark


def find_mail(paths: Sequence[Path], account: str = DEFAULT_ACCOUNT) -> list[Found]:
    """Refuses a path that holds no mail, before any library is touched."""
    found = []
    for path in paths:
        skipped: list[str] = []
        found.append(Found(account, path, find_sources(path, skipped), skipped))
    return found


def import_mail(library: Library, found: Sequence[Found], progress: Progress = silent) -> ImportReport:
    """Adds what is new. If it is stopped in any way, running it again goes on from there."""
    importer = _Importer(library, progress, sum(source.size for each in found for source in each.sources))
    with library.bulk_writes():
        importer.run(found)
    return importer.report


def import_paths(
    library: Library, paths: Sequence[Path], account: str = DEFAULT_ACCOUNT, progress: Progress = silent
) -> ImportReport:
    """Finds the mail at these paths and imports it."""
    return import_mail(library, find_mail(paths, account), progress)


def refresh(library: Library, progress: Progress = silent) -> ImportReport:
    """Imports again everything that was imported before."""
    found, missing = [], []
    for account, path in imports.imported_paths(library):
        try:
            found += find_mail([path], account)
        except UserError as error:
            missing.append(str(error))
    if not found:
        raise UserError(missing[0] if missing else "Nothing has been imported yet. Import some mail first.")
    report = import_mail(library, found, progress)
    report.notes += missing
    return report


class _Importer:
    def __init__(self, library: Library, progress: Progress, total_bytes: int) -> None:
        self.report = ImportReport()
        self._library, self._progress = library, progress
        self._total_bytes, self._done_bytes = total_bytes, 0

    def run(self, found: Sequence[Found]) -> None:
        self._progress("Importing", 0, self._total_bytes)
        with self._library.transaction():
            opened = [self._open(each) for each in found]
        unread = [entry for _, entries in opened for entry in entries if not entry.bookmark.finished]
        unread_bytes = sum(entry.source.size for entry in unread)
        self._done_bytes = self._total_bytes - unread_bytes
        batches = (((entry, batch), batch.unparsed) for entry in unread for batch in self._read(entry))
        with closing(prepare_all(batches, unread_bytes)) as results:
            for (entry, batch), prepared in results:
                self._store(entry, batch, prepared)
                self._done_bytes += entry.source.size * batch.is_last
                position = 0 if batch.is_last else batch.stored[-1].position
                self._progress("Importing", self._done_bytes + position, self._total_bytes)
        for imported, entries in opened:
            present = [entry.bookmark.source for entry in entries]
            self.report.moved += imports.follow_moves(self._library, imported, present)

    def _open(self, found: Found) -> tuple[int, list[_Entry]]:
        account = ensure_account(self._library, found.account)
        if account.remote:
            raise UserError(
                f"{account.name} is a server's account, so files cannot be imported into it.",
                command="Choose another with --account.",
                window="Choose another account.",
            )
        self.report.notes += found.skipped
        imported = imports.ensure_import(self._library, account.id, found.path)
        entries = [
            _Entry(account.id, source, imports.open_source(self._library, imported, source.key, source.stamp))
            for source in found.sources
        ]
        self.report.already_there += sum(entry.bookmark.messages_read for entry in entries)
        return imported, entries

    def _read(self, entry: _Entry) -> Iterator[Batch]:
        # In a source that has only changed, most mail is known and need not be parsed.
        is_familiar = imports.was_read_before(self._library, entry.bookmark.source)
        recognise = partial(known_id, self._library, entry.account) if is_familiar else None
        on_skip = partial(self._progress, "Finding where it stopped", 0, 0)
        return read_batches(entry.source, entry.bookmark, recognise, on_skip, self.report.failures)

    def _store(self, entry: _Entry, batch: Batch, prepared: Prepared) -> None:
        library, unknown = self._library, iter(prepared)
        paths = {path for stored in batch.stored for path in stored.folders} | {entry.source.folder}
        with library.transaction():
            if not imports.source_exists(library, entry.bookmark.source):
                raise UserError("The account was removed during the import. Import again to bring it back.")
            folders = {path: imported_folder(library, entry.account, path) for path in sorted(paths) if path}
            placed = []
            for stored, known in zip(batch.stored, batch.known, strict=True):
                self.report.already_there += bool(known)
                message = known or self._add(entry.account, next(unknown), stored.folders[0])
                placed += [(message, folders[path]) for path in stored.folders]
            # All at once, since each statement with a trigger makes the search index flush.
            imports.sight(library, entry.bookmark.source, placed)
            imports.save_bookmark(library, batch.bookmark)

    def _add(self, account: int, rows: Rows, folder: str) -> int:
        message, is_new = add_rows(self._library, account, rows)
        if not is_new:
            self.report.already_there += 1
        elif rows.listed.problem in (None, ENCRYPTED):
            self.report.added += 1
        else:
            self.report.unreadable += 1
            if self.report.unreadable <= _MAX_NOTES:
                self.report.notes.append(
                    f"Message {message} in {folder} is unreadable: {rows.listed.problem}."
                )
        return message


def import_sample(library: Library, progress: Progress = silent) -> ImportReport:
    folder = Path(str(files("mailassist_resources") / "sample"))
    return import_mail(library, find_mail([folder], SAMPLE_ACCOUNT), progress)
