"""`folders` and its subcommands."""

import click

from mailassist.cli.common import account_option, json_option, open_library, print_json, print_text
from mailassist.errors import UserError
from mailassist.records import Role
from mailassist.services.folders import branch_named, create_folder, one_folder, rename_folder, suggestible
from mailassist.store import folders as stored
from mailassist.store.accounts import account_named, all_accounts


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def folders(context: click.Context, as_json: bool) -> None:
    """List the folders, or change one."""
    if context.invoked_subcommand:
        return
    with open_library() as library:
        accounts = {account.id: account.name for account in all_accounts(library)}
        everything, pins = stored.all_folders(library), stored.pins(library)
    offered = set(suggestible(everything))
    for folder in everything:
        pinned = [sender for (_, sender), target in pins.items() if target == folder.id]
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
    with open_library() as library, library.transaction():
        for folder in branch_named(library, path, account):
            stored.set_excluded(library, folder.id, not undo)


@folders.command("role")
@click.argument("path")
@click.argument("role", type=click.Choice([*(role.value for role in Role), "none"]))
@account_option
def set_role(path: str, role: str, account: str | None) -> None:
    """Say that a folder is the inbox, sent mail and so on, or an ordinary one (none)."""
    with open_library() as library:
        stored.set_role(
            library, one_folder(library, path, account).id, None if role == "none" else Role(role)
        )


@folders.command()
@click.argument("sender")
@click.argument("path")
@click.option("--undo", is_flag=True, help="Remove the pin.")
@account_option
def pin(sender: str, path: str, undo: bool, account: str | None) -> None:
    """Always suggest a folder first for mail from an address."""
    from mailassist.mail.addresses import parse_sender

    address = parse_sender(sender).address
    if not address:
        raise UserError(f"{sender!r} is not an address. Give a whole one, like ana@example.org.")
    with open_library() as library:
        folder = one_folder(library, path, account)
        if undo:
            if stored.pins(library).get((folder.account, address)) != folder.id:
                raise UserError(f"{address} is not pinned there. `mailassist folders` shows the pins.")
            stored.unpin(library, folder.account, address)
        elif folder in suggestible(stored.all_folders(library)):
            stored.pin(library, address, folder)
        else:
            raise UserError(f"{folder.path} is never suggested. Pin the sender to another folder.")
