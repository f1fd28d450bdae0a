"""Says what a message is about, follows the user's changes to tags, and keeps stored tags current.

The models are imported only where mail is read, so that listing and editing tags stay quick and light.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mailassist.errors import UserError
from mailassist.mail.message import Message
from mailassist.mail.parsing import parse_message
from mailassist.parallel import batches, map_ahead
from mailassist.progress import Progress, silent
from mailassist.store import tags as stored
from mailassist.store.library import Library
from mailassist.store.mail import original, original_or_empty, require
from mailassist.store.tags import Shown
from mailassist.store.tags import banned as banned_tags
from mailassist.tagging.taxonomy import TagTree

if TYPE_CHECKING:
    from mailassist.tagging.tagger import Reading, TagEdits
    from mailassist.tagging.words import Rarity

MAX_NAME_LENGTH = 60
REVISION = "tag_revision"  # a setting that tells every open reader when to look at the edits again
# A tag on most mail tells nothing apart. A small library cannot show which tags those are.
_MOST, _ENOUGH_TO_TELL = 0.5, 50
# An edit most likely bears on other mail from the same sender, so this many are tagged again.
_REVISITED = 500
# The newest edits teach. Each costs a reading of its message.
_EDITS_PER_TAG, _MAX_EDITS = 40, 1000
# A batch holds the write lock, so it is kept short enough that a filing never notices.
_BATCH_MESSAGES, _BATCH_BYTES = 100, 2_000_000
# Below this many messages, starting processes takes longer than the work.
_WORTH_PROCESSES = 3000

Read = dict[int, tuple["Reading", str]]  # each message's reading and sender


class Tag(NamedTuple):
    name: str
    parents: tuple[str, ...]  # nearest first
    because: tuple[str, ...]  # the message's words that led to it; none if the user added it

    @property
    def path(self) -> str:
        return " › ".join([*reversed(self.parents), self.name])


class TagCount(NamedTuple):
    name: str
    parent: str | None
    messages: int  # with this tag or one below it


# What mail is about


class Topics(NamedTuple):
    message: int
    keywords: list[str]
    tags: list[Tag]


class Describer:
    """Gives keywords and tags, following the user's edits. Make a new one after training."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._tagger = _Tagger(library)

    @cached_property
    def _rarity(self) -> "Rarity":
        from mailassist.store.cache import Cache
        from mailassist.tagging.words import Rarity

        saved = Cache(self._library).load("rarity")
        return Rarity.from_arrays(saved) if saved else Rarity()

    def keywords(self, message: Message) -> list[str]:
        from mailassist.tagging.keywords import keywords

        return keywords(message.subject, message.body, self._rarity)

    def tags(self, message_id: int, message: Message) -> list[Tag]:
        """Gives a message's tags, best first, whether or not `update_tags` has reached it. Writes nothing."""
        return self._tags({message_id: message})[0]

    def describe(self, ids: Iterable[int], *, with_tags: bool = True) -> Iterator[tuple[Message, Topics]]:
        """Yields each message with its keywords and all its tags. Many at once are faster."""
        raws = ((each, original_or_empty(self._library, each)) for each in ids)
        for batch in batches(raws, _BATCH_MESSAGES, _BATCH_BYTES, lambda one: len(one[1])):
            messages = {each: parse_message(raw) for each, raw in batch}
            found = self._tags(messages) if with_tags else [[] for _ in messages]
            for (each, message), tags in zip(messages.items(), found, strict=True):
                yield message, Topics(each, self.keywords(message), tags)

    def _tags(self, messages: Mapping[int, Message]) -> list[list[Tag]]:
        library, tagger, banned = self._library, self._tagger, banned_tags(self._library)
        tagger.catch_up()
        untagged = {
            each: message for each, message in messages.items() if not stored.is_tagged(library, each)
        }
        read = _read(untagged) if untagged else {}
        found = (
            _edited(tagger.tags(*read[each]), stored.edits(library, each))
            if each in read
            else stored.shown(library, each)
            for each in messages
        )
        return [
            [
                Tag(name, tuple(each for each in tagger.tree.parents(name) if each not in banned), tuple(why))
                for name, why in tags.items()
                if name not in banned
            ]
            for tags in found
        ]

    def topics(self, message_id: int) -> Topics:
        """Gives what the reading pane shows under a message."""
        message = parse_message(original(self._library, message_id))
        return Topics(message_id, self.keywords(message), self.telling_tags(message_id, message))

    def telling_tags(self, message_id: int, message: Message) -> list[Tag]:
        """Gives the tags that set a message apart: no parent of another, and none that most mail has.

        A tag that the user added is always among them.
        """
        tags, common = self.tags(message_id, message), common_tags(self._library)
        implied = common.union(*(tag.parents for tag in tags))
        return [
            tag._replace(parents=tuple(each for each in tag.parents if each not in common))
            for tag in tags
            if tag.name not in implied or not tag.because
        ]


