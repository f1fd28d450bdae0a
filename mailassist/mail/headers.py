"""A message's header fields, as bytes, as text and as dates."""

import binascii
import re
from datetime import UTC, datetime
from email.utils import parsedate_tz
from functools import lru_cache
from itertools import groupby

from mailassist.mail.message import MAX_HEADER_BYTES

# Stating MIME's default says no more than leaving the label out (RFC 2045, 5.2).
DEFAULT_LABELS = ("", "us-ascii", "ascii", "ansi_x3.4-1968")
# A short text in one of these can be valid UTF-8 by chance, so their labels are believed.
_MULTIBYTE = ("gb18030", "big5hkscs", "cp932", "cp949", "euc_jp")

Fields = dict[bytes, bytes]

_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]*+(?:>?From (?![ \t]*+:)[^\n]*+\n)?")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(rb"^([!-9;-~]++)[ \t]*+:[ \t]*+(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_MAIL_FIELDS = frozenset(b"from to cc subject date message-id received return-path mime-version".split())
# Senders leave question marks unencoded. The text still ends at the next "=?", which keeps this linear.
_ENCODED_WORD = re.compile(
    r"=\?([\w.:-]{0,40})(?:\*[\w-]{0,20})?\?([bBqQ])\?((?:[^?]++|(?<!=)\?(?!=))*+)\?=", re.ASCII
)
_NOT_BASE64 = bytes(code for code in range(256) if not re.match(rb"[A-Za-z0-9+/]", bytes([code])))
# What mail programs put before the subject of a reply or a forward, case-folded.
_REPLY_WORDS = """re fw fwd aw wg sv vs vb vl tr rv r rif res enc antw doorst odp pd ynt ilt vá továbbítás réf
    отв ответ пересл απ σχετ πρθ השב הועבר رد 回复 回覆 答复 转发 轉寄 返信 転送 회신 답장 전달"""
REPLY_PREFIXES = tuple(_REPLY_WORDS.split())
# Matches one of them with its colon, as in "Re[2]:" or "Antw :". Use it with re.IGNORECASE.
REPLY_PREFIX = rf"(?:{'|'.join(REPLY_PREFIXES)})(?:\[\d++\]|\(\d++\))?\s*+[:：]"
# These would reverse the rest of a line wherever it is listed.
_REVERSERS = re.compile(r"[\u202a-\u202e\u2066-\u2069]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

# Earlier is an unset clock, and later a slip or a trick to stay on top of the list.
_EARLIEST, _LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (1971, 2100))
_LONGEST = 200

_OFFSET = re.compile(r"(?:(?<=\d)(?<=:\d\d) ?| )(?:GMT|UTC?)?([+-])(\d\d?):?(\d\d)?(?=[ ,;]|$)[,;]?")
_TWELVE_HOUR = re.compile(r"\b(\d\d?)(:\d\d(?::\d\d)?) ?([AP])M\b", re.IGNORECASE)
# Beyond the American zones of RFC 5322, those whose letters have one meaning.
_ZONES = {"BST": 1, "CET": 1, "MET": 1, "MEZ": 1, "WEST": 1, "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2}


def decode(data: bytes, label: str) -> str:
    """Turns bytes into text. Labels are often wrong, so chardet chooses among what this one may stand for."""
    if data.isascii() and b"\x1b" not in data and not label.startswith("utf-16"):
        return data.decode("ascii")
    import chardet  # It takes longer to load than most commands run, and ASCII does without it.

    named, candidates = _candidates(label)
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.ALL if candidates else chardet.EncodingEra.MODERN_WEB,
        include_encodings=candidates,
        no_match_encoding=named,
        prefer_superset=True,
        max_bytes=len(data) + 1,
    )
    return data.decode(found["encoding"] or named, "replace").removeprefix("\ufeff")


@lru_cache(maxsize=200)
def _candidates(label: str) -> tuple[str, tuple[str, ...] | None]:
    """Gives the charset that browsers take a label for, and those to choose among (None for all)."""
    from w3lib.encoding import resolve_encoding

    named = resolve_encoding(label) or "utf-8"
    if named in ("utf-8", "replacement", "x-user-defined"):  # Programs claim UTF-8 whatever they send.
        return "utf-8", None
    if named.startswith("utf-16"):
        return named, ("utf-16", "utf-16-le", "utf-16-be")
    named = "gb18030" if named == "gbk" else named
    return named, (named,) if named in _MULTIBYTE else (named, "utf-8")


def split_message(raw: bytes) -> tuple[Fields, int]:
    """The first value of each field, by lower-case name and still folded, and where the body starts."""
    preamble = _PREAMBLE.match(raw)
    start = preamble.end() if preamble else 0
    stop = start + MAX_HEADER_BYTES + 1
    blank = _BLANK_LINE.search(raw, start, stop)
    end, body_start = blank.span() if blank else (min(stop, len(raw)),) * 2
    block = raw[start:end]
    found = _FIELD.findall(block)
    if not found:
        return {}, start
    fields = {name.lower(): value for name, value in reversed(found)}
    last_value = found[-1][1]
    if end < stop and not block.endswith(last_value) and b"content-transfer-encoding" not in fields:
        # Scripts forget the blank line, which would hide the first paragraph.
        *_, last = _FIELD.finditer(block)
        body_start = start + last.end() + 1
    return fields, body_start


def count_mail_fields(fields: Fields) -> int:
    """How many of the fields that mail usually has are here."""
    return len(_MAIL_FIELDS.intersection(fields))


def header_text(value: bytes, charset: str = "") -> str:
    """A field as one line of text. `charset` is the body's, which raw 8-bit headers tend to share."""
    return one_line(decode_words(unfolded(value, charset))) if value else ""


def unfolded(value: bytes, charset: str = "") -> str:
    """A field as text with its encoded words left alone."""
    return decode(value.translate(None, b"\r\n"), charset)


def one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else _CONTROLS.sub(" ", _REVERSERS.sub("", text))).split())


