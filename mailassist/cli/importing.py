"""`import` and `refresh`."""

from dataclasses import asdict
from pathlib import Path

import click

from mailassist.cli.common import json_option, open_library, print_json, progress_bar, say
from mailassist.errors import UserError
from mailassist.services import importing
from mailassist.services.importing import ImportReport


@click.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path), metavar="PATH..."
)
@click.option(
    "--account", default="Local", show_default=True, metavar="NAME", help="The account to add it to."
)
@json_option
def import_mail(paths: tuple[Path, ...], account: str, as_json: bool) -> None:
    """Copy mail from files or folders, which are never changed."""

    found = importing.find_mail(paths, account)
    with open_library() as library, progress_bar() as progress:
        report = importing.import_mail(library, found, progress)
    _print_report(report, as_json)


@click.command()
@json_option
def refresh(as_json: bool) -> None:
    """Import earlier paths again: add new mail, follow moves."""

    with open_library() as library, progress_bar() as progress:
        report = importing.refresh(library, progress)
    _print_report(report, as_json)


def _print_report(report: ImportReport, as_json: bool) -> None:
    for note in report.notes + report.failures[1:]:
        say(note)
    if as_json:
        print_json(asdict(report))
    else:
        say(f"{report.summary}.")
    if report.failures:
        raise UserError(report.failures[0])
