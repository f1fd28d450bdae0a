"""A server's mailboxes: their names, their roles, and what has changed in them."""

import zlib
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from imapclient.response_parser import parse_response

from mailassist.mail.headers import one_line
from mailassist.mail.roles import role_of
from mailassist.records import Role
from mailassist.sources.imap.server import Refused, Unreachable
from mailassist.sources.imap.session import Session, Status
from mailassist.sources.names import INBOX, from_modified_utf7, to_modified_utf7

INBOX_NAME = "INBOX"
_ROLES = {b"\\sent": Role.SENT, b"\\drafts": Role.DRAFTS, b"\\trash": Role.TRASH, b"\\junk": Role.JUNK}
_ROLES[b"\\all"] = Role.ALL
# Starred and Important are views, not places where anyone filed mail.
_PASSED_OVER = {b"\\noselect", b"\\nonexistent", b"\\flagged", b"\\important"}
_STATUS_ITEMS = (b"UIDVALIDITY", b"UIDNEXT", b"MESSAGES", b"HIGHESTMODSEQ")


class Listed(NamedTuple):
    name: str  # as the server spells it
    path: str
    role: Role | None


class Layout(NamedTuple):
    mailboxes: list[Listed]
    prefix: str  # Courier and Cyrus keep every folder below "INBOX."
    delimiter: str

    def name_for(self, path: str) -> str:
        """What to call a new folder on this server."""
        parent, _, leaf = path.rpartition("/")
        if not parent or not self.delimiter:
            return self.prefix + to_modified_utf7(path)
        known = next((each.name for each in self.mailboxes if each.path == parent), None)
        return (known or self.name_for(parent)) + self.delimiter + to_modified_utf7(leaf)


def read_layout(session: Session) -> Layout:
    with session.talking() as client:
        rows = [(flags, _text(mark or b""), _name(name)) for flags, mark, name in client.list_folders()]
        personal = client.namespace().personal if client.has_capability("NAMESPACE") else None
    if not any(name == INBOX_NAME for _, _, name in rows):
        # To believe it would be to take every folder for deleted.
        raise Unreachable(f"{session.credentials.server.host} lists no inbox. Try again later.")
    prefix = _text(personal[0][0]) if personal else ""
    mailboxes = {}
    for flags, delimiter, name in rows:
        flags = {flag.lower() for flag in flags}
        if not flags & _PASSED_OVER:
            path = _path(name.removeprefix(prefix), delimiter)
            special = next((role for flag, role in _ROLES.items() if flag in flags), None)
            mailboxes[name] = Listed(name, path, special or role_of(path))
    return Layout(
        list(mailboxes.values()), prefix, next(mark for _, mark, name in rows if name == INBOX_NAME)
    )


def survey(session: Session, names: Collection[str]) -> dict[str, Status]:
    """Each mailbox's status, in as few round trips as the server allows. Leaves out any that it refuses."""
    session.leave()  # the status of an open mailbox may lag
    found: dict[str, Status] = {}
    if session.offers("CONDSTORE") and session.offers("LIST-STATUS"):
        with suppress(Refused), session.talking() as client:
            imap = client._imap
            imap._simple_command("LIST", '"" "*" RETURN (STATUS (' + b" ".join(_STATUS_ITEMS).decode() + "))")
            imap.untagged_responses.pop("LIST", None)
            answers: Any = parse_response(imap.untagged_responses.pop("STATUS", []))
            for name, items in zip(answers[::2], answers[1::2], strict=False):
                found[_name(name)] = _status(dict(zip(items[::2], items[1::2], strict=False)))
    for name in names:
        with suppress(Refused):
            if name not in found and session.offers("CONDSTORE"):
                with session.talking() as client:
                    found[name] = _status(client.folder_status(name, _STATUS_ITEMS))
            if name not in found or not found[name].modseq:
                found[name] = look(session, name)
    return {name: found[name] for name in names if name in found}


def look(session: Session, name: str) -> Status:
    """Opens it for reading."""
    status = session.open(name)
    if status.modseq:
        return status
    if not status.next_uid:  # optional, and without it one arrival hides one departure
        status = status._replace(next_uid=max(session.search("*") if status.size else [0], default=0) + 1)
    deleted = sorted(session.search_all(status.size, "DELETED"))
    return status._replace(deleted=zlib.crc32(str(deleted).encode()))


def live_uids(session: Session, status: Status, known: set[int], then: Status | None) -> set[int]:
    """The open mailbox's messages, less those flagged for deletion. `known` held them all `then`."""
    if then and 0 < then.modseq <= status.modseq:
        deleted = session.search_all(status.size, "DELETED")
        changed = ("OR", "MODSEQ", then.modseq + 1, "UID", f"{then.next_uid or 1}:*", "UNDELETED")
        live = (known - deleted) | session.search_all(status.size, *changed)
        if len(live) + len(deleted) == status.size:  # so none was expunged
            return live
    return session.search_all(status.size, "UNDELETED")


def _status(items: dict[bytes, int]) -> Status:
    return Status(*(items.get(item, 0) for item in _STATUS_ITEMS))


def _text(value: bytes | str | int) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _name(value: bytes | str | int) -> str:
    name = _text(value)
    return INBOX_NAME if name.upper() == INBOX_NAME else name


def _path(name: str, delimiter: str) -> str:
    name = name.encode("latin-1").decode(errors="replace")
    first, *rest = (
        one_line(from_modified_utf7(part)) for part in (name.split(delimiter) if delimiter else [name])
    )
    return "/".join(filter(None, (INBOX if first.upper() == INBOX_NAME else first, *rest))) or "Unnamed"
