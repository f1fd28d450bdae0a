"""Changes to tags, as the reading pane, the tag browser and the settings make them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from mailassist.gui.dialogs.asking import ask_text
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.services.library import Library


def add_tag(session: Session, ids: Sequence[int], name: str) -> None:
    _edit(session, "add_tag", ids, name)


def remove_tag(session: Session, ids: Sequence[int], name: str) -> None:
    _edit(session, "remove_tag", ids, name)
    session.notify(tr("Removed the tag “{tag}”", tag=name), tr("Undo"), partial(add_tag, session, ids, name))


def rename_tag(parent: QWidget, session: Session, name: str) -> None:
    hint = tr("The name of another tag merges the two.")
    ask_text(parent, tr("Rename tag"), hint, tr("Rename"), partial(_edit, session, "rename_tag", name), name)


def ban_tag(session: Session, name: str) -> None:
    _edit(session, "ban_tag", name)
    session.notify(
        tr("“{tag}” will not be used again", tag=name), tr("Undo"), partial(allow_tag, session, name)
    )


def allow_tag(session: Session, name: str) -> None:
    _edit(session, "ban_tag", name, False)


def fill_tag_menu(menu: QMenu, parent: QWidget, session: Session, name: str) -> None:
    menu.addAction(tr("&Rename Everywhere…"), partial(rename_tag, parent, session, name))
    menu.addAction(tr("&Never Use This Tag"), partial(ban_tag, session, name))


def _edit(session: Session, change: str, *arguments: object) -> None:
    session.write(_apply, change, *arguments, then=lambda _: session.tags_changed.emit())


def _apply(library: Library, change: str, *arguments: object) -> None:
    from mailassist.services import tags

    getattr(tags, change)(library, *arguments)
