"""The inbox sorted into groups by suggested folder."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from mailassist.records import Suggestion, Summary


@dataclass(eq=False)
class Candidate:
    message: Summary
    choice: Suggestion
    ticked: bool
    waiting: bool = True  # still in the inbox


@dataclass(eq=False)
class Group:
    folder: int
    sure: bool
    members: list[Candidate]

    @property
    def waiting(self) -> list[Candidate]:
        return [member for member in self.members if member.waiting]

    @property
    def ticked(self) -> list[Candidate]:
        return [member for member in self.waiting if member.ticked]


def grouped(candidates: Iterable[Candidate]) -> list[Group]:
    """Surest first, within each group and among them. A folder's doubtful messages form a group apart."""
    members = defaultdict(list)
    for candidate in sorted(candidates, key=lambda candidate: -candidate.choice.confidence):
        members[candidate.choice.folder, candidate.choice.sure].append(candidate)
    return sorted((Group(*key, each) for key, each in members.items()), key=_standing, reverse=True)


def _standing(group: Group) -> tuple[bool, int, int]:
    """Of groups that show the same confidence, the larger comes first."""
    sureness = fmean(each.choice.confidence for each in group.members)
    return group.sure, min(round(sureness * 100), 99), len(group.members)
