"""`search`."""

import click

from mailassist.cli.common import json_option, open_library, progress_bar, say
from mailassist.cli.listing import full_option, print_messages
from mailassist.services.search import Searcher, parse_query, terms_of
from mailassist.services.tags import update_tags


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@full_option
@json_option
def search(words: tuple[str, ...], full: bool, as_json: bool) -> None:
    """Find messages, newest first.

    Every word must occur. Also: "a phrase", -word, start*, *end, this OR that, (brackets), from:NAME,
    to:NAME, subject:WORD, filename:WORD, folder:NAME, tag:NAME, has:attachment, is:unread, is:flagged,
    is:answered, after:DATE, before:DATE, date:DATE. A date is like 2026-03-15, 2026-03 or 2026.
    """

    query = " ".join(words)
    with open_library() as library:
        if any(term.field == "tag" for term in terms_of(parse_query(query))):
            with progress_bar() as progress:
                update_tags(library, progress)
        ids = Searcher(library).search(query).tolist()
        print_messages(library, ids, full, as_json)
    if not ids:
        say("No message matches.")
