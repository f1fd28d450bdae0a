"""`account` and its subcommands."""

import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import click

from mailassist.cli.common import (
    ask_secret,
    counted,
    json_option,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.errors import UserError
from mailassist.log import LOG_NAME, versions
from mailassist.services.accounts import credentials_for, remove_account, save_account, server_of
from mailassist.services.diagnosis import check_account
from mailassist.services.library import (
    Library,
    account_named,
    all_accounts,
    pending_moves,
    settings_of,
    synced_at,
)
from mailassist.services.servers import (
    FOLDER_CHOICES,
    OAUTH_PROVIDERS,
    STARTTLS_PORT,
    TLS_PORT,
    Server,
    find_server,
    provider_at,
    provider_of,
)

_SERVER_OPTIONS = (
    click.option("--maildir", metavar="PATH", help="Sync with a Maildir on this computer, and not a server."),
    click.option("--user", help="The user name, usually your address."),
    click.option("--host", help="The IMAP server. Default: it is found from the address."),
    click.option("--port", type=click.IntRange(1, 65535), help="Default: 993, or 143 with --starttls."),
    click.option(
        "--starttls/--tls", default=None, help="How to encrypt. Default: TLS, or STARTTLS on port 143."
    ),
    click.option("--ca-file", metavar="FILE", help="Trust this certificate instead of the system's."),
    click.option("--fingerprint", metavar="SHA256", help="Trust only the certificate that has this one."),
    click.option(
        "--password-command", metavar="CMD", help="Prints the password. Otherwise the keyring keeps it."
    ),
    click.option(
        "--oauth", type=click.Choice([*OAUTH_PROVIDERS, "none"]), help="Sign in through the browser."
    ),
    click.option("--client-id", help="Your own OAuth client ID."),
    click.option(
        "--folders",
        type=click.Choice(FOLDER_CHOICES),
        help="Sync your own mail (the default), shared mailboxes too, or even folders that hold no mail.",
    ),
)


def _server_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SERVER_OPTIONS):
        command = option(command)
    return command


@click.group()
def account() -> None:
    """Add, edit, check, list and remove accounts."""


@account.command()
@click.argument("name")
@_server_options
@click.option("--yes", is_flag=True, help="Use a server that was looked up without asking first.")
def add(name: str, yes: bool, **options: Any) -> None:
    """Add an IMAP account or a Maildir, once its inbox has opened. NAME may be its address."""
    server = _changed(Server("", ""), options) if options["maildir"] else _new_server(name, options, yes)
    with open_library() as library:
        _save(library, name, server)
    say(f"Added {name}. `mailassist sync` fetches its mail.")


def _new_server(name: str, options: dict[str, Any], yes: bool) -> Server:
    user = options["user"] or (name if "@" in name else "")
    if not user:
        raise UserError("Give the user name with --user. It is usually your address.")
    if options["host"]:
        server = Server(options["host"], user)
    elif provider := provider_of(user):
        server = Server(provider.host, user, provider.port, provider.starttls)
    else:
        server = _looked_up(user if "@" in user else name, options, yes)
    server = _changed(server, options)
    provider = provider_at(server.host, server.port)
    if provider and provider.hint and provider.takes_password and not server.oauth:
        say(provider.hint)
    return server


@account.command()
@click.argument("name")
@click.option("--name", "new_name", metavar="NAME", help="Rename it.")
@click.option("--sign-in", is_flag=True, help="Ask for the password again, or sign in through the browser.")
@_server_options
def edit(name: str, new_name: str | None, sign_in: bool, **options: Any) -> None:
    """Change an account. An empty value clears --ca-file, --fingerprint or --password-command."""

    with open_library() as library:
        found = account_named(library, name).id
        server = _changed(server_of(library, found), options)
        _save(library, new_name or name, server, account=found, new_secret=sign_in)
    say(f"Saved {new_name or name}.")


