"""`sync`, `moves` and `mark`."""

import sys
from dataclasses import asdict
from queue import Empty, SimpleQueue

import click

from mailassist.cli.common import (
    ask_secret,
    json_option,
    open_library,
    print_json,
    print_text,
    progress_bar,
    say,
)
from mailassist.errors import UserError
from mailassist.records import Account
from mailassist.services.accounts import credentials_for, remote_accounts
from mailassist.services.library import (
    Library,
    account_named,
    all_accounts,
    dismiss,
    failed_moves,
    pending_moves,
)
from mailassist.services.servers import SignInFailed
from mailassist.services.sync.events import Event, State, SyncReport
from mailassist.services.sync.syncer import Syncer, backend_for
from mailassist.services.sync.watcher import Watcher


@click.command()
@click.option("--account", metavar="NAME", help="Only this account.")
@click.option("--watch", is_flag=True, help="Keep running: fetch mail as it arrives, until Ctrl+C.")
@json_option
def sync(account: str | None, watch: bool, as_json: bool) -> None:
    """Send pending moves, and fetch changes from servers and Maildirs."""

    with open_library() as library:
        accounts = [account_named(library, account)] if account else remote_accounts(library)
        if not accounts:
            raise UserError("There is no account to sync. Add one with `mailassist account add`.")
        problems = (_watch if watch else _sync_once)(library, accounts, as_json)
    for problem in problems[:-1]:
        say(problem)
    if problems:
        raise UserError(problems[-1])


def _sync_once(library: Library, accounts: list[Account], as_json: bool) -> list[str]:
    """One account's trouble does not hold up the others."""

    problems = []
    for account in accounts:
        try:
            with backend_for(credentials_for(library, account.id, ask_secret)) as backend:
                backend.connect()  # A progress bar would draw over the password prompt.
                with progress_bar() as progress:
                    report = Syncer(library, account.id, backend).sync(progress)
        except UserError as error:
            remedy = (
                " `mailassist account edit` changes the account." if isinstance(error, SignInFailed) else ""
            )
            problems.append(f"{account.name}: {error}{remedy}")
        else:
            _print_report(account.name, report, as_json)
            problems += [f"{account.name}: {failure}" for failure in report.failures]
            if report.postponed:
                problems.append(f"{account.name}: The server has put some changes off. Sync again later.")
    return problems


def _watch(library: Library, accounts: list[Account], as_json: bool) -> list[str]:
    """Returns only when no account can sign in any more."""

    events: SimpleQueue[Event] = SimpleQueue()
    names = {account.id: account.name for account in accounts}
    watchers = [
        Watcher(library.folder, each, credentials_for(library, each, ask_secret), events.put)
        for each in names
    ]
    troubles: dict[int, str | None] = dict.fromkeys(names)  # None until its first word
    try:
        for watcher in watchers:
            watcher.start()
        while True:
            try:
                account, state, text, _, _, report, fault = events.get(
                    timeout=1
                )  # Windows has no Ctrl+C without one
            except Empty:
                continue
            if fault:
                raise fault
            if state is State.SIGNED_OUT and len(troubles) == 1:
                return [f"{names[account]}: {text}"]
            if state is State.SYNCING:
                continue
            if report and (report.has_news or troubles[account] != ""):
                _print_report(names[account], report, as_json)
                for failure in report.failures:
                    say(f"{names[account]}: {failure}")
            elif text != troubles[account]:
                say(f"{names[account]}: {text}{' Trying again.' if state is State.OFFLINE else ''}")
            troubles[account] = text
            if state is State.SIGNED_OUT:
                del troubles[account]
    except KeyboardInterrupt:
        return []
    finally:
        for watcher in watchers:
            watcher.stop()
            watcher.join(timeout=2)


def _print_report(account: str, report: SyncReport, as_json: bool) -> None:
    for note in report.notes:
        say(f"{account}: {note}")
    if as_json:
        print_json({"account": account} | asdict(report))
        sys.stdout.buffer.flush()
    else:
        say(f"{account}: {report.summary}.")


@click.command()
@click.option("--dismiss", "clear", is_flag=True, help="Clear the failed moves after listing them.")
@json_option
def moves(clear: bool, as_json: bool) -> None:
    """List moves that are waiting for a server, or that it refused."""
    with open_library() as library:
        names = {account.id: account.name for account in all_accounts(library)}
        pending, failed = pending_moves(library), failed_moves(library)
        for _, account, message, subject, source, target, reason in pending + failed:
            state = "failed" if reason else "pending"
            if as_json:
                record = {
                    "id": message or None,
                    "account": names[account],
                    "subject": subject,
                    "state": state,
                }
                print_json(record | {"from": source, "to": target, "reason": reason})
            else:
                route = f"{source} -> {target}" if target else source
                print_text(f"{message or '':>6}  {state:7}  {route}  {subject}")
                if reason:
                    print_text(f"{'':17}{reason}")
        if not pending and not failed:
            say("No moves are pending, and none has failed.")
        if clear:
            dismiss(library, (move.id for move in failed))
