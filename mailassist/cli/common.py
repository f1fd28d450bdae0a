"""What every command shares: the library, JSON output and progress bars."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from mailassist.progress import Progress, silent
from mailassist.services.library import Library

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
account_option = click.option("--account", metavar="NAME", help="The account, if there are several.")
message_id_type = click.IntRange(1, 2**63 - 1)
message_id_type.name = "message id"

# Mail must not be able to send escape sequences to the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def library_folder() -> Path:
    folder: Path = click.get_current_context().find_root().params["library"]
    return folder


def open_library() -> Library:
    return Library(library_folder())


def print_json(record: dict[str, object]) -> None:
    sys.stdout.buffer.write(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")


def print_text(text: str) -> None:
    print(text.translate(_CONTROLS))


def say(text: str) -> None:
    """Tells the user something that is not the command's data."""
    click.echo(text.translate(_CONTROLS), err=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage.translate(_CONTROLS), completed=done, total=total or None
        )
