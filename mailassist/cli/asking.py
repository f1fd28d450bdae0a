"""Asks for a secret on the terminal, or reads it from a pipe."""

import sys
import threading

import click

from mailassist.services.servers import SignInFailed

_one_at_a_time = threading.Lock()


def ask_secret(question: str) -> str:
    with _one_at_a_time:
        if sys.stdin.isatty():
            return str(click.prompt(question, hide_input=True, err=True))
        if secret := sys.stdin.readline().rstrip("\r\n"):
            return secret
    raise SignInFailed(
        f"{question} is needed, and there is no terminal to ask on. Give the account a --password-command."
    )
