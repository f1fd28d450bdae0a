"""Where an account's password or token comes from: a command, the keyring, or the user."""

import copy
import json
import subprocess
from collections.abc import Callable
from contextlib import suppress

from mailassist.sources.imap.server import Server, SignInFailed

# Shows the question and returns the secret typed. Raises SignInFailed if there is no answer.
Ask = Callable[[str], str]

_COMMAND_SECONDS = 120


def never_ask(question: str) -> str:
    raise SignInFailed(f"{question} is needed, and no keyring holds it. Edit the account to give it.")


class Credentials:
    """Remembers what was typed for as long as it lives, so that reconnecting does not ask again."""

    def __init__(self, server: Server, ask: Ask = never_ask, *, use_keyring: bool = True) -> None:
        self.server = server
        self.ask, self._use_keyring = ask, use_keyring
        self._held: dict[str, str] = {}
        self._unsaved = False

    def secret(self) -> str:
        """A password or, with OAuth, a fresh access token."""
        server = self.server
        if server.password_command:
            return _run(server.password_command)
        if self._use_keyring and not self._held:
            from mailassist.sources.imap import vault

            with suppress(ValueError):  # there is none, or only half was written
                self._held = dict(json.loads(vault.read(server.keyring_entry)))
        if server.oauth:
            return self._access_token()
        return self._held_or_asked("password", f"The password for {server.user} on {server.host}")

    @property
    def is_kept(self) -> bool:
        """False if it will have to be asked for next time."""
        return not self._unsaved

    def keep(self) -> None:
        """Call once the server has accepted it."""
        if self._unsaved:
            from mailassist.sources.imap import vault

            self._unsaved = not vault.write(self.server.keyring_entry, json.dumps(self._held))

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
        return tokens.access


def _run(command: str) -> str:
    """The first line printed, as `pass` and its kin expect. Nothing printed is ever quoted in an error."""
    remedy = "Run it in a terminal to see why, or edit the account."
    try:
        done = subprocess.run(command, shell=True, capture_output=True, timeout=_COMMAND_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise SignInFailed(f"The password command did not finish. {remedy}") from None
    lines = done.stdout.splitlines()
    if done.returncode or not lines or not lines[0]:
        problem = f"failed with status {done.returncode}" if done.returncode else "printed no password"
        raise SignInFailed(f"The password command {problem}. {remedy}")
    return lines[0].decode("utf-8-sig", "replace")
