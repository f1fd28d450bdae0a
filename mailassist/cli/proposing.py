"""`propose`."""

import click

from mailassist.cli.common import (
    account_option,
    json_option,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.services import proposals
from mailassist.services.folders import folders_named, inboxes
from mailassist.services.library import account_id, all_accounts


@click.command()
@click.option("--folder", metavar="NAME", help="This folder's messages, in place of the inboxes'.")
@click.option("--fewer", count=True, help="Only the larger folders. Repeat it for fewer still.")
@click.option("--more", count=True, help="More and narrower folders. Repeat it for more still.")
@account_option
@json_option
def propose(folder: str | None, fewer: int, more: int, account: str | None, as_json: bool) -> None:
    """Propose folders for unsorted mail. Changes nothing."""

    with open_library() as library, progress_bar() as progress:
        only = account_id(library, account)
        piles = inboxes(library, only) if folder is None else folders_named(library, folder, only)
        accounts = {each.id: each.name for each in all_accounts(library)}
        found = [
            (accounts[pile.account], proposal)
            for pile in piles
            for proposal in proposals.propose(library, pile.id, more - fewer, progress)
        ]
    if not piles:
        say("There is no inbox. Name a folder with --folder, or import some mail.")
    elif not found:
        say("There is nothing to propose: too little of this mail belongs together.")
    for owner, (name, keywords, ids, exists) in found:
        if as_json:
            print_json({"account": owner, "name": name, "exists": exists, "keywords": keywords, "ids": ids})
        else:
            place = f"{owner}: {name}" if len(piles) > 1 else name
            print_text(
                f"{len(ids):>7,}  {'' if exists else 'new':3}  {place:30}  {', '.join(keywords)}".rstrip()
            )
