"""`senders`."""

import click

from mailassist.cli.common import account_option, json_option, open_library, print_json, print_text, say
from mailassist.cli.listing import iso_date
from mailassist.services.library import account_id, all_accounts, all_folders
from mailassist.services.senders import bulk_senders


@click.command()
@account_option
@json_option
def senders(account: str | None, as_json: bool) -> None:
    """List newsletters, mailing lists and other bulk senders, by volume."""
    with open_library() as library:
        found = bulk_senders(library, account_id(library, account))
        accounts = {each.id: each.name for each in all_accounts(library)}
        paths = {folder.id: folder.path for folder in all_folders(library)}
    if not found:
        say("There is no bulk mail.")
    elif not as_json:
        print_text(f"{'Mail':>7}  {'Inbox':>6}  Unread  {'Sender':40}  {'Mostly in':20}  Unsubscribe")
    for sender in found:
        folders = {paths[folder]: count for folder, count in sender.folders if folder in paths}
        if as_json:
            print_json(
                {
                    "account": accounts[sender.account],
                    "name": sender.name,
                    "address": sender.address or None,
                    "list": sender.key if sender.is_list else None,
                    "messages": sender.messages,
                    "in_inbox": sender.in_inbox,
                    "unread_share": sender.unread_share,
                    "latest": iso_date(sender.latest),
                    "folders": folders,
                    "unsubscribe": sender.unsubscribe,
                }
            )
        else:
            unread = "" if sender.unread_share is None else f"{sender.unread_share:.0%}"
            line = f"{sender.messages:>7,}  {sender.in_inbox:>6,}  {unread:>6}  {sender.key:40}  "
            print_text(f"{line}{next(iter(folders), ''):20}  {sender.unsubscribe or ''}".rstrip())