def common_tags(library: Library) -> set[str]:
    """Finds the built-in tags that are on most of this user's mail."""
    tagged = stored.tagged_count(library)
    if tagged < _ENOUGH_TO_TELL:
        return set()
    built_in = _tree(library).names.values()
    return {tag for tag, size in stored.sizes(library).items() if size > _MOST * tagged and tag in built_in}


def tag_counts(library: Library, telling: bool = False) -> list[TagCount]:
    """Lists the tags in use, largest first, with every parent named. `telling` leaves out `common_tags`."""
    tree, hidden = _tree(library), {*banned_tags(library), *(common_tags(library) if telling else ())}
    sizes = {name: size for name, size in stored.sizes(library).items() if name not in hidden}
    counts = [
        TagCount(name, next((parent for parent in tree.parents(name) if parent in sizes), None), size)
        for name, size in sizes.items()
    ]
    return sorted(counts, key=lambda count: (-count.messages, count.name))


def tagged_ids(library: Library, name: str) -> list[int]:
    """Lists the messages with this tag or one below it, newest first."""
    tag = _known_name(library, name)
    return [] if tag is None or tag in banned_tags(library) else stored.ids_with(library, tag)


# Keeping stored tags current


def update_tags(library: Library, progress: Progress = silent, again: bool = False) -> int:
    """Tags the waiting mail, newest first, and returns how much. `again` includes mail tagged before."""
    if again:
        with library.transaction():
            stored.mark_all_untagged(library)
    waiting = stored.untagged_ids(library)
    if not waiting:
        return 0
    progress("Tagging", 0, len(waiting))
    tagger, done = _Tagger(library), 0
    parts = batches(
        stored.originals(library, waiting), _BATCH_MESSAGES, _BATCH_BYTES, lambda one: len(one[1])
    )
    tasks = ((None, part, sum(len(raw) for _, raw in part)) for part in parts)
    readings = map_ahead(_read_originals, tasks, len(waiting) >= _WORTH_PROCESSES, library.is_shared)
    with library.bulk_writes(), closing(readings) as results:
        for _, read in results:
            tagger.catch_up()
            tagger.edits()  # Reading them may take a while, so it comes before the lock.
            with library.transaction():
                tagger.catch_up()
                for message, (reading, sender) in read.items():
                    _save(library, tagger.tree, message, tagger.tags(reading, sender))
                stored.mark_tagged(library, read)
            done += len(read)
            progress("Tagging", done, len(waiting))
    return done


class _Tagger:
    """Turns a reading into tags as this user names and corrects them."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._revision = None
        self._edited: Read = {}
        self.catch_up()

    def catch_up(self) -> None:
        """Notices the edits and renames made in any process."""
        revision = self._library.setting(REVISION, 0)
        if revision != self._revision:
            self._revision = revision
            self.tree = _tree(self._library)
            self._edits: TagEdits | None = None

    def tags(self, reading: "Reading", sender: str) -> Shown:
        return self.edits().applied(self.tree.renamed(reading.tags), reading, sender)

    def edits(self) -> "TagEdits":
        from mailassist.tagging.tagger import TagEdit, TagEdits

        if self._edits is None:
            latest = stored.latest_edits(self._library, _EDITS_PER_TAG, _MAX_EDITS)
            unread = {message for message, _, _ in latest} - self._edited.keys()
            for each in stored.originals(self._library, unread):
                self._edited |= _read_originals([each])
            known = [(tag, wanted, *self._edited[one]) for one, tag, wanted in latest if one in self._edited]
            self._edits = TagEdits(
                [TagEdit(tag, wanted, sender, reading.likeness) for tag, wanted, reading, sender in known]
            )
        return self._edits


def _read_originals(originals: list[tuple[int, bytes]]) -> Read:
    return _read({message: parse_message(raw) for message, raw in originals})


def _read(messages: Mapping[int, Message]) -> Read:
    from mailassist.tagging.tagger import read_messages

    readings = read_messages((each.subject, each.body) for each in messages.values())
    return {
        message: (reading, each.sender.address)
        for (message, each), reading in zip(messages.items(), readings, strict=True)
    }


def _save(library: Library, tree: TagTree, message: int, tags: Shown) -> None:
    """Stores the tags with the user's edits applied, and files the message under their parents too."""
    edits = stored.edits(library, message)
    tags = _edited(tags, edits)
    parents = {parent for tag in tags for parent in tree.parents(tag)}
    stored.save(library, message, tags, parents.difference(tags, edits))


