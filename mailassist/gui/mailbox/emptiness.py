"""Why a list is empty, in words."""

from mailassist.gui.mailbox.lister import Lister
from mailassist.gui.session import Session
from mailassist.gui.text import tr
from mailassist.gui.upkeep import LIBRARY_LANE
from mailassist.records import Role
from mailassist.services.library import has_untagged


def search_help() -> str:
    return tr(
        'Narrow a search with "a phrase", -word, from:name, subject:word, folder:name, tag:name, '
        "has:attachment, after:2026-03-15, before:2026 or date:2026-03."
    )


def why_empty(session: Session, lister: Lister) -> tuple[str, str, str]:
    """An icon, a title and a text."""
    listing = lister.listing
    folder = session.folders.get(listing.folder or 0)
    if not lister.complete:
        return "search", tr("Looking…"), ""
    if lister.refusal:
        return "search", tr("Nothing to show"), lister.refusal
    if "tag:" in listing.query and has_untagged(session.library):
        return "tag", tr("No message matches yet"), tr("Some mail is still waiting to be tagged.")
    if listing.query:
        return "search", tr("No message matches"), search_help()
    if listing.similar_to is not None:
        return "similar", tr("Nothing is like this message"), ""
    if session.jobs.in_lane(LIBRARY_LANE):
        return "import", tr("Reading your mail…"), ""
    if folder is None:
        return "folder", tr("No mail yet"), ""
    if folder.role is Role.INBOX:
        return "check", tr("All filed"), tr("There is nothing left in this inbox.")
    return "folder", tr("This folder is empty"), tr("Drag messages onto it, or press M on a message.")
