"""Recognises a damaged library, and repairs it."""

import logging
from pathlib import Path

from mailassist.errors import Damaged, UserError
from mailassist.progress import Progress, silent
from mailassist.records import Repair
from mailassist.store.damage import is_damaged
from mailassist.store.library import DATABASE_NAME, Library
from mailassist.store.repair import repair

_log = logging.getLogger(__name__)


def damage_in(folder: Path) -> Damaged | None:
    """Looks for damage that could explain an unexpected error, since a flipped bit can cause any."""
    if not (folder / DATABASE_NAME).exists():
        return None
    try:
        with Library(folder) as library:
            return Damaged(f"The library in {folder} is damaged.") if is_damaged(library) else None
    except UserError as error:
        return error if isinstance(error, Damaged) else None


def repair_library(folder: Path, progress: Progress = silent) -> Repair:
    """Takes a folder, since the library in it may not open. Nothing may have that library open."""
    result = repair(folder, progress)
    _log.warning("Repaired the library: %d messages are saved, and %d lost", result.saved, len(result.lost))
    return result
