"""Finds the rest of a message's thread."""

import re
from collections import defaultdict
from collections.abc import Iterator

from mailassist.mail.headers import REPLY_PREFIX
from mailassist.store.library import Library
from mailassist.store.mail import Link, links_near

_NEAREST = 20_000
_REPLY_MARKS = re.compile(rf"(?:\s*+{REPLY_PREFIX})*+", re.IGNORECASE)


def thread_in_folder(library: Library, message: int, folder: int) -> list[int]:
    """The message, and those in the folder that belong to the same conversation."""
    links = {link.id: link for link in links_near(library, message, folder, _NEAREST)}
    sharing = defaultdict(list)
    for link in links.values():
        for key in _keys(link):
            sharing[key].append(link)
    found, waiting = {message}, [links[message]] if message in links else []
    while waiting:
        link = waiting.pop()
        for kind, value in _keys(link):
            for other in sharing[kind, value]:
                if other.id not in found and (kind == "id" or _continues(link, other)):
                    found.add(other.id)
                    waiting.append(other)
    return sorted(found)


def _keys(link: Link) -> Iterator[tuple[str, str]]:
    yield from (("id", each) for each in (link.message_id, *link.references.split()) if each)
    if topic := " ".join(_REPLY_MARKS.sub("", link.subject, count=1).casefold().split()):
        yield "subject", topic


def _continues(one: Link, other: Link) -> bool:
    """A shared subject counts only for a reply that lost its references, among the same people."""
    if not any(_is_bare_reply(link) for link in (one, other)):
        return False
    return (
        one.sender == other.sender
        or one.sender in other.recipients.split()
        or other.sender in one.recipients.split()
    )


def _is_bare_reply(link: Link) -> bool:
    marks = _REPLY_MARKS.match(link.subject)
    return not link.references and bool(marks and marks[0])
