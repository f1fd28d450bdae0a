"""`folders` and its subcommands."""

import click

from mailassist.cli.common import account_option, json_option, open_library, print_json, print_text
from mailassist.errors import UserError
from mailassist.records import Role
from mailassist.services.folders import (
    branch_named,
    create_folder,
    one_folder,
    pin_sender,
    rename_folder,
    set_excluded,
    set_role,
    suggestible,
    unpin_sender,
)
from mailassist.services.library import account_named, all_accounts, all_folders, pins


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def folders(context: click.Context, as_json: bool) -> None:
    """List the folders, or change one."""
    if context.invoked_subcommand:
        return
    with open_library() as library:
        accounts = {account.id: account.name for account in all_accounts(library)}
        everything, senders = all_folders(library), pins(library)
    offered = set(suggestible(everything))
    for folder in everything:
        pinned = [sender for (_, sender), target in senders.items() if target == folder.id]
        if as_json:
            print_json(
                {
                    "account": accounts[folder.account],
                    "folder": folder.path,
                    "messages": folder.size,
                    "role": folder.role,
                    "suggested": folder in offered,
                    "pinned": pinned,
                }
            )
        else:
            notes = ([] if folder in offered else [folder.role or "excluded"]) + pinned
            suffix = f"  ({', '.join(notes)})" if notes else ""
            print_text(f"{folder.size:>7,}  {accounts[folder.account]}: {folder.path}{suffix}")


@folders.command()
@click.argument("path")
@account_option
def create(path: str, account: str | None) -> None:
    """Create a folder."""
    with open_library() as library:
        accounts = [account_named(library, account)] if account else all_accounts(library)
        if len(accounts) != 1:
            raise UserError("Name the account with --account." if accounts else "Import some mail first.")
        create_folder(library, accounts[0].id, path)


@folders.command()
@click.argument("path")
@click.argument("new_path")
@account_option
def rename(path: str, new_path: str, account: str | None) -> None:
    """Rename a folder, keeping what was learned."""
    if not new_path.strip("/ "):
        raise UserError("Give the folder a new name.")
    with open_library() as library, library.transaction():
        for folder, rest in branch_named(library, path, account).items():
            rename_folder(library, folder, new_path + rest)


@folders.command()
@click.argument("path")
@click.option("--undo", is_flag=True, help="Suggest it again.")
@account_option
def exclude(path: str, undo: bool, account: str | None) -> None:
    """Never suggest a folder or its subfolders."""
    with open_library() as library:
        set_excluded(library, list(branch_named(library, path, account)), not undo)


@folders.command("role")
@click.argument("path")
@click.argument("role", type=click.Choice([*(role.value for role in Role), "none"]))
@account_option
def use_as(path: str, role: str, account: str | None) -> None:
    """Say that a folder is the inbox, sent mail and so on, or an ordinary one (none)."""
    with open_library() as library:
        set_role(library, one_folder(library, path, account).id, None if role == "none" else Role(role))


@folders.command()
@click.argument("sender")
@click.argument("path")
@click.option("--undo", is_flag=True, help="Remove the pin.")
@account_option
def pin(sender: str, path: str, undo: bool, account: str | None) -> None:
    """Always suggest a folder first for mail from an address."""
    with open_library() as library:
        (unpin_sender if undo else pin_sender)(library, sender, one_folder(library, path, account))
