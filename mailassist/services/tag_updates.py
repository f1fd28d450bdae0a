"""Tags the messages that have not been tagged yet."""

from mailassist.mail.message import Message
from mailassist.mail.parsing import parse_message
from mailassist.progress import Progress, silent
from mailassist.services.tag_edits import REVISION, save_tags
from mailassist.store import tags as stored
from mailassist.store.library import Library
from mailassist.store.tags import Shown
from mailassist.tagging.passage import read
from mailassist.tagging.rarity import Rarity
from mailassist.tagging.tagger import find_tags
from mailassist.tagging.tree import Tree

_BATCH = 100


class Reader:
    """The tagger, under the user's names."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._revision = -1
        self.catch_up()

    def catch_up(self) -> None:
        revision = self._library.setting(REVISION, 0)
        if revision != self._revision:
            self._revision = revision
            self.tree = Tree(stored.renames(self._library))

    def tags(self, message: Message) -> Shown:
        return self.tree.renamed(find_tags(read(message.subject, message.body, Rarity())))


def update_tags(library: Library, progress: Progress = silent, again: bool = False) -> int:
    """Tags newest first, and returns how many. `again` includes those tagged before."""
    if again:
        with library.transaction():
            stored.mark_all_untagged(library)
    waiting, reader = stored.untagged_ids(library), Reader(library)
    for start in range(0, len(waiting), _BATCH):
        progress("Tagging", start, len(waiting))
        originals = stored.originals(library, waiting[start : start + _BATCH])
        reader.catch_up()
        found = {message: reader.tags(parse_message(raw)) for message, raw in originals.items()}
        with library.transaction():
            for message, tags in found.items():
                save_tags(library, reader.tree, message, tags)
            stored.mark_tagged(library, found)
    return len(waiting)
