"""One correspondent: where their mail goes, their words, and who is like them."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mailassist.gui.context import Context
from mailassist.gui.look.flow import Flow, chip
from mailassist.gui.look.rows import Entry, EntryList
from mailassist.gui.look.widgets import Button, Line, column, label, panel, row, scrolling
from mailassist.gui.reading.header import Avatar
from mailassist.gui.text import percent, tr, trn
from mailassist.mail.message import Person
from mailassist.services.search import term_for

if TYPE_CHECKING:
    from mailassist.services.people import Profile

_MOST_FOLDERS, _MOST_WORDS = 5, 12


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

    def show_profile(self, profile: "Profile") -> None:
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