def decode_words(text: str) -> str:
    """Undo RFC 2047. Neighbouring words are decoded together, since senders cut characters in two."""
    if "=?" not in text:
        return text
    first, *rest = _ENCODED_WORD.split(text)
    pieces: list[tuple[str | None, bytes]] = []
    for index in range(0, len(rest), 4):
        charset, encoding, payload, after = rest[index : index + 4]
        data = payload.encode()
        data = from_base64(data) if encoding in "bB" else binascii.a2b_qp(data, header=True)
        pieces.append(("" if charset.lower() in DEFAULT_LABELS else charset.lower(), data))
        if after.strip():
            pieces.append((None, after.encode()))
    runs = (
        (charset, _joined([data for _, data in run]))
        for charset, run in groupby(pieces, key=lambda piece: piece[0])
    )
    return first + "".join(data.decode() if label is None else decode(data, label) for label, data in runs)


def _joined(words: list[bytes]) -> bytes:
    """Each ISO-2022-JP word shifts back to ASCII, and two shifts in a row would be an error."""
    return b"".join(words).replace(b"\x1b(B\x1b", b"\x1b")


def from_base64(data: bytes) -> bytes:
    """As much as can be decoded, whatever became of the padding."""
    letters = data.translate(None, _NOT_BASE64)
    return binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")


_ZONES |= {"EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONES |= {"NZST": 12, "NZDT": 13}
_ZONE = re.compile(rf"\b(?:{'|'.join(_ZONES)})\b")
_SPELLED_ZONE = re.compile(r"\b([ECMP])(?:astern|entral|ountain|acific) ([SD])(?:tandard|aylight) Time")
_NOISE = re.compile(r"\([^()]*\)|(?<=:\d\d:\d\d)\.\d+|\bat\b")  # comments, split seconds, "at 9:15"
_AFTER_OFFSET = re.compile(r"(?<= [+-]\d{4}) .*")
_TIDY = re.compile(r"[^(]*:\d\d [+-]\d{4}(?: \(|$)")


def parse_date(field: bytes) -> int | None:
    """Seconds since 1970, or None unless the field names a real moment. No zone means UTC."""
    text = " ".join(field[:_LONGEST].decode("ascii", "replace").split())
    try:
        seconds = _iso_8601(text) if text[:4].isdigit() else _rfc_5322(text)
    except (ValueError, OverflowError, IndexError):
        return None
    return plausible(seconds)


def plausible(seconds: int) -> int | None:
    return seconds if _EARLIEST <= seconds < _LATEST else None


def _iso_8601(text: str) -> int:
    text = _AFTER_OFFSET.sub("", _tidied(text.replace("/", "-"))).removesuffix(" UTC").removesuffix(" GMT")
    text = text.replace(" +", "+").replace(" -", "-")
    moment = datetime.fromisoformat(text)
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _rfc_5322(text: str) -> int:
    parts = parsedate_tz(text if _TIDY.match(text) else _tidied(text))
    if parts is None or abs(parts[9] or 0) > 24 * 3600:
        raise ValueError(text)
    year, month, day, hour, minute, second = parts[:6]
    if 100 <= year < 200:
        year += 1900  # the millennium bug
    moment = datetime(year, month, day, hour, minute, min(second, 59), tzinfo=UTC)
    return int(moment.timestamp()) - (parts[9] or 0)


def _tidied(text: str) -> str:
    text = _SPELLED_ZONE.sub(r"\1\2T", _NOISE.sub("", text)).strip()
    text = _TWELVE_HOUR.sub(lambda at: f"{int(at[1]) % 12 + 12 * (at[3] in 'Pp')}{at[2]}", text)
    text = _OFFSET.sub(lambda zone: f" {zone[1]}{int(zone[2]):02}{zone[3] or '00'}", text)
    return _ZONE.sub(lambda zone: f"+{_ZONES[zone[0]]:02}00", text)
