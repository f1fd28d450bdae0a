"""What a message says, without greetings, signatures, disclaimers, quoted headers and addresses."""

import html
import re

from mailassist.mail.headers import REPLY_PREFIX

# What a message is about shows long before this.
MAX_CHARACTERS = 2_400
MAX_CHARACTERS_READ = 12_000
SIGNATURE_LINES = 10
SIGNATURE_LINE_LENGTH = 80

_SUBJECT_PREFIX = re.compile(rf"^(?:\s*(?:{REPLY_PREFIX}|\[[^\] ]{{1,30}}\]))+|\(no subject\)", re.IGNORECASE)
_LABEL = re.compile(rf"(?:\s*{REPLY_PREFIX}){{0,9}}\s*\[([^\]]{{2,30}})\]", re.IGNORECASE)
_HEADER = re.compile(
    r"(?:from|to|b?cc|sent(?: by)?|date|subject|reply-to|importance|message-id|x-[\w-]+|content-[\w-]+"
    r"|mime-version|received|return-path|delivered-to|sender|forwarded-by|url"
    r"|von|an|gesendet|datum|betreff|de|à|para|envoyé|enviado(?: el)?"
    r"|objet|asunto|assunto|da|oggetto|van|aan|onderwerp|от|кому|копия|отправлено|дата|тема"
    r"|发件人|收件人|抄送|发送时间|主题) ?[:：]"
)
_SUBJECT_HEADER = re.compile(r"(?:subject|betreff|objet|asunto|assunto|oggetto|onderwerp|тема|主题) ?[:：]")
_QUOTE_START = re.compile(
    r"[-_ ]{2,40}(?:original|forwarded|ursprüngliche|weitergeleitete|message|mensaje|исходное)"
    r"|-+ inline attachment|-+ ?begin (?:pgp signed|forwarded)|begin forwarded"
    r"|please respond to|hash: sha|.{0,60} on \d\d/\d\d/\d{2,4} \d\d:\d\d"
    r"|[\d/]{8,10} [\d:]{5,8}(?: [ap]m)?(?: -*)?$|[\d: ]{0,9}[ap]m -{4}|[\w .'-]{1,40}@[\w @]{1,30}$"
    r"|on \w{3,9},? .{0,20}\d{4}.{0,40}\d:\d\d|am .{6,40} schrieb |quoting .{1,80}:$"
    # Gmail wraps its long attribution lines, which parts the date from the closing "wrote:".
    r"|(?:il giorno|le|el|em|op|den|w dniu) .{0,30}\d{4}.{0,16} \d\d?:\d\d"
)
_ATTRIBUTION_ENDS = (
    *("wrote:", "wrote :", "writes:", "schrieb:", "écrit :", "escribió:", "escreveu:", "scritto:"),
    *("пишет:", "написал:", "написал(а):", "写道：", "写道:"),
)
_GREETING = re.compile(
    r"(?:hi|hello|hey|howdy|greetings|dear|good (?:morning|afternoon|evening)|hallo|liebe[rs]?"
    r"|sehr geehrte[rs]?|guten tag|bonjour|salut|ch[eè]re?|hola|estimad[oa]|ciao|olá|beste"
    r"|привет|здравствуйте|уважаем(?:ый|ая))"
    r"\b,?(?: [\w.'’-]{1,20}){0,3} ?(?:[,:!]|$)",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:--|-{5,}|_{5,}|(?:(?:many|best|kind|warm|warmest|with|all the|yours) ){0,2}"
    r"(?:thanks?(?: you)?(?: again| so much| in advance)?|regards|wishes|best|cheers|sincerely(?: yours)?"
    r"|love|take care|talk soon|thx)|(?:mit )?(?:\w+ )?gr[üu](?:ß|ss)(?:en?)?|(?:bien )?cordialement"
    r"|(?:un )?saludos?|atentamente|cordiali saluti|atenciosamente|met vriendelijke groet"
    r"|с уважением|спасибо|此致|谢谢)[,.!！ ]*$"
)
_NAME = re.compile(r"[A-Z][\w.'’-]{0,20}(?:,? [A-Z][\w.'’-]{0,20}){1,3}")
_CONTACT = re.compile(r"\d{3}[ ./)-]{1,2}\d{3,4}\b|\w@\w")
# A word that is quick to search for, and the wording around it that marks a disclaimer or a footer.
_SMALL_PRINT = {
    "intended": r"intended (?:only |solely )?(?:for the (?:sole )?use|recipient|addressee)",
    "receiv": r"received this (?:\w+ ){0,2}in error|you(?: are|'re)? receiv(?:ing|ed) this",
    "privileged": r"confidential[\w /,]{1,40}privileged|privileged[\w /,]{1,40}confidential",
    "herein": r"information contained herein|nothing contained herein",
    "property of": r"(?:e-?mail|message) is the property of",
    "subscri": r"unsubscribe|you are (?:currently )?subscribed",
    "rights reserved": r"all rights reserved",
    "privacy": r"privacy (?:policy|statement) ?(?:\||$)",
    "sent from": r"^sent from (?:my|mail for|outlook)",
    "outlook": r"get outlook for",
    "browser": r"view (?:this \w+ |it )?in (?:your |a )?browser",
    "yahoo!": r"do you yahoo|yahoo! groups",
    "get your free": r"^\W*get your free",
    "not reply": r"do not reply to this",
    "list": r"/listinfo/|^\W*\S+ mailing list$",
    "sponsored": r"email is sponsored by",
    "registered": r"registered (?:in england|office)",
    "environment": r"consider the environment",
    "pgp": r"(?:begin|end) pgp signature",
    "vertraulich": r"enthält vertrauliche",
    "abmelden": r"newsletter abmelden|hier abmelden",
    "désabonner": r"(?:vous|se) désabonner",
    "de baja": r"darse de baja",
    "отписаться": r"отписаться от",
    "退订": r"退订",
}
_LOCATOR = re.compile(
    r"(?<![!-~])[!-~]{0,80}?(?:://|www\.|\w@\w|mailto:)[!-~]*|\[(?:image|cid)[^\]\n]{0,80}\]", re.IGNORECASE
)
# Some senders paste HTML and style sheets into the plain text.
_MARKUP = re.compile(
    r"</?(?:html|head|body|title|meta|script|style|font|div|span|table|t[rdh]|img|br|[abipu]|strong|center"
    r"|map|area|basefont|hr|form|input|select|option|link)"
    r"(?:\s[^<>]{0,400})?/?>|<!--[^<>]{0,200}-->|\{[^{}]{0,40}(?:font|color|margin|padding)[\w-]{0,20}:[^{}]{0,400}\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{2,8};")


