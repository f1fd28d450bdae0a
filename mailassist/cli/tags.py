"""`tags` and its subcommands."""

import click

from mailassist.cli.common import (
    counted,
    json_option,
    message_id_type,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.mail.parsing import parse_message
from mailassist.services.library import original
from mailassist.services.tags import (
    Describer,
    TagCount,
    add_tag,
    ban_tag,
    banned_tags,
    remove_tag,
    rename_tag,
    tag_counts,
    update_tags,
)

_ids_argument = click.argument("ids", nargs=-1, required=True, type=message_id_type, metavar="ID...")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def tags(context: click.Context, as_json: bool) -> None:
    """List the tags in use with their counts, or change them."""
    if context.invoked_subcommand:
        return

    with open_library() as library, progress_bar() as progress:
        update_tags(library, progress)
        counts = tag_counts(library)
    if as_json:
        for count in counts:
            print_json({"tag": count.name, "parent": count.parent, "messages": count.messages})
    else:
        _print_tree(counts, None, "")


def _print_tree(counts: "list[TagCount]", parent: str | None, indent: str) -> None:
    for count in counts:
        if count.parent == parent:
            print_text(f"{count.messages:>7,}  {indent}{count.name}")
            _print_tree(counts, count.name, indent + "  ")


@tags.command()
@click.argument("message", type=message_id_type, metavar="ID")
@json_option
def why(message: int, as_json: bool) -> None:
    """Show the words that led to each of a message's tags."""

    with open_library() as library:
        found = Describer(library).tags(message, parse_message(original(library, message)))
    for tag in found:
        if as_json:
            print_json({"tag": tag.name, "parents": tag.parents, "because": tag.because})
        else:
            print_text(" → ".join([", ".join(tag.because) or "(added by you)", tag.name, *tag.parents]))


@tags.command()
@click.argument("name")
@_ids_argument
def add(name: str, ids: tuple[int, ...]) -> None:
    """Give messages a tag, built in or your own. Similar mail then gets it too."""

    with open_library() as library:
        add_tag(library, ids, name)


@tags.command()
@click.argument("name")
@_ids_argument
def remove(name: str, ids: tuple[int, ...]) -> None:
    """Take a tag off messages. Similar mail then goes without it too."""

    with open_library() as library:
        remove_tag(library, ids, name)


@tags.command()
@click.argument("name")
@click.argument("new_name")
def rename(name: str, new_name: str) -> None:
    """Rename a tag, or merge it into another."""

    with open_library() as library:
        rename_tag(library, name, new_name)


@tags.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Show it again.")
def ban(name: str, undo: bool) -> None:
    """Never show a tag."""

    with open_library() as library:
        ban_tag(library, name, not undo)


@tags.command()
@json_option
def banned(as_json: bool) -> None:
    """List the banned tags."""

    with open_library() as library:
        for name in banned_tags(library):
            if as_json:
                print_json({"tag": name})
            else:
                print_text(name)


@tags.command()
@click.option("--all", "again", is_flag=True, help="Tag all mail again, with what your edits have taught.")
def update(again: bool) -> None:
    """Tag the mail that has not been tagged yet."""

    with open_library() as library, progress_bar() as progress:
        count = update_tags(library, progress, again)
    say(f"Tagged {counted(count, 'message')}.")
