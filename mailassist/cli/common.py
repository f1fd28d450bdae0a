"""What every command shares: the library, JSON output, prompts and progress bars."""

import json
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from mailassist.progress import Progress, silent
from mailassist.services.library import (
    Library,
    all_accounts,
    has_open,
)
from mailassist.services.servers import SignInFailed

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
account_option = click.option("--account", metavar="NAME", help="The account, if there are several.")
message_id_type = click.IntRange(1, 2**63 - 1)
message_id_type.name = "message id"

# Mail must not be able to send escape sequences to the terminal, or to reverse what follows it on a line.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_CONTROLS_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_QUICK_SECONDS = 0.2
_one_at_a_time = threading.Lock()


def library_folder() -> Path:
    folder: Path = click.get_current_context().find_root().params["library"]
    return folder


def open_library() -> Library:
    with progress_bar() as progress:
        return Library(library_folder(), progress)


def harmless(text: str) -> str:
    """Replaces the characters that a terminal would act on."""
    return _CONTROLS.sub("\ufffd", text)


def print_json(record: dict[str, object]) -> None:
    print_json_lines([to_json(record)])


def print_json_lines(lines: list[str]) -> None:
    safe = [line if line.isascii() else _CONTROLS_IN_JSON.sub(_json_escape, line) for line in lines]
    sys.stdout.buffer.write(b"\n".join([*[line.encode("utf-8", "replace") for line in safe], b""]))


def _json_escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def print_text(text: str) -> None:
    print(harmless(text))


def say(text: str) -> None:
    """Tells the user something that is not the command's data."""
    click.echo(harmless(text), err=True)


def ask_secret(question: str) -> str:
    """Asks for a secret on the terminal, or reads it from a pipe."""
    with _one_at_a_time:
        if sys.stdin.isatty():
            return str(click.prompt(question, hide_input=True, err=True))
        if secret := sys.stdin.readline().rstrip("\r\n"):
            return secret
    raise SignInFailed(
        f"{question} is needed, and there is no terminal to ask on. Give the account a --password-command."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(*, is_usually_quick: bool = False) -> Iterator[Progress]:
    """Shows a bar from the first report on, or a moment later, since drawing one takes longer than filing."""
    bars: list[Progress] = []
    due = time.monotonic() + _QUICK_SECONDS * is_usually_quick

    def report(stage: str, done: int, total: int) -> None:
        if time.monotonic() < due:
            return
        if not bars:
            bars.append(stack.enter_context(_bar()))
        bars[0](stage, done, total)

    with ExitStack() as stack:
        yield report if sys.stderr.isatty() else silent


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    # Drawing from a thread of its own would keep worker processes from starting by a fork.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task, drawn = bar.add_task("Starting", total=None), 0.0

        def report(stage: str, done: int, total: int) -> None:
            nonlocal drawn
            if time.monotonic() > drawn + 0.1 or stage != bar.tasks[0].description:
                bar.update(
                    task, description=harmless(stage), completed=done, total=total or None, refresh=True
                )
                drawn = time.monotonic()

        yield report


def mention_unsent(library: Library) -> None:
    if any(has_open(library, account.id) for account in all_accounts(library)):
        say("The server follows at the next `mailassist sync`, or at once if the window is open.")
