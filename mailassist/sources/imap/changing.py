"""The only commands that change anything on a server. None of them can touch a UID it was not given."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from mailassist.sources.imap.server import Refused
from mailassist.sources.imap.session import Session, in_commands


def create(session: Session, name: str) -> None:
    with session.talking() as client:
        client.create_folder(name)
    # Many mail clients show only the folders subscribed to.
    with suppress(Refused), session.talking() as client:
        client.subscribe_folder(name)


def transfer(
    session: Session, uids: Sequence[int], target: str, validity: int, *, move: bool
) -> dict[int, int]:
    """Moves or copies out of the open mailbox. Returns each new UID by its old one, where the server says."""
    new_uids: dict[int, int] = {}
    for some in in_commands(uids):
        with session.talking() as client:
            client._imap.untagged_responses.pop("COPYUID", None)
            (client.move if move else client.copy)(some, target)
            answers = client._imap.untagged_responses.pop("COPYUID", [])
        for answer in answers if session.offers("UIDPLUS") else []:
            with suppress(ValueError):  # the caller looks for whatever is not reported
                reported_validity, old, new = answer.split()
                if int(reported_validity) == validity:
                    new_uids |= dict(zip(_expand(old), _expand(new), strict=True))
    return new_uids


def flag_deleted(session: Session, uids: Sequence[int]) -> None:
    for some in in_commands(uids):
        with session.talking() as client:
            client.delete_messages(some, silent=True)


def unflag_deleted(session: Session, uids: Sequence[int]) -> None:
    for some in in_commands(uids):
        with session.talking() as client:
            client.remove_flags(some, [b"\\Deleted"], silent=True)


def expunge(session: Session, uids: Sequence[int]) -> None:
    """Without UIDPLUS they stay, flagged: a plain EXPUNGE would also destroy what other clients flagged."""
    for some in in_commands(uids) if session.offers("UIDPLUS") else []:
        with session.talking() as client:
            client.uid_expunge(some)


def _expand(uid_set: bytes) -> Iterator[int]:
    for run in uid_set.split(b","):
        ends = [int(end) for end in run.split(b":")]
        yield from range(min(ends), max(ends) + 1)
