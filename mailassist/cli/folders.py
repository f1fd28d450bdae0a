"""`folders` and its subcommands."""

import click

from mailassist.cli.common import (
    account_option,
    counted,
    json_option,
    mention_unsent,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.errors import UserError
from mailassist.records import Role
from mailassist.services.folders import (
    branch_at,
    create_folder,
    delete_folder,
    folders_named,
    merge_folder,
    one_folder,
    only,
    pin_sender,
    rename_branch,
    set_excluded,
    set_role,
    suggestible,
    topmost,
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
        create_folder(library, accounts[0].id, path, keep=True)


@folders.command()
@click.argument("path")
@click.argument("new_path")
@account_option
def rename(path: str, new_path: str, account: str | None) -> None:
    """Rename or move a folder, keeping what was learned."""
    if not new_path.strip("/ "):
        raise UserError("Give the folder a new name.")
    with open_library() as library:
        rename_branch(library, *branch_at(library, path, account), new_path)
        mention_unsent(library)


@folders.command()
@click.argument("path")
@click.argument("into")
@account_option
def merge(path: str, into: str, account: str | None) -> None:
    """Move a folder's mail, pins and subfolders into another, and delete it."""
    with open_library() as library:
        folder = one_folder(library, path, account)
        target = only(folders_named(library, into, folder.account))
        with progress_bar(is_usually_quick=True) as progress:
            moved = counted(len(merge_folder(library, folder, target, progress).messages), "message")
        say(f"Merged {folder.path}, with {moved}, into {target.path}. `mailassist undo` takes it back.")
        mention_unsent(library)


@folders.command()
@click.argument("path")
@account_option
def delete(path: str, account: str | None) -> None:
    """Delete an empty folder."""
    with open_library() as library:
        delete_folder(library, one_folder(library, path, account))
        mention_unsent(library)


@folders.command()
@click.argument("path")
@click.option("--undo", is_flag=True, help="Suggest it again.")
@account_option
def exclude(path: str, undo: bool, account: str | None) -> None:
    """Never suggest a folder or its subfolders."""
    with open_library() as library:
        set_excluded(library, topmost(all_folders(library), *branch_at(library, path, account)), not undo)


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
