"""A server's mailboxes: their names, their roles, and what has changed in them."""

import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from mailassist.mail.headers import one_line
from mailassist.mail.roles import folded, role_of
from mailassist.records import Role
from mailassist.sources.imap.server import Refused, Unreachable
from mailassist.sources.imap.session import ImapSession, Status
from mailassist.sources.names import INBOX, from_modified_utf7, to_modified_utf7

INBOX_NAME = "INBOX"
_ROLES = {b"\\sent": Role.SENT, b"\\drafts": Role.DRAFTS, b"\\trash": Role.TRASH, b"\\junk": Role.JUNK}
_ROLES |= {b"\\all": Role.ALL, b"\\archive": Role.ARCHIVE}
# Starred and Important are views, not places where anyone filed mail.
_VIEWS = {b"\\flagged", b"\\important"}
_HEADINGS = {b"\\noselect", b"\\nonexistent"}
_STATUS_ITEMS = (b"UIDVALIDITY", b"UIDNEXT", b"MESSAGES", b"HIGHESTMODSEQ")
# Exchange lists these beside its mail, and serves stubs from them. A mailbox has them in one language.
_NOT_MAIL = (
    "calendar, contacts, tasks, notes, journal, sync issues, conversation history, suggested contacts",
    "kalender, kontakte, aufgaben, notizen, journal, synchronisierungsprobleme, verlauf der unterhaltung",
    "calendrier, contacts, tâches, notes, journal, problèmes de synchronisation, "
    "historique des conversations",
    "calendario, contactos, tareas, notas, diario, problemas de sincronización, historial de conversaciones",
    "calendario, contatti, attività, note, diario, problemi di sincronizzazione, cronologia conversazioni",
    "calendário, contatos, contactos, tarefas, anotações, notas, diário, problemas de sincronização",
    "agenda, contactpersonen, taken, notities, logboek, synchronisatieproblemen, gespreksgeschiedenis",
    "kalender, kontakter, uppgifter, anteckningar, journal, synkroniseringsproblem, konversationshistorik",
    "kalender, kontakter, kontaktpersoner, opgaver, oppgaver, noter, notater, journal, synkroniseringsfejl",
    "kalendarz, kontakty, zadania, notatki, dziennik, problemy z synchronizacją, historia konwersacji",
    "календарь, контакты, задачи, заметки, дневник, журнал, ошибки синхронизации, журнал бесед",
    "予定表, 連絡先, タスク, メモ, ジャーナル, 同期の失敗, 会話の履歴",
    "日历, 联系人, 任务, 便笺, 日记, 同步问题, 对话历史记录",
)
PROTON_FOLDERS, PROTON_LABELS = "Folders/", "Labels/"


class Listed(NamedTuple):
    name: str  # as the server spells it
    path: str
    role: Role | None
    is_label: bool = False  # On Proton, a move to a label leaves the message where it was.


class Omitted(NamedTuple):
    path: str
    reason: str  # It is empty for a mere heading.


class Layout(NamedTuple):
    mailboxes: list[Listed]
    prefix: str  # Courier and Cyrus keep every folder below "INBOX."
    delimiter: str
    left_out: dict[str, Omitted]  # These are listed, but not synced. The keys are their names.
    is_proton: bool = False

    def name_for(self, path: str) -> str:
        """Returns what to call a new folder on this server."""
        parent, _, leaf = path.rpartition("/")
        known = next((each.name for each in self.mailboxes if each.path == parent), None)
        if self.is_proton:  # It makes folders nowhere else.
            whole = f"{known}/{to_modified_utf7(leaf)}" if known else to_modified_utf7(path)
            is_placed = whole.startswith((PROTON_FOLDERS, PROTON_LABELS))
            return whole if is_placed else PROTON_FOLDERS + to_modified_utf7(path)
        if not parent or not self.delimiter:
            return self.prefix + to_modified_utf7(path)
        return (known or self.name_for(parent)) + self.delimiter + to_modified_utf7(leaf)


