"""The formats in which mail hides its text: S/MIME, Outlook's winmail.dat and RTF, and invitations.

Each library is imported when its format is first met, since most mail needs none of them.
"""

import logging
import mimetypes
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from mailassist.mail.headers import decode, one_line, split_message
from mailassist.mail.message import MAX_ENCLOSURE_DEPTH, MAX_EVENTS, MAX_RICH_BYTES
from mailassist.mail.mime import Part, parse_tree

_SMIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_TNEF = ("application/ms-tnef", "application/vnd.ms-tnef")
_RTF = ("application/rtf", "text/rtf")
_CALENDARS = ("text/calendar", "application/ics", "text/x-vcalendar")
_ENCRYPTED = ("application/pgp-encrypted", "application/x-microsoft-rpmsg-message")
# Gateways relabel these as application/octet-stream.
_TYPES_BY_NAME = {"smime.p7m": _SMIME[0], "winmail.dat": _TNEF[0], "win.dat": _TNEF[0]}
_CONVERTED_BODY = "rtf-body.rtf"  # readpst gives a message's own text this name.
_MAX_COPIED = 2**32
_FOLD = re.compile(r"\r?\n[ \t]")
_PROPERTY = re.compile(r"^[A-Za-z-]++[;:].*", re.MULTILINE)
# A time zone's rules are followed from 1601 on, which only a yearly rule can afford.
_YEARLY_RULE = re.compile(r"RRULE:(?=.*FREQ=YEARLY)(?:[A-Z]++=[\w+-]++;?)++", re.IGNORECASE)
_MAX_RULES = 40
_MAX_OPENED = 5  # Real mail has one or two, and each takes a while.
_RTF_FONT = re.compile(r"(\\f\d{1,5})[^;{}]{0,100}?(\\fcharset\d{1,3})")
_RTF_LINK = re.compile(r"(?<=\\fld)inst(?=\{)", re.IGNORECASE)
_RTF_CODE_PAGE = re.compile(r"\\ansicpg(\d{3,5})")

# Its warnings would quote mail on the terminal and in the log.
logging.getLogger("tnefparse").setLevel(logging.CRITICAL)


class Appointment(NamedTuple):
    title: str
    start: date | None  # A datetime, unless the event lasts all day.
    end: date | None
    place: str
    description: str
    is_cancelled: bool
    repeats: bool


def unwrap(root: Part, depth: int = MAX_ENCLOSURE_DEPTH) -> Part:
    """Replaces each wrapper in the tree with what it holds. One that cannot be opened stays an attachment."""
    leaves, wrappers = root.leaves(), []
    for part in leaves:
        kind = _TYPES_BY_NAME.get(part.filename.lower(), part.content_type)
        part.is_encrypted = kind in _ENCRYPTED
        if depth and kind in _OPENERS:
            wrappers.append((part, _OPENERS[kind]))
    has_text = bool(wrappers) and any(part.is_text and part.content().strip() for part in leaves)
    for part, opener in wrappers[:_MAX_OPENED]:
        with suppress(Exception):  # These libraries report damage with errors of many kinds.
            part.children = [unwrap(inner, depth - 1) for inner in opener(part, has_text)]
        if part.children:
            part.content_type = "multipart/mixed"
    return root


def events(root: Part) -> list[Appointment]:
    """Lists the events of the message's first calendar. An invitation often carries the same one twice."""
    calendars = [
        p for p in root.leaves() if p.content_type in _CALENDARS or p.filename.lower().endswith(".ics")
    ]
    for part in calendars[:_MAX_OPENED]:
        with suppress(Exception):  # A damaged calendar can still be saved as an attachment.
            if found := _events(part):
                return found
    return []


def _open_smime(part: Part, has_text: bool) -> list[Part]:
    from asn1crypto.cms import ContentInfo

    # The label decides if the content is damaged, or still on the server.
    part.is_encrypted = part.parameters.get("smime-type") != "signed-data"
    envelope = ContentInfo.load(part.content())
    kind = envelope["content_type"].native
    if kind not in ("signed_data", "data"):
        part.is_encrypted = kind != "compressed_data"
        return []
    part.is_encrypted = False
    content = envelope["content"]
    inner = (content if kind == "data" else content["encap_content_info"]["content"]).native
    fields, body_start = split_message(inner)
    # A signed PDF has the same wrapper, and is a file to save as it is.
    is_mail = b"content-type" in fields or part.filename.lower() in ("", "smime.p7m")
    return [parse_tree(inner, fields, body_start)] if is_mail else []


def _open_tnef(part: Part, has_text: bool) -> list[Part]:
    from tnefparse import TNEF

    data, offset, count = part.content(), 6, 0
    while offset < len(data):  # The library copies the rest of the file for each of its records.
        offset += 11 + int.from_bytes(data[offset + 5 : offset + 9], "little")
        if (count := count + 1) * len(data) > _MAX_COPIED:
            return []
    tnef = TNEF(data, do_checksum=False)
    files = [_tnef_file(each, tnef.codepage or "") for each in tnef.attachments if each.data]
    if has_text:  # Outlook sends the same text outside the wrapper too.
        texts = [_text_part("")]
    elif tnef.htmlbody:
        texts = [_text_part(tnef.htmlbody, "text/html", tnef.codepage)]
    else:
        texts = [_text_part(tnef.body or _rtf_text(tnef.rtfbody or b""), charset=tnef.codepage)]
    return [*texts, *files]


