"""How to reach an account's server, and the ways that can fail."""

import re
from dataclasses import dataclass

from mailassist.errors import UserError

TLS_PORT, STARTTLS_PORT = 993, 143
OAUTH_PROVIDERS = ("google", "microsoft")
_NOISE = re.compile(r"\[[A-Z-]+\]|\([\d. +]+ secs\)")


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


def plainly(answer: str) -> str:
    """A server's words, without its codes and timings."""
    return " ".join(_NOISE.sub("", answer).split()).rstrip(".")[:200]


class Unreachable(UserError):
    """There is no working connection. Trying again later is safe, and may help."""


class SignInFailed(UserError):
    """Trying again unchanged will not help, and may lock the account."""


class Refused(UserError):
    """The server said no to one command, and the connection still works."""
