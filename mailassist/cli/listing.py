"""`list`, and the way that any command prints messages."""

import json
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from json.encoder import encode_basestring as quoted
from typing import Any

import click

from mailassist.cli.common import (
    account_option,
    json_option,
    open_library,
    print_json,
    print_json_lines,
    print_text,
    say,
    to_json,
)
from mailassist.services.folders import folders_named
from mailassist.services.library import (
    Library,
    account_id,
    all_accounts,
    all_folders,
    all_ids,
    ids_in_folders,
    listing_rows,
)

_FIRST_PAGE, _PAGE = 1000, 20_000
_FLAG = {None: "null", 0: "false", 1: "true"}
_Rows = list[tuple[Any, ...]]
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
        if not all_accounts(library):
            say(f"The library in {library.folder} is empty. `mailassist import PATH` adds mail.")
        if folder is not None:
            ids = ids_in_folders(library, [each.id for each in folders_named(library, folder, only)])
        else:
            # The newest are printed before the rest are looked up, which takes a while in a large library.
            newest = all_ids(library, only, _FIRST_PAGE)
            print_messages(library, newest, full, as_json)
            printed = set(newest)
            ids = [each for each in all_ids(library, only) if each not in printed]
        print_messages(library, ids, full, as_json)


def iso_date(seconds: int | None) -> str | None:
    return None if seconds is None else (_EPOCH + timedelta(seconds=seconds)).isoformat()


def print_messages(library: Library, ids: Sequence[int], full: bool, as_json: bool) -> None:
    lines_of = _json_lines if as_json else _text_lines
    accounts = {account.id: account.name for account in all_accounts(library)}
    paths = {str(folder.id): folder.path for folder in all_folders(library)}
    describer = None
    if full and ids:
        from mailassist.services.tags import Describer  # It is slow to import.

        describer = Describer(library)
    pages = pairwise([0, *range(_FIRST_PAGE, len(ids), _PAGE), len(ids)])
    for rows in (listing_rows(library, ids[start:stop]) for start, stop in pages):
        lines = lines_of(rows, accounts, lambda folders: [paths.get(each, "") for each in folders.split(",")])
        if describer:
            for line, (message, topics) in zip(
                lines, describer.describe(row[0] for row in rows), strict=True
            ):
                _print_in_full(
                    line, message.body, topics.keywords, [tag.name for tag in topics.tags], as_json
                )
        elif as_json:
            print_json_lines(lines)
        elif lines:
            print_text("\n".join(lines))
        sys.stdout.flush()


def _json_lines(rows: _Rows, accounts: dict[int, str], paths_of: Callable[[str], list[str]]) -> list[str]:
    """Fills in a template, since encoding a dictionary for each message takes three times as long."""
    names = {account: quoted(name) for account, name in accounts.items()}
    places = {folders: to_json(paths_of(folders)) for folders in {row[3] for row in rows}}
    return [
        f'{{"id": {message}, "account": {names.get(account, "null")}, '
        f'"message_id": {"null" if name is None else quoted(name)}, "folders": {places[folders]}, '
        f'"subject": {quoted(subject)}, "from": {quoted(sender)}, '
        f'"date": {quoted(date) if date else "null"}, '
        f'"problem": {quoted(problem) if problem else "null"}, "unread": {_FLAG[unread]}, '
        f'"flagged": {_FLAG[flagged]}, "answered": {_FLAG[answered]}}}'
        for message, account, name, folders, subject, sender, date, problem, unread, flagged, answered in rows
    ]


def _text_lines(rows: _Rows, _: dict[int, str], paths_of: Callable[[str], list[str]]) -> list[str]:
    from rich.cells import set_cell_size  # Chinese and emoji take two columns.

    places = {
        folders: set_cell_size(", ".join(paths_of(folders)), 20) for folders in {row[3] for row in rows}
    }
    return [
        f"{message:>6}  {date or '':10.10}  {places[folders]}  {sender:28.28}  {subject}"
        + (f"  [{problem}]" if problem else "")
        for message, _, _, folders, subject, sender, date, problem, _, _, _ in rows
    ]


def _print_in_full(line: str, body: str, keywords: list[str], tags: list[str], as_json: bool) -> None:
    if as_json:
        print_json(json.loads(line) | {"body": body, "keywords": keywords, "tags": tags})
    else:
        print_text(f"{line}\nKeywords: {', '.join(keywords)}\nTags: {', '.join(tags)}\n\n{body.strip()}\n")
