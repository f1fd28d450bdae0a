"""Keywords beside tags. A click on either lists the mail that shares it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.flow import Flow, chip
from mailassist.gui.look.widgets import column, label, row
from mailassist.gui.tag_edits import fill_tag_menu, remove_tag
from mailassist.gui.text import tr
from mailassist.gui.work.opening import Topics
from mailassist.services.search import term_for

if TYPE_CHECKING:
    from mailassist.services.tags import Tag

_MOST_KEYWORDS = 6


class TopicsBar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("kind", "below")
        self._context = context
        self.keywords, self.tags = Flow(), Flow()
        halves = (
            column(label(title, "caption"), flow, None, spacing=5)
            for title, flow in ((tr("Keywords"), self.keywords), (tr("Tags"), self.tags))
        )
        layout = row(*halves, spacing=18, margins=(20, 10, 20, 12))
        layout.setStretch(0, 5)
        layout.setStretch(1, 4)
        self.setLayout(layout)

    def show_topics(self, topics: Topics) -> None:
        self.keywords.set_items(
            chip(word, partial(self._search, "", word), hint=tr("Find mail with “{words}”", words=word))
            for word in topics.keywords[:_MOST_KEYWORDS]
        )
        add = chip(tr("+ Add"), self._context.commands.add_tag.trigger, "add")
        add.setAccessibleName(tr("Add a tag"))
        self.tags.set_items([*(self._tag_chip(topics.message, tag) for tag in topics.tags), add])

    def _search(self, field: str, text: str) -> None:
        self._context.show_search.emit(term_for(field, text))

    def _tag_chip(self, message: int, tag: "Tag") -> QWidget:
        def show_menu(point: QPoint) -> None:
            session, menu = self._context.session, QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(tr("Remove from This &Message"), partial(remove_tag, session, [message], tag.name))
            fill_tag_menu(menu, self, session, tag.name)
            menu.popup(button.mapToGlobal(point))

        trail = " → ".join((", ".join(tag.because) or tr("Added by you"), tag.name, *tag.parents))
        hint = f"{trail}\n{tr('Right-click to remove, rename or ban it.')}"
        button = chip(tag.name, partial(self._search, "tag", tag.name), "tag", hint)
        button.setAccessibleDescription(trail)
        button.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        button.customContextMenuRequested.connect(show_menu)
        return button
