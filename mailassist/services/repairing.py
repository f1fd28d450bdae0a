"""Repairs a damaged library."""

import logging
from pathlib import Path

from mailassist.progress import Progress, silent
from mailassist.records import Repair
from mailassist.store.repair import repair

_log = logging.getLogger(__name__)


def repair_library(folder: Path, progress: Progress = silent) -> Repair:
    """Takes a folder, since the library in it may not open. Nothing may have that library open."""
    result = repair(folder, progress)
    _log.warning("Repaired the library: %d messages are saved, and %d lost", result.saved, len(result.lost))
    return result
