"""Downloads messages without marking them read, and gets past any that the server cannot deliver."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from mailassist.mail.headers import parse_date
from mailassist.sources.imap import skeleton
from mailassist.sources.imap.server import Refused, Unreachable
from mailassist.sources.imap.session import Renumbered, Session

Result = TypeVar("Result")

# A batch is stored under the write lock, so it is kept short enough that a filing never notices.
_BATCH_MESSAGES = 250
_BATCH_BYTES = 2_000_000
_MAX_SECTIONS = 200  # keeps the command short


class Outline(NamedTuple):
    uid: int
    size: int
    gmail_id: str | None


class Fetched(NamedTuple):
    raw: bytes
    received: int | None
    is_whole: bool


class Fetcher:
    """Reads one mailbox. A message that fails is reported to `on_skip` and left out of the result."""

    def __init__(
        self, session: Session, name: str, validity: int, on_skip: Callable[[int, str], None]
    ) -> None:
        self._session, self._name, self._validity, self._on_skip = session, name, validity, on_skip

    def outlines(self, uids: Sequence[int]) -> list[Outline]:
        items = ["RFC822.SIZE", "X-GM-MSGID"] if self._session.is_gmail else ["RFC822.SIZE"]

        def read(some: Sequence[int]) -> dict[int, Outline]:
            return {
                uid: Outline(uid, found[b"RFC822.SIZE"], str(found.get(b"X-GM-MSGID", "")) or None)
                for uid, found in self._session.fetch(some, items).items()
                if b"RFC822.SIZE" in found
            }

        found = self._insist(uids, read)
        return [found[uid] for uid in uids if uid in found]

    def messages(self, outlines: Sequence[Outline]) -> dict[int, Fetched]:
        """Without large attachments."""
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

    def _insist(
        self, uids: Sequence[int], read: Callable[[Sequence[int]], dict[int, Result]], last_try: bool = False
    ) -> dict[int, Result]:
        """Halves a request that fails until the message at fault is alone. Some servers hang up over one."""
        if not uids:
            return {}
        self._session.enter(self._name, self._validity)  # raises if the server is really out of reach
        found, reason = {}, "The server sent nothing for it."
        try:
            found = read(uids)
        except Renumbered:
            raise
        except Refused as error:
            reason = str(error)
        except Unreachable:
            reason = "The server hangs up when asked for it."
        missing = [uid for uid in uids if uid not in found]
        if missing:
            self._session.enter(self._name, self._validity)
            missing = sorted(self._session.existing(missing), reverse=True)
        if missing and last_try:
            self._on_skip(missing[0], reason)
            return found
        for half in (missing[: len(missing) // 2], missing[len(missing) // 2 :]):
            found |= self._insist(half, read, last_try=len(uids) == 1)
        return found


def in_batches(outlines: Sequence[Outline]) -> Iterator[list[Outline]]:
    batch: list[Outline] = []
    size = 0
    for outline in outlines:
        batch.append(outline)
        size += min(outline.size, skeleton.LARGE_BYTES)
        if len(batch) == _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _received(found: dict[bytes, Any]) -> int | None:
    return parse_date(found.get(b"INTERNALDATE", b"").replace(b"-", b" ", 2))
