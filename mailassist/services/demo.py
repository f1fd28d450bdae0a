"""The invented sample mailbox."""

from importlib.resources import files
from pathlib import Path

from mailassist.progress import Progress, silent
from mailassist.services.importing import ImportReport, find_mail, import_mail
from mailassist.store.library import Library

SAMPLE_ACCOUNT = "Sample"


def import_sample(library: Library, progress: Progress = silent) -> ImportReport:
    folder = Path(str(files("mailassist_resources") / "sample"))
    return import_mail(library, find_mail([folder], SAMPLE_ACCOUNT), progress)
