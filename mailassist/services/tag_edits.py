"""The user's changes to tags: add, remove, rename and ban."""

import unicodedata
from collections.abc import Iterable, Mapping

from mailassist.errors import UserError
from mailassist.store import tags as stored
from mailassist.store.library import Library
from mailassist.store.messages import require
from mailassist.store.tags import Shown
from mailassist.tagging.tree import Tree

MAX_NAME_LENGTH = 60
REVISION = "tag_revision"  # a setting that tells every open reader when to look at the edits again
# An edit most likely bears on other mail from the same sender, so this many are tagged again.
_REVISITED = 500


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
        raise UserError(f"There is no tag {name[:MAX_NAME_LENGTH]!r}. `mailassist tags` lists them.")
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
