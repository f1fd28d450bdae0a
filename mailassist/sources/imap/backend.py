"""An IMAP server as sync sees it. These are the only commands that change anything there.

None of them can touch a UID that it was not given.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Self

from mailassist.records import Flags
from mailassist.sources.backend import Contents, OnSkip
from mailassist.sources.imap.credentials import Credentials
from mailassist.sources.imap.fetching import Fetcher, flags_in
from mailassist.sources.imap.mailboxes import INBOX_NAME, Layout, look, read_layout, survey
from mailassist.sources.imap.server import Refused
from mailassist.sources.imap.session import MAX_UIDS, ImapSession, Status


class ImapBox(Fetcher):
    def uids_since(self, status: Status) -> set[int]:
        self._reopen()
        found = self._session.search("UID", f"{status.next_uid or 1}:*", "UNDELETED")
        return {uid for uid in found if uid >= status.next_uid}  # The range always takes in the last.

    def require_removable(self) -> None:
        self._session.enter(self._name, self._validity, writable=True)
        if not self._session.may_delete:
            raise Refused(
                "The server lets nothing be taken out of the folder. Ask its owner for access.", is_final=True
            )

    def transfer(self, uids: Sequence[int], target: str, *, move: bool) -> None:
        """Ignores the new UIDs that the server reports, since Yahoo pairs them wrongly with the old."""
        self._session.enter(self._name, self._validity, writable=move)
        for some in self._session.in_commands(uids):
            with self._session.talking() as client:
                (client.move if move else client.copy)(some, target)

    def set_flags(self, uids: Sequence[int], flags: Collection[str], on: bool) -> None:
        names = [flag.encode("latin-1") for flag in sorted(flags)]
        for some in self._session.in_commands(uids):
            self._session.enter(self._name, self._validity, writable=True)
            with self._session.talking() as client:
                (client.add_flags if on else client.remove_flags)(some, names, silent=True)

    def expunge(self, uids: Sequence[int]) -> None:
        """Leaves them flagged without UIDPLUS: EXPUNGE would also destroy what other clients flagged."""
        for some in self._session.in_commands(uids) if self._session.offers("UIDPLUS") else []:
            self._session.enter(self._name, self._validity, writable=True)
            with self._session.talking() as client:
                client.uid_expunge(some)


class ImapBackend:
    at_once = MAX_UIDS
    why_folders_stay: str | None = None

    def __init__(self, credentials: Credentials) -> None:
        self.server, self._session = credentials.server, ImapSession(credentials)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._session.__exit__(kind, error, traceback)

    def connect(self) -> None:
        self._session.connect()

    def interrupt(self) -> None:
        self._session.interrupt()

    @property
    def can_listen(self) -> bool:
        return self._session.offers("IDLE")

    def listen(self, known: Sequence[int] | None, seconds: float, interrupted: Callable[[], bool]) -> None:
        if self.look(INBOX_NAME) == known:
            self._session.idle(seconds, interrupted)

    @property
    def can_move(self) -> bool:
        return self._session.offers("MOVE")

    @property
    def is_gmail(self) -> bool:
        return self._session.is_gmail

    @property
    def has_labels(self) -> bool:
        return self._session.is_gmail or self._session.is_proton

    def layout(self) -> Layout:
        return read_layout(self._session)

    def survey(self, names: Collection[str]) -> dict[str, Status]:
        return survey(self._session, names)

    def look(self, name: str) -> Status:
        return look(self._session, name)

    def contents(self, status: Status, known: set[int], then: Status | None) -> Contents:
        def search(*criteria: str | int) -> set[int]:
            return self._session.search_all(status.size, *criteria)

        deleted = search("DELETED")
        if then and 0 < then.modseq <= status.modseq:
            changed = search("OR", "MODSEQ", then.modseq + 1, "UID", f"{then.next_uid or 1}:*", "UNDELETED")
            live = (known - deleted) | changed
            if len(live) + len(deleted) != status.size:  # So some were expunged.
                live = search("UNDELETED")
            answers = self._session.fetch(sorted(changed & known), ["FLAGS"])
            flags = {uid: flags_in(found) for uid, found in answers.items() if b"FLAGS" in found}
        else:
            live, flags = search("UNDELETED"), {}
            if known & live:
                unread, flagged, answered = search("UNSEEN"), search("FLAGGED"), search("ANSWERED")
                flags = {uid: Flags(uid in unread, uid in flagged, uid in answered) for uid in known & live}
        limit = self._session.visible_limit
        if limit and status.size >= limit and live:
            oldest = min(live)  # Older mail has only slid out of view.
            return Contents(live | {uid for uid in known if uid < oldest}, flags)
        return Contents(live, flags, is_complete=len(live) + len(deleted) >= status.size)

    def box(self, name: str, validity: int, on_skip: OnSkip) -> ImapBox:
        return ImapBox(self._session, name, validity, on_skip)

    def create(self, name: str) -> None:
        with self._session.talking() as client:
            client.create_folder(name)
        self._subscribe(name, True)

    def rename(self, name: str, new_name: str) -> None:
        self._session.open(INBOX_NAME)  # Some servers hang up when the open mailbox goes away.
        with self._session.talking() as client:
            client.rename_folder(name, new_name)
        with suppress(Refused):
            with self._session.talking() as client:
                rows = client.list_sub_folders("", f"{name}*")
            for _, delimiter, each in rows:
                old = each.decode("latin-1") if isinstance(each, bytes) else str(each)
                if old == name or old.startswith(name + (delimiter or b"/").decode("latin-1")):
                    self._subscribe(new_name + old.removeprefix(name), True)
                    self._subscribe(old, False)

    def delete_if_empty(self, name: str) -> bool:
        """Asks in two ways, since one wrong answer would destroy mail."""
        if self._session.open(name).size:
            return False
        self._session.open(INBOX_NAME)
        with self._session.talking() as client:
            if client.folder_status(name, [b"MESSAGES"])[b"MESSAGES"]:
                return False
            client.delete_folder(name)
        self._subscribe(name, False)
        return True

    def _subscribe(self, name: str, on: bool) -> None:
        """Many mail clients show only the folders subscribed to."""
        with suppress(Refused), self._session.talking() as client:
            (client.subscribe_folder if on else client.unsubscribe_folder)(name)