def _tnef_file(attachment: Any, charset: str) -> Part:
    properties = {each.name_str: each.data for each in attachment.mapi_attrs}
    # The library's own `name` fails on any name that is not UTF-8.
    name = properties.get("MAPI_ATTACH_LONG_FILENAME") or attachment._name
    name = one_line(name if isinstance(name, str) else decode(name.rstrip(b"\0"), charset))
    kind = _TNEF[0] if hasattr(attachment, "embed") else mimetypes.guess_type(name)[0]
    content_id = str(properties.get("MAPI_ATTACH_CONTENT_ID", "")).strip("\0")
    is_picture = bool(content_id and kind and kind.startswith("image/"))
    data = bytes(attachment.data)
    return Part(kind or "application/octet-stream", {}, lambda: data, name, content_id, not is_picture)


def _open_rtf(part: Part, has_text: bool) -> list[Part]:
    is_body = part.filename == _CONVERTED_BODY or not (part.is_attached or part.filename)
    return [_text_part("" if has_text else _rtf_text(part.content()))] if is_body else []


def _rtf_text(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    source = data[:MAX_RICH_BYTES].decode("latin-1")
    # The library's patterns for links and fonts can take hours, so it gets no links and a tidy font table.
    fonts = "".join(f"{{{font}{charset} x;}}\n" for font, charset in _RTF_FONT.findall(source))
    source = _RTF_LINK.sub("inst ", source).replace("\\fonttbl", "\\*\\fonts")
    source = source.replace("\\*\\fonts", f"\\fonttbl{fonts}}}{{\\*\\fonts", 1)
    page = _RTF_CODE_PAGE.search(source, 0, 200)
    text: str = rtf_to_text(source, encoding=f"cp{page[1] if page else 1252}", errors="replace")
    # RTF writes an emoji as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text_part(text: str | bytes, kind: str = "text/plain", charset: str | None = None) -> Part:
    data = (text.encode(errors="replace") if isinstance(text, str) else text).rstrip(b"\0")
    return Part(kind, {"charset": "utf-8" if isinstance(text, str) else charset or ""}, lambda: data)


def _events(part: Part) -> list[Appointment]:
    if len(data := part.content()) > MAX_RICH_BYTES:
        return []
    from icalendar import Calendar
    from icalendar.timezone import tzp

    tzp.use_default()  # It would otherwise keep an earlier message's time zone of the same name.
    text = _mended(decode(data, part.parameters.get("charset", "")))
    calendar = Calendar.from_ical(text.encode(), multiple=True)[0]
    is_cancellation = str(calendar.get("method", "")).upper() == "CANCEL"
    return [
        Appointment(
            title=one_line(str(event.get("summary", ""))),
            start=(start := _moment(event, "dtstart") or _moment(event, "due")),
            end=_moment(event, "dtend") or _after_duration(event, start),
            place=one_line(str(event.get("location", ""))),
            description=str(event.get("description", "")).strip(),
            is_cancelled=is_cancellation or str(event.get("status", "")).upper() == "CANCELLED",
            repeats="rrule" in event,
        )
        for event in (calendar.walk("vevent") + calendar.walk("vtodo"))[:MAX_EVENTS]
    ]


def _mended(calendar: str) -> str:
    """Drops stray lines and closes what a cut left open, since either makes the library give up."""
    lines: list[str] = []
    opened: list[str] = []
    rules = 0
    for line in map(str.rstrip, _PROPERTY.findall(_FOLD.sub("", calendar))):
        name, _, value = line.upper().partition(":")
        if name == "BEGIN":
            opened.append(value)
        elif not opened:
            continue
        elif name == "END":
            opened.pop()
        elif name.startswith("RRULE") and opened[-1] != "VEVENT":
            rules += 1
            if rules > _MAX_RULES or not _YEARLY_RULE.fullmatch(line):
                continue
        lines.append(line)
    return "\r\n".join([*lines, *(f"END:{name}" for name in reversed(opened)), ""])


def _moment(event: Any, name: str) -> Any:
    try:
        moment = event[name].dt
    except (KeyError, AttributeError, ValueError):
        return None
    return moment if isinstance(moment, timedelta if name == "duration" else date | datetime) else None


def _after_duration(event: Any, start: date | None) -> date | None:
    duration: timedelta | None = _moment(event, "duration")
    return start + duration if start and duration else None


_OPENERS: dict[str, Callable[[Part, bool], list[Part]]] = (
    dict.fromkeys(_SMIME, _open_smime) | dict.fromkeys(_TNEF, _open_tnef) | dict.fromkeys(_RTF, _open_rtf)
)