def read_layout(session: ImapSession) -> Layout:
    server, is_proton = session.credentials.server, session.is_proton
    with session.talking() as client:
        rows = [(flags, _text(mark or b""), _name(name)) for flags, mark, name in client.list_folders()]
    if not any(name == INBOX_NAME for _, _, name in rows):
        # To believe it would be to take every folder for deleted.
        raise Unreachable(f"{server.host} lists no inbox. Try again later.")
    own, foreign = _namespaces(session)
    prefix = own[0] if own else ""
    paths = {name: _path(name.removeprefix(prefix), delimiter) for _, delimiter, name in rows}
    not_mail = _not_mail(paths.values()) if session.is_exchange and server.folders != "all" else set()
    listed, left_out = {}, {}
    for flags, delimiter, name in rows:
        flags, path = {flag.lower() for flag in flags}, paths[name]
        role = next((role for flag, role in _ROLES.items() if flag in flags), None) or role_of(path)
        is_foreign = name != INBOX_NAME and _reach(name + delimiter, foreign) > _reach(name + delimiter, own)
        is_label = is_proton and name.startswith(PROTON_LABELS)
        if flags & _HEADINGS:
            left_out[name] = Omitted(path, "")
        elif flags & _VIEWS:
            left_out[name] = Omitted(path, "It only shows mail that is kept elsewhere.")
        elif is_foreign and server.folders == "own":
            left_out[name] = Omitted(path, "It is shared, or someone else's.")
        elif not role and folded(path.partition("/")[0]) in not_mail:
            left_out[name] = Omitted(path, "It holds no mail.")
        else:
            is_plain = is_label or (is_foreign and role in (Role.INBOX, Role.ARCHIVE))
            listed[name] = Listed(name, path, None if is_plain else role, is_label)
    delimiter = next(mark for _, mark, name in rows if name == INBOX_NAME)
    return Layout(list(listed.values()), prefix, delimiter, left_out, is_proton)


def _namespaces(session: ImapSession) -> tuple[list[str], list[str]]:
    """Returns the prefixes of the user's own folders, and of other people's and shared ones (RFC 2342)."""
    if not session.offers("NAMESPACE"):
        return [], []
    kinds = session.parsed("NAMESPACE", answer="NAMESPACE")
    with session.talking():
        own, *others = ([_text(each[0]) for each in kind or ()] for kind in kinds)
    return own, [prefix for kind in others for prefix in kind]


def _reach(name: str, prefixes: list[str]) -> int:
    """Returns the length of the longest prefix that fits, since one namespace may lie inside another."""
    return max((len(prefix) for prefix in prefixes if name.startswith(prefix)), default=-1)


def _not_mail(paths: Iterable[str]) -> set[str]:
    """Goes by one language, so that "Agenda" in an English mailbox remains the user's own folder."""
    tops = {folded(path.partition("/")[0]) for path in paths}
    return max((tops & set(map(folded, names.split(","))) for names in _NOT_MAIL), key=len)


def survey(session: ImapSession, names: Collection[str]) -> dict[str, Status]:
    """Returns the status of each mailbox that the server does not refuse, in as few commands as it allows."""
    session.leave()  # the status of an open mailbox may lag
    found: dict[str, Status] = {}
    if session.offers("CONDSTORE") and session.offers("LIST-STATUS"):
        with suppress(Refused), session.talking():
            wanted = b" ".join(_STATUS_ITEMS).decode()
            answers = session.parsed("LIST", f'"" "*" RETURN (STATUS ({wanted}))', answer="STATUS")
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


def look(session: ImapSession, name: str) -> Status:
    """Opens a mailbox for reading. Without CONDSTORE, four searches tell whether any flag has changed."""
    status = session.open(name)
    if status.modseq:
        return status
    if not status.next_uid:  # It is optional, and without it one arrival hides one departure.
        status = status._replace(next_uid=max(session.search("*") if status.size else [0], default=0) + 1)
    marks = [session.search_all(status.size, flag) for flag in ("DELETED", "UNSEEN", "FLAGGED", "ANSWERED")]
    if (limit := session.visible_limit) and status.size >= limit:
        marks.append(session.search("1"))  # When one message leaves, an older one slides into view.
    return status._replace(checksum=zlib.crc32(str([sorted(uids) for uids in marks]).encode()))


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
