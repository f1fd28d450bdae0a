"""`export`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from mailassist.cli.asking import ask_secret
from mailassist.cli.common import counted, json_option, open_library, print_json, progress_bar, say
from mailassist.services.library import account_id


@click.command()
@click.argument("target", type=click.Path(readable=False, path_type=Path), metavar="DIR")
@click.option("--format", type=click.Choice(["mbox", "maildir"], False), default="mbox", show_default=True)
@click.option("--account", metavar="NAME", help="Only this account.")
@click.option("--offline", is_flag=True, help="Do without the large attachments still on a server.")
@json_option
def export(target: Path, format: str, account: str | None, offline: bool, as_json: bool) -> None:
    """Write the folders, as now filed, to a new directory."""
    from mailassist.services import exporting
    from mailassist.services.accounts import credentials_for
    from mailassist.services.attachments import fetch_whole

    with open_library() as library, progress_bar() as progress:
        only = account_id(library, account)
        complete = partial(fetch_whole, credentials=partial(credentials_for, library, ask=ask_secret))
        report = exporting.export(library, target, format, progress, only, None if offline else complete)
    for note in report.notes:
        say(note)
    if as_json:
        print_json(asdict(report))
    else:
        say(f"Exported {counted(report.messages, 'message')} in {counted(report.folders, 'folder')}.")
