"""Copies mail from files into the library. The files are only ever read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.progress import Progress, silent
from mailassist.services.preparing import Prepared, Unparsed, prepare_all
from mailassist.sources.find import Source, Stored, find_sources
from mailassist.store import imports
from mailassist.store.accounts import ensure_account
from mailassist.store.folders import imported_folder
from mailassist.store.imports import Bookmark
from mailassist.store.library import Library
from mailassist.store.messages import add_message

DEFAULT_ACCOUNT = "Local"
# A batch holds the write lock, so it is kept short enough that a filing never notices.
_BATCH_MESSAGES = 250
_BATCH_BYTES = 2_000_000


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


class _Batch(NamedTuple):
    source: Source
    stored: list[Stored]
    bookmark: Bookmark  # as it will stand once the batch is stored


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
    for each in found:
        importer.run(each)
    return importer.report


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

    def run(self, found: Found) -> None:
        account = ensure_account(self._library, found.account)
        if account.remote:
            raise UserError(f"{account.name} is a server's account. Import into another with --account.")
        self.report.notes += found.skipped
        with self._library.transaction():
            imported = imports.ensure_import(self._library, account.id, found.path)
            bookmarks = [imports.open_source(self._library, imported, s.key, s.stamp) for s in found.sources]
        unread = []
        for source, bookmark in zip(found.sources, bookmarks, strict=True):
            self.report.already_there += bookmark.messages_read
            if bookmark.finished:
                self._done_bytes += source.size
            else:
                unread.append((source, bookmark))
        batches = (batch for source, bookmark in unread for batch in self._read(source, bookmark))
        for batch, prepared in prepare_all(batches, sum(source.size for source, _ in unread)):
            self._store(account.id, batch, prepared)
            self._done_bytes += batch.source.size * batch.bookmark.finished
            position = batch.stored[-1].position if batch.stored and not batch.bookmark.finished else 0
            self._progress("Importing", self._done_bytes + position, self._total_bytes)
        self.report.moved += imports.follow_moves(self._library, imported, [each.source for each in bookmarks])

    def _read(self, source: Source, bookmark: Bookmark) -> Iterator[tuple[_Batch, Unparsed]]:
        def close_batch(finished: bool) -> tuple[_Batch, Unparsed]:
            batch = _Batch(source, stored, Bookmark(bookmark.source, messages_read, finished))
            return batch, [(each.raw, each.date) for each in stored]

        stored: list[Stored] = []
        messages_read, size = bookmark.messages_read, 0
        try:
            for each in islice(source.read(), messages_read, None):
                stored.append(each)
                messages_read, size = messages_read + 1, size + len(each.raw)
                if len(stored) == _BATCH_MESSAGES or size >= _BATCH_BYTES:
                    yield close_batch(finished=False)
                    stored, size = [], 0
        except UserError as error:
            self.report.failures.append(str(error))
            yield close_batch(finished=False)
        else:
            yield close_batch(finished=True)

    def _store(self, account: int, batch: _Batch, prepared: Prepared) -> None:
        library, report = self._library, self.report
        paths = {path for stored in batch.stored for path in stored.folders} | {batch.source.folder}
        with library.transaction():
            folders = {path: imported_folder(library, account, path) for path in sorted(paths) if path}
            sightings = []
            for stored, (message, digest) in zip(batch.stored, prepared, strict=True):
                message_id, is_new = add_message(library, account, stored.raw, message, digest)
                sightings += [(message_id, folders[path]) for path in stored.folders]
                if not is_new:
                    report.already_there += 1
                elif message.problem:
                    report.unreadable += 1
                    report.notes.append(f"Message {message_id} in {stored.folders[0]}: {message.problem}")
                else:
                    report.added += 1
            # Apart from the messages, since each statement with a trigger makes the search index flush.
            for message_id, folder in sightings:
                imports.sight(library, batch.bookmark.source, message_id, folder)
            imports.save_bookmark(library, batch.bookmark)
