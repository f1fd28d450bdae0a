"""The people in a From, To or Cc field, however loosely it is written."""

import re
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from mailassist.mail.headers import decode_words, one_line
from mailassist.mail.message import Person

NOBODY = Person("", "")

# Nearly all mail has this form, which needs no state to read.
_TIDY_PERSON = re.compile(
    r"""\s*+(?:(?:"([^"\\]{0,200}+)"|([\w .'-]*+)) *+<([\w.+'=-]++@[\w.-]++)>|([\w.+-][\w.+'-]*+@[\w.-]++))"""
    r"\s*+(?:,|\Z)|(.+)",
    re.DOTALL,
)
_TOKEN = re.compile(
    r'"(?P<quoted>(?:[^"\\]|\\.){0,200}+)"|<(?P<angled>[^<>]*+)>|\((?P<comment>[^()]*+)\)|(?P<end>[,;])'
    r'|(?P<word>=\?[^?\s]*+\?[bBqQ]\?[^?]*+\?=|[^"<(,;=]++|.)'
)
_ADDRESS = re.compile(
    r"(?<![^\s:<>\[\]()'\"])[^\s:<>\[\]()@'\"][^\s:<>\[\]()@\"]{0,200}+"
    r"@(?:\[[\w.:]++\]|[^\s<>\[\]()'\"]++)"
)
# How list archives hide an address from harvesters.
_SPELLED_OUT = re.compile(r"([\w.+-]++) at ([\w-]++\.[\w.-]++)")
_COMMENT = re.compile(r"\([^()]*+\)")
_ESCAPED = re.compile(r"\\(.)")


def parse_people(field: str) -> list[Person]:
    tidy = _TIDY_PERSON.findall(field)
    if not tidy or not tidy[-1][-1]:
        return [
            Person(_name(quoted or name) if angled else "", (angled.strip("'") or bare).lower())
            for quoted, name, angled, bare, _ in tidy
        ]
    people = _split(field)
    if "=?" in field and not any(person.address for person in people):
        return _split(decode_words(field))  # some programs encode the address along with the name
    return people


def parse_sender(field: str) -> Person:
    people = parse_people(field)
    if (
        len(people) > 1 and field.count("<") == 1
    ):  # anything before the brackets is a name, even if it looks like an address
        bracketed = field.partition("<")[2].lower()
        people = [person for person in people if person.address and person.address in bracketed] or people
    return next((person for person in people if person.address), people[0] if people else NOBODY)


@lru_cache(maxsize=20_000)
def domain_of(address: str) -> str:
    """Gives the registered domain, so that alerts.bank.example and mail.bank.example are one."""
    host = address.rpartition("@")[2] if "@" in address else ""
    return _public_suffixes().privatesuffix(host) or host


@cache
def _public_suffixes() -> PublicSuffixList:
    """Reads the copy of the list that the package carries. Nothing is fetched."""
    return PublicSuffixList()


def _split(field: str) -> list[Person]:
    people = []
    unclaimed: list[str] = []  # "Verel" of an unquoted "Verel, Ana <ana@example.org>"
    words: list[str] = []
    angled = comment = ""
    for token in _TOKEN.finditer(field):
        match token.lastgroup:
            case "word":
                words.append(token[0])
            case "quoted":
                words.append(_ESCAPED.sub(r"\1", token["quoted"]))
            case "angled":
                if "@" in token["angled"] or "@" not in angled:
                    angled = _COMMENT.sub("", token["angled"])
            case "comment":
                comment = token["comment"]
            case "end":
                people += _claim("".join(words), angled, comment, unclaimed)
                words, angled, comment = [], "", ""
    people += _claim("".join(words), angled, comment, unclaimed)
    return people + [Person(_name(name), "") for name in unclaimed]


def _claim(text: str, angled: str, comment: str, unclaimed: list[str]) -> list[Person]:
    """The people of one list item. Text without an address waits in `unclaimed` for the next item."""
    text = text.strip()
    if angled.strip():
        name = ", ".join([*unclaimed, text]) if text else comment
        unclaimed.clear()
        return [Person(_name(name), _bare(angled.rpartition(":")[2]))]
    if spelled := _SPELLED_OUT.fullmatch(text):
        text = f"{spelled[1]}@{spelled[2]}"
    if addresses := _ADDRESS.findall(text):
        return [Person(_name(comment), _bare(address)) for address in addresses]
    if text and not text.endswith(":"):  # a colon ends the name of an empty group
        unclaimed.append(text)
    return []


def _name(text: str) -> str:
    return one_line(decode_words(text)).strip("'\" ")


def _bare(address: str) -> str:
    return one_line(decode_words(address)).replace('"', "").strip("' ").lower()
