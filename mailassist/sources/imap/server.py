"""How to reach an account's server, the ways that can fail, and what a server's refusal means.

A refusal is temporary unless it is known to be final. The codes in brackets are those of RFC 5530.
"""

import re
from dataclasses import dataclass

from mailassist.errors import UserError

TLS_PORT, STARTTLS_PORT = 993, 143
OAUTH_PROVIDERS = ("google", "microsoft")
# Each choice takes in the one before: the user's own mail, other people's too, and folders that hold no mail.
FOLDER_CHOICES = ("own", "shared", "all")


@dataclass(frozen=True, slots=True)
class Server:
    """Holds no secret, because the library stores it."""

    host: str
    user: str
    port: int = TLS_PORT
    starttls: bool = False
    ca_file: str = ""
    password_command: str = ""
    oauth: str = ""  # one of OAUTH_PROVIDERS
    client_id: str = ""
    keyring_entry: str = ""  # set when the account is added
    fingerprint: str = ""  # With this SHA-256 fingerprint, one certificate is trusted and no other.
    folders: str = "own"  # one of FOLDER_CHOICES
    maildir: str = ""  # If this path is set, the mail is on this computer, and the other fields are unused.


class Unreachable(UserError):
    """There is no working connection. Trying again later is safe, and may help."""


class Untrusted(Unreachable):
    """The server's certificate is not trusted, so no password was sent."""

    fingerprint = ""  # The user may choose to trust this one. It is empty where nobody should.


class Throttled(UserError):
    """The server turns the whole account away for now. More commands would only prolong that."""

    seconds = 0.0  # The server asked for a pause this long.


class SignInFailed(UserError):
    """Trying again unchanged will not help, and may lock the account."""


class Refused(UserError):
    """The server said no to one command, and the connection still works."""

    def __init__(self, text: str, *, is_final: bool = False) -> None:
        super().__init__(text)
        self.is_final = is_final  # If it is not, the same command may work later.


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(words, re.IGNORECASE)


_NOISE = re.compile(r"\[[A-Z-]+\]|\([\d. +]+ secs\)")
_THROTTLING = _any_of(
    r"throttl|back.?off|bandwidth|(?:rate|command|download|traffic|transfer|connection).?limit|slow down"
    r"|too (?:many|frequent) (?:\w+ )?(?:connections|sessions|requests|commands|log.?ins|attempts)"
)
_LIMIT = _any_of(r"\[(?:LIMIT|OVERQUOTA)\]")
_NOT_CONNECTED = _any_of(r"authenticated but not connected")
_PASSING = _any_of(
    r"\[(?:UNAVAILABLE|INUSE|SERVERBUG|LIMIT)\]|temporar|unavailable|\btry\b.{0,16} later|\bis busy"
    r"|(?:internal|server|system|backend) (?:error|busy|failure)|timed? ?out|maintenance"
)
# Each has its code, then the words of servers that send no code, and then what the user can do.
_FINAL = (
    (
        "TRYCREATE|NONEXISTENT",
        r"does(?: not|n.?t) exist|no such (?:mailbox|folder)|unknown (?:mailbox|folder)",
        "The folder no longer exists on the server. Choose another.",
    ),
    (
        "NOPERM|READ-ONLY",
        r"(?:permission|access) denied|(?:mailbox|folder) is read.?only",
        "The server denies permission. Ask the folder's owner for access.",
    ),
    (
        "ALREADYEXISTS",
        r"already exists",
        "The server already has a folder of that name. Choose another name.",
    ),
    (
        "CANNOT|HASCHILDREN|TOOBIG",
        r"invalid (?:mailbox|folder) name|(?:operation|is) not allowed",
        "The server does not allow it: {said}.",
    ),
)
_FULL = _any_of(r"\[OVERQUOTA\]|over quota|quota (?:has been )?exceeded|mailbox is full")
_WRONG_CODE = _any_of(
    r"\[(?:AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED|PRIVACYREQUIRED|CONTACTADMIN|WEBALERT)"
)
_WRONG_WORDS = _any_of(
    r"(?:login|logon|authenticat\w+) (?:fail|error|denied)|password|credentials|invalid|incorrect"
    r"|no such user|unknown user|disabled|not enabled|log in via"
)
_PAUSE = _any_of(r"(?:back.?off|again|retry|wait)\D{0,20}(\d{1,9}) ?(ms|milli|s|min|h)")
_UNIT_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1, "min": 60, "h": 3600}


def plainly(answer: str) -> str:
    """Returns a server's words without its codes and timings."""
    return " ".join(_NOISE.sub("", answer).split()).rstrip(".")[:200] or "no reason given"


def refusal(host: str, answer: str, *, only_reads: bool) -> Refused | Throttled:
    """Says what a NO or a BAD means. A command that only reads cannot run out of space, only of allowance."""
    said = plainly(answer)
    for code, _, advice in _FINAL:
        if re.search(rf"\[(?:{code})\]", answer):
            return Refused(advice.format(said=said), is_final=True)
    if not _PASSING.search(answer):
        for _, words, advice in _FINAL:
            if re.search(words, answer, re.IGNORECASE):
                return Refused(advice.format(said=said), is_final=True)
    if slowing := throttling(host, answer, only_reads=only_reads):
        return slowing
    if _FULL.search(answer) and not only_reads and not _PASSING.search(answer):
        full = "The mailbox is full. Delete some mail or empty the trash, then try again."
        return Refused(full, is_final=True)
    return Refused(f"The server refused for now: {said}.")


def throttling(host: str, answer: str, *, only_reads: bool = True) -> Throttled | None:
    """Recognises an answer that concerns the whole account, and not the command that met it."""
    said = plainly(answer)
    if _NOT_CONNECTED.search(answer):
        return Throttled(
            f"{host} accepts the sign-in but opens no mailbox ({said}). "
            "Check that IMAP is turned on for this mailbox. If it is, try again later."
        )
    if not (_THROTTLING.search(answer) or (only_reads and _LIMIT.search(answer))):
        return None
    error = Throttled(
        f"{host} is limiting this account for now ({said}). Nothing is lost, and a later sync will go on."
    )
    if pause := _PAUSE.search(answer):
        error.seconds = int(pause[1]) * _UNIT_SECONDS[pause[2].lower()]
    return error


def blames_the_secret(answer: str) -> bool:
    """Tells whether a refused sign-in is known to need something from the user."""
    if _THROTTLING.search(answer) or _NOT_CONNECTED.search(answer):
        return False
    return bool(_WRONG_CODE.search(answer) or (_WRONG_WORDS.search(answer) and not _PASSING.search(answer)))
