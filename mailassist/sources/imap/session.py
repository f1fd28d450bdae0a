"""One connection to a server. This is the only module that touches imapclient's private parts."""

import logging
import re
import select
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from imapclient import IMAPClient
from imapclient.exceptions import (
    IMAPClientAbortError,
    IMAPClientError,
    IMAPClientReadOnlyError,
    ProtocolError,
)
from imapclient.response_parser import parse_response

from mailassist import __version__
from mailassist.errors import UserError
from mailassist.log import versions
from mailassist.progress import Cancelled
from mailassist.sources.imap.answers import flat_items
from mailassist.sources.imap.connecting import hang_up, open_line, sign_in, unreachable, words_of
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.providers import provider_at
from mailassist.sources.imap.server import Refused, SignInFailed, Unreachable, refusal, throttling

_log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
# Keeps a command under the 8,192 bytes that every server takes.
MAX_UIDS = 500
# Keeps an answer under the million bytes that imaplib takes.
_SEARCH_WINDOW = 80_000
_YAHOO_SHOWS = 10_000
_READING = {"EXAMINE", "SELECT", "STATUS", "LIST", "NAMESPACE", "SEARCH", "FETCH", "IDLE", "ID", "ENABLE"}
# imapclient raises all of these on an answer that it cannot parse.
_UNPARSED = (ProtocolError, ValueError, LookupError, TypeError, AssertionError)


class Status(NamedTuple):
    """Differs whenever a mailbox has gained or lost a message, or a flag has changed."""

    validity: int
    next_uid: int
    size: int
    modseq: int  # 0 without CONDSTORE
    checksum: int = 0  # It stands in for it then, and covers which messages have which flags.


class Renumbered(Refused):
    """The mailbox's UIDVALIDITY changed, so the UIDs known for it mean nothing."""


