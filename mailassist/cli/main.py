"""The top-level command: its options, and the list of its subcommands."""

import errno
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click
from click.exceptions import NoArgsIsHelpError
from platformdirs import user_data_path

from mailassist import __version__
from mailassist.cli.common import harmless, library_folder
from mailassist.errors import UserError
from mailassist.log import start_log

# Only the command that is run gets imported, so that none waits for another's libraries.
_COMMANDS = {
    "account": ("accounts:account", "Add, edit, check, list and remove accounts."),
    "attachments": ("attachments:attachments", "List or save a message's attachments."),
    "automatic": ("automatic:automatic", "Let folders file by themselves, and see how well they would."),
    "evaluate": ("evaluating:evaluate", "Score suggestions on your own mail."),
    "export": ("exporting:export", "Write the folders, as now filed, to a new directory."),
    "file": ("filing:file", "File messages in a folder, or all that are sure."),
    "folders": ("folders:folders", "List the folders, or change one."),
    "import": ("importing:import_mail", "Copy mail from files or folders, which are never changed."),
    "list": ("listing:list_messages", "List messages, newest first."),
    "mark": ("filing:mark", "Mark messages read, unread or flagged."),
    "moves": ("syncing:moves", "List moves that are waiting for a server, or that it refused."),
    "open": ("main:open_files", "Open the window, offering to import these files."),
    "paper": ("paper:paper", "Run the published tagger, for comparison."),
    "propose": ("proposing:propose", "Propose folders for unsorted mail."),
    "refresh": ("importing:refresh", "Import earlier paths again: add new mail, follow moves."),
    "repair": ("exporting:repair", "Save all that can be read from a damaged library."),
    "search": ("searching:search", "Find messages, newest first."),
    "senders": ("senders:senders", "List newsletters, mailing lists and other bulk senders."),
    "suggest": ("suggesting:suggest", "Say what to do with each message in the inboxes."),
    "sync": ("syncing:sync", "Send pending moves, and fetch changes."),
    "tags": ("tags:tags", "List the tags in use with their counts, or change them."),
    "train": ("suggesting:train", "Learn words, people and folders from the library."),
    "undo": ("filing:undo", "Take the last filing, or change to a folder, back."),
}


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise click.ClickException(harmless(" ".join(str(error).splitlines()))) from error
    except UnicodeEncodeError as error:
        if error.encoding != "utf-8":
            raise
        raise click.ClickException(
            "What was typed is not valid text. Check the terminal's encoding."
        ) from error
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise click.ClickException("The disk is full. Free some space and try again.") from error
    except NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "mailassist"
        cause = harmless(" ".join(error.format_message().split()))
        raise click.UsageError(f"{cause} See `{command} --help`.") from error


@contextmanager
def _explained_by_damage(context: click.Context) -> Iterator[None]:
    """Logs an unexpected error, and blames it on the library if that proves to be damaged."""
    try:
        yield
    except (
        UserError,
        OSError,
        EOFError,
        UnicodeEncodeError,
        click.ClickException,
        click.Abort,
        click.exceptions.Exit,
    ):
        raise
    except Exception as error:
        from mailassist.services.repairing import damage_in

        logging.getLogger(__name__).exception("`%s` stopped on a fault", context.invoked_subcommand)
        if context.invoked_subcommand != "repair" and (damage := damage_in(context.params["library"])):
            raise damage from error
        raise


class _Group(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"mailassist.cli.{_COMMANDS[cmd_name][0]}") if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _one_line_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # not every terminal can show every script
        with _one_line_errors(), _explained_by_damage(ctx):
            result = super().invoke(ctx)
            sys.stdout.flush()  # now, while a closed pipe or a full disk can still be handled
            return result


@click.group(
    cls=_Group,
    commands={name: click.Command(name) for name in _COMMANDS},  # A mistyped name is matched with these.
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--library",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="MAILASSIST_LIBRARY",
    default=lambda: user_data_path("mailassist", False),
    metavar="DIR",
    help="Where mail and models are kept. Default: $MAILASSIST_LIBRARY, else your data folder.",
)
@click.option("--demo", is_flag=True, help="Open the sample mailbox in a scratch library.")
@click.version_option(__version__)
@click.pass_context
def cli(context: click.Context, library: Path, demo: bool) -> None:
    """Suggests folders for your mail, learning on this machine. Without a command, opens the window."""
    if not demo:
        start_log(library)
    if context.invoked_subcommand:
        if demo:
            raise UserError("--demo takes no command. Run `mailassist --demo` by itself.")
    elif demo and not _has_display():
        from mailassist.cli.suggesting import print_demo

        print_demo()
    else:
        _open_window(demo=demo)


@click.command("open")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
def open_files(paths: tuple[Path, ...]) -> None:
    """Open the window, offering to import these files."""
    _open_window(paths=paths)


def _open_window(demo: bool = False, paths: tuple[Path, ...] = ()) -> None:
    if not _has_display():
        raise UserError("There is no display to open the window on. `mailassist --help` lists the commands.")
    from mailassist.gui.app import run

    sys.exit(run(library_folder(), demo, paths))


def _has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    )
