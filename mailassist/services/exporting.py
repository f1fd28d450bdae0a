"""Writes the folders as they now stand, with each message's bytes unchanged."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from mailassist.errors import Damaged, Unwritable, UserError
from mailassist.mail.file_names import UniqueNames
from mailassist.progress import Progress, silent
from mailassist.records import Flags, Summary
from mailassist.services.attachments import fetch_whole
from mailassist.sources.writers import FORMATS, Outgoing, directory_name, record_names
from mailassist.store.accounts import all_accounts
from mailassist.store.damage import mark_damaged, name_of
from mailassist.store.folders import all_folders
from mailassist.store.library import Library
from mailassist.store.mail import ids_in_folder, original, summaries
from mailassist.store.remote import trimmed_sizes

# Mail is written here first, so that an export that was killed cannot pass for a whole one.
_UNFINISHED = "UNFINISHED  EXPORT"  # no folder's name has two spaces in a row
_PAGE = 200


@dataclass
class ExportReport:
    messages: int = 0  # one in several folders counts for each
    folders: int = 0
    notes: list[str] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)  # These messages are left out, and named in the notes.

    @property
    def summary(self) -> str:
        return f"{self.messages:,} exported"


def export(
    library: Library,
    target: Path,
    format: str = "mbox",
    progress: Progress = silent,
    account: int | None = None,
    complete: Callable[[Library, list[int], Progress], object] | None = fetch_whole,
) -> ExportReport:
    """`format` is "mbox" or "maildir", and `target` new or empty. Several accounts get a directory each.

    `complete` first fetches the attachments that are only on a server.
    """
    accounts = _as_filed(library, account)
    if not accounts:
        raise UserError("There is nothing to export. Import some mail first.")
    placed = [ids for folders in accounts.values() for ids in folders.values()]
    total = sum(map(len, placed))
    report = ExportReport(folders=len(placed))

    damaged = set()

    def outgoing(ids: list[int]) -> Iterator[Outgoing]:
        for start in range(0, len(ids), _PAGE):
            for message, listed in _listed(library, ids[start : start + _PAGE]).items():
                progress("Exporting", report.messages, total)
                try:
                    raw = original(library, message)
                except UserError:
                    damaged.add(message)
                    continue
                flags = Flags(listed.unread, listed.flagged, listed.answered) if listed else Flags()
                yield Outgoing(message, raw, listed and listed.date, flags)
                report.messages += 1

    names = UniqueNames()
    with _staged(target) as stage:
        if complete:
            with suppress(Unwritable, Damaged):  # The note below then says what is missing.
                complete(library, [message for ids in placed for message in ids], progress)
        for name, folders in accounts.items():
            root = stage / names.claim(directory_name(name), "") if len(accounts) > 1 else stage
            root.mkdir(mode=0o700, exist_ok=True)
            places = FORMATS[format].lay_out(root, list(folders))
            record_names(root, places)
            for path, ids in folders.items():
                FORMATS[format].write(places[path], outgoing(ids))
    report.damaged = sorted(damaged)
    report.notes += [
        f"{name_of(library, message)}, is damaged and was left out." for message in report.damaged
    ]
    with suppress(Unwritable, Damaged):
        mark_damaged(library, damaged)  # The next import or sync then replaces them.
    if trimmed := trimmed_sizes(library, (message for ids in placed for message in ids)):
        report.notes.append(
            f"Large attachments that are only on the server are missing from {len(trimmed):,}."
        )
    return report


def _listed(library: Library, ids: list[int]) -> dict[int, Summary | None]:
    """Leaves out those that have been deleted, and gives None for any whose row cannot be read."""
    try:
        with library.explained():
            return {each.id: each for each in summaries(library, ids)}
    except Damaged:
        if len(ids) == 1:
            return {ids[0]: None}
    return _listed(library, ids[: len(ids) // 2]) | _listed(library, ids[len(ids) // 2 :])


def _as_filed(library: Library, account: int | None) -> dict[str, dict[str, list[int]]]:
    """Each account's folders with their messages, oldest first, all as of one moment."""
    filed: dict[str, dict[str, list[int]]] = {}
    with library.snapshot():
        names = {each.id: each.name for each in all_accounts(library)}
        for folder in all_folders(library):
            if account in (None, folder.account):
                ids = ids_in_folder(library, folder.id)
                filed.setdefault(names[folder.account], {})[folder.path] = ids[::-1]
    return filed


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    """A directory whose contents become the target's, or are removed if anything goes wrong."""
    stage = target / _UNFINISHED
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise UserError(f"{target} is not empty, and an export never overwrites. Choose a new folder.")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        stage.mkdir(mode=0o700)
        try:
            yield stage
            for entry in list(stage.iterdir()):
                entry.rename(target / entry.name)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        raise UserError(f"Cannot export to {target}: {error.strerror}. Choose another folder.") from error