@account.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def remove(name: str, yes: bool) -> None:
    """Remove an account and its mail from the library. Servers and imported files are left alone."""

    with open_library() as library:
        found = account_named(library, name)
        unsent = sum(move.account == found.id for move in pending_moves(library))
        warning = f" {counted(unsent, 'move')} not yet sent to its server will be dropped." if unsent else ""
        if not yes:
            click.confirm(f"Remove {name} and its mail from the library?{warning}", abort=True, err=True)
        with progress_bar() as progress:
            notes = remove_account(library, found.id, progress)
    say(" ".join([f"Removed {name}.", *notes]))


@account.command()
@click.argument("name")
@json_option
def check(name: str, as_json: bool) -> None:
    """Show what an account's server offers, its folders, and what will not work. It shows no mail."""

    with open_library() as library:
        credentials = credentials_for(library, account_named(library, name).id, ask_secret)
    server, found = credentials.server, check_account(credentials)
    if as_json:
        folders = [
            {"folder": each.path, "role": each.role, "messages": each.size, "note": each.note or None}
            for each in found.folders
        ]
        print_json({"account": name, "host": server.host} | found._asdict() | {"folders": folders})
    else:
        place = server.maildir or f"signed in to {_place(server)}"
        print_text(f"{name}: {place}. {versions()}.\n\n{found}")
    say(f"The log is {library.folder / LOG_NAME}.")
    if found.faults:
        raise UserError(f"The check found {counted(len(found.faults), 'fault')}.")


@account.command("list")
@json_option
def list_accounts(as_json: bool) -> None:
    """List the accounts."""
    with open_library() as library:
        for each in all_accounts(library):
            settings = settings_of(library, each.id) if each.remote else {}
            settings.pop("keyring_entry", None)
            moment = synced_at(library, each.id)
            synced = datetime.fromtimestamp(moment, UTC) if moment else None
            if as_json:
                record = {
                    "account": each.name,
                    "remote": each.remote,
                    "synced": synced and synced.isoformat(),
                }
                print_json(record | settings)
            elif each.remote:
                when = f"synced {synced.astimezone():%Y-%m-%d %H:%M}" if synced else "not yet synced"
                place = (
                    settings.get("maildir") or f"{settings['user']} on {settings['host']}:{settings['port']}"
                )
                print_text(f"{each.name}: {place}, {when}")
            else:
                print_text(f"{each.name}: imported mail")


def _looked_up(address: str, options: dict[str, Any], yes: bool) -> Server:
    server, source = find_server(address)
    found = f"Found {_place(_changed(server, options))} in {source}."
    if yes:
        say(found)
    elif sys.stdin.isatty():
        click.confirm(f"{found} Sign in there?", abort=True, err=True)
    else:
        raise UserError(f"{found} No password was sent. If that is your server, add --yes.")
    return server


def _place(server: Server) -> str:
    return f"{server.host}:{server.port} ({'STARTTLS' if server.starttls else 'TLS'})"


def _changed(server: Server, options: dict[str, Any]) -> Server:
    given = {name: value for name, value in options.items() if value is not None}
    if (server.maildir or given.get("maildir")) and given.keys() - {"maildir"}:
        raise UserError("A Maildir takes none of a server's options. Give --maildir alone.")
    if "starttls" not in given and given.get("port") in (TLS_PORT, STARTTLS_PORT):
        given["starttls"] = given["port"] == STARTTLS_PORT
    if "starttls" in given and server.port in (TLS_PORT, STARTTLS_PORT):
        given.setdefault("port", STARTTLS_PORT if given["starttls"] else TLS_PORT)
    server = replace(server, **given)
    provider = provider_at(server.host, server.port)
    if server.oauth == "none":
        return replace(server, oauth="", client_id="")
    if provider and not server.oauth and (server.client_id or not provider.takes_password):
        return replace(server, oauth=provider.oauth)
    return server


def _save(library: Library, name: str, server: Server, **how: Any) -> None:

    if server.oauth and server.client_id and not server.password_command:
        say("If your browser opens, sign in there.")
    _, credentials = save_account(library, name, server, ask_secret, **how)
    if not credentials.is_kept:
        say("No keyring is available, so you will be asked each time. --password-command avoids that.")
