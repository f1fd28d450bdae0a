"""The folders and flags of exports that label each message: Google Takeout's and Proton's."""

import re

from mailassist.mail.headers import Fields, header_text
from mailassist.mail.roles import folded, role_of
from mailassist.records import Role
from mailassist.sources.names import folder_path

ALL_MAIL = "All Mail"

# Archived, opened, unread, important, starred, snoozed and the like: states, not places.
_STATE_NAMES = """archived, opened, unread, important, starred, snoozed, scheduled, muted, chat, chats,
    archiviert, geöffnet, ungelesen, wichtig, markiert, zurückgestellt, geplant,
    messages archivés, archivés, archivé, ouvert, ouverts, messages ouverts, non lus, non lu,
    messages non lus, importants, favoris, suivis, messages suivis,
    archivado, archivados, abierto, abiertos, no leído, no leídos, importante, importantes, destacado,
    destacados, pospuestos, archiviati, archiviato, archiviata, aperti, aperto, da leggere, non letti,
    importanti, speciali, posticipati, arquivado, arquivados, arquivada, arquivadas, aberto, abertos, aberta,
    abertas, não lido, não lidos, não lida, não lidas, com estrela, adiados,
    gearchiveerd, geopend, ongelezen, belangrijk, met ster, arkiverat, arkiverade, öppnat, öppnade, oläst,
    olästa, viktigt, stjärnmärkt, stjärnmärkta, arkiveret, åbnet, ulæst, ulæste, vigtig, vigtigt,
    stjernemarkeret, arkivert, åpnet, ulest, uleste, viktig, stjernemerket, arkistoitu, avattu, lukematon,
    lukemattomat, tärkeä, tärkeät, tähdellä merkityt, zarchiwizowane, otwarte, nieprzeczytane, ważne,
    oznaczone gwiazdką, archivováno, archivované, otevřeno, otevřené, nepřečtené, důležité, s hvězdičkou,
    archivált, archiválva, megnyitott, megnyitva, olvasatlan, fontos, csillagozott, arhivate, deschise,
    necitite, cu stea, arşivlendi, arşivlenmiş, açıldı, okunmamış, okunmadı, önemli, yıldızlı,
    diarsipkan, dibuka, belum dibaca, penting, berbintang, đã lưu trữ, đã mở, chưa đọc, quan trọng,
    có gắn dấu sao, в архиве, архивированные, архивировано, открытые, открыто, прочитанные, непрочитанные,
    важные, важное, помеченные, отложенные, заархівовано, відкрито, непрочитані, важливі, із зірочкою,
    αρχειοθετημένα, μη αναγνωσμένα, σημαντικά, με αστέρι, 已归档, 已打开, 未读, 重要, 重要邮件, 已加星标,
    已封存, 已開啟, 未讀取, 未讀, 重要郵件, 已加星號, アーカイブ済み, 開封済み, 既読, 未読, スター付き,
    보관됨, 보관처리됨, 열림, 열어봄, 읽지않음, 읽지 않음, 중요, 중요편지함, 별표편지함, 별표"""
_STATES = frozenset(map(folded, _STATE_NAMES.split(",")))
_CATEGORY = re.compile(
    r"category (?:personal|social|promotions|updates|forums|purchases|travel|bills|finance|reservations)$"
    r"|(?:cat[eé]gor(?:ie|ia|ía)|kategor(?:ie|ia|i)|kategória|категори[яї]|категорія|κατηγορία"
    r"|danh mục|luokka)[ :]|(?:类别|類別|カテゴリ|카테고리)"
)
_LABEL = re.compile(r'\s*+"((?:[^"\\]|\\.|"")*+)"\s*+(?:,|$)|([^,]++)')


def is_takeout(fields: Fields) -> bool:
    """Once Thunderbird has stored a message, its labels say where it used to be."""
    return (b"x-gmail-labels" in fields or b"x-gm-thrid" in fields) and b"x-mozilla-status" not in fields


def label_folders(fields: Fields) -> tuple[str, ...]:
    labels = _LABEL.findall(header_text(fields.get(b"x-gmail-labels", b""), "utf-8"))
    names = (quoted.replace('""', '"').replace('\\"', '"') or bare for quoted, bare in labels)
    folders = [folder_path(name.split("/")) for name in names if _is_place(name)]
    # Gmail shows deleted mail and spam under no other label, although it keeps them.
    discarded = [folder for folder in folders if role_of(folder) in (Role.TRASH, Role.JUNK)]
    return tuple(dict.fromkeys(filter(None, discarded or folders))) or (ALL_MAIL,)


def _is_place(label: str) -> bool:
    is_keyword = label.lstrip().startswith("IMAP_")  # as a mail program set it, such as IMAP_$Forwarded
    return not (is_keyword or folded(label) in _STATES or _CATEGORY.match(folded(label)))
