"""Turns the tagger's findings into the user's: under their names, and with what their edits teach."""

from collections.abc import Iterable

from mailassist.mail.parsing import parse_message
from mailassist.services.tag_edits import REVISION
from mailassist.store import tags as stored
from mailassist.store.library import Library
from mailassist.tagging.lessons import Lesson, Lessons
from mailassist.tagging.tagger import Found, Reading, read_messages
from mailassist.tagging.tree import Tree

# The newest edits teach. Each costs a reading of its message.
_LESSONS_PER_TAG = 40
_MAX_LESSONS = 1000

Read = dict[int, tuple[Reading, str]]  # each message's reading and sender


def read_originals(originals: Iterable[tuple[int, bytes]]) -> Read:
    messages = {message: parse_message(raw) for message, raw in originals}
    readings = read_messages((each.subject, each.body) for each in messages.values())
    return {
        message: (reading, each.sender.address)
        for (message, each), reading in zip(messages.items(), readings, strict=True)
    }


class Habits:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._revision = None
        self._edited: Read = {}
        self.catch_up()

    def catch_up(self) -> None:
        """With edits made in any process."""
        revision = self._library.setting(REVISION, 0)
        if revision != self._revision:
            self._revision = revision
            self.tree = Tree(stored.renames(self._library))
            self._lessons: Lessons | None = None

    def tags(self, reading: Reading, sender: str) -> Found:
        return self.lessons().applied(self.tree.renamed(reading.tags), reading, sender)

    def lessons(self) -> Lessons:
        if self._lessons is None:
            edits = stored.latest_edits(self._library, _LESSONS_PER_TAG, _MAX_LESSONS)
            unread = {message for message, _, _ in edits} - self._edited.keys()
            for original in stored.originals(self._library, unread):
                self._edited |= read_originals([original])
            known = [
                (tag, wanted, *self._edited[each]) for each, tag, wanted in edits if each in self._edited
            ]
            self._lessons = Lessons(
                [Lesson(tag, wanted, sender, reading.likeness) for tag, wanted, reading, sender in known]
            )
        return self._lessons
