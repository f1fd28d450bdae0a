"""What the workers and jobs do. Heavy imports wait until a task runs, which may be in another process."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mailassist.gui.work.calls import WorkersLibrary
from mailassist.progress import Progress
from mailassist.records import Suggestion
from mailassist.services.library import Library, has_untagged
from mailassist.services.search import Searcher
from mailassist.services.servers import Credentials

if TYPE_CHECKING:
    from mailassist.services.importing import ImportReport
    from mailassist.services.tags import TagCount


def suggest(library: WorkersLibrary, ids: Sequence[int]) -> dict[int, list[Suggestion]]:
    from mailassist.services.suggestions import Suggester

    found = library.kept(Suggester).suggest(ids)
    return {message: found[message].suggestions if message in found else [] for message in ids}


def search(library: WorkersLibrary, query: str, as_typed: bool) -> np.ndarray:
    return library.kept(Searcher).search(query, as_typed=as_typed)


def ready_search(library: WorkersLibrary) -> bool:
    return library.kept(Searcher).read_ahead(4000)


class UpkeepState(NamedTuple):
    trained_at: float | None
    training_is_due: bool
    tagging_is_due: bool


def upkeep_state(library: Library) -> UpkeepState:
    from mailassist.services.training import is_stale, last_trained

    return UpkeepState(last_trained(library), bool(is_stale(library)), has_untagged(library))


def train(library: Library, progress: Progress) -> int:
    from mailassist.services import training

    return training.train(library, progress)


def update_tags(library: Library, progress: Progress) -> int:
    from mailassist.services import tags

    return tags.update_tags(library, progress)


def import_paths(library: Library, paths: list[Path], account: str, progress: Progress) -> "ImportReport":
    from mailassist.services import importing

    return importing.import_mail(library, importing.find_mail(paths, account), progress)


def refresh(library: Library, progress: Progress) -> "ImportReport":
    from mailassist.services import importing

    return importing.refresh(library, progress)


def remove_account(library: Library, account: int, progress: Progress) -> None:
    from mailassist.services import accounts

    accounts.remove_account(library, account, progress)


def erase_everything(library: Library, progress: Progress) -> None:
    from mailassist.services import accounts

    accounts.erase_everything(library, progress)


def export(
    library: Library, target: Path, form: str, credentials: dict[int, Credentials] | None, progress: Progress
) -> tuple[int, list[str]]:
    """How many messages were written, and any notes. Without credentials, no server is asked for anything."""
    from mailassist.services import exporting
    from mailassist.services.attachments import fetch_whole

    complete = None if credentials is None else partial(fetch_whole, credentials=credentials.get)
    report = exporting.export(library, target, form, progress, complete=complete)
    return report.messages, report.notes


def tag_counts(library: Library) -> list["TagCount"]:
    from mailassist.services import tags

    return tags.tag_counts(library)
