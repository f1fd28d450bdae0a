"""Says what a message is about."""

from mailassist.mail.message import Message
from mailassist.store.cache import Cache
from mailassist.store.library import Library
from mailassist.tagging.keywords import keywords
from mailassist.tagging.rarity import Rarity


class Describer:
    def __init__(self, library: Library) -> None:
        saved = Cache(library).load("rarity")
        self._rarity = Rarity.from_arrays(saved) if saved else Rarity()

    def keywords(self, message: Message) -> list[str]:
        return keywords(message.subject, message.body, self._rarity)
