"""Finds folders that duplicate each other or are empty. It only offers them, and changes none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import combinations, islice, takewhile
from typing import NamedTuple

from mailassist.progress import Progress, silent
from mailassist.records import Folder, Role
from mailassist.services.folders import limits_of, suggestible
from mailassist.store.folders import all_folders, pins, senders_by_folder
from mailassist.store.library import Library
from mailassist.store.search import folded

_LEFT_ALONE = "tidy.left_alone"
_SEPARATORS = re.compile(r"[\s_./-]+")
_NUMBER = re.compile(r"\d+")
_PLURAL = re.compile(r"(?<=\w{3})(?:(?<=[sxz])es?|(?<=[cs]h)es?|(?<!s)s)$")
# Short words are often one letter from another word. The second length needs no shared sender.
_SHORTEST_MISTYPED, _SHORTEST_PLAINLY_MISTYPED = 5, 7
_MOST_OFFERED = 200  # Of each kind. The rest follow as these are dealt with.
_FEWEST_MESSAGES = 3
_SMALLER_SHARE, _LARGER_SHARE = 0.8, 0.5  # Of each folder's mail, from senders that only the two have.
_ONLY_THESE_TWO = 0.9  # Of a sender's filed mail.

Pair = tuple[Folder, Folder]


class Likeness(StrEnum):
    NAME = "name"  # The names differ only by case, accents, plural or separators.
    TYPO = "typo"
    SENDERS = "senders"


class Duplicate(NamedTuple):
    folder: Folder  # It is the smaller, and so the one to merge away.
    into: Folder
    likeness: Likeness


class Clutter(NamedTuple):
    duplicates: list[Duplicate]
    empty: list[Folder]


def clutter(library: Library, progress: Progress = silent) -> Clutter:
    """Leaves out excluded folders, what an account does not allow, and what the user has left alone."""
    left_alone = set(map(tuple, library.setting(_LEFT_ALONE, [])))
    accounts = defaultdict(list)
    for folder in all_folders(library):
        accounts[folder.account].append(folder)
    duplicates = []
    for done, folders in enumerate(accounts.values()):
        progress("Comparing folders", done, len(accounts))
        duplicates += _duplicates(library, folders)
    pinned = set(pins(library).values())
    empty = [each for folders in accounts.values() for each in _empty(folders) if each.id not in pinned]
    pairs = islice(
        (each for each in duplicates if _ids([each.folder, each.into]) not in left_alone), _MOST_OFFERED
    )
    singles = islice((each for each in empty if _ids([each]) not in left_alone), _MOST_OFFERED)
    return Clutter(
        [each for each in pairs if not limits_of(library, each.folder).merge],
        [each for each in singles if not limits_of(library, each).delete],
    )


def leave_alone(library: Library, folders: Iterable[Folder], wanted: bool = True) -> None:
    """Remembers, or forgets, that two folders are meant to be apart or that one is meant to be empty."""
    with library.transaction():
        ids = list(_ids(folders))
        others = [each for each in library.setting(_LEFT_ALONE, []) if each != ids]
        library.set_setting(_LEFT_ALONE, others + [ids] * wanted)


def is_typo(one: str, other: str) -> bool:
    """Tells whether one letter, never a digit, was added, dropped, changed or swapped with the next."""
    one, other = _differences(one, other)
    is_slip = max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])
    return is_slip and (one + other).isalpha()


def _differences(one: str, other: str) -> tuple[str, str]:
    """Gives what is left of each without the start and the end that they share."""
    for _ in range(2):
        shared = len(list(takewhile(bool, map(str.__eq__, one, other))))
        one, other = one[shared:][::-1], other[shared:][::-1]
    return one, other


def _ids(folders: Iterable[Folder]) -> tuple[int, ...]:
    return tuple(sorted(folder.id for folder in folders))


def _empty(folders: list[Folder]) -> list[Folder]:
    paths = (folder.path for folder in folders)
    parents = {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}
    return [folder for folder in suggestible(folders) if not folder.size and folder.path not in parents]


def _duplicates(library: Library, folders: list[Folder]) -> list[Duplicate]:
    senders: dict[int, Counter[str]] = defaultdict(Counter)
    for folder, sender, count in senders_by_folder(library, folders[0].account):
        senders[folder][sender] = count
    filled = [folder for folder in suggestible(folders) if folder.size]
    # A folder inside Archive is meant to hold the older mail of another.
    archives = [folder for folder in folders if folder.role is Role.ARCHIVE]
    current = [each for each in filled if not any(each.is_within(archive.path) for archive in archives)]
    found: dict[tuple[int, ...], Duplicate] = {}
    for likeness, pairs in (
        (Likeness.NAME, _named_alike(filled)),
        (Likeness.TYPO, _mistyped(filled, senders)),
        (Likeness.SENDERS, _sharing_senders(current, senders)),
    ):
        for pair in pairs:
            smaller, larger = sorted(pair, key=lambda folder: (folder.size, -folder.id))
            # Numbers tell years, versions and clients apart on purpose.
            has_same_numbers = _NUMBER.findall(smaller.path) == _NUMBER.findall(larger.path)
            if has_same_numbers and smaller.is_label == larger.is_label:
                found.setdefault(_ids(pair), Duplicate(smaller, larger, likeness))
    return list(found.values())


def _words(folder: Folder) -> list[str]:
    return [word for word in _SEPARATORS.split(folded(folder.path)) if word]


def _named_alike(folders: list[Folder]) -> Iterator[Pair]:
    alike = defaultdict(list)
    for folder in folders:
        singulars = (_PLURAL.sub("", re.sub(r"(?<=\w{3})ies?$", "y", word)) for word in _words(folder))
        alike["".join(singulars) or folder.path].append(folder)
    for group in alike.values():
        largest = max(group, key=lambda folder: folder.size)
        yield from ((folder, largest) for folder in group if folder != largest)


def _mistyped(folders: list[Folder], senders: dict[int, Counter[str]]) -> Iterator[Pair]:
    # Two words that are a typo apart are equal once at most one letter is dropped from each.
    near = defaultdict(list)
    for folder in folders:
        parent, name = folder.path.removesuffix(folder.name), folded(folder.name)
        for shortened in {name[:place] + name[place + 1 :] for place in range(len(name) + 1)}:
            near[parent, shortened].append(folder)
    for one, other in (pair for group in near.values() for pair in combinations(group, 2)):
        changed = [(a, b) for a, b in zip(_words(one), _words(other), strict=False) if a != b]
        if len(changed) != 1 or max(map(len, changed[0])) < _SHORTEST_MISTYPED or not is_typo(*changed[0]):
            continue
        # Ireland and Iceland, or Martin and Martina, are only the same if their mail says so.
        shorter, longer = sorted(changed[0], key=len)
        is_swap = sorted(shorter) == sorted(longer)
        is_inside = len(shorter) < len(longer) and shorter not in (longer[1:], longer[:-1])
        is_plain = (is_swap or is_inside) and len(longer) >= _SHORTEST_PLAINLY_MISTYPED
        if is_plain or senders[one.id].keys() & senders[other.id].keys():
            yield one, other


def _sharing_senders(folders: list[Folder], senders: dict[int, Counter[str]]) -> Iterator[Pair]:
    """Colleagues write about everything, so only senders whose mail is in just two folders count."""
    places: dict[str, Counter[Folder]] = defaultdict(Counter)
    for folder in folders:
        for sender, count in senders[folder.id].items():
            places[sender][folder] = count
    shared: dict[frozenset[Folder], Counter[Folder]] = defaultdict(Counter)
    for counts in places.values():
        fullest = dict(counts.most_common(2))
        if len(fullest) == 2 and sum(fullest.values()) >= _ONLY_THESE_TWO * counts.total():
            shared[frozenset(fullest)].update(fullest)
    for counts in shared.values():
        smaller, larger = sorted(counts, key=lambda folder: folder.size)
        if (
            counts[smaller] >= max(_FEWEST_MESSAGES, _SMALLER_SHARE * smaller.size)
            and counts[larger] >= _LARGER_SHARE * larger.size
            and not (smaller.is_within(larger.path) or larger.is_within(smaller.path))
        ):
            yield smaller, larger
