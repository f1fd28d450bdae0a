"""`export` and `repair`, which get mail out of a library."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from mailassist.cli.common import (
    ask_secret,
    counted,
    json_option,
    library_folder,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.errors import UserError
from mailassist.services import exporting
from mailassist.services.accounts import credentials_for
from mailassist.services.attachments import fetch_whole
from mailassist.services.library import account_id
from mailassist.services.repairing import repair_library


@click.command()
@click.argument("target", type=click.Path(readable=False, path_type=Path), metavar="DIR")
@click.option("--format", type=click.Choice(["mbox", "maildir"], False), default="mbox", show_default=True)
@click.option("--account", metavar="NAME", help="Only this account.")
@click.option("--offline", is_flag=True, help="Do without the large attachments still on a server.")
@json_option
def export(target: Path, format: str, account: str | None, offline: bool, as_json: bool) -> None:
    """Write the folders, as now filed, to a new directory."""

    with open_library() as library, progress_bar() as progress:
        only = account_id(library, account)
        complete = partial(fetch_whole, credentials=partial(credentials_for, library, ask=ask_secret))
        report = exporting.export(library, target, format, progress, only, None if offline else complete)
    for note in report.notes:
        say(note)
    if as_json:
        print_json({name: value for name, value in asdict(report).items() if value or name != "damaged"})
    else:
        say(f"Exported {counted(report.messages, 'message')} in {counted(report.folders, 'folder')}.")
    if report.damaged:
        raise UserError(
            f"The export lacks {counted(len(report.damaged), 'damaged message')}. "
            "Importing or syncing again replaces any that the source still has."
        )


@click.command()
@json_option
def repair(as_json: bool) -> None:
    """Save all that can be read from a damaged library. The damaged file is kept."""

    with progress_bar() as progress:
        result = repair_library(library_folder(), progress)
    if as_json:
        print_json(result._asdict())
    else:
        for name in result.lost:
            print_text(f"Lost: {name}")
        say(result.summary)
