"""Finds a folder by typing parts of its path, or creates it."""

import re
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from mailassist.gui.look.dialogs import Dialog
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import Line, SearchField, column
from mailassist.gui.session import Session
from mailassist.gui.text import confidence, tr
from mailassist.records import Folder, Suggestion
from mailassist.services.folders import create_folder, path_problem, pinnable
from mailassist.services.search import folded
from mailassist.services.tidying import is_typo

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)

_WORD_BREAK = re.compile(r"[\W_]+")
_SHORTEST_FORGIVEN = 4


class FolderPicker(Dialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        title: str,
        then: Callable[[int], object],
        account: int | None = None,
        offer: Sequence[Suggestion] = (),
        only_pinnable: bool = False,
        only: Callable[[Folder], bool] | None = None,
        usual: Sequence[int] = (),
    ) -> None:
        """Without an account it lists them all. Then, or with `only`, it does not offer to create one.

        The suggested folders come first, and then the `usual` ones.
        """
        super().__init__(parent, title, 500)
        self._session, self._then, self._account = session, then, account
        self._can_create = only is None
        folders = list(session.folders.values())
        if account is not None:
            folders = [folder for folder in folders if folder.account == account and not folder.is_view]
        self._folders = list(filter(only, pinnable(folders) if only_pinnable else folders))
        self._offer = {choice.folder: choice for choice in offer}
        self._first = [*self._offer, *usual]
        self.field = SearchField(tr("Type part of a folder’s name"))
        self.list = EntryList(tr("Folders"), self._choose)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        keys = Line(tr("↑ ↓ to choose, Enter to confirm, Esc to cancel"), "muted", 0.9)
        heading = Line(title, scale=1.15, bold=True)
        self.setLayout(column(heading, self.field, self.list, keys, spacing=10, margins=(18, 16, 18, 12)))
        self.resize(500, 430)
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._filter)
        self.field.returnPressed.connect(lambda: self._choose(self.list.value))
        self._filter("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.KeyPress
            and isinstance(event, QKeyEvent)
            and event.key() in _LIST_KEYS
        ):
            QApplication.sendEvent(self.list, event)
            return True
        return False

    def _filter(self, typed: str) -> None:
        if path := typed.strip().strip("/"):
            found = matching(self._folders, typed)
        else:
            places = {folder: place for place, folder in enumerate(self._first)}
            found = sorted(self._folders, key=lambda folder: places.get(folder.id, len(places)))
        entries = [self._entry(folder) for folder in found]
        if path and not found:
            nearly = matching(self._folders, typed, forgiving=True)
            entries = [self._entry(folder)._replace(tail=tr("Did you mean this?")) for folder in nearly]
        is_new = path and not any(folder.path.casefold() == path.casefold() for folder in found)
        if is_new and self._account and self._can_create:
            problem = path_problem(self._session.library, self._account, path)
            create = Entry(path, tr("Create “{folder}”", folder=path), "folder-new")
            entries.append(Entry(None, problem, "warning") if problem else create)
        self.list.set_entries(entries)
        self.list.select_row(0)

    def _entry(self, folder: Folder) -> Entry:
        text = folder.path.replace("/", " / ")
        if choice := self._offer.get(folder.id):
            return Entry(folder.id, text, "spark", confidence(choice.confidence))
        tail = self._session.account_note(folder.id) if self._account is None else ""
        return Entry(folder.id, text, folder.role or "folder", tail)

    def _choose(self, value: int | str | None) -> None:
        if value is None:
            return
        then = self._then
        self.accept()
        if isinstance(value, str):
            self._session.write(create_folder, self._account, value, then=lambda folder: then(folder.id))
        else:
            then(value)


def matching(folders: Iterable[Folder], typed: str, *, forgiving: bool = False) -> list[Folder]:
    """Each typed word must match some part of the path. Better matches, then larger folders, come first."""
    whole = folded(typed).strip().strip("/")
    words = whole.replace("/", " ").split()
    scored = []
    for folder in folders:
        path, name = folded(folder.path), folded(folder.name)
        scores = [_score(word, path, name) or (forgiving and _typo_score(word, path, name)) for word in words]
        if all(scores):
            scored.append((whole != path, whole != name, -sum(scores), -folder.size, path, folder.id, folder))
    return [entry[-1] for entry in sorted(scored)]


def _score(word: str, path: str, name: str) -> int:
    if name.startswith(word):
        return 6
    if any(part.startswith(word) for part in _WORD_BREAK.split(name)):
        return 5
    parts = _WORD_BREAK.split(path)
    if any(part.startswith(word) for part in parts):
        return 4
    if word in path:
        return 3 if word in name else 2
    return int(word in "".join(part[:1] for part in parts))


def _typo_score(word: str, path: str, name: str) -> int:
    """Scores a word that is one slip away from a word of the path, or from the start of one."""
    if len(word) < _SHORTEST_FORGIVEN:
        return 0
    if any(is_typo(word, part) for part in (name, *_WORD_BREAK.split(name))):
        return 2
    # Only a longer word says enough to be taken for the start of another.
    lengths = (
        range(max(len(word) - 1, _SHORTEST_FORGIVEN + 1), len(word) + 2)
        if len(word) > _SHORTEST_FORGIVEN
        else ()
    )
    parts = _WORD_BREAK.split(path)
    return any(is_typo(word, start) for part in parts for start in (part, *(part[:n] for n in lengths)))
