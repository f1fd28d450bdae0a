"""`train` and `suggest`, and the demo for a machine with no display."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from mailassist.cli.common import (
    account_option,
    counted,
    json_option,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.parallel import batches
from mailassist.records import Action, Folder, Summary, Verdict
from mailassist.services import importing, training
from mailassist.services.folders import folder_paths, folders_named, inboxes
from mailassist.services.library import (
    Library,
    account_id,
    all_accounts,
    all_folders,
    ids_in_folders,
    summaries,
)
from mailassist.services.suggestions import PAGE, Suggester
from mailassist.services.tags import Describer


@click.command()
@json_option
def train(as_json: bool) -> None:
    """Learn words, people and folders from the library."""

    with open_library() as library, progress_bar() as progress:
        count = training.train(library, progress)
    if as_json:
        print_json({"messages": count})
    else:
        say(f"Trained on {counted(count, 'message')}.")


@click.command()
@click.option("--folder", metavar="NAME", help="This folder's messages, in place of the inboxes'.")
@click.option(
    "--misfiled", is_flag=True, help="Filed messages that probably belong elsewhere, likeliest first."
)
@account_option
@json_option
def suggest(folder: str | None, misfiled: bool, account: str | None, as_json: bool) -> None:
    """Say what to do with each message in the inboxes, and rank its folders."""
    with open_library() as library:
        only = account_id(library, account)
        folders = inboxes(library, only) if folder is None else folders_named(library, folder, only)
        if not folders and not misfiled:
            say("There is no inbox. Name a folder with --folder, or import some mail.")
        found = (
            _misfiled(library, only, folders if folder else None) if misfiled else _verdicts(library, folders)
        )
        paths = folder_paths(library)
        for message, verdict in found:
            where = [paths[each] for each in message.folders] if misfiled else None
            (_print_record if as_json else _print_verdict)(message, verdict, paths, where)


def print_demo() -> None:

    say("There is no display, so here is the sample's inbox as text. Its mail is invented.")
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch)) as library:
        with progress_bar() as progress:
            importing.import_sample(library, progress)
            training.train(library, progress)
        paths, describer = folder_paths(library), Describer(library)
        for message, verdict in _verdicts(library, inboxes(library)):
            _print_verdict(message, verdict, paths)
            for _, topics in describer.describe([message.id]):
                print_text(f"        Keywords: {', '.join(topics.keywords)}")
                print_text(f"        Tags: {', '.join(tag.name for tag in topics.tags)}")


def _verdicts(library: Library, folders: list[Folder]) -> Iterator[tuple[Summary, Verdict]]:

    suggester, ids = Suggester(library), ids_in_folders(library, [folder.id for folder in folders])
    for page in batches(ids, PAGE):
        with progress_bar() as progress:  # The bar must be gone before anything is printed.
            verdicts = suggester.suggest(page, progress)
        yield from _with_summaries(library, page, verdicts)


def _misfiled(
    library: Library, only: int | None, folders: list[Folder] | None
) -> Iterator[tuple[Summary, Verdict]]:

    suggester, wanted = Suggester(library), {folder.id for folder in folders or all_folders(library)}
    for account in (each.id for each in all_accounts(library) if only in (None, each.id)):
        with progress_bar() as progress:
            verdicts = dict(suggester.misfiled(account, progress))
        found = _with_summaries(library, list(verdicts), verdicts)
        yield from (each for each in found if wanted.intersection(each[0].folders))


def _with_summaries(
    library: Library, ids: list[int], verdicts: dict[int, Verdict]
) -> Iterator[tuple[Summary, Verdict]]:
    return ((message, verdicts[message.id]) for message in summaries(library, ids) if message.id in verdicts)


def _print_record(message: Summary, verdict: Verdict, paths: dict[int, str], where: list[str] | None) -> None:
    record: dict[str, object] = {
        "id": message.id,
        "message_id": message.message_id,
        "action": verdict.action,
        "reason": verdict.reason,
        "suggestions": [
            {"folder": paths[folder], "confidence": round(confidence, 4), "reason": reason, "sure": sure}
            for folder, confidence, reason, sure in verdict.suggestions
        ],
    }
    print_json(record if where is None else record | {"folders": where})


def _print_verdict(
    message: Summary, verdict: Verdict, paths: dict[int, str], where: list[str] | None = None
) -> None:
    print_text(f"{message.id:>6}  {message.sender_name or message.sender}: {message.subject}")
    if where:
        print_text(f"        Now in {', '.join(where)}")
    if verdict.action is not Action.FILE:
        print_text(f"        {verdict.action.title()}: {verdict.reason}")
    for place, (folder, confidence, reason, sure) in enumerate(verdict.suggestions, 1):
        shown = confidence if confidence == 1 else min(confidence, 0.99)  # Only a pin is certain.
        doubt = " (not sure)" if place == 1 and not sure else ""
        print_text(f"        {place}. {shown:>4.0%}  {paths[folder]}{doubt}: {reason}")
    if not verdict.suggestions:
        print_text("        There is no folder to suggest yet.")
