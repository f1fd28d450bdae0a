"""Copies mail from files into the library. The files are only ever read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mailassist.errors import UserError
from mailassist.mail.copies import cut_form, has_all_of, whole_form
from mailassist.mail.message import APPLE_PLACEHOLDER, EXPECTED_PROBLEMS
from mailassist.mail.parsing import fingerprint_of
from mailassist.parallel import batches
from mailassist.progress import Progress, silent
from mailassist.records import Flags, Role
from mailassist.services.preparing import Prepared, Unparsed, prepare_all
from mailassist.sources.discover import discover as discover
from mailassist.sources.find import find_sources
from mailassist.sources.names import printable as printable
from mailassist.sources.readers import Source, Stored
from mailassist.store import damage, imports, mail
from mailassist.store.accounts import all_accounts, ensure_account
from mailassist.store.folders import all_folders, imported_folder, set_role
from mailassist.store.imports import Bookmark
from mailassist.store.library import Library
from mailassist.store.mail import Rows

_MESSAGES, _BYTES = 200, 1_600_000  # A worker parses this much at a time.
_RUN_BYTES = _BYTES // 4  # A batch is made of runs, and can be this much over its size.
# Each transaction makes the search index flush, so it takes many batches unless the user is filing.
# It also rewrites a page of each other index for nearly every message, so it grows with the mail stored.
_TRANSACTION_BYTES, _LARGEST_TRANSACTION, _TRANSACTION_SHARE = 4 * _BYTES, 16 * _BYTES, 0.02

DEFAULT_ACCOUNT = "Local"
_MAX_NOTES = 100
_LIKELY_NEXT = 20  # So many of a mailbox's missing messages are tried as the whole of one that is cut off.

SAMPLE_ACCOUNT = "Sample"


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

    @property
    def single_mailbox(self) -> str | None:
        """Gives its folder if the path is one mbox file."""
        source, *others = self.sources
        return source.folder if source.is_mailbox and not others and self.path.is_file() else None


class _Opened(NamedTuple):
    account: int
    source: Source
    bookmark: Bookmark


class _Run(NamedTuple):
    """Some messages in a row from one source."""

    opened: _Opened
    stored: list[Stored]
    known: list[int | None]  # Each has its id here if its fingerprint was recognised.
    bookmark: Bookmark  # It stands like this once they are stored.
    is_last: bool

    @property
    def weight(self) -> int:
        return sum(map(_weight, self.stored))


def find_mail(paths: Sequence[Path], account: str = DEFAULT_ACCOUNT) -> list[Found]:
    """Refuses a path that holds no mail, before any library is touched."""
    found = []
    for path in paths:
        skipped: list[str] = []
        found.append(Found(account, path, find_sources(path, skipped), skipped))
    return found


def import_mail(
    library: Library, found: Sequence[Found], progress: Progress = silent, *, is_routine: bool = False
) -> ImportReport:
    """Adds what is new, and replaces what is damaged. If it is stopped, running it again goes on from there.

    A routine import looks for damage in only a part of the mail that is already there.
    """
    importer = _Importer(library, progress, sum(source.size for each in found for source in each.sources))
    with library.bulk_writes():
        importer.find_damage(found, is_routine)
        importer.run(found)
    return importer.report


def import_paths(
    library: Library, paths: Sequence[Path], account: str = DEFAULT_ACCOUNT, progress: Progress = silent
) -> ImportReport:
    """Finds the mail at these paths and imports it."""
    return import_mail(library, find_mail(paths, account), progress)


def refresh(library: Library, progress: Progress = silent) -> ImportReport:
    """Imports again everything that was imported before."""
    found, missing = [], {}
    for account, path in imports.imported_paths(library):
        try:
            found += find_mail([path], account)
        except UserError as error:
            missing[account, path] = str(error)
    if not found:
        raise UserError(
            next(iter(missing.values()), "Nothing has been imported yet. Import some mail first.")
        )
    report = import_mail(library, found, progress, is_routine=True)
    remaining = imports.imported_paths(library)  # A path that proved to have moved is no longer among them.
    report.notes += [note for place, note in missing.items() if place in remaining]
    return report


def import_sample(library: Library, progress: Progress = silent) -> ImportReport:
    folder = Path(str(files("mailassist_resources") / "sample"))
    return import_mail(library, find_mail([folder], SAMPLE_ACCOUNT), progress)


class _Importer:
    def __init__(self, library: Library, progress: Progress, total_bytes: int) -> None:
        self.report = ImportReport()
        self._library, self._progress = library, progress
        self._total_bytes, self._done_bytes = total_bytes, 0
        self._damaged: set[int] = set()

    def find_damage(self, found: Sequence[Found], is_routine: bool) -> None:
        """Has the sources of damaged messages read again, although they have not changed."""
        library = self._library
        for account in all_accounts(library):
            paths = [each.path for each in found if each.account == account.name and not account.remote]
            if paths and is_routine:
                damage.check_some(library, account.id)
            for path in () if is_routine else paths:
                damage.check_all(library, imports.messages_from(library, account.id, path), self._progress)
            self._damaged.update(damage.damaged_ids(library, account.id) if paths else ())
        if self._damaged:
            imports.read_again(library, self._damaged)

    def run(self, found: Sequence[Found]) -> None:
        self._progress("Importing", 0, self._total_bytes)
        with self._library.transaction():
            paths = [self._open(each) for each in found]
        unread = [opened for _, sources in paths for opened in sources if not opened.bookmark.finished]
        unread_bytes = sum(opened.source.size for opened in unread)
        self._done_bytes = self._total_bytes - unread_bytes
        runs = (run for opened in unread for run in self._read(opened))
        tasks = (
            (batch, _unparsed(batch)) for batch in batches(runs, _MESSAGES, _BYTES, lambda run: run.weight)
        )
        with closing(prepare_all(self._library, tasks, unread_bytes)) as results:
            for batch, rows in self._transactions(results):
                self._store(batch, rows)
                self._done_bytes += sum(run.opened.source.size for run in batch if run.is_last)
                position = 0 if batch[-1].is_last else batch[-1].stored[-1].position
                self._progress("Importing", self._done_bytes + position, self._total_bytes)
        for imported, sources in paths:
            present, named = (
                [each.bookmark.source for each in sources],
                {each.source.folder for each in sources},
            )
            self.report.moved += imports.follow_moves(self._library, imported, present, named)
        single = found[0].single_mailbox if len(found) == 1 else None
        for account in {sources[0].account for _, sources in paths}:
            self._settle_inbox(account, single)

    def _transactions(
        self, parsed: Iterable[tuple[list[_Run], Prepared]]
    ) -> Iterator[tuple[list[_Run], Iterator[Rows]]]:
        """Yields the runs to store together, with their rows. The first are few, so that mail shows soon."""
        runs: list[_Run] = []
        rows: Prepared = []
        weight, enough = 0, _BYTES // 2
        for batch, prepared in parsed:
            runs, rows, weight = runs + batch, rows + prepared, weight + sum(run.weight for run in batch)
            if (is_shared := self._library.is_shared()) or weight >= enough:
                in_order = iter(rows)
                yield from ((some, in_order) for some in batches(runs, 1 if is_shared else len(runs)))
                most = min(
                    max(_TRANSACTION_BYTES, _TRANSACTION_SHARE * self._done_bytes), _LARGEST_TRANSACTION
                )
                runs, rows, weight, enough = [], [], 0, min(2 * enough, int(most))
        if runs:
            yield runs, iter(rows)

    def _open(self, found: Found) -> tuple[int, list[_Opened]]:
        account = ensure_account(self._library, found.account)
        if account.remote:
            raise UserError(
                f"{account.name} is a server's account, so files cannot be imported into it.",
                command="Choose another with --account.",
                window="Choose another account.",
            )
        self.report.notes += found.skipped
        imported = imports.ensure_import(self._library, account.id, found.path)
        sources = [
            _Opened(
                account.id, source, imports.open_source(self._library, imported, source.key, source.stamp)
            )
            for source in found.sources
        ]
        self.report.already_there += sum(opened.bookmark.messages_read for opened in sources)
        return imported, sources

    def _read(self, opened: _Opened) -> Iterator[_Run]:
        """Reads from the bookmark on. It stays at an error, so that the next import tries again."""
        library, bookmark, failures = self._library, opened.bookmark, self.report.failures
        earlier_failures = len(failures)
        reached = bookmark.messages_read
        # In a source that has only changed, most mail is known and need not be parsed.
        is_familiar = bool(imports.not_seen_again(library, bookmark.source, 1))

        def messages() -> Iterator[Stored]:
            nonlocal reached
            items = opened.source.items()
            for _ in islice(items, reached):  # This takes a while in a large file.
                self._progress("Finding where it stopped", 0, 0)
            for item in items:
                if isinstance(item, UserError):
                    failures.append(str(item))
                else:
                    reached += len(failures) == earlier_failures
                    yield item

        for stored in batches(messages(), _MESSAGES, _RUN_BYTES, _weight):
            known = [
                mail.known_id(library, opened.account, fingerprint_of(each.raw)) if is_familiar else None
                for each in stored
            ]
            known = [None if each in self._damaged else each for each in known]
            yield _Run(opened, stored, known, bookmark._replace(messages_read=reached), is_last=False)
        is_whole = len(failures) == earlier_failures
        yield _Run(opened, [], [], bookmark._replace(messages_read=reached, finished=is_whole), is_last=True)

    def _store(self, batch: list[_Run], prepared: Iterator[Rows]) -> None:
        library = self._library
        with library.transaction():
            if not all(imports.source_exists(library, run.bookmark.source) for run in batch):
                raise UserError("The account was removed during the import. Import again to bring it back.")
            # All messages go in first, since each statement with a trigger makes the search index flush.
            found = [self._add_all(run, prepared) for run in batch]
            for run, (ids, old_flags) in zip(batch, found, strict=True):
                paths = {path for stored in run.stored for path in stored.folders} | {
                    run.opened.source.folder
                }
                folders = {
                    path: imported_folder(library, run.opened.account, path) for path in sorted(paths) if path
                }
                copies = [
                    (message, folders[path], stored.flags)
                    for message, stored in zip(ids, run.stored, strict=True)
                    for path in stored.folders
                ]
                if old_flags:
                    imports.follow_flags(library, run.bookmark.source, old_flags)
                if copies:
                    imports.record_copies(library, run.bookmark.source, copies)
                imports.save_bookmark(library, run.bookmark)

    def _add_all(self, run: _Run, prepared: Iterator[Rows]) -> tuple[list[int], dict[int, Flags]]:
        """Gives each message's id, and the flags of those that the library had already."""
        ids, old_flags = [], {}
        finder = _CopyFinder(self._library, run)
        for stored, message in zip(run.stored, run.known, strict=True):
            if not message:
                rows = next(prepared)
                message = finder.find(stored, rows)
                if message in self._damaged:
                    self._damaged.remove(message)
                    mail.replace_rows(self._library, message, rows)
                    self.report.notes.append(f"Message {message} was damaged, and is replaced.")
            if message:
                self.report.already_there += 1
                old_flags[message] = stored.flags
            else:
                message = mail.insert_rows(self._library, run.opened.account, rows, stored.flags)
                self._count(message, stored.folders[0], rows.listed.problem)
            ids.append(message)
        return ids, old_flags

    def _count(self, message: int, folder: str, problem: str | None) -> None:
        if problem in EXPECTED_PROBLEMS:
            self.report.added += 1
        else:
            self.report.unreadable += 1
            if self.report.unreadable <= _MAX_NOTES:
                self.report.notes.append(f"Message {message} in {folder} is unreadable: {problem}.")

    def _settle_inbox(self, account: int, single_mailbox: str | None) -> None:
        """A mailbox imported by itself serves as the inbox of an account that has none, until one comes."""
        library, key = self._library, f"stand_in_inbox_{account}"
        with library.transaction():
            folders = {each.id: each for each in all_folders(library) if each.account == account}
            inboxes = {folder.id for folder in folders.values() if folder.role is Role.INBOX}
            stand_in = library.setting(key)
            wanted = stand_in if stand_in in inboxes else None
            if inboxes - {stand_in}:
                wanted = None
            elif single_mailbox and not (wanted and imports.was_filed_from(library, wanted)):
                folder = folders[imported_folder(library, account, single_mailbox)]
                wanted = folder.id if folder.role is None and folder.size else wanted
            if wanted == stand_in:
                return
            if stand_in in inboxes:
                set_role(library, stand_in, None)
            if wanted:
                set_role(library, wanted, Role.INBOX)
                self.report.notes.append(
                    f"{folders[wanted].path} serves as the inbox, since there is no other."
                )
            library.set_setting(key, wanted)


