"""One connection and the commands that read from it. It belongs to one thread."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from imapclient import IMAPClient
from imapclient.exceptions import (
    IMAPClientAbortError,
    IMAPClientError,
    IMAPClientReadOnlyError,
    ProtocolError,
)

from mailassist.progress import Cancelled
from mailassist.sources.imap.answers import flat_items
from mailassist.sources.imap.connecting import connect, hang_up
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.server import Refused, Unreachable, plainly

# Keeps a command under the 8,192 bytes that every server takes.
MAX_UIDS = 500
# Keeps an answer under the million bytes that imaplib takes.
_SEARCH_WINDOW = 80_000


class Status(NamedTuple):
    """Differs whenever a mailbox has gained or lost a message."""

    validity: int
    next_uid: int
    size: int
    modseq: int  # 0 without CONDSTORE
    deleted: int = 0  # stands in for it then: a checksum of the UIDs flagged \Deleted


class Renumbered(Refused):
    """The mailbox's UIDVALIDITY changed, so the UIDs known for it mean nothing."""


class Session:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._client: IMAPClient | None = None
        self._open: tuple[str, int, bool] | None = None  # name, UIDVALIDITY, writable
        self._is_interrupted = False
        self.may_delete = False  # in the open mailbox

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._client and error is None:
            with suppress(OSError, IMAPClientError):
                self._client.logout()
        self.disconnect()

    def connect(self) -> IMAPClient:
        """Unless it is connected."""
        if self._is_interrupted:
            raise Cancelled
        if self._client is None:
            self._client = connect(self.credentials)
            self.credentials.keep()
        return self._client

    @contextmanager
    def talking(self) -> Iterator[IMAPClient]:
        """Connects if need be, and turns imapclient's errors into ours."""
        client = self.connect()
        try:
            yield client
        except IMAPClientReadOnlyError as error:
            self._open = None
            raise Refused("The folder is read-only on the server. Ask its owner for access.") from error
        except (OSError, IMAPClientAbortError) as error:
            self.disconnect()
            host = self.credentials.server.host
            raise Unreachable(
                f"The connection to {host} was lost. Check your network; nothing is lost."
            ) from error
        except IMAPClientError as error:
            raise Refused(_refusal(str(error))) from error

    def disconnect(self) -> None:
        if self._client:
            hang_up(self._client)
        self._client = self._open = None

    def interrupt(self) -> None:
        """Makes a waiting command fail at once, and ends the session. Any thread may call this."""
        self._is_interrupted = True
        if client := self._client:
            with suppress(OSError):
                socket.socket.shutdown(client.socket(), socket.SHUT_RDWR)

    def offers(self, capability: str) -> bool:
        with self.talking() as client:
            return bool(client.has_capability(capability))

    @property
    def is_gmail(self) -> bool:
        return self.offers("X-GM-EXT-1")

    def open(self, name: str, *, writable: bool = False) -> Status:
        """Looks afresh. Unless it is opened for writing, the server itself lets nothing change."""
        self._open = None
        with self.talking() as client:
            found = client.select_folder(name, readonly=not writable)
        modseq = found.get(b"HIGHESTMODSEQ", 0) if self.offers("CONDSTORE") else 0
        status = Status(
            found.get(b"UIDVALIDITY", 0), found.get(b"UIDNEXT", 0), found.get(b"EXISTS", 0), modseq
        )
        self.may_delete = b"\\deleted" in map(bytes.lower, found.get(b"PERMANENTFLAGS", [b"\\Deleted"]))
        self._open = (name, status.validity, writable)
        return status

    def enter(self, name: str, validity: int, *, writable: bool = False) -> None:
        """Opens it unless it is open, and makes sure that UIDs of this validity still hold."""
        if (
            self._open != (name, validity, writable)
            and self.open(name, writable=writable).validity != validity
        ):
            raise Renumbered("The server has just rebuilt the folder. Sync, and try again.")

    def leave(self) -> None:
        """Never with CLOSE, which would expunge."""
        if self._open and self.offers("UNSELECT"):
            with self.talking() as client:
                client.unselect_folder()
        self._open = None

    def search(self, *criteria: str | int) -> set[int]:
        with self.talking() as client:
            return set(client.search(list(criteria)))

    def search_all(self, count: int, *criteria: str | int) -> set[int]:
        """For a search that may match all `count` messages."""
        if count <= _SEARCH_WINDOW:
            return self.search(*criteria) if count else set()
        # From the top down: when messages go meanwhile, the rest slide towards windows still to come.
        tops = range(count, 0, -_SEARCH_WINDOW)
        windows = (f"{max(top - _SEARCH_WINDOW + 1, 1)}:{top}" for top in tops)
        return {uid for window in windows for uid in self.search(window, *criteria)}

    def existing(self, uids: Sequence[int]) -> set[int]:
        """Those that are still there and not flagged for deletion."""
        return {
            uid
            for some in in_commands(uids)
            for uid in self.search("UID", ",".join(map(str, some)), "UNDELETED")
        }

    def fetch(self, uids: Sequence[int], items: list[str]) -> dict[int, dict[bytes, Any]]:
        with self._fetching() as client:
            verdict, lines = client._imap.uid("FETCH", ",".join(map(str, uids)), f"({' '.join(items)})")
            client._checkok("fetch", verdict, lines)
        found = flat_items(lines)
        return {uid: found[uid] for uid in uids if uid in found}

    def structures(self, uids: Sequence[int]) -> dict[int, Any]:
        """None for any that cannot be read."""
        with self._fetching() as client:
            try:
                found = client.fetch(uids, ["BODYSTRUCTURE"])
            except (ProtocolError, LookupError, TypeError, RecursionError):
                return dict.fromkeys(uids) if len(uids) == 1 else {}
        return {uid: each.get(b"BODYSTRUCTURE") for uid, each in found.items()}

    @contextmanager
    def _fetching(self) -> Iterator[IMAPClient]:
        with self.talking() as client:
            client._imap.untagged_responses.pop("FETCH", None)  # left by a command that failed half-way
            yield client


def in_commands(uids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (uids[start : start + MAX_UIDS] for start in range(0, len(uids), MAX_UIDS))


def _refusal(error: str) -> str:
    said = plainly(error.partition(" failed: ")[2] or error)
    if "quota" in error.lower():
        return "The mailbox is full. Delete some mail or empty the trash, then try again."
    if "[TRYCREATE]" in error or "[NONEXISTENT]" in error:
        return "The folder no longer exists on the server. Choose another."
    if "[NOPERM]" in error:
        return "The server denies permission. Ask the folder's owner for access."
    return f"The server refused: {said}."
