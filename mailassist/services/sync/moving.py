"""Carries out the journal's open moves. Each step looks at the server first, so any may be repeated."""

from collections import deque
from contextlib import suppress

from mailassist.services.sync.reading import Reader
from mailassist.services.sync.removing import finish_interrupted, open_for_removal, remove_originals
from mailassist.services.sync.run import Run
from mailassist.sources.imap import changing
from mailassist.sources.imap.mailboxes import Layout
from mailassist.sources.imap.server import Refused
from mailassist.store import outbox, remote
from mailassist.store.folders import folder_by_id
from mailassist.store.outbox import Errand
from mailassist.store.remote import Mailbox

# During a first sync, a move does not wait for more of its folder than this to be read.
_WORTH_WAITING_FOR = 1000
_MAX_INTERRUPTIONS = 8
_GONE = "Another program has moved or deleted it. It is shown where the server has it."
_UNCONFIRMED = "The server did not confirm the move, so the original was kept. Look in both folders."


class Mover:
    def __init__(self, run: Run, reader: Reader, layout: Layout) -> None:
        self._run, self._library, self._session = run, run.library, run.session
        self._reader, self._layout = reader, layout

    def send_all(self) -> None:
        finish_interrupted(self._run)
        while outbox.has_open(self._library, self._run.account):
            self._run.progress("Sending moves", 0, 0)
            if errand := outbox.start_next(self._library, self._run.account):
                self._send(errand)

    def _send(self, errand: Errand) -> None:
        messages = {message for message in errand.rows if not remote.is_only_local(self._library, message)}
        refusal = None
        try:
            if messages:
                self._attempt(errand, messages)
        except Refused as error:
            refusal = str(error)
        left, arrived = self._held(errand.source, messages), self._held(errand.target, messages)
        failed = (messages - arrived) | (left if errand.leaves_source else set())
        with self._library.transaction():
            last_failure = outbox.last_failure(self._library)
            outbox.finish(
                self._library, (row for message, row in errand.rows.items() if message not in failed)
            )
            for message in sorted(failed):
                outbox.fail(
                    self._library,
                    errand.rows[message],
                    refusal or (_UNCONFIRMED if message in left else _GONE),
                )
            remote.settle(self._library, self._run.account)
            self._run.report.failures += [
                f"Could not move {each.subject!r} from {each.source} to {each.target}. {each.reason}"
                for each in outbox.failed_moves(self._library, after=last_failure)
            ]
        self._run.report.sent += len(messages - failed)

    def _attempt(self, errand: Errand, messages: set[int]) -> None:
        if errand.source in self._run.mailboxes() and not self._is_as_known(errand.source, messages):
            self._read(errand.source)
        if errand.target not in self._run.mailboxes():
            if not self._held(errand.source, messages):
                return
            self._create(errand.target)
        self._read(errand.target, at_most=None if errand.interruptions else _WORTH_WAITING_FOR)
        known = self._run.mailboxes()
        if errand.source not in known:
            return
        source, target, leaves = known[errand.source], known[errand.target], errand.leaves_source
        # On Gmail a move only swaps labels, while deleting could send the message to the trash.
        wanted = (
            messages if leaves and self._session.is_gmail else messages - self._held(target.folder, messages)
        )
        if errand.interruptions < _MAX_INTERRUPTIONS:
            self._transfer(source, target, wanted, leaves)
        if leaves and not self._session.is_gmail:
            try:
                remove_originals(self._run, source, target, messages)
            except Refused:
                finish_interrupted(self._run)
                with suppress(Refused):  # takes back the copies just made
                    remove_originals(self._run, target, source, wanted)
                raise
        if errand.interruptions >= _MAX_INTERRUPTIONS:
            raise Refused(
                "The connection broke every time that this move was sent. Try it in your mail client."
            )

    def _transfer(self, source: Mailbox, target: Mailbox, messages: set[int], leaves: bool) -> None:
        at = remote.messages_at(self._library, source.folder, messages)
        if not at:
            return
        move = leaves and (self._session.offers("MOVE") or self._session.is_gmail)
        if leaves and not move:
            open_for_removal(self._run, source)  # finds out before a copy is made
        self._session.enter(source.name, source.validity or 0, writable=leaves)
        new_uids: dict[int, int] = {}
        try:
            new_uids = changing.transfer(
                self._session, list(at), target.name, target.validity or 0, move=move
            )
        except Refused:
            with suppress(Refused):  # a server may refuse half-way
                self._read(source.folder, at_most=0)
                if move and remote.messages_at(self._library, source.folder, messages) != at:
                    self._read(target.folder)
            raise
        new_uids = {old: new for old, new in new_uids.items() if old in at}
        with self._library.transaction():
            remote.locate(self._library, target.folder, {new: at[old] for old, new in new_uids.items()})
            remote.forget(self._library, source.folder, new_uids if move else [])
        if len(new_uids) < len(at):
            self._read(source.folder, at_most=0)
            self._read(target.folder)

    def _is_as_known(self, folder: int, messages: set[int]) -> bool:
        mailbox, at = self._run.mailboxes()[folder], remote.messages_at(self._library, folder, messages)
        return (
            set(at.values()) == messages
            and self._session.open(mailbox.name).validity == mailbox.validity
            and self._session.existing(list(at)) == at.keys()
        )

    def _create(self, folder: int) -> None:
        if folder in remote.mailboxes_of(self._library, self._run.account):
            raise Refused("The folder has been deleted on the server. Choose another.")
        name = self._layout.name_for(folder_by_id(self._library, folder).path)
        if any(each.name == name for each in self._run.mailboxes().values()):
            raise Refused("The server takes this name for that of another folder. Choose another name.")
        changing.create(self._session, name)
        with self._library.transaction():
            remote.attach(self._library, folder, name)

    def _read(self, folder: int, at_most: int | None = None) -> None:
        backlog = self._reader.backlog(self._run.mailboxes()[folder], retry_skipped=at_most is None)
        if at_most is None or len(backlog.uids) <= at_most:
            self._reader.download(deque([backlog]))

    def _held(self, folder: int, messages: set[int]) -> set[int]:
        return set(remote.messages_at(self._library, folder, messages).values())
