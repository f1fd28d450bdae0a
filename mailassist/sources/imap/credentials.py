"""Where an account's password or token comes from: a command, the keyring, or the user."""

import copy
import json
import subprocess
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from mailassist.sources.imap.server import Server, SignInFailed, Unreachable

# Shows the question and returns the secret typed. Raises SignInFailed if there is no answer.
Ask = Callable[[str], str]

_COMMAND_SECONDS = 120
_SERVICE = "mailassist"
# Windows keeps at most 1,280 characters in an entry, and Microsoft's tokens can be longer.
_PIECE = 1000


def never_ask(question: str) -> str:
    raise SignInFailed(f"{question} is needed, and no keyring holds it. Edit the account to give it.")


class Credentials:
    """Remembers what was typed for as long as it lives, so that reconnecting does not ask again."""

    def __init__(self, server: Server, ask: Ask = never_ask, *, use_keyring: bool = True) -> None:
        self.server = server
        self.ask, self._use_keyring = ask, use_keyring
        self._held: dict[str, str] = {}
        self._unsaved = self._command_has_worked = False

    def secret(self) -> str:
        """Returns a password or, with OAuth, a fresh access token."""
        server = self.server
        if server.password_command:
            # A command that fetches a token, or that has worked before, may only lack the network for now.
            is_passing = self._command_has_worked or server.oauth
            secret = _run(server.password_command, Unreachable if is_passing else SignInFailed)
            self._command_has_worked = True
            return secret
        if self._use_keyring and not self._held:
            with suppress(ValueError):  # there is none, or only half was written
                self._held = dict(json.loads(read_secret(server.keyring_entry)))
        if server.oauth:
            return self._access_token()
        return self._held_or_asked("password", f"The password for {server.user} on {server.host}")

    @property
    def is_kept(self) -> bool:
        """This is false if the secret will have to be asked for next time."""
        return not self._unsaved

    def keep(self) -> None:
        """Puts the secret in the keyring. Call this once the server has accepted it."""
        if self._unsaved:
            self._unsaved = not write_secret(self.server.keyring_entry, json.dumps(self._held))

    def for_another_process(self) -> "Credentials":
        copied = copy.copy(self)
        copied.ask = never_ask
        return copied

    def reject(self) -> None:
        """The next attempt asks anew. The keyring keeps the old secret until another is accepted."""
        self._held, self._use_keyring, self._unsaved = {}, False, False

    def _held_or_asked(self, name: str, question: str) -> str:
        if name not in self._held:
            self._held[name], self._unsaved = self.ask(question), True
        return self._held[name]

    def _access_token(self) -> str:
        from mailassist.sources.imap import oauth

        server, client_secret = self.server, ""
        if server.oauth == "google":
            client_secret = self._held_or_asked("client_secret", f"The client secret for {server.client_id}")
        known = self._held.get("refresh_token")
        tokens = (
            oauth.refresh(server, client_secret, known) if known else oauth.sign_in(server, client_secret)
        )
        if tokens.refresh != known:
            self._held["refresh_token"], self._unsaved = tokens.refresh, True
            if known and self._use_keyring:
                self.keep()  # The old token may be spent, whatever the mail server goes on to say.
        return tokens.access


def _run(command: str, failure: type[Unreachable | SignInFailed]) -> str:
    """Returns the first line printed, as `pass` expects. Nothing printed is ever quoted in an error."""
    remedy = "Run it in a terminal to see why, or edit the account."
    try:
        done = subprocess.run(command, shell=True, capture_output=True, timeout=_COMMAND_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise failure(f"The password command did not finish. {remedy}") from None
    lines = done.stdout.splitlines()
    if done.returncode or not lines or not lines[0]:
        problem = f"failed with status {done.returncode}" if done.returncode else "printed no password"
        raise failure(f"The password command {problem}. {remedy}")
    return lines[0].decode("utf-8-sig", "replace")


def read_secret(entry: str) -> str:
    """Returns an empty string where there is no keyring, or it stays locked."""
    secret = ""
    try:
        for number in count():
            piece = _keyring().get_password(_SERVICE, _piece_name(entry, number)) or ""
            secret += piece
            if len(piece) < _PIECE:
                break
    except Exception:  # Each system's keyring has errors of its own.
        return ""
    return secret


def write_secret(entry: str, secret: str) -> bool:
    """Returns whether the keyring has kept it."""
    erase_secret(entry)
    try:
        for number, start in enumerate(range(0, len(secret), _PIECE)):
            _keyring().set_password(_SERVICE, _piece_name(entry, number), secret[start : start + _PIECE])
    except Exception:
        return False
    return read_secret(entry) == secret


def erase_secret(entry: str) -> bool | None:
    """Returns whether the keyring now holds nothing of it, or None if there is no keyring to ask."""
    keyring = _keyring()
    try:
        names: list[str] = []
        while keyring.get_password(_SERVICE, name := _piece_name(entry, len(names))) is not None:
            names.append(name)
        for name in reversed(names):  # After a failure, the pieces that are left can still be found.
            keyring.delete_password(_SERVICE, name)
        return all(keyring.get_password(_SERVICE, name) is None for name in names)
    except Exception as error:
        return None if isinstance(error, keyring.errors.NoKeyringError) else False


def _keyring() -> Any:
    import keyring  # It would slow the start of every command.

    return keyring


def _piece_name(entry: str, number: int) -> str:
    return f"{entry} part {number + 1}" if number else entry