class ImapSession:
    """Connects when first used, and again after a lost line. It belongs to one thread."""

    def __init__(self, credentials: Credentials, *, keeps_secret: bool = True) -> None:
        self.credentials, self._keeps_secret = credentials, keeps_secret
        self._client: IMAPClient | None = None
        self._open: tuple[str, int, bool] | None = None  # name, UIDVALIDITY, writable
        self._is_interrupted = False
        self._verb = ""  # of the last command sent
        self.may_delete = False  # in the open mailbox

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._client and error is None:
            with suppress(OSError, IMAPClientError):
                self._client.logout()
        self.disconnect()

    def connect(self) -> IMAPClient:
        """Returns the connection, which it opens if there is none."""
        if self._is_interrupted:
            raise Cancelled
        if self._client is None:
            server = self.credentials.server
            try:
                self._client = self._signed_in()
            except BaseException as error:
                self.disconnect()
                if isinstance(error, UserError):
                    _log.warning("No connection to %s:%d. %s", server.host, server.port, error.in_window)
                raise
            if self._keeps_secret:
                self.credentials.keep()
        return self._client

    def _signed_in(self) -> IMAPClient:
        server = self.credentials.server
        try:
            # It comes first, since a server hangs up on someone who takes a while to type.
            secret = self.credentials.secret()
            client = self._client = open_line(server)
            self._adapt(client)
            sign_in(client, server, secret)
            offered = b" ".join(client.capabilities())[:1000]
        except SignInFailed:
            self.credentials.reject()
            raise
        except (OSError, UnicodeError, IMAPClientError) as error:
            raise unreachable(server, error) from error
        _log.info(
            "Signed in to %s (%s). It said %r, and offers %r",
            server.host,
            versions(),
            self.greeting,
            offered,
        )
        if self.offers("ID"):  # NetEase opens no folder for a client that has not named itself.
            with suppress(Refused):
                self.ask("ID", f'("name" "mailassist" "version" "{__version__}")')
        if self.offers("ENABLE") and self.offers("CONDSTORE"):
            with suppress(Refused):
                self.ask("ENABLE", "CONDSTORE")
        return client

    def _adapt(self, client: IMAPClient) -> None:
        imap = client._imap
        imap.debug = 0  # imapclient would format every message for its log.
        imap._encoding = "latin-1"  # Any folder name goes back byte for byte.
        client.folder_encode = False
        send = imap._simple_command

        def noting_the_verb(name: str, *arguments: Any) -> Any:
            self._verb = arguments[0] if name == "UID" else name
            # A command that failed half-way leaves answers, which the next would take for its own.
            for stale in (self._verb, "STATUS", "COPYUID", "MESSAGELIMIT"):
                imap.untagged_responses.pop(stale, None)
            return send(name, *arguments)

        imap._simple_command = noting_the_verb

    @contextmanager
    def talking(self) -> Iterator[IMAPClient]:
        """Connects if need be, and turns imapclient's errors into ours."""
        client, host = self.connect(), self.credentials.server.host
        try:
            yield client
        except IMAPClientReadOnlyError as error:
            self._open = None
            client._imap.untagged_responses.pop("READ-ONLY", None)  # It would fail every later command.
            raise Refused(
                "The folder is read-only on the server. Ask its owner for access.", is_final=True
            ) from error
        except _UNPARSED as error:
            _log.warning("The answer of %s to %s made no sense", host, self._verb, exc_info=True)
            raise Refused("The server sent an answer that mailassist does not understand.") from error
        except (OSError, IMAPClientError) as error:
            # imaplib's errors begin so when it gave up in the middle of an answer.
            if isinstance(error, (OSError, IMAPClientAbortError)) or str(error).startswith("command: "):
                raise self._lost(client) from error
            _log.warning("%s refused %s: %r", host, self._verb, words_of(error))
            raise refusal(host, words_of(error), only_reads=self._verb in _READING) from error

    def _lost(self, client: IMAPClient) -> UserError:
        host = self.credentials.server.host
        farewell = (client._imap.untagged_responses.get("BYE") or [b""])[-1].decode("latin-1")
        self.disconnect()
        if not self._is_interrupted:
            _log.warning("The connection to %s was lost during %s: %r", host, self._verb, farewell)
        return throttling(host, farewell) or Unreachable(
            f"The connection to {host} was lost. Check your network; nothing is lost."
        )

    def ask(self, *words: str, answer: str = "") -> list[Any]:
        """Sends a command, and returns the lines of the untagged answer that has this name."""
        with self.talking() as client:
            verdict, said = client._imap._simple_command(*words)
            if verdict != "OK":
                raise IMAPClientError(said[-1].decode("utf-8", "replace"))
            return [line for line in client._imap.untagged_responses.pop(answer, []) if line]

    def parsed(self, *words: str, answer: str) -> tuple[Any, ...]:
        """Sends a command, and returns the items of all its untagged answers of this name in a row."""
        lines = self.ask(*words, answer=answer)
        with self.talking():
            return tuple(parse_response(lines)) if lines else ()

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

    @property
    def is_proton(self) -> bool:
        return self._is_from("Proton", r"Proton ?Mail|Proton.*Bridge")

    @property
    def is_exchange(self) -> bool:
        return self._is_from("Microsoft", r"Microsoft Exchange")

    @property
    def visible_limit(self) -> int | None:
        """Yahoo's server, which AOL and AT&T run too, silently shows only so many of a folder's newest."""
        is_like_yahoo = self.offers("UIDONLY") and self.message_limit is not None
        return _YAHOO_SHOWS if is_like_yahoo or self._is_from("Yahoo", r"Yahoo") else None

    def _is_from(self, maker: str, greeting: str) -> bool:
        provider = provider_at(self.credentials.server.host, self.credentials.server.port)
        is_known = provider is not None and provider.name.startswith(maker)
        return is_known or re.search(greeting, self.greeting, re.IGNORECASE) is not None

    @property
    def greeting(self) -> str:
        welcome = (self.connect().welcome or b"").decode(errors="replace")
        return re.sub(r"^\* \w+ (?:\[CAPABILITY[^]]*\])?", "", welcome).strip()[:200]

    @property
    def capabilities(self) -> list[str]:
        with self.talking() as client:
            return [each.decode("latin-1") for each in client.capabilities()]

    @property
    def message_limit(self) -> int | None:
        """The most messages that one command may look at, where the server says (RFC 9738)."""
        limits = re.findall(r"\b(?:MESSAGE|SAVE)LIMIT=([1-9]\d*)", " ".join(self.capabilities))
        return min(map(int, limits), default=None)

    @property
    def max_uids(self) -> int:
        """The most UIDs to name in one command."""
        return min(MAX_UIDS, self.message_limit or MAX_UIDS)

    def in_commands(self, uids: Sequence[int]) -> Iterator[Sequence[int]]:
        size = self.max_uids
        return (uids[start : start + size] for start in range(0, len(uids), size))

    def open(self, name: str, *, writable: bool = False) -> Status:
        """Opens a mailbox afresh. Unless that is for writing, the server itself lets nothing change."""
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

    def enter(self, name: str, validity: int, *, writable: bool = False, afresh: bool = False) -> None:
        """Opens a mailbox unless it is open, and makes sure that UIDs of this validity still hold."""
        is_open = self._open == (name, validity, writable) and not afresh
        if not is_open and self.open(name, writable=writable).validity != validity:
            raise Renumbered("The server has just rebuilt the folder. Sync, and try again.")

    def leave(self) -> None:
        """Leaves the open mailbox, but never with CLOSE, which would expunge."""
        if self._open and self.offers("UNSELECT"):
            with suppress(Refused), self.talking() as client:
                client.unselect_folder()
        self._open = None

    def search(self, *criteria: str | int) -> set[int]:
        words = [_quoted(str(each)) for each in criteria]
        found: set[int] = set()
        rest: list[str] = []
        reached = 2**32
        while True:
            # Cyrus appends "(MODSEQ n)" even when nothing matches, which imapclient cannot read.
            for line in self.ask("UID", "SEARCH", *words, *rest, answer="SEARCH"):
                found.update(map(int, re.findall(rb"\d+", line.partition(b"(")[0])))
            # A server that stops at its limit names the lowest UID that it has looked at (RFC 9738).
            stop = self.connect()._imap.untagged_responses.pop("MESSAGELIMIT", [None])[-1]
            if stop is None:
                return found
            lowest = re.fullmatch(rb"\d+ (\d+)", stop)
            if not lowest or int(lowest[1]) >= reached:
                raise Refused("The server searched only a part of the folder.")
            reached = int(lowest[1])
            if reached <= 1:
                return found
            rest = ["UID", f"1:{reached - 1}"]

    def search_all(self, count: int, *criteria: str | int) -> set[int]:
        """Runs a search that may match all `count` messages of the open mailbox."""
        size = min(_SEARCH_WINDOW, self.message_limit or _SEARCH_WINDOW)
        if count <= size:
            return self.search(*criteria) if count else set()
        # From the top down: when messages go meanwhile, the rest slide towards windows still to come.
        windows = (f"{max(top - size + 1, 1)}:{top}" for top in range(count, 0, -size))
        return {uid for window in windows for uid in self.search(window, *criteria)}

    def existing(self, uids: Sequence[int]) -> set[int]:
        """Returns those that are still there and not flagged for deletion."""
        return {
            uid for some in self.in_commands(uids) for uid in self.search("UID", _joined(some), "UNDELETED")
        }

    def fetch(self, uids: Sequence[int], items: list[str]) -> dict[int, dict[bytes, Any]]:
        found: dict[int, dict[bytes, Any]] = {}
        for some in self.in_commands(uids):
            found |= flat_items(
                self.ask("UID", "FETCH", _joined(some), f"({' '.join(items)})", answer="FETCH")
            )
        return {uid: found[uid] for uid in uids if uid in found}

    def structures(self, uids: Sequence[int]) -> dict[int, Any]:
        """Returns each message's BODYSTRUCTURE, or None where it cannot be read."""
        with self.talking() as client:
            try:
                found = client.fetch(uids, ["BODYSTRUCTURE"])
            except (*_UNPARSED, RecursionError):
                return dict.fromkeys(uids) if len(uids) == 1 else {}
        return {uid: each.get(b"BODYSTRUCTURE") for uid, each in found.items()}

    def idle(self, seconds: float, interrupted: Callable[[], bool]) -> None:
        """Returns when the server says anything, when `interrupted` holds, or when the time is up."""
        deadline = time.monotonic() + seconds
        with self.talking() as client:
            # imapclient's own idle() fails on news already waiting, and spins once the line is dead.
            imap, news = client._imap, False
            tag, self._verb = imap._command("IDLE"), "IDLE"
            while imap._get_response() is not None:
                news = True
                if imap.tagged_commands[tag]:
                    raise IMAPClientError(imap.tagged_commands.pop(tag)[1][-1].decode("utf-8", "replace"))
            while not (news or interrupted() or time.monotonic() > deadline):
                news = bool(select.select([client.socket()], [], [], TICK_SECONDS)[0])
            imap.send(b"DONE\r\n")
            imap._command_complete("IDLE", tag)


def _joined(uids: Sequence[int]) -> str:
    return ",".join(map(str, uids))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w$:,*.-]+", word, re.ASCII):
        return word
    return '"' + re.sub(r'["\\]', r"\\\g<0>", " ".join(word.split())) + '"'
