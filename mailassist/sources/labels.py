"""The folders and flags of exports that label each message: Google Takeout's and Proton's."""

import json
import re

from mailassist.mail.flags import STARRED_LABELS, UNREAD_LABELS, gmail_labels
from mailassist.mail.headers import Fields
from mailassist.mail.roles import folded, role_of
from mailassist.records import Flags, Role
from mailassist.sources.names import INBOX, folder_path

ALL_MAIL = "All Mail"

# Archived, opened, unread, important, starred, snoozed and the like: states, not places.
_STATE_NAMES = """archived, opened, important, snoozed, scheduled, muted, chat, chats, archiviert,
    geöffnet, wichtig, zurückgestellt, geplant, messages archivés, archivés, archivé, ouvert, ouverts,
    messages ouverts, importants, archivado, archivados, abierto, abiertos, importante, importantes,
    pospuestos, archiviati, archiviato, archiviata, aperti, aperto, importanti, posticipati, arquivado,
    arquivados, arquivada, arquivadas, aberto, abertos, aberta, abertas, adiados, gearchiveerd, geopend,
    belangrijk, arkiverat, arkiverade, öppnat, öppnade, viktigt, arkiveret, åbnet, vigtig, vigtigt,
    arkivert, åpnet, viktig, arkistoitu, avattu, tärkeä, tärkeät, zarchiwizowane, otwarte, ważne,
    archivováno, archivované, otevřeno, otevřené, důležité, archivált, archiválva, megnyitott, megnyitva,
    fontos, arhivate, deschise, arşivlendi, arşivlenmiş, açıldı, önemli, diarsipkan, dibuka, penting,
    đã lưu trữ, đã mở, quan trọng, в архиве, архивированные, архивировано, открытые, открыто, прочитанные,
    важные, важное, отложенные, заархівовано, відкрито, важливі, αρχειοθετημένα, σημαντικά, 已归档,
    已打开, 重要, 重要邮件, 已封存, 已開啟, 重要郵件, アーカイブ済み, 開封済み, 既読, 보관됨, 보관처리됨,
    열림, 열어봄, 중요, 중요편지함"""
_STATES = frozenset(map(folded, _STATE_NAMES.split(","))) | UNREAD_LABELS | STARRED_LABELS
_CATEGORY = re.compile(
    r"category (?:personal|social|promotions|updates|forums|purchases|travel|bills|finance|reservations)$"
    r"|(?:cat[eé]gor(?:ie|ia|ía)|kategor(?:ie|ia|i)|kategória|категори[яї]|категорія|κατηγορία"
    r"|danh mục|luokka)[ :]|(?:类别|類別|カテゴリ|카테고리)"
)
# Proton's own folders go by number. Its other numbers are views, such as All Mail and Starred.
_PROTON_FOLDERS = {"0": INBOX, "3": "Trash", "4": "Spam", "6": "Archive", "7": "Sent", "8": "Drafts"}
_PROTON_STARRED = "10"
_NOT_AS_EXPECTED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def is_takeout(fields: Fields) -> bool:
    """Once Thunderbird has stored a message, its labels say where it used to be."""
    return (b"x-gmail-labels" in fields or b"x-gm-thrid" in fields) and b"x-mozilla-status" not in fields


def label_folders(fields: Fields) -> tuple[str, ...]:
    return _shown_in([folder_path(name.split("/")) for name in gmail_labels(fields) if _is_place(name)])


def proton_folders(labels_json: bytes) -> dict[str, str] | None:
    """Gives the folder for each label's id, or None if this is not the labels.json of a Proton export."""
    try:
        labels = json.loads(labels_json)["Payload"]
        paths = {each["ID"]: each.get("Path") or each["Name"] for each in labels if not each["ID"].isdigit()}
        return {label: folder_path(path.split("/")) for label, path in paths.items()} | _PROTON_FOLDERS
    except _NOT_AS_EXPECTED:
        return None


def proton_message(metadata_json: bytes, folders: dict[str, str]) -> tuple[tuple[str, ...], Flags]:
    """Gives the folders and flags in a message's .metadata.json."""
    try:
        noted = json.loads(metadata_json)["Payload"]
        labels, is_answered = noted["LabelIDs"], bool(noted.get("IsReplied") or noted.get("IsRepliedAll"))
        flags = Flags(bool(noted.get("Unread")), _PROTON_STARRED in labels, is_answered)
        return _shown_in([folders.get(label, "") for label in labels]), flags
    except _NOT_AS_EXPECTED:
        return (ALL_MAIL,), Flags()


def _shown_in(folders: list[str]) -> tuple[str, ...]:
    """Deleted mail and spam are shown under no other label, although they keep them."""
    discarded = [folder for folder in folders if role_of(folder) in (Role.TRASH, Role.JUNK)]
    return tuple(dict.fromkeys(filter(None, discarded or folders))) or (ALL_MAIL,)


def _is_place(label: str) -> bool:
    is_keyword = label.lstrip().startswith("IMAP_")  # as a mail program set it, such as IMAP_$Forwarded
    return not (is_keyword or folded(label) in _STATES or _CATEGORY.match(folded(label)))
