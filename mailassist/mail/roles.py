"""Which folders are a mail program's own, told from their names."""

import re
import unicodedata

from mailassist.records import Role

# Nobody gives these names to a folder of their own, so they count at any depth.
_UNMISTAKABLE = {
    Role.INBOX: """inbox, posteingang, boîte de réception, courrier entrant, bandeja de entrada,
        posta in arrivo, caixa de entrada, postvak in, inkorg, inkorgen, indbakke, innboks, saapuneet,
        postilaatikko, skrzynka odbiorcza, doručená pošta, beérkezett üzenetek, beérkező levelek,
        mesaje primite, gelen kutusu, safata d'entrada, kotak masuk, hộp thư đến, กล่องจดหมาย,
        收件箱, 收件匣, 受信トレイ, 受信箱, 받은편지함, 받은 편지함, דואר נכנס, البريد الوارد, इनबॉक्स""",
    Role.SENT: """sent items, sent mail, sent messages, sentmail, outbox, unsent messages,
        gesendete elemente, gesendete objekte, postausgang, éléments envoyés, messages envoyés,
        boîte d'envoi, elementos enviados, bandeja de salida, posta inviata, posta in uscita,
        itens enviados, e-mails enviados, correio enviado, caixa de saída, verzonden items,
        verzonden berichten, postvak uit, skickade objekt, sendt post, sendte elementer,
        elementy wysłane, odeslaná pošta, elküldött elemek, elküldött levelek, gönderilmiş öğeler,
        gönderilmiş postalar, 已发送邮件, 已发邮件, 发件箱, 寄件備份, 送信済みアイテム, 送信済みメール,
        送信済みトレイ, 送信トレイ, 보낸편지함, 보낸 편지함""",
    Role.TRASH: """deleted items, deleted messages, papierkorb, gelöschte elemente, gelöschte objekte,
        éléments supprimés, corbeille, elementos eliminados, papelera, posta eliminata, cestino,
        itens excluídos, itens eliminados, lixeira, verwijderde items, prullenbak, prullenmand,
        borttagna objekt, papperskorg, papperskorgen, slettet post, slettede elementer, papirkurv,
        roskakori, elementy usunięte, odstraněná pošta, törölt elemek, silinmiş öğeler, çöp kutusu,
        已删除邮件, 刪除的郵件, 削除済みアイテム, 지운 편지함, 휴지통""",
    Role.JUNK: """junk e-mail, junk email, junk mail, bulk mail, spamverdacht, courrier indésirable,
        correo no deseado, posta indesiderata, lixo eletrônico, ongewenste e-mail, skräppost,
        uønsket mail, uønsket post, søppelpost, roskaposti, wiadomości-śmieci, nevyžádaná pošta,
        levélszemét, gereksiz e-posta, нежелательная почта, 垃圾邮件, 垃圾郵件, 迷惑メール,
        스팸함, 정크 메일""",
    Role.ALL: """all mail, all mail including spam and trash, alle nachrichten, alle e-mails,
        tous les messages, tutti i messaggi, todos os e-mails, todo o correio, alle berichten, alle e-mail,
        alla mail, all e-post, alle mails, kaikki viestit, všechny zprávy, összes levél, tüm postalar,
        вся почта, уся пошта, 所有邮件, 所有郵件, すべてのメール, 전체보관함""",
}
# These are also everyday words, as in "Contracts/Drafts", so they count only at the top of an account.
_AT_THE_TOP = {
    Role.INBOX: "recibidos, odebrane, входящие, вхідні, входяща поща, εισερχόμενα",
    Role.SENT: """sent, gesendet, envoyés, enviados, enviadas, enviats, inviati, inviata, verzonden, skickat,
        sendt, lähetetyt, wysłane, odeslané, trimise, mesaje trimise, terkirim, đã gửi, ส่งแล้ว, отправленные,
        исходящие, надіслані, изпратени, απεσταλμένα, 已发送, 送信済み, נשלח, דואר יוצא, البريد المرسل""",
    Role.DRAFTS: """drafts, draft, postponed, entwürfe, brouillons, borradores, esborranys, bozze, rascunhos,
        concepten, utkast, kladder, luonnokset, wersje robocze, kopie robocze, szkice, koncepty,
        piszkozatok, ciorne, taslaklar, draf, thư nháp, черновики, чернетки, чернови, πρόχειρα, 草稿, 草稿箱,
        下書き, 임시보관함, 임시 보관함, טיוטות, المسودات""",
    Role.TRASH: """trash, bin, deleted, gelöscht, lixo, paperera, kosz, koš, kuka, coș de gunoi, sampah,
        thùng rác, ถังขยะ, корзина, удаленные, удалённые, кошик, кошче, κάδος απορριμμάτων, 已删除, 垃圾桶,
        废纸篓, ゴミ箱, ごみ箱, אשפה, المهملات""",
    Role.JUNK: "junk, spam, bulk, indésirables, pourriel, thư rác, спам, ανεπιθύμητα, ספאם",
    Role.ALL: "",
    Role.ARCHIVE: """archive, archives, archived, archiv, archivo, archivados, archivio, arquivo,
        arquivo morto, arxiu, archief, arkiv, arkisto, archiwum, archív, archívum, arhivă, arşiv, arsip,
        lưu trữ, архив, архів, αρχειοθέτηση, 归档, 存档, 封存, アーカイブ, 보관함, 보관, ארכיון, الأرشيف""",
}
# What stands above an account's folders: a server's or owner's address, a program's root, a backup.
_CONTAINER = re.compile(
    r"\[.*\]|[\w+-]+(?:[.@][\w+-]+)*[.@][a-z]{2,}(?:-\d+)?|[\d-]+|local folders|lokale ordner|on my mac"
    r"|personal folders|top of .*|outlook data file"
    r"|(?:.* |.*-)?(?:(?:e-?|g|imap)?mails?|maildir|mailbox(?:es)?|mbox|takeout|thunderbird|backup|export"
    r"|archives?|local)(?:[ -].*)?"
)
_LONGEST_NAME = 100


def folded(name: str) -> str:
    """A name without the differences of case, spacing and Unicode form between programs."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("’", "'")
    return " ".join(name.replace("_", " ").split())


def _by_name(table: dict[Role, str]) -> dict[str, Role]:
    names = ((folded(name), role) for role, listed in table.items() for name in listed.split(","))
    return {name.replace("-", " "): role for name, role in names if name}


_ROLES_ANYWHERE = _by_name(_UNMISTAKABLE)
_ROLES_AT_THE_TOP = _by_name(_AT_THE_TOP) | _ROLES_ANYWHERE


def role_of(path: str) -> Role | None:
    """Folders inside Trash, Sent and the like share its role; those inside the inbox or Archive do not."""
    role, at_the_top = None, True
    for name in path.split("/"):
        name = folded(name[:_LONGEST_NAME])
        role = (_ROLES_AT_THE_TOP if at_the_top else _ROLES_ANYWHERE).get(name.replace("-", " "))
        if role not in (None, Role.INBOX, Role.ARCHIVE):
            return role
        # Courier and Cyrus keep every folder below the inbox.
        at_the_top = role is Role.INBOX or (at_the_top and _CONTAINER.fullmatch(name) is not None)
    return role
