"""The moment that a Date field, a Received field or an mbox separator names."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_tz

# Earlier is an unset clock, and later a slip or a trick to stay on top of the list.
_EARLIEST, _LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (1971, 2100))
_LONGEST = 200

_OFFSET = re.compile(r"(?:(?<=\d)(?<=:\d\d) ?| )(?:GMT|UTC?)?([+-])(\d\d?):?(\d\d)?(?=[ ,;]|$)[,;]?")
_TWELVE_HOUR = re.compile(r"\b(\d\d?)(:\d\d(?::\d\d)?) ?([AP])M\b", re.IGNORECASE)
# Beyond the American zones of RFC 5322, those whose letters have one meaning.
_ZONES = {"BST": 1, "CET": 1, "MET": 1, "MEZ": 1, "WEST": 1, "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2}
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
