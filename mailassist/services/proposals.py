"""Proposes folders for mail that has none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from mailassist.foldering.meaning import Meaning
from mailassist.mail.message import Message
from mailassist.mail.parsing import parse_message
from mailassist.mail.roles import role_of
from mailassist.progress import Progress, silent
from mailassist.records import Batch, Chooser
from mailassist.services.filing import file_messages
from mailassist.services.folders import create_folder
from mailassist.services.tags import Describer, Tag
from mailassist.services.training import load_embeddings
from mailassist.store.folders import folder_by_id
from mailassist.store.lessons import lessons
from mailassist.store.library import Library
from mailassist.store.mail import ids_in_folder, original

Item = TypeVar("Item")

LEAST_MESSAGES = 20
_LEAST_IN_FOLDER = 4
_SAMPLE, _PAGE, _READ_FOR_NAME = 4000, 1000, 30


class Proposal(NamedTuple):
    name: str
    keywords: list[str]
    messages: list[int]  # newest first


def propose(library: Library, folder: int, progress: Progress = silent) -> list[Proposal]:
    """For the mail in one folder, largest first. Mail that fits nowhere is left out. Changes nothing."""
    groups = sorted(_groups(library, ids_in_folder(library, folder), progress), key=len, reverse=True)
    describer, taken, proposals = Describer(library), set[str](), []
    for done, ids in enumerate(groups):
        progress("Naming folders", done, len(groups))
        read = {each: parse_message(original(library, each)) for each in _spread(ids, _READ_FOR_NAME)}
        keywords = [describer.keywords(message) for message in read.values()]
        tags = [describer.tags(each, message) for each, message in read.items()]
        names = [*_names(list(read.values()), tags, keywords), f"Group {done + 1}"]
        name = next(
            name
            for name in map(_as_name, names)
            if name and name.casefold() not in taken and not role_of(name)
        )
        taken.add(name.casefold())
        proposals.append(Proposal(name, _commonest(keywords, least=0)[:5], ids))
    return proposals


def accept(library: Library, folder: int, proposals: Sequence[Proposal]) -> Batch | None:
    """Creates the folders and files their mail, as one step of undo. Mail filed in the meantime stays."""
    with library.transaction():
        account, unsorted = folder_by_id(library, folder).account, set(ids_in_folder(library, folder))
        targets = [create_folder(library, account, proposal.name).id for proposal in proposals]
        filings = [
            (message, target)
            for proposal, target in zip(proposals, targets, strict=True)
            for message in proposal.messages
            if message in unsorted
        ]
        return file_messages(library, filings, source=folder, chooser=Chooser.GROUP)


def _groups(library: Library, ids: list[int], progress: Progress) -> list[list[int]]:
    if len(ids) < LEAST_MESSAGES:
        return []
    progress("Finding groups", 0, 0)
    from mailassist.foldering.clustering import NO_GROUP, Groups

    sample = [lesson.digest for lesson in lessons(library, _spread(ids, _SAMPLE))]
    groups, members = Groups(sample, Meaning(load_embeddings(library))), defaultdict(list)
    for start in range(0, len(ids), _PAGE):
        progress("Sorting mail into groups", start, len(ids))
        page = list(lessons(library, ids[start : start + _PAGE]))
        for lesson, group in zip(page, groups.assign([each.digest for each in page]).tolist(), strict=True):
            members[group].append(lesson.message)
    return [each for group, each in members.items() if group != NO_GROUP and len(each) >= _LEAST_IN_FOLDER]


def _names(messages: list[Message], tags: list[list[Tag]], keywords: list[list[str]]) -> Iterator[str]:
    """Best first: the most particular thing that much of the mail has in common."""
    specific = [[tag.name for tag in each[:2]] for each in tags]
    general = [[name for tag in each for name in (tag.name, *tag.parents)] for each in tags]
    yield from _commonest([[message.list_id.partition(".")[0]] for message in messages], least=0.6)
    yield from _commonest(keywords, least=0.35)
    yield from _commonest(specific, least=0.35)
    yield from _commonest([[message.sender.name] for message in messages], least=0.5)
    yield from _commonest(keywords, least=0.2)
    yield from _commonest(specific, least=0.2)
    yield from _commonest(general, least=0.1)


def _commonest(lists: list[list[str]], least: float) -> list[str]:
    """What is in over that share of the lists, in its commonest spelling."""
    counts = Counter(word for words in lists for word in dict.fromkeys(map(str.casefold, words)) if word)
    spellings = Counter(word for words in lists for word in words)
    written = {word.casefold(): word for word, _ in reversed(spellings.most_common())}
    return [written[word] for word, count in counts.most_common() if count > least * len(lists)]


def _as_name(text: str) -> str:
    name = " ".join("".join(c if c.isprintable() and c != "/" else " " for c in text).split())[:60].strip()
    return name[:1].upper() + name[1:]


def _spread(items: list[Item], count: int) -> list[Item]:
    return items if len(items) <= count else [items[len(items) * each // count] for each in range(count)]
