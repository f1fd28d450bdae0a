"""Every tag in use with its count, under its more general one."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from mailassist.gui.context import Context
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import SearchField, column, panel
from mailassist.gui.pages.page import Page
from mailassist.gui.tag_edits import fill_tag_menu
from mailassist.gui.text import tr
from mailassist.gui.work import tasks
from mailassist.services.search import folded, term_for

if TYPE_CHECKING:
    from mailassist.services.tags import TagCount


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
            self.session.finder.ask(tasks.tag_counts, then=self._receive, key="tags", urgent=True)

    def _receive(self, counts: list["TagCount"]) -> None:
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
