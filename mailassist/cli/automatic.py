"""`automatic` and its subcommands."""

from datetime import UTC, datetime

import click

from mailassist.cli.common import (
    account_option,
    counted,
    json_option,
    message_id_type,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.errors import UserError
from mailassist.services import automatic as service
from mailassist.services import filing
from mailassist.services.automatic import Precision
from mailassist.services.folders import one_folder
from mailassist.services.library import all_accounts


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def automatic(context: click.Context, as_json: bool) -> None:
    """Show how well each folder could file by itself, or turn that on."""
    if context.invoked_subcommand:
        return
    with open_library() as library:
        folders = service.eligible_folders(library)
        if not folders:
            raise UserError("Automatic filing needs a server's account with folders. Add one, and sync.")
        for account in (each for each in all_accounts(library) if each.remote):
            with progress_bar() as progress:
                measured = service.measure_precision(library, account.id, progress)
            turned_on = service.automatic_folders(library, account.id)
            for folder in (each for each in folders if each.account == account.id):
                precision, rule = measured.get(folder.id, Precision()), turned_on.get(folder.id)
                if as_json:
                    options = {
                        "also_unread": rule and rule.also_unread,
                        "delay_days": rule and rule.delay_days,
                    }
                    record = {"account": account.name, "folder": folder.path, "on": bool(rule)}
                    print_json(record | options | precision._asdict())
                else:
                    which = f"; {_which_mail(rule.also_unread, rule.delay_days)}" if rule else ""
                    print_text(
                        f"{'on' if rule else 'off':3}  {account.name}: {folder.path}  {precision}{which}"
                    )


def _which_mail(also_unread: bool, delay_days: int) -> str:
    delay = f", {counted(delay_days, 'day')} after it arrives" if delay_days else ""
    return ("new mail, read or not" if also_unread else "new mail that you have read") + delay


@automatic.command()
@click.argument("path")
@click.option("--yes", is_flag=True, help="Do not ask after showing the precision.")
@click.option("--also-unread", is_flag=True, help="Do not wait until it has been read, as for newsletters.")
@click.option(
    "--delay",
    type=click.IntRange(0, service.MAX_DELAY_DAYS),
    default=0,
    metavar="DAYS",
    help="Leave it in the inbox for this long.",
)
@account_option
def on(path: str, yes: bool, also_unread: bool, delay: int, account: str | None) -> None:
    """File new mail in a folder once it is read, whenever the suggestion is sure."""
    from mailassist.services.training import is_stale, train

    with open_library() as library:
        folder = one_folder(library, path, account)
        service.require_eligible(library, folder)
        with progress_bar() as progress:
            precision = service.measure_precision(library, folder.account, progress).get(
                folder.id, Precision()
            )
        say(f"{folder.path}, measured on the mail that you have filed: {precision}.")
        if not yes:
            click.confirm("File new mail there automatically?", abort=True, err=True)
        if is_stale(library):  # the figure is for a trained model
            with progress_bar() as progress:
                train(library, progress)
        service.set_automatic(library, folder, True, also_unread, delay)
    say(
        f"Turned on for {_which_mail(also_unread, delay)}. "
        "It runs with each sync, and `mailassist automatic log` shows what it did."
    )


@automatic.command()
@click.argument("path")
@account_option
def off(path: str, account: str | None) -> None:
    """Stop filing automatically in a folder."""
    with open_library() as library:
        service.set_automatic(library, one_folder(library, path, account), False)


@automatic.command()
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="How many to show."
)
@json_option
def log(limit: int, as_json: bool) -> None:
    """List what was filed automatically, newest first."""
    with open_library() as library:
        if not (entries := service.automatic_log(library, limit)):
            say("Nothing has been filed automatically.")
        for entry in entries:
            when = datetime.fromtimestamp(entry.made_at, UTC)
            if as_json:
                record = {
                    "id": entry.message,
                    "date": when.isoformat(),
                    "folder": entry.path,
                    "state": entry.state,
                }
                print_json(record | {"from": entry.sender, "subject": entry.subject})
            else:
                print_text(
                    f"{entry.message:>6}  {when.astimezone():%Y-%m-%d %H:%M}  {entry.state:9}  "
                    f"{entry.path:20.20}  {entry.subject}"
                )


@automatic.command()
@click.argument("ids", nargs=-1, required=True, type=message_id_type, metavar="ID...")
def undo(ids: tuple[int, ...]) -> None:
    """Put automatically filed messages back in the inbox."""
    with open_library() as library, library.transaction():
        standing = {entry.message: entry.batch for entry in service.automatic_log(library) if entry.can_undo}
        for message in dict.fromkeys(ids):
            if message not in standing:
                raise UserError(
                    f"Message {message} has no automatic filing to undo. See `mailassist automatic log`."
                )
            filing.undo(library, standing[message])
    say("Moved back. The next sync tells the server.")
