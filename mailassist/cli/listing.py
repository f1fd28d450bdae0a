"""`list`, and the way that any command prints messages."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import click

from mailassist.cli.common import account_option, json_option, open_library, print_json, print_text, say
from mailassist.services.folders import folders_named
from mailassist.services.library import (
    Library,
    account_id,
    all_accounts,
    all_folders,
    all_ids,
    ids_in_folders,
    original_or_empty,
    summaries,
)

_PAGE = 1000
_FLAG = {None: None, 0: False, 1: True}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

full_option = click.option("--full", is_flag=True, help="Add each message's text, keywords and tags.")


@click.command("list")
@click.option("--folder", metavar="NAME", help="Only this folder's messages.")
@account_option
@full_option
@json_option
def list_messages(folder: str | None, account: str | None, full: bool, as_json: bool) -> None:
    """List messages, newest first."""
    with open_library() as library:
        only = account_id(library, account)
        if folder is not None:
            ids = ids_in_folders(library, [each.id for each in folders_named(library, folder, only)])
        elif only:
            ids = ids_in_folders(library, [each.id for each in all_folders(library) if each.account == only])
        else:
            ids = all_ids(library)
        if not all_accounts(library):
            say(f"The library in {library.folder} is empty. `mailassist import PATH` adds mail.")
        print_messages(library, ids, full, as_json)


def iso_date(seconds: int | None) -> str | None:
    return None if seconds is None else (_EPOCH + timedelta(seconds=seconds)).isoformat()


def print_messages(library: Library, ids: Sequence[int], full: bool, as_json: bool) -> None:
    from rich.cells import set_cell_size  # Chinese and emoji take two columns

    accounts = {account.id: account.name for account in all_accounts(library)}
    paths = {folder.id: folder.path for folder in all_folders(library)}
    if full:
        from mailassist.mail.parsing import parse_message
        from mailassist.services.tags import Describer

        describer = Describer(library)
    for start in range(0, len(ids), _PAGE):
        for message in summaries(library, ids[start : start + _PAGE]):
            date = iso_date(message.date)
            folders = [paths[folder] for folder in message.folders if folder in paths]
            record: dict[str, object] = {
                "id": message.id,
                "account": accounts[message.account],
                "message_id": message.message_id,
                "folders": folders,
                "subject": message.subject,
                "from": message.sender,
                "date": date,
                "problem": message.problem,
                "unread": _FLAG[message.unread],
                "flagged": _FLAG[message.flagged],
                "answered": _FLAG[message.answered],
            }
            if full:
                parsed = parse_message(original_or_empty(library, message.id))
                keywords = describer.keywords(parsed)
                tags = [tag.name for tag in describer.tags(message.id, parsed)]
                record |= {"body": parsed.body, "keywords": keywords, "tags": tags}
            if as_json:
                print_json(record)
                continue
            print_text(
                f"{message.id:>6}  {date or '':10.10}  {set_cell_size(', '.join(folders), 20)}  "
                f"{message.sender:28.28}  {message.subject}"
            )
            if full:
                print_text(f"Keywords: {', '.join(keywords)}\nTags: {', '.join(tags)}")
                print_text(f"\n{parsed.body.strip()}\n")
