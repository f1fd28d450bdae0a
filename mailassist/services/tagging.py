"""Says what a message is about. Everything about keywords and tags is reached from here."""

from typing import NamedTuple

from mailassist.mail.message import Message
from mailassist.services.tag_edits import add_tag, ban_tag, edited, known_name, remove_tag, rename_tag
from mailassist.services.tag_habits import Habits
from mailassist.services.tag_updates import update_tags
from mailassist.store import tags as stored
from mailassist.store.cache import Cache
from mailassist.store.library import Library
from mailassist.store.tags import banned as banned_tags
from mailassist.tagging.keywords import keywords
from mailassist.tagging.rarity import Rarity
from mailassist.tagging.tagger import read_messages
from mailassist.tagging.tree import Tree

__all__ = [
    "Describer",
    "Tag",
    "TagCount",
    "add_tag",
    "ban_tag",
    "banned_tags",
    "remove_tag",
    "rename_tag",
    "tag_counts",
    "tagged_ids",
    "update_tags",
]


class Tag(NamedTuple):
    name: str
    parents: tuple[str, ...]  # nearest first
    because: tuple[str, ...]  # the message's words that led to it; none if the user added it


class TagCount(NamedTuple):
    name: str
    parent: str | None
    messages: int  # with this tag or one below it


class Describer:
    """Follows the user's edits by itself. Make a new one after training, for better keywords."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._habits = Habits(library)
        saved = Cache(library).load("rarity")
        self._rarity = Rarity.from_arrays(saved) if saved else Rarity()

    def keywords(self, message: Message) -> list[str]:
        return keywords(message.subject, message.body, self._rarity)

    def tags(self, message_id: int, message: Message) -> list[Tag]:
        """Best first. Works for a message that `update_tags` has not reached, and writes nothing."""
        library, habits = self._library, self._habits
        habits.catch_up()
        if stored.is_tagged(library, message_id):
            tags = stored.shown(library, message_id)
        else:
            (reading,) = read_messages([(message.subject, message.body)])
            tags = edited(habits.tags(reading, message.sender.address), stored.edits(library, message_id))
        banned = banned_tags(library)
        return [
            Tag(name, tuple(each for each in habits.tree.parents(name) if each not in banned), tuple(because))
            for name, because in tags.items()
            if name not in banned
        ]


def tag_counts(library: Library) -> list[TagCount]:
    """The tags in use, largest first. Every parent named is itself in the list."""
    tree, banned = Tree(stored.renames(library)), banned_tags(library)
    sizes = {name: size for name, size in stored.sizes(library).items() if name not in banned}
    counts = [
        TagCount(name, next((parent for parent in tree.parents(name) if parent in sizes), None), size)
        for name, size in sizes.items()
    ]
    return sorted(counts, key=lambda count: (-count.messages, count.name))


def tagged_ids(library: Library, name: str) -> list[int]:
    """The messages with this tag or one below it, newest first."""
    tag = known_name(library, name)
    return [] if tag is None or tag in banned_tags(library) else stored.ids_with(library, tag)
