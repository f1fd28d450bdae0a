"""Downloads messages without marking them read, and gets past any that the server cannot deliver."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from mailassist.mail.headers import parse_date
from mailassist.records import Flags
from mailassist.sources.backend import Copy, Fetched, OnSkip, Outline, flags_from, header_fingerprint
from mailassist.sources.imap import skeleton
from mailassist.sources.imap.server import Refused, Unreachable
from mailassist.sources.imap.session import ImapSession, Renumbered

Result = TypeVar("Result")

_MAX_SECTIONS = 200  # This keeps the command short.


class Fetcher:
    """Reads one mailbox. A message that fails is reported to `on_skip` and left out of the result."""

    def __init__(self, session: ImapSession, name: str, validity: int, on_skip: OnSkip) -> None:
        self._session, self._name, self._validity, self._on_skip = session, name, validity, on_skip

    def existing(self, uids: Collection[int]) -> set[int]:
        if not uids:
            return set()
        self._reopen()
        return self._session.existing(sorted(uids)) & set(uids)

    def outlines(self, uids: Sequence[int]) -> list[Outline]:
        items = ["RFC822.SIZE", "FLAGS"] + ["X-GM-MSGID"] * self._session.is_gmail

        def read(some: Sequence[int]) -> dict[int, Outline]:
            return {
                uid: Outline(uid, found[b"RFC822.SIZE"], _gmail_id(found), flags_in(found))
                for uid, found in self._session.fetch(some, items).items()
                if b"RFC822.SIZE" in found
            }

        found = self._insist(uids, read)
        return [found[uid] for uid in uids if uid in found]

    def copies(self, uids: Collection[int]) -> dict[int, Copy]:
        identity = "X-GM-MSGID" if self._session.is_gmail else "BODY.PEEK[HEADER]"
        items = ["RFC822.SIZE", "FLAGS", "INTERNALDATE", identity]

        def read(some: Sequence[int]) -> dict[int, Copy]:
            return {
                uid: Copy(
                    _gmail_id(found) or header_fingerprint(found[b"BODY[HEADER]"]),
                    found.get(b"RFC822.SIZE", 0),
                    _received(found),
                    _flag_names(found[b"FLAGS"]),
                )
                for uid, found in self._session.fetch(some, items).items()
                if b"FLAGS" in found and (_gmail_id(found) or found.get(b"BODY[HEADER]"))
            }

        return self._insist(sorted(self.existing(uids)), read)

    def messages(self, outlines: Sequence[Outline]) -> dict[int, Fetched]:
        """Downloads messages without their large attachments."""
        fetched = self.whole([each.uid for each in outlines if each.size <= skeleton.LARGE_BYTES])
        return fetched | self._insist(
            [o.uid for o in outlines if o.size > skeleton.LARGE_BYTES], self._trimmed
        )

    def whole(self, uids: Sequence[int]) -> dict[int, Fetched]:
        return self._insist(uids, self._whole)

    def _whole(self, uids: Sequence[int]) -> dict[int, Fetched]:
        return {
            uid: Fetched(found[b"BODY[]"], _received(found), is_whole=True)
            for uid, found in self._session.fetch(uids, ["INTERNALDATE", "BODY.PEEK[]"]).items()
            if found.get(b"BODY[]")
        }

    def _trimmed(self, uids: Sequence[int]) -> dict[int, Fetched]:
        fetched = {}
        for uid, structure in self._session.structures(uids).items():
            # A server's account of a damaged message's parts may make no sense.
            with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
                root = skeleton.read_structure(structure)
                items = skeleton.items_to_fetch(root)
                if skeleton.is_worth_trimming(root) and len(items) <= _MAX_SECTIONS:
                    found = self._session.fetch([uid], ["INTERNALDATE", *items])[uid]
                    fetched[uid] = Fetched(skeleton.assemble(root, found), _received(found), is_whole=False)
            if uid not in fetched:
                fetched |= self._whole([uid])
        return fetched

    def _reopen(self) -> None:
        """A mailbox that has stayed open may still show what other clients have taken away."""
        self._session.enter(self._name, self._validity, afresh=True)

    def _insist(
        self, uids: Sequence[int], read: Callable[[Sequence[int]], dict[int, Result]]
    ) -> dict[int, Result]:
        """Reads all that can be read. If the server refuses whatever is asked, no message is to blame."""
        found, trouble = self._try(uids, read)
        if isinstance(trouble, Refused) and len(uids) > 2:
            for uid in (uids[0], uids[len(uids) // 2], uids[-1]):
                found, refusal = self._try([uid], read)
                if not refusal:
                    break
            else:
                raise trouble
        return found | self._halve([uid for uid in uids if uid not in found], read, may_retry=True)

    def _halve(
        self, missing: Sequence[int], read: Callable[[Sequence[int]], dict[int, Result]], may_retry: bool
    ) -> dict[int, Result]:
        """Halves a request that failed until the message at fault is alone. Some servers hang up over one."""
        if not missing:
            return {}
        self._session.enter(self._name, self._validity)
        missing = sorted(self._session.existing(missing), reverse=True)
        found: dict[int, Result] = {}
        for half in filter(None, (missing[: len(missing) // 2], missing[len(missing) // 2 :])):
            more, trouble = self._try(half, read)
            found |= more
            if more or len(half) > 1 or may_retry:
                found |= self._halve([uid for uid in half if uid not in more], read, len(half) > 1)
            elif isinstance(trouble, Unreachable):
                self._session.enter(self._name, self._validity)  # This raises if it is really out of reach.
                self._on_skip(half[0], "The server hangs up when asked for it.")
            else:
                self._on_skip(half[0], str(trouble or "The server sent nothing for it."))
        return found

    def _try(
        self, uids: Sequence[int], read: Callable[[Sequence[int]], dict[int, Result]]
    ) -> tuple[dict[int, Result], Refused | Unreachable | None]:
        if not uids:
            return {}, None
        self._session.enter(self._name, self._validity)
        try:
            return read(uids), None
        except Renumbered:
            raise
        except (Refused, Unreachable) as error:
            return {}, error


def flags_in(found: dict[bytes, Any]) -> Flags:
    return flags_from(_flag_names(found[b"FLAGS"])) if b"FLAGS" in found else Flags()


def _flag_names(listed: bytes) -> frozenset[str]:
    """Spells the standard flags in one way. Recent belongs to a session, and not to the message."""
    names = listed.decode("latin-1").split()
    return frozenset(name.title() if name.startswith("\\") else name for name in names) - {"\\Recent"}


def _gmail_id(found: dict[bytes, Any]) -> str | None:
    return str(found.get(b"X-GM-MSGID", "")) or None


def _received(found: dict[bytes, Any]) -> int | None:
    return parse_date(found.get(b"INTERNALDATE", b"").replace(b"-", b" ", 2))
