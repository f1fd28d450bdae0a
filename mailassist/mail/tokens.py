"""Text to the tokens that embeddings and folder features share."""

import re
import unicodedata
from collections.abc import Iterator

URL, DATE, TIME, ADDRESS, PHONE = ("_url_", "_date_", "_time_", "_address_", "_phone_")

# What a message is about shows long before this, and pasted logs would swamp training.
MAX_CHARACTERS = 20_000
MAX_WORD_LENGTH = 40

_MONTH = (
    r"(?:jan(?:uary?|vier)?|feb(?:ruary?)?|mar(?:ch|s|zo)?|märz|apr(?:il)?|ma[iy]o?|jun[ei]?o?|jul[iy]?o?"
    r"|aug(?:ust)?|sep(?:t(?:ember|embre)?)?|o[ck]t(?:ober|obre|ubre)?|nov(?:ember|embre)?|de[cz](?:ember)?"
    r"|février|avril|juin|juillet|août|décembre|enero|febrero|abril|agosto|(?:sept|nov|dic)iembre"
    r"|(?:январ|феврал|апрел|ма|июн|июл|сентябр|октябр|ноябр|декабр)[яь]|марта?|августа?)\b"
)
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_YEAR = r"(?:\.?,? (?:de )?(?:19|20)\d\d\b)?"
_STREET = r"(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|parkway|pkwy|way|court|ct|plaza)\b"
_NOT_A_STREET_NAME = r"(?!(?:the|an?|of|on|to|in|and|or|for|by|is|at|hours?|minutes?|miles?|gb|tb) )"

_URL = re.compile(r"(?:https?://|ftp://|www\.)[!#-;=?-~]+")
_MONTH_FIRST_DATE = re.compile(rf"\b{_MONTH}\.? (?:{_DAY}\b(?![:.]\d){_YEAR}|(?:19|20)\d\d\b)")
# That pattern is slow, so it is tried only where a number follows a word.
_NUMBER_AFTER_WORD = re.compile(rb"0(?<=[a-z.?] .)")
_LONGEST_MONTH, _LONGEST_DAY_AND_YEAR = len("septiembre."), len(" 31st., de 2024 ")
_NAME_FIRST_ADDRESS = re.compile(
    r"\b[\w-]{0,30}(?:strasse|str\.|weg|platz|allee|gasse) \d{1,4}[a-z]?\b"
    r"|\b(?:ул\.|улица|проспект|пр-т|переулок) ?[\w-]{2,30},? (?:д\. ?|дом )?\d{1,4}\w?"
    r"|[\u4e00-\u9fff]{2}(?:路|街|大道)\d{1,4}号"
)
# That pattern is slow, so it is tried only on text that holds one of these.
_STREET_HINT = re.compile(rb"0(?<=(?:sse|tr\.|weg|atz|lee) .)")
_OTHER_STREET_HINTS = ("ул", "пр", "переулок", "号")
# Each pattern starts after its first character, which lets the engine skip straight to digits.
_NUMERIC = re.compile(
    r"[0-9(+](?<![0-9a-z_].)(?:(?<=\d)(?:"
    r"(?P<_date_>\d{3}[-/]\d\d?[-/]\d\d?(?!\d)|\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{4}|\d\d)(?![.-]?\d)"
    rf"|\d?(?:st|nd|rd|th|er|\.)?[ -](?:of |de )?{_MONTH}{_YEAR}|(?:\d{{3}}年\d)?\d?月\d\d?[日号])"
    r"|(?P<_time_>\d?(?::\d\d(?::\d\d)?(?!\d)(?: ?[ap]\.?m\b| uhr\b)?|(?:\.\d\d)? ?(?:[ap]\.?m|uhr)\b"
    r"|h\d\d\b|点(?:\d\d?分)?))"
    rf"|(?P<_address_>\d{{0,4}}[a-z]?,? (?:(?:{_NOT_A_STREET_NAME}[a-z0-9]{{1,20}}\.? ){{1,3}}{_STREET}"
    r"|(?:rue|avenue|boulevard) (?:(?:de la|des|du|de) )?[\w-]{2,30})))"
    r"|(?P<_phone_>(?<=\+)\d(?:[ ()./-]{0,2}\d){7,14}|(?<=\()\d{3}\) ?\d{3}[ .-]\d{4}"
    r"|(?<=\d)(?:(?:[-.]\d)?\d\d[ ./-]\d{3}[.-]\d{4}| ?\(\d{3}\) ?\d{3}[ -]\d\d[ -]?\d\d)"
    r"|(?<=0)[1-9](?:[ /-]?\d){8,10}|(?<=1)[3-9]\d[ -]?\d{4}[ -]?\d{4})(?!\d))"
)
# Scripts written without spaces between words: Thai, kana and Han.
_UNSPACED = re.compile(r"[\u0e01-\u0e4e\u3040-\u30ff\u3400-\u9fff]+")
# Python's \w leaves out the combining vowel signs of Indic scripts, Arabic and Hebrew.
_WORD = re.compile(r"[\w\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e4e]+")
_ASCII_SEPARATORS = bytes(code if _WORD.match(chr(code)) else 32 for code in range(256))
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_SHAPES = b"x" * 32 + b" " + b"x" * 223
_ENDLESS_WORD = b"x" * (MAX_WORD_LENGTH + 1)
_ONLY_UNDERSCORES = re.compile(rb"_(?<![^ ]_)_*+(?![^ ])")


def tokenize(text: str) -> list[str]:
    """Gives case-folded words, with one symbol for each URL, date, time, street address and phone number."""
    text = _with_symbols(unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold())
    if text.isascii():  # This finds the same words five times sooner.
        spaced = text.encode().translate(_ASCII_SEPARATORS)
        words = spaced.decode().split()
        if not _ONLY_UNDERSCORES.search(spaced) and _ENDLESS_WORD not in spaced.translate(_SHAPES):
            return words
    else:
        words = _WORD.findall(_UNSPACED.sub(_character_pairs, text))
    return [word for word in words if len(word) <= MAX_WORD_LENGTH and word.strip("_")]


def _with_symbols(text: str) -> str:
    if "://" in text or "www." in text:
        text = _URL.sub(f" {URL} ", text)
    if _STREET_HINT.search(_zeroed(text)) or (
        not text.isascii() and any(hint in text for hint in _OTHER_STREET_HINTS)
    ):
        text = _NAME_FIRST_ADDRESS.sub(f" {ADDRESS} ", text)
    text = _NUMERIC.sub(lambda found: f" {found.lastgroup} ", text)
    return f" {DATE} ".join(_between_month_first_dates(text))


def _zeroed(text: str) -> bytes:
    """Gives a byte for each character, and 0 for any digit. One byte is found sooner than any of ten."""
    return text.encode("ascii", "replace").translate(_ZEROS)


def _between_month_first_dates(text: str) -> Iterator[str]:
    done = 0
    for number in _NUMBER_AFTER_WORD.finditer(_zeroed(text)):
        at = number.start() - 1
        date = _MONTH_FIRST_DATE.search(text, max(done, at - _LONGEST_MONTH), at + _LONGEST_DAY_AND_YEAR)
        if date and date.start() < at:
            yield text[done : date.start()]
            done = date.end()
    yield text[done:]


def _character_pairs(run: re.Match[str]) -> str:
    """Overlapping pairs stand in for words without needing a dictionary."""
    characters = run[0]
    pairs = (characters[i : i + 2] for i in range(max(1, len(characters) - 1)))
    return f" {' '.join(pairs)} "
