"""The user's correspondents: a list, a map, and the chosen one's profile."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSplitter

from mailassist.gui.context import Context
from mailassist.gui.look.empty import Placeholder
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import SearchField, column, panel
from mailassist.gui.pages.page import Page
from mailassist.gui.pages.people_map import PeopleMap
from mailassist.gui.pages.profile import ProfilePanel
from mailassist.gui.text import tr
from mailassist.gui.work import exploring
from mailassist.services.search import folded

if TYPE_CHECKING:
    from mailassist.services.people import Correspondent, Point, Profile


class PeoplePage(Page):
    def __init__(self, context: Context) -> None:
        self.filter, self.list = SearchField(tr("Find a person")), EntryList(tr("People"))
        self.map = PeopleMap()
        self.map_area = Placeholder(self.map)
        self.profile = ProfilePanel(context)
        columns = QSplitter(handleWidth=1, childrenCollapsible=False)
        columns.addWidget(panel(column(self.filter, self.list, margins=(12, 10, 8, 0))))
        columns.addWidget(self.map_area)
        columns.addWidget(self.profile)
        columns.setStretchFactor(1, 1)
        columns.setSizes([240, 510, 290])
        columns.setFocusProxy(self.list)
        super().__init__(context, tr("People"), columns)
        self.subtitle.setText(
            tr("People who write about the same things lie close together. Scroll to zoom.")
        )
        self._people: list[Entry] = []
        self._address = ""
        self._current = False
        self.filter.textChanged.connect(self._list_people)
        self.filter.returnPressed.connect(lambda: self.list.select_row(0))
        self.list.moved.connect(self.show_person)
        self.map.chosen.connect(self.show_person)
        self.session.trained.connect(self._outdate)
        self.session.removing.connect(self._forget)

    def enter(self) -> None:
        if not self._current:
            self._current = True
            if not self._people:
                self.placeholder.show_notice("people", tr("Looking…"))
            self.session.explorer.ask(exploring.correspondents, then=self._receive_people, key="people")

    def show_person(self, address: str | None) -> None:
        if address and address != self._address:
            self._address = address
            self.list.select(address)
            self.map.select(address)
            self.session.explorer.ask(exploring.profile, address, then=self._receive_profile, key="profile")

    def _outdate(self) -> None:
        self._current = False
        if self.isVisible():
            self.enter()

    def _forget(self) -> None:
        self._current, self._people, self._address = False, [], ""

    def _receive_people(self, people: list["Correspondent"]) -> None:
        self._people = [
            Entry(each.address, each.name or each.address.partition("@")[0], "avatar", detail=each.address)
            for each in people
        ]
        self._list_people()
        wanted, self._address = self._address or (people[0].address if people else None), ""
        self.show_person(wanted)
        if people:
            text = tr("This takes a few seconds.")
            self.compute(
                tr("Drawing the map"),
                text,
                exploring.people_map,
                then=self._receive_map,
                within=self.map_area,
            )
            return
        train = self.context.upkeep.train_now
        for area in (self.map_area, *([] if wanted else [self.placeholder])):
            text = tr("They appear once training has seen enough of their mail.")
            area.show_notice("people", tr("No people yet"), text, tr("Train Now"), train)

    def _receive_profile(self, profile: "Profile") -> None:
        self.profile.show_profile(profile)
        self.placeholder.show_content()

    def _receive_map(self, points: list["Point"]) -> None:
        self.map.show_points(points)
        if points:
            self.map_area.show_content()
        else:
            self.map_area.show_notice("people", tr("Too few people for a map"))

    def _list_people(self) -> None:
        typed = folded(self.filter.text().strip())
        self.list.set_entries(each for each in self._people if typed in folded(f"{each.text} {each.detail}"))
        self.list.select(self._address)
