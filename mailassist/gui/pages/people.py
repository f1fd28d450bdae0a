"""The user's correspondents: a list, a map, and the chosen one's profile."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from mailassist.gui.calls import on_kept
from mailassist.gui.context import Context
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.widgets import (
    Button,
    Flow,
    Line,
    Placeholder,
    SearchField,
    chip,
    column,
    label,
    panel,
    row,
    scrolling,
)
from mailassist.gui.pages.page import Page
from mailassist.gui.pages.people_map import PeopleMap
from mailassist.gui.reading.pane import Avatar
from mailassist.gui.runner import EXPLORE
from mailassist.gui.text import percent, tr, trn
from mailassist.mail.message import Person
from mailassist.services.people import Correspondent, People, Point, Profile, people_map
from mailassist.services.search import folded, term_for

_MOST_LISTED = 2000

_MOST_FOLDERS, _MOST_WORDS = 5, 12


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
            task = on_kept(People, People.correspondents)
            if self._people:
                self.session.runner.run(EXPLORE, task, _MOST_LISTED, then=self._receive_people, key="people")
            else:
                self.compute(
                    tr("Finding people"), "", task, _MOST_LISTED, then=self._receive_people, lane=EXPLORE
                )

    def show_person(self, address: str | None) -> None:
        if address and address != self._address:
            self._address = address
            self.list.select(address)
            self.map.select(address)
            self.session.runner.run(
                EXPLORE, on_kept(People, People.profile), address, then=self._receive_profile, key="profile"
            )

    def _outdate(self) -> None:
        self._current = False
        if self.isVisible():
            self.enter()

    def _forget(self) -> None:
        self._current, self._people, self._address = False, [], ""

    def _receive_people(self, people: list[Correspondent]) -> None:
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
                people_map,
                then=self._receive_map,
                within=self.map_area,
            )
            return
        train = self.context.upkeep.train_now
        for area in (self.map_area, *([] if wanted else [self.placeholder])):
            text = tr("They appear once training has seen enough of their mail.")
            area.show_notice("people", tr("No people yet"), text, tr("Train Now"), train)

    def _receive_profile(self, profile: Profile) -> None:
        self.profile.show_profile(profile)
        self.placeholder.show_content()

    def _receive_map(self, points: list[Point]) -> None:
        self.map.show_points(points)
        if points:
            self.map_area.show_content()
        else:
            self.map_area.show_notice("people", tr("Too few people for a map"))

    def _list_people(self) -> None:
        typed = folded(self.filter.text().strip())
        self.list.set_entries(each for each in self._people if typed in folded(f"{each.text} {each.detail}"))
        self.list.select(self._address)


class ProfilePanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.address = ""
        self._avatar = Avatar(44)
        self._avatar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._avatar.setAccessibleName(tr("Initials"))
        self.name, self._address = Line(scale=1.15, bold=True), Line(tone="muted", scale=0.92)
        self.mail = Button(
            "", lambda: context.show_search.emit(term_for("from", self.address)), icon_name="mail"
        )
        self.folders = EntryList(tr("Where their mail goes"), context.show_folder.emit)
        self.words = Flow()
        self.similar = EntryList(tr("Most similar people"), context.show_person.emit)
        self._untrained = label(
            tr("Similar people appear once training has seen more of their mail."), "muted", wrap=True
        )
        self._sections = [
            panel(column(row(label(title, "caption"), margins=(10, 0, 0, 0)), content, spacing=5))
            for title, content in (
                (tr("Where their mail goes"), self.folders),
                (tr("Characteristic words"), row(self.words, margins=(10, 2, 6, 0))),
                (tr("Most similar people"), self.similar),
            )
        ]
        person = row(self._avatar, column(None, self.name, self._address, None, spacing=1), spacing=12)
        top = column(person, self.mail, spacing=12, margins=(10, 0, 10, 0))
        foot = row(self._untrained, margins=(10, 0, 10, 0))
        area = scrolling(column(top, *self._sections, foot, None, spacing=16, margins=(8, 16, 4, 16)))
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(area))

    def show_profile(self, profile: Profile) -> None:
        person = profile.person
        self.address = person.address
        self._avatar.person = Person(person.name, person.address)
        self._avatar.update()
        self.name.setText(person.name or person.address)
        self._address.setText(person.address if person.name else "")
        self.mail.setText(trn("Show Their {n} Message", "Show Their {n} Messages", person.messages))
        self.mail.setVisible(person.messages > 0)
        total = sum(count for _, count in profile.folders)
        self.folders.set_entries(
            Entry(folder.id, folder.name, tail=f"{count:,}", share=count / total)
            for folder, count in profile.folders[:_MOST_FOLDERS]
        )
        search = self._context.show_search.emit
        self.words.set_items(
            chip(word, partial(search, term_for("", word))) for word in profile.words[:_MOST_WORDS]
        )
        self.similar.set_entries(
            Entry(other.address, other.name or other.address, "avatar", percent(cosine))
            for other, cosine in profile.similar
        )
        self.folders.fit_height()
        self.similar.fit_height()
        for section, content in zip(
            self._sections, (profile.folders, profile.words, profile.similar), strict=True
        ):
            section.setVisible(bool(content))
        self._untrained.setVisible(not profile.similar)
