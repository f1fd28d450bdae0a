"""`attachments`."""

from pathlib import Path

import click

from mailassist.cli.common import (
    ask_secret,
    json_option,
    message_id_type,
    open_library,
    print_json,
    print_text,
    say,
)
from mailassist.errors import UserError
from mailassist.mail.display import render
from mailassist.mail.file_names import create_private
from mailassist.services.accounts import credentials_for
from mailassist.services.attachments import fetch_whole
from mailassist.services.library import original


@click.command()
@click.argument("message", type=message_id_type, metavar="ID")
@click.option(
    "--save",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save them here.",
)
@json_option
def attachments(message: int, folder: Path | None, as_json: bool) -> None:
    """List or save a message's attachments, fetching any still on the server."""

    with open_library() as library:
        problems = fetch_whole(
            library, [message], credentials=lambda each: credentials_for(library, each, ask_secret)
        )
        if problems:
            raise UserError(f"Cannot fetch message {message}. {problems[message]}")
        found = render(original(library, message)).attachments
    if not found:
        say(f"Message {message} has no attachments.")
    for name, content_type, data in found:
        if folder:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with create_private(folder / name) as file:
                    file.write(data)
            except OSError as error:
                raise UserError(
                    f"Cannot write {folder / name}: {error.strerror}. Choose another folder."
                ) from error
        if as_json:
            print_json({"name": name, "type": content_type, "bytes": len(data)})
        else:
            print_text(f"{len(data):>12,}  {name}")