def _edited(tags: Shown, edits: Mapping[str, bool]) -> Shown:
    """Applies a message's edits, putting the user's own tags first."""
    added: Shown = {tag: () for tag, wanted in edits.items() if wanted}
    return {**added, **{tag: because for tag, because in tags.items() if tag not in edits}}


# The user's changes


def add_tag(library: Library, message_ids: Iterable[int], name: str) -> None:
    """Gives messages a tag of any name. Adding a banned tag lifts the ban."""
    with library.transaction():
        tag = _known_name(library, name) or _new_name(name)
        stored.set_banned(library, tag, False)
        _edit(library, message_ids, tag, wanted=True)


def remove_tag(library: Library, message_ids: Iterable[int], name: str) -> None:
    with library.transaction():
        _edit(library, message_ids, _existing(library, name), wanted=False)


def rename_tag(library: Library, old: str, new: str) -> None:
    """Renames a tag, or merges it into the tag that has the new name."""
    with library.transaction():
        old, other = _existing(library, old), _known_name(library, new)
        new = _new_name(new) if other in (None, old) else str(other)
        if new == old:
            return
        if new in banned_tags(library):
            raise UserError(f"The tag {new} is banned. Lift the ban first, or choose another name.")
        before = _tree(library)
        if new in before.names.values() or new in stored.sizes(library):
            _merge(library, old, new, before.built_in(old))
        else:
            stored.relabel(library, old, new)
            stored.rename(library, old, new, before.built_in(old))
        _announce(library)


def ban_tag(library: Library, name: str, banned: bool = True) -> None:
    """Hides a tag everywhere. Its children stay, and lifting the ban brings it all back."""
    with library.transaction():
        stored.set_banned(library, _existing(library, name), banned)


def _edit(library: Library, message_ids: Iterable[int], tag: str, wanted: bool) -> None:
    messages, tree = [summary.id for summary in require(library, message_ids)], _tree(library)
    for message in messages:
        stored.record_edit(library, message, tag, wanted)
        _save(library, tree, message, stored.shown(library, message))
    stored.mark_senders_untagged(library, messages, _REVISITED)
    _announce(library)


def _merge(library: Library, old: str, new: str, built_in: Iterable[str]) -> None:
    """Merges two tags. Their parents may change, so each message is saved again."""
    stored.set_banned(library, old, False)  # or the merge would hide the other tag too
    stored.rename(library, old, new, built_in)
    tree = _tree(library)
    for message in {*stored.ids_with(library, old), *stored.ids_with(library, new)}:
        tags = {new if tag == old else tag: why for tag, why in stored.shown(library, message).items()}
        _save(library, tree, message, tags)


def _announce(library: Library) -> None:
    library.set_setting(REVISION, library.setting(REVISION, 0) + 1)


# Names


def _tree(library: Library) -> TagTree:
    return TagTree(stored.renames(library))


def _known_name(library: Library, name: str) -> str | None:
    """Finds the tag's own spelling, whatever the case and spacing of `name`."""
    known = (*stored.sizes(library), *banned_tags(library), *_tree(library).names.values())
    wanted = _tidy(name).casefold()
    return next((tag for tag in known if tag.casefold() == wanted), None)


def _existing(library: Library, name: str) -> str:
    tag = _known_name(library, name)
    if tag is None:
        raise UserError(
            f"There is no tag {name[:MAX_NAME_LENGTH]!r}.", command="`mailassist tags` lists them."
        )
    return tag


def _new_name(name: str) -> str:
    name = _tidy(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"A tag's name takes 1 to {MAX_NAME_LENGTH} characters. Choose another.")
    if any(character == '"' or unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UserError("A tag's name cannot hold double quotes or control characters. Choose another.")
    return name


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
