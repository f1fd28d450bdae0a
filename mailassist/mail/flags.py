"""What mail programs note in a message's headers: read, flagged, answered, deleted, and Gmail's labels."""

import re

from mailassist.mail.headers import Fields, header_text
from mailassist.mail.roles import folded
from mailassist.records import Flags

# Until a mailbox is compacted, deleted and moved mail stays in it with one of these bits set.
_DELETED_BITS = {b"x-mozilla-status": 0x8, b"x-mozilla-status2": 0x200000, b"x-evolution": 0x2}
# The bits for read, flagged and answered.
_FLAG_BITS = {b"x-mozilla-status": (0x1, 0x4, 0x2), b"x-evolution": (0x10, 0x8, 0x1)}
_BITS = re.compile(rb"(?:[0-9a-f]{8}-)?([0-9a-f]{4,8})\b", re.IGNORECASE)
_STATUS = re.compile(rb"[RONU]*\s*")  # A bounce has a Status field too, such as 5.1.1.
_X_STATUS = re.compile(rb"[ADFGNORTU$]*\s*")
_LABEL = re.compile(r'\s*+"((?:[^"\\]|\\.|"")*+)"\s*+(?:,|$)|([^,]++)')

# Takeout writes these labels in the account's language.
_UNREAD_NAMES = """unread, ungelesen, non lus, non lu, messages non lus, no leído, no leídos, da leggere,
    non letti, não lido, não lidos, não lida, não lidas, ongelezen, oläst, olästa, ulæst, ulæste, ulest,
    uleste, lukematon, lukemattomat, nieprzeczytane, nepřečtené, olvasatlan, necitite, okunmamış, okunmadı,
    belum dibaca, chưa đọc, непрочитанные, непрочитані, μη αναγνωσμένα, 未读, 未讀取, 未讀, 未読, 읽지않음,
    읽지 않음"""
_STARRED_NAMES = """starred, markiert, favoris, suivis, messages suivis, destacado, destacados, speciali,
    com estrela, met ster, stjärnmärkt, stjärnmärkta, stjernemarkeret, stjernemerket, tähdellä merkityt,
    oznaczone gwiazdką, s hvězdičkou, csillagozott, cu stea, yıldızlı, berbintang, có gắn dấu sao, помеченные,
    із зірочкою, με αστέρι, 已加星标, 已加星號, スター付き, 별표편지함, 별표"""
UNREAD_LABELS = frozenset(map(folded, _UNREAD_NAMES.split(",")))
STARRED_LABELS = frozenset(map(folded, _STARRED_NAMES.split(",")))


def flags_in(fields: Fields) -> Flags:
    """Reads the notes of whichever program kept the message last."""
    for name, (read, flagged, answered) in _FLAG_BITS.items():
        if (bits := _bits(fields, name)) is not None:
            return Flags(not bits & read, bool(bits & flagged), bool(bits & answered))
    if b"x-gmail-labels" in fields:
        labels = set(map(folded, gmail_labels(fields)))
        return Flags(bool(labels & UNREAD_LABELS), bool(labels & STARRED_LABELS))
    return status_flags(fields)


def status_flags(fields: Fields) -> Flags:
    """Reads Status and X-Status, which nearly every program understands in an mbox."""
    status, more = fields.get(b"status"), fields.get(b"x-status")
    status = status if status is not None and _STATUS.fullmatch(status) else None
    more = more if more is not None and _X_STATUS.fullmatch(more) else None
    if status is None and more is None:
        return Flags()
    return Flags(b"R" not in (status or more or b""), b"F" in (more or b""), b"A" in (more or b""))


def status_lines(flags: Flags) -> tuple[bytes, bytes]:
    status = b"Status: O" if flags.unread else b"Status: RO"
    return status, b"X-Status: " + b"A" * bool(flags.answered) + b"F" * bool(flags.flagged)


def is_deleted(fields: Fields) -> bool:
    if any((_bits(fields, name) or 0) & bit for name, bit in _DELETED_BITS.items()):
        return True
    is_pine_record = b"x-imap" in fields and b"FOLDER INTERNAL DATA" in fields.get(b"subject", b"")
    return is_pine_record or re.fullmatch(rb"[AFT]*D[AFT]*\s*", fields.get(b"x-status", b"")) is not None


def gmail_labels(fields: Fields) -> list[str]:
    labels = _LABEL.findall(header_text(fields.get(b"x-gmail-labels", b""), "utf-8"))
    return [quoted.replace('""', '"').replace('\\"', '"') or bare for quoted, bare in labels]


def _bits(fields: Fields, name: bytes) -> int | None:
    found = _BITS.match(fields[name]) if name in fields else None
    return int(found[1], 16) if found else None
