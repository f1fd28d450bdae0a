"""`file` and `undo`."""

import click

from mailassist.cli.common import (
    account_option,
    counted,
    json_option,
    mention_unsent,
    message_id_type,
    open_library,
    print_json,
    progress_bar,
    say,
)
from mailassist.errors import UserError
from mailassist.records import Batch, Change
from mailassist.services import filing, flags
from mailassist.services.folders import create_folder, folder_paths, folders_named, only
from mailassist.services.library import (
    Library,
    account_id,
    require,
)


@click.command()
@click.argument("ids", nargs=-1, type=message_id_type, metavar="[ID]...")
@click.option("--to", "path", metavar="FOLDER", help="The folder to file them in.")
@click.option("--create", is_flag=True, help="Create the folder if it does not exist.")
@click.option(
    "--sure", is_flag=True, help="File all inbox mail that is sure, except what is flagged or kept."
)
@account_option
@json_option
def file(
    ids: tuple[int, ...], path: str | None, create: bool, sure: bool, account: str | None, as_json: bool
) -> None:
    """File messages in a folder of their account."""
    if sure and not (ids or path or create):
        _file_sure(account, as_json)
    elif ids and path is not None and not (sure or account):
        _file_in(ids, path, create, as_json)
    else:
        raise click.UsageError("Give ids and --to FOLDER, or else --sure with at most --account.")


def _file_sure(account: str | None, as_json: bool) -> None:
    from mailassist.services.suggestions import file_sure  # It loads the model.

    with open_library() as library:
        with progress_bar() as progress:
            batch = file_sure(library, account_id(library, account), progress)
        if batch is None:
            say("No suggestion is sure, so nothing was filed.")
        elif as_json:
            _print_moves(library, batch, undone=False)
        else:
            messages, folders = len(batch.messages), len({move.target for move in batch.moves})
            filed = f"Filed {counted(messages, 'message')} in {counted(folders, 'folder')}"
            say(f"{filed}. `mailassist undo` takes it back.")
        mention_unsent(library)


def _file_in(ids: tuple[int, ...], path: str, create: bool, as_json: bool) -> None:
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
        mention_unsent(library)


@click.command()
@json_option
def undo(as_json: bool) -> None:
    """Take the last filing, or change to a folder, back."""
    with open_library() as library:
        with progress_bar(is_usually_quick=True) as progress:
            batch = filing.undo(library, progress=progress)
        if as_json:
            _print_moves(library, batch, undone=True)
        else:
            restored = [change.old_path for change in batch.changes if change.kind is not Change.CREATE]
            if restored:
                say(f"Brought back {min(restored, key=len)}.")
            if batch.moves or not restored:
                say(f"Moved {counted(len(batch.messages), 'message')} back.")
        mention_unsent(library)


def _print_moves(library: Library, batch: Batch, undone: bool) -> None:
    paths = folder_paths(library)
    for move in batch.moves:
        source, target = (move.target, move.source) if undone else (move.source, move.target)
        print_json({"id": move.message, "from": paths[source], "to": paths[target]})


@click.command()
@click.argument("ids", nargs=-1, required=True, type=message_id_type, metavar="ID...")
@click.option("--unread/--read", default=None, help="Mark them unread, or read.")
@click.option("--flag/--unflag", "flagged", default=None, help="Flag them, or take the flag off.")
def mark(ids: tuple[int, ...], unread: bool | None, flagged: bool | None) -> None:
    """Mark messages read, unread or flagged."""
    if unread is None and flagged is None:
        raise UserError("Say how to mark them: --read, --unread, --flag or --unflag.")
    with open_library() as library:
        flags.mark(library, ids, unread=unread, flagged=flagged)
        mention_unsent(library)