class _CopyFinder:
    """Recognises mail that the library holds in another form, and keeps whichever form has more of it."""

    def __init__(self, library: Library, run: _Run) -> None:
        self._library, self._account, self._source = library, run.opened.account, run.bookmark.source
        # The last message that a mailbox had may have been read while it was being delivered.
        self._cut: tuple[int, bytes] | None = None
        if run.opened.source.is_mailbox and not all(run.known):
            for last in imports.not_seen_again(library, self._source, 1, newest=True):
                if last not in run.known and (raw := mail.original_or_empty(library, last)):
                    self._cut = last, cut_form(raw)

    def find(self, stored: Stored, rows: Rows) -> int | None:
        library, raw = self._library, stored.raw
        if known := mail.known_id(library, self._account, rows.fingerprint):
            return known
        if self._cut and whole_form(raw).startswith(self._cut[1]):
            cut, self._cut = self._cut[0], None
            return self._replace(cut, rows)
        # Without an id, two alerts with the same words may still be two messages.
        is_told_apart = rows.listed.message_id or APPLE_PLACEHOLDER in raw
        copies = mail.copies_of(library, self._account, rows.listed) if is_told_apart else []
        for copy in copies:
            if other := mail.original_or_empty(library, copy):
                if has_all_of(other, raw):
                    return copy
                was_cut = not other.endswith(b"\n") and whole_form(raw).startswith(cut_form(other))
                if was_cut or (APPLE_PLACEHOLDER in other and has_all_of(raw, other)):
                    return self._replace(copy, rows)
        if stored.may_be_cut:
            for whole in copies + imports.not_seen_again(library, self._source, _LIKELY_NEXT):
                if whole_form(mail.original_or_empty(library, whole)).startswith(cut_form(raw)):
                    return whole
        return None

    def _replace(self, message: int, rows: Rows) -> int:
        mail.replace_rows(self._library, message, rows, new_fingerprint=True)
        return message


def _weight(stored: Stored) -> int:
    """Counts a small message as more than its bytes, so that one limit bounds both number and size."""
    return max(len(stored.raw), _BYTES // _MESSAGES)


def _unparsed(batch: list[_Run]) -> Unparsed:
    pairs = (pair for run in batch for pair in zip(run.stored, run.known, strict=True))
    return [(stored.raw, stored.date) for stored, known in pairs if not known]
