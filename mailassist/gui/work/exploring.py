"""Tasks behind similar messages, people, insights and proposals."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from mailassist.gui.work.calls import WorkersLibrary
from mailassist.progress import Progress
from mailassist.records import Batch
from mailassist.services.library import Library

if TYPE_CHECKING:
    from mailassist.services.insights import Insights
    from mailassist.services.people import Correspondent, Point, Profile
    from mailassist.services.proposals import Proposal

_PEOPLE_LISTED = 2000


def similar(library: Library, message: int) -> np.ndarray:
    from mailassist.services.similar import similar_messages

    return np.array(similar_messages(library, message), np.int64)


def correspondents(library: WorkersLibrary) -> list["Correspondent"]:
    from mailassist.services.people import People

    return _plain(library.kept(People).correspondents(_PEOPLE_LISTED))


def profile(library: WorkersLibrary, address: str) -> "Profile":
    from mailassist.services.people import People

    return _plain(library.kept(People).profile(address))


def people_map(library: Library, progress: Progress) -> list["Point"]:
    from mailassist.services.people import People

    return _plain(People(library).map())


def insights(library: Library, account: int, progress: Progress) -> "Insights":
    from mailassist.services import insights

    return _plain(insights.insights(library, account, progress))


def propose(library: Library, folder: int, progress: Progress) -> list["Proposal"]:
    from mailassist.services import proposals as proposing

    return _plain(proposing.propose(library, folder, progress))


def accept_proposals(library: Library, folder: int, proposals: list["Proposal"]) -> Batch | None:
    from mailassist.services import proposals as proposing

    return proposing.accept(library, folder, proposals)


def _plain(value: Any) -> Any:
    """The same fields without the services' classes, whose unpickling would import the models."""
    if hasattr(value, "_fields") and type(value).__module__.startswith("mailassist.services"):
        return SimpleNamespace(**{name: _plain(field) for name, field in value._asdict().items()})
    return type(value)(map(_plain, value)) if type(value) in (list, tuple) else value