def bare_subject(subject: str) -> str:
    """The subject without "Re:" and list labels."""
    return _LOCATOR.sub(" | ", _SUBJECT_PREFIX.sub("", subject[:300])).strip()


def list_label(subject: str) -> str:
    """Finds the label in square brackets that lists and services put before a subject, if there is one."""
    label = _LABEL.match(subject)
    return label[1] if label else ""


def prose(body: str) -> str:
    """The start of what the body says, a paragraph a line. Quoted and forwarded prose counts."""
    kept, room = [], MAX_CHARACTERS
    body = _MARKUP.sub(" ", body[:MAX_CHARACTERS_READ])
    body = _ENTITY.sub(lambda entity: html.unescape(entity[0]), body)
    for paragraph in _paragraphs(_without_signatures(_without_headers(body))):
        if _is_small_print(paragraph.lower()) or _is_business_card(paragraph):
            continue
        if greeting := _GREETING.match(paragraph):
            paragraph = paragraph[greeting.end() :]
        text = _unwrapped(paragraph)
        if "@" in text or "/" in text or "[" in text or "www." in text:
            text = _LOCATOR.sub(" | ", text)
        if len(text) > room:
            kept.append(text[:room].rsplit(" ", 1)[0])
            break
        kept.append(text)
        room -= len(text)
    return "\n".join(kept)


def _without_headers(body: str) -> list[str | None]:
    """The body's lines, with None where another message starts."""
    lines: list[str | None] = []
    in_header = False
    for line in body.splitlines():
        line = line.lstrip("> \t|").rstrip()
        lower = line.lower()
        if _HEADER.match(lower):
            in_header = not _SUBJECT_HEADER.match(lower)
            lines.append(None)
        elif in_header and ("@" in line or ";" in line or line.count(",") > 3):
            continue  # a long list of recipients
        elif len(line) < 200 and (lower.endswith(_ATTRIBUTION_ENDS) or _QUOTE_START.match(lower)):
            lines.append(None)
        else:
            in_header = False
            lines.append(line)
    return lines


def _without_signatures(lines: list[str | None]) -> list[str]:
    """Drop each sign-off that only a few short lines follow, and those lines."""
    kept: list[str] = []
    in_tail, tail_lines, tail_start = True, 0, 0
    for line in reversed(lines):
        if line is None:
            kept.append("")
            in_tail, tail_lines, tail_start = True, 0, len(kept)
            continue
        if line and tail_lines <= SIGNATURE_LINES * 3:
            if line == "--" or (in_tail and _SIGN_OFF.match(line.lower())):
                del kept[tail_start:]
                tail_lines = 0
                continue
            tail_lines += 1
            if tail_lines > SIGNATURE_LINES or not _could_be_signature(line):
                in_tail = False
        kept.append(line)
    return kept[::-1]


def _could_be_signature(line: str) -> bool:
    if len(line) > SIGNATURE_LINE_LENGTH:
        return _is_small_print(line.lower())
    return sum(word.isalpha() and word.islower() for word in line.split()) < 4 or _is_small_print(
        line.lower()
    )


def _is_business_card(paragraph: str) -> bool:
    """A signature that no sign-off announces: a name, then a few short lines with a number or address."""
    name, *others = lines = paragraph.split("\n")
    return (
        2 <= len(others) <= SIGNATURE_LINES
        and _NAME.fullmatch(name) is not None
        and _CONTACT.search(paragraph) is not None
        and all(map(_could_be_signature, lines))
    )


def _paragraphs(lines: list[str]) -> list[str]:
    return [paragraph.strip() for paragraph in "\n".join(lines).split("\n\n") if paragraph.strip()]


def _is_small_print(lower: str) -> bool:
    return any(
        re.search(_SMALL_PRINT[hint], lower, re.M) for hint in filter(lower.__contains__, _SMALL_PRINT)
    )


def _unwrapped(paragraph: str) -> str:
    """Join lines that a mail program broke; a short line was ended on purpose."""
    lines = paragraph.split("\n")
    return "".join(" ".join(line.split()) + (" " if 55 < len(line) < 82 else "\n") for line in lines).strip()
