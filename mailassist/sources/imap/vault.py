"""The system keyring. Where there is none, or it stays locked, nothing is kept."""

from itertools import count

import keyring

_SERVICE = "mailassist"
# Windows keeps at most 1,280 characters in an entry, and Microsoft's tokens can be longer.
_PIECE = 1000


def read(entry: str) -> str:
    secret = ""
    try:
        for number in count():
            piece = keyring.get_password(_SERVICE, _piece_name(entry, number)) or ""
            secret += piece
            if len(piece) < _PIECE:
                break
    except Exception:  # each system's keyring has errors of its own
        return ""
    return secret


def write(entry: str, secret: str) -> bool:
    """Whether it was kept."""
    erase(entry)
    try:
        for number, start in enumerate(range(0, len(secret), _PIECE)):
            keyring.set_password(_SERVICE, _piece_name(entry, number), secret[start : start + _PIECE])
    except Exception:
        return False
    return read(entry) == secret


def erase(entry: str) -> None:
    try:
        for number in count():
            if keyring.get_password(_SERVICE, _piece_name(entry, number)) is None:
                return
            keyring.delete_password(_SERVICE, _piece_name(entry, number))
    except Exception:
        return


def _piece_name(entry: str, number: int) -> str:
    return f"{entry} part {number + 1}" if number else entry
