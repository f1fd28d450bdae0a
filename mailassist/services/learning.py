"""Builds an account's folder model from its filed mail."""

from collections.abc import Iterator

from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import Filed, FolderModel
from mailassist.foldering.ranker import Ranker
from mailassist.progress import Progress, reported
from mailassist.records import Folder
from mailassist.services.folders import suggestible
from mailassist.store.folders import all_folders
from mailassist.store.lessons import filed_ids, lessons
from mailassist.store.library import Library

MAX_LESSONS = 100_000  # the newest; this bounds the model's memory


def model_name(account: int) -> str:
    return f"folders-{account}"


def paths_on_offer(folders: list[Folder], account: int) -> dict[int, str]:
    return {folder.id: folder.path for folder in suggestible(folders) if folder.account == account}


def learn_account(library: Library, account: int, meaning: Meaning, progress: Progress) -> FolderModel:
    model = FolderModel(meaning, Ranker.shipped())
    model.offer(paths_on_offer(all_folders(library), account))
    teach(model, library, filed_ids(library, account)[-MAX_LESSONS:], progress)
    return model


def teach(model: FolderModel, library: Library, ids: list[int], progress: Progress) -> None:
    """Brings it up to date on these messages."""
    model.learn_all(reported(filed_mail(library, ids), "Learning your folders", len(ids), progress), len(ids))


def filed_mail(library: Library, ids: list[int]) -> Iterator[Filed]:
    return (Filed(lesson.message, lesson.digest, lesson.folders) for lesson in lessons(library, ids))
