"""`file` and `undo`."""

import click

from mailassist.cli.common import counted, json_option, message_id_type, open_library, print_json, say
from mailassist.records import Batch
from mailassist.services import filing
from mailassist.services.folders import create_folder, folders_named, only
from mailassist.services.library import Library, all_accounts, all_folders, has_open, require


@click.command()
@click.argument("ids", nargs=-1, required=True, type=message_id_type, metavar="ID...")
@click.option("--to", "path", required=True, metavar="FOLDER", help="The folder to file them in.")
@click.option("--create", is_flag=True, help="Create the folder if it does not exist.")
@json_option
def file(ids: tuple[int, ...], path: str, create: bool, as_json: bool) -> None:
    """File messages in a folder of their account."""
    with open_library() as library:
        with library.transaction():
            messages = require(library, ids)
            targets = {
                account: create_folder(library, account, path)
                if create
                else only(folders_named(library, path, account))
                for account in {message.account for message in messages}
            }
            batch = filing.file_messages(library, [(m.id, targets[m.account].id) for m in messages])
        path = next(iter(targets.values())).path
        if batch is None:
            say(f"Already in {path}.")
        elif as_json:
            _print_moves(library, batch, undone=False)
        else:
            say(
                f"Filed {counted(len(batch.messages), 'message')} in {path}. `mailassist undo` takes it back."
            )
        _mention_unsent(library)


@click.command()
@json_option
def undo(as_json: bool) -> None:
    """Take the last filing back."""
    with open_library() as library:
        batch = filing.undo(library)
        if as_json:
            _print_moves(library, batch, undone=True)
        else:
            say(f"Moved {counted(len(batch.messages), 'message')} back.")
        _mention_unsent(library)


def _mention_unsent(library: Library) -> None:
    if any(has_open(library, account.id) for account in all_accounts(library)):
        say("The server follows at the next `mailassist sync`, or at once if the window is open.")


def _print_moves(library: Library, batch: Batch, undone: bool) -> None:
    paths = {folder.id: folder.path for folder in all_folders(library)}
    for move in batch.moves:
        source, target = (move.target, move.source) if undone else (move.source, move.target)
        print_json({"id": move.message, "from": paths[source], "to": paths[target]})
