"""Builds an account's folder model from its filed mail."""

from mailassist.foldering.calibration import REMEMBERED
from mailassist.foldering.meaning import Meaning
from mailassist.foldering.model import FolderModel
from mailassist.foldering.ranker import Ranker
from mailassist.progress import Progress
from mailassist.services.folders import suggestible
from mailassist.store.folders import Folder, all_folders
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
    """Brings it up to date on these messages. It tests itself only on as many as calibration remembers."""
    for done, lesson in enumerate(lessons(library, ids)):
        if done % 200 == 0:
            progress("Learning your folders", done, len(ids))
        model.learn(lesson.message, lesson.digest, lesson.folders, test=len(ids) - done <= REMEMBERED)
