"""Tags and keywords: their chips under a message, the Tags page, the banned tags, and every edit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from mailassist.gui.calls import Task
from mailassist.gui.context import Context
from mailassist.gui.look.dialogs import ask_text
from mailassist.gui.look.lists import Entry, EntryList, ListPage
from mailassist.gui.look.widgets import Button, Flow, SearchField, chip, column, label, panel, row
from mailassist.gui.pages.page import Page
from mailassist.gui.runner import FIND
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.services import tags
from mailassist.services.library import banned
from mailassist.services.search import folded, term_for
from mailassist.services.tags import Tag, TagCount, Topics, tag_counts

_MOST_KEYWORDS = 6


def add_tag(session: Session, ids: Sequence[int], name: str) -> None:
    _edit(session, tags.add_tag, ids, name)


def remove_tag(session: Session, ids: Sequence[int], name: str) -> None:
    _edit(session, tags.remove_tag, ids, name)
    session.notify(tr("Removed the tag “{tag}”", tag=name), tr("Undo"), partial(add_tag, session, ids, name))


def rename_tag(parent: QWidget, session: Session, name: str) -> None:
    hint = tr("The name of another tag merges the two.")
    ask_text(
        parent, tr("Rename tag"), hint, tr("Rename"), partial(_edit, session, tags.rename_tag, name), name
    )


def ban_tag(session: Session, name: str) -> None:
    _edit(session, tags.ban_tag, name)
    session.notify(
        tr("“{tag}” will not be used again", tag=name), tr("Undo"), partial(allow_tag, session, name)
    )


def allow_tag(session: Session, name: str) -> None:
    _edit(session, tags.ban_tag, name, False)


def fill_tag_menu(menu: QMenu, parent: QWidget, session: Session, name: str) -> None:
    menu.addAction(tr("&Rename Everywhere…"), partial(rename_tag, parent, session, name))
    menu.addAction(tr("&Never Use This Tag"), partial(ban_tag, session, name))


def _edit(session: Session, change: Task, *arguments: object) -> None:
    session.write(change, *arguments, then=lambda _: session.tags_changed.emit())


class TopicsBar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setProperty("kind", "below")
        self._context = context
        self.keywords, self.tags = Flow(wraps=False), Flow(wraps=False, keeps_last=True)
        layout = row(
            label(tr("Tags"), "caption"),
            self.tags,
            label(tr("Keywords"), "caption"),
            self.keywords,
            margins=(20, 4, 12, 4),
        )
        layout.setStretch(3, 1)
        self.keywords.setMinimumWidth(110)  # Many tags must leave room for a keyword.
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

    def _tag_chip(self, message: int, tag: Tag) -> QWidget:
        def show_menu(point: QPoint) -> None:
            session, menu = self._context.session, QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(tr("Remove from This &Message"), partial(remove_tag, session, [message], tag.name))
            fill_tag_menu(menu, self, session, tag.name)
            menu.popup(button.mapToGlobal(point))

        trail = " → ".join((", ".join(tag.because) or tr("Added by you"), tag.name, *tag.parents))
        hint = f"{trail}\n{tr('Right-click to remove, rename or ban it.')}"
        button = chip(tag.path, partial(self._search, "tag", tag.name), "tag", hint)
        button.setAccessibleDescription(trail)
        button.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        button.customContextMenuRequested.connect(show_menu)
        return button


class TagsPage(Page):
    def __init__(self, context: Context) -> None:
        self.list = EntryList(tr("Tags"), lambda name: context.show_search.emit(term_for("tag", name)))
        content = panel(column(self.list, margins=(16, 10, 12, 0)))
        content.setFocusProxy(self.list)
        super().__init__(context, tr("Tags"), content)
        self.subtitle.setText(
            tr("What your mail is about. Click a tag for its mail; right-click to rename or ban it.")
        )
        self.filter = SearchField(tr("Find a tag"))
        self.filter.setFixedWidth(220)
        self.tools.addWidget(self.filter)
        self._counts: list[TagCount] = []
        self.filter.textChanged.connect(self._show)
        self.filter.returnPressed.connect(self.take_focus)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.session.changed.connect(self.enter)

    def enter(self) -> None:
        if self.isVisible():
            self.session.runner.run(FIND, tag_counts, True, then=self._receive, key="tags", urgent=True)

    def _receive(self, counts: list[TagCount]) -> None:
        if counts != self._counts or not counts:
            self._counts = counts
            self._show()

    def _show(self) -> None:
        below = defaultdict(list)
        for count in self._counts:
            below[count.parent].append(count)
        typed, largest = (
            folded(self.filter.text().strip()),
            max((each.messages for each in self._counts), default=1),
        )

        def entries(parent: str | None, depth: int, all_below: bool) -> Iterator[Entry]:
            for name, _, size in below[parent]:
                matches = all_below or typed in folded(name)
                children = list(entries(name, depth + 1, matches))
                if matches or children:
                    yield Entry(
                        name,
                        name,
                        "tag",
                        f"{size:,}",
                        depth=depth,
                        heads_others=not depth,
                        share=size / largest,
                    )
                    yield from children

        chosen, scrolled = self.list.value, self.list.verticalScrollBar().value()
        self.list.set_entries(entries(None, 0, False))
        self.list.select(chosen)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(scrolled)
        if self.list.entries:
            self.placeholder.show_content()
        elif typed:
            self.placeholder.show_notice("search", tr("No tag matches"))
        else:
            self.placeholder.show_notice(
                "tag", tr("No tags yet"), tr("Mail is tagged in the background after an import.")
            )

    def _show_menu(self, point: QPoint) -> None:
        if (index := self.list.indexAt(point)).isValid():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            fill_tag_menu(menu, self, self.session, self.list.entries[index.row()].value)
            menu.popup(self.list.viewport().mapToGlobal(point))


class BannedTagsPage(ListPage):
    def __init__(self, session: Session) -> None:
        explanation = tr(
            "These are never shown. To rename or ban a tag, right-click it on a message or in Tags."
        )
        super().__init__(tr("Banned tags"), explanation, "tag", tr("No tag is banned"))
        self._session = session
        self.buttons.insertWidget(0, Button(tr("Ban a Tag…"), self._ask_tag))
        self.allow = self.add_row_button(tr("Allow Again"), partial(allow_tag, session))
        session.tags_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.show_entries(Entry(name, name, "tag") for name in banned(self._session.library))

    def _ask_tag(self) -> None:
        ask_text(
            self,
            tr("Ban a tag"),
            tr("It disappears from every message."),
            tr("Ban"),
            partial(ban_tag, self._session),
        )
