"""Trained models on disk: plain arrays, swapped in whole, and rebuilt when missing, stale or damaged."""

import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from mailassist.errors import UserError
from mailassist.store.library import Library

Arrays = Mapping[str, np.ndarray]

# Raise this whenever a change to the code makes saved models mean something else.
_FORMAT = 7
_ABANDONED_SECONDS = 3600


class Cache:
    """Open it before reading the mail to train on: a model then cannot outlive a removed account."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._folder = library.folder / "models"
        self.mark = self._current_mark()

    def save(self, name: str, arrays: Arrays) -> None:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._remove_abandoned_drafts()
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                draft = Path(scratch, "draft.npz")
                draft.touch(mode=0o600)
                np.savez(draft, allow_pickle=False, _mark=np.array(self.mark), **arrays)
                if self.mark == self._current_mark():
                    draft.replace(self._path(name))
        except OSError as error:
            remedy = "Check its permissions" if isinstance(error, PermissionError) else "Free some space"
            raise UserError(
                f"Cannot save a model in {self._folder}: {error.strerror}. {remedy} and train again."
            ) from error

    def load(self, name: str) -> Arrays | None:
        try:
            with self._path(name).open("rb") as file, np.load(file) as saved:
                if saved["_mark"] != self.mark:
                    return None
                return {key: saved[key] for key in saved if key != "_mark"}
        except Exception:  # damage shows as any of a dozen errors, and all have one remedy
            return None

    def discard(self, name: str) -> None:
        with suppress(OSError):  # reading needs no permission to write
            self._path(name).unlink()

    def saved_at(self, name: str) -> float | None:
        try:
            return self._path(name).stat().st_mtime
        except FileNotFoundError:
            return None

    def _remove_abandoned_drafts(self) -> None:
        for scratch in self._folder.glob("tmp*"):
            with suppress(OSError):  # its owner may finish with it at any moment
                if scratch.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(scratch)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.npz"

    def _current_mark(self) -> str:
        return f"{_FORMAT}-{self._library.setting('cache_mark')}"
