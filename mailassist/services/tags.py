"""Says what a message is about, follows the user's changes to tags, and keeps stored tags current."""

import multiprocessing
import os
import unicodedata
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from mailassist.errors import UserError
from mailassist.mail.message import Message
from mailassist.mail.parsing import parse_message
from mailassist.progress import Progress, silent
from mailassist.services.preparing import serve_parent
from mailassist.store import tags as stored
from mailassist.store.cache import Cache
from mailassist.store.library import Library
from mailassist.store.mail import require
from mailassist.store.tags import Shown
from mailassist.store.tags import banned as banned_tags
from mailassist.tagging.keywords import keywords
from mailassist.tagging.lessons import Lesson, Lessons
from mailassist.tagging.rarity import Rarity
from mailassist.tagging.tagger import Found, Reading, read_messages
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

MAX_NAME_LENGTH = 60
REVISION = "tag_revision"  # a setting that tells every open reader when to look at the edits again
# An edit most likely bears on other mail from the same sender, so this many are tagged again.
_REVISITED = 500

# The newest edits teach. Each costs a reading of its message.
_LESSONS_PER_TAG = 40
_MAX_LESSONS = 1000

Read = dict[int, tuple[Reading, str]]  # each message's reading and sender

# A batch holds the write lock, so it is kept short enough that a filing never notices.
_BATCH_MESSAGES = 100
_BATCH_BYTES = 2_000_000
# Below this many messages, starting processes takes longer than the work.
_WORTH_PROCESSES = 3000
_MAX_WORKERS = 6

Batch = list[tuple[int, bytes]]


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


def add_tag(library: Library, message_ids: Iterable[int], name: str) -> None:
    """Any name will do. Adding a banned tag lifts the ban."""
    with library.transaction():
        tag = known_name(library, name) or _new_name(name)
        stored.set_banned(library, tag, False)
        _edit(library, message_ids, tag, wanted=True)


def remove_tag(library: Library, message_ids: Iterable[int], name: str) -> None:
    with library.transaction():
        _edit(library, message_ids, _existing(library, name), wanted=False)


def rename_tag(library: Library, old: str, new: str) -> None:
    """Renaming to another tag's name merges the two."""
    with library.transaction():
        old, other = _existing(library, old), known_name(library, new)
        new = _new_name(new) if other in (None, old) else str(other)
        if new == old:
            return
        if new in stored.banned(library):
            raise UserError(f"The tag {new} is banned. Lift the ban first, or choose another name.")
        before = Tree(stored.renames(library))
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


def known_name(library: Library, name: str) -> str | None:
    """The tag's own spelling, whatever the case and spacing of `name`."""
    built_in = Tree(stored.renames(library)).names.values()
    known = (*built_in, *stored.sizes(library), *stored.banned(library))
    wanted = _tidy(name).casefold()
    return next((tag for tag in known if tag.casefold() == wanted), None)


def edited(tags: Shown, edits: Mapping[str, bool]) -> Shown:
    """The user's own tags come first."""
    added: Shown = {tag: () for tag, wanted in edits.items() if wanted}
    return {**added, **{tag: because for tag, because in tags.items() if tag not in edits}}


def save_tags(library: Library, tree: Tree, message: int, tags: Shown) -> None:
    """Stores the tags with the user's edits applied, and files the message under their parents too."""
    edits = stored.edits(library, message)
    tags = edited(tags, edits)
    parents = {parent for tag in tags for parent in tree.parents(tag)}
    stored.save(library, message, tags, parents.difference(tags, edits))


def _edit(library: Library, message_ids: Iterable[int], tag: str, wanted: bool) -> None:
    messages = [summary.id for summary in require(library, message_ids)]
    tree = Tree(stored.renames(library))
    for message in messages:
        stored.record_edit(library, message, tag, wanted)
        save_tags(library, tree, message, stored.shown(library, message))
    stored.mark_senders_untagged(library, messages, _REVISITED)
    _announce(library)


def _merge(library: Library, old: str, new: str, built_in: Iterable[str]) -> None:
    """The tags' parents may change, so each message is saved again."""
    stored.set_banned(library, old, False)  # or the merge would hide the other tag too
    stored.rename(library, old, new, built_in)
    tree = Tree(stored.renames(library))
    for message in {*stored.ids_with(library, old), *stored.ids_with(library, new)}:
        tags = {new if tag == old else tag: why for tag, why in stored.shown(library, message).items()}
        save_tags(library, tree, message, tags)


def _announce(library: Library) -> None:
    library.set_setting(REVISION, library.setting(REVISION, 0) + 1)


def _existing(library: Library, name: str) -> str:
    tag = known_name(library, name)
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


def update_tags(library: Library, progress: Progress = silent, again: bool = False) -> int:
    """Tags newest first, and returns how many. `again` includes those tagged before."""
    if again:
        with library.transaction():
            stored.mark_all_untagged(library)
    waiting = stored.untagged_ids(library)
    if not waiting:
        return 0
    progress("Tagging", 0, len(waiting))
    habits, done = Habits(library), 0
    batches = _batches(stored.originals(library, waiting))
    with closing(_read_all(batches, len(waiting) >= _WORTH_PROCESSES)) as results:
        for read in results:
            habits.catch_up()
            habits.lessons()  # may take a while, so it comes before the lock
            with library.transaction():
                habits.catch_up()
                for message, (reading, sender) in read.items():
                    save_tags(library, habits.tree, message, habits.tags(reading, sender))
                stored.mark_tagged(library, read)
            done += len(read)
            progress("Tagging", done, len(waiting))
    return done


def _batches(originals: Iterable[tuple[int, bytes]]) -> Iterator[Batch]:
    batch, size = [], 0
    for message, raw in originals:
        batch.append((message, raw))
        size += len(raw)
        if len(batch) == _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read_all(batches: Iterable[Batch], in_processes: bool) -> Generator[Read, None, None]:
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if workers == 1 or not in_processes:
        yield from map(_read, batches)
        return
    ahead: deque[Future[Read]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=serve_parent)
    try:
        for batch in batches:
            if len(batch[-1][1]) > _BATCH_BYTES:  # sending a huge message would copy it several times
                yield _read(batch)
            else:
                ahead.append(pool.submit(_read, batch))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)
    except BrokenProcessPool as error:
        raise UserError("A process tagging the mail was stopped. Try again to go on from here.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _read(batch: Batch) -> Read:
    with threadpool_limits(1):  # the matrices are too small for threads to help
        return read_originals(batch)
