"""`train` and `suggest`, and the demo for a machine with no display."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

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
from mailassist.records import Folder, Summary
from mailassist.services.folders import folders_named, inboxes
from mailassist.services.library import (
    Library,
    account_id,
    all_folders,
    ids_in_folders,
    original_or_empty,
    summaries,
)

if TYPE_CHECKING:
    from mailassist.records import Suggestion

_PAGE = 200


@click.command()
@json_option
def train(as_json: bool) -> None:
    """Learn words, people and folders from the library."""
    from mailassist.services import training

    with open_library() as library, progress_bar() as progress:
        count = training.train(library, progress)
    if as_json:
        print_json({"messages": count})
    else:
        say(f"Trained on {counted(count, 'message')}.")


@click.command()
@click.option("--folder", metavar="NAME", help="This folder's messages, in place of the inboxes'.")
@account_option
@json_option
def suggest(folder: str | None, account: str | None, as_json: bool) -> None:
    """Rank folders for each message in the inboxes."""
    with open_library() as library:
        only = account_id(library, account)
        folders = inboxes(library, only) if folder is None else folders_named(library, folder, only)
        paths = {each.id: each.path for each in all_folders(library)}
        if not folders:
            say("There is no inbox. Name a folder with --folder, or import some mail.")
        for message, suggestions in _suggestions(library, folders):
            if as_json:
                ranked = [
                    {
                        "folder": paths[s.folder],
                        "confidence": round(s.confidence, 4),
                        "reason": s.reason,
                        "sure": s.sure,
                    }
                    for s in suggestions
                ]
                print_json({"id": message.id, "message_id": message.message_id, "suggestions": ranked})
            else:
                _print_suggestions(message, suggestions, paths)


def print_demo() -> None:
    from mailassist.mail.parsing import parse_message
    from mailassist.services import importing, training
    from mailassist.services.tags import Describer

    say("There is no display, so here is the sample's inbox as text. Its mail is invented.")
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch)) as library:
        with progress_bar() as progress:
            importing.import_sample(library, progress)
            training.train(library, progress)
        paths = {each.id: each.path for each in all_folders(library)}
        describer = Describer(library)
        for message, suggestions in _suggestions(library, inboxes(library)):
            _print_suggestions(message, suggestions, paths)
            parsed = parse_message(original_or_empty(library, message.id))
            print_text(f"        Keywords: {', '.join(describer.keywords(parsed))}")
            print_text(f"        Tags: {', '.join(tag.name for tag in describer.tags(message.id, parsed))}")


def _suggestions(library: Library, folders: list[Folder]) -> Iterator[tuple[Summary, list["Suggestion"]]]:
    from mailassist.services.suggestions import Suggester

    ids = ids_in_folders(library, [folder.id for folder in folders])
    suggester = Suggester(library)
    for start in range(0, len(ids), _PAGE):
        page = ids[start : start + _PAGE]
        suggestions = suggester.suggest(page)
        yield from ((message, suggestions[message.id].suggestions) for message in summaries(library, page))


def _print_suggestions(message: Summary, suggestions: list["Suggestion"], paths: dict[int, str]) -> None:
    print_text(f"{message.id:>6}  {message.sender_name or message.sender}: {message.subject}")
    for place, (folder, confidence, reason, sure) in enumerate(suggestions, 1):
        doubt = " (not sure)" if place == 1 and not sure else ""
        print_text(f"        {place}. {confidence:>4.0%}  {paths[folder]}{doubt}: {reason}")
    if not suggestions:
        print_text("        There is no folder to suggest yet.")
