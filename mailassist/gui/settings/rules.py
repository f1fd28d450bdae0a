"""Pinned senders and banned tags."""

from functools import partial

from mailassist.gui.dialogs.asking import ask_text
from mailassist.gui.dialogs.folder_picker import FolderPicker
from mailassist.gui.look.rows import Entry
from mailassist.gui.look.widgets import Button
from mailassist.gui.session import Session
from mailassist.gui.settings.listing import ListPage
from mailassist.gui.tag_edits import allow_tag, ban_tag
from mailassist.gui.text import tr
from mailassist.services.folders import pin_sender, unpin_sender
from mailassist.services.library import banned


class PinsPage(ListPage):
    def __init__(self, session: Session) -> None:
        explanation = tr(
            "A pinned sender’s folder is always the first suggestion. Shift+P pins from a message."
        )
        super().__init__(tr("Pinned senders"), explanation, "pin", tr("No sender is pinned"))
        self._session = session
        self.buttons.insertWidget(0, Button(tr("Pin a Sender…"), self._ask_sender))
        self.unpin = self.add_row_button(tr("Unpin"), self._unpin)
        session.rules_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        pins = self._session.pins.items()
        self.show_entries(Entry(key, key[1], "pin", self._session.path(folder)) for key, folder in pins)

    def _unpin(self, key: tuple[int, str]) -> None:
        self._session.write(unpin_sender, key[1], self._session.folders[self._session.pins[key]])

    def _ask_sender(self) -> None:
        ask_text(
            self,
            tr("Pin a sender"),
            tr("The whole address, like ada@example.org."),
            tr("Next"),
            self._ask_folder,
        )

    def _ask_folder(self, sender: str) -> None:
        def pin(folder: int) -> None:
            self._session.write(pin_sender, sender, self._session.folders[folder])

        title = tr("Always suggest for {sender}", sender=sender)
        FolderPicker(self, self._session, title, pin, only_pinnable=True).open()


class TagsPage(ListPage):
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
