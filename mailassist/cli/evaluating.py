"""`evaluate`."""

import click

from mailassist.cli.common import (
    account_option,
    counted,
    json_option,
    open_library,
    print_json,
    print_text,
    progress_bar,
)
from mailassist.errors import UserError
from mailassist.records import Account
from mailassist.services.insights import insights, paper_protocol
from mailassist.services.library import Library, account_named, all_accounts


@click.command()
@click.option("--protocol", type=click.Choice(["replay", "paper"]), default="replay", show_default=True)
@click.option(
    "--newest", type=click.IntRange(1), metavar="N", help="Replay only the newest N filed messages."
)
@account_option
@json_option
def evaluate(protocol: str, newest: int | None, account: str | None, as_json: bool) -> None:
    """Score suggestions on your own filed mail. Changes nothing."""
    with open_library() as library:
        accounts = [account_named(library, account)] if account else all_accounts(library)
        if protocol == "paper":
            scored = [_paper(library, each, as_json) for each in accounts]
            need = "at least ten filed messages, in two folders"
        else:
            scored = [_replay(library, each, newest, as_json) for each in accounts]
            need = "over a hundred filed messages"
    if not any(scored):
        raise UserError(f"There is too little filed mail to score. This needs {need}.")


def _replay(library: Library, account: Account, newest: int | None, as_json: bool) -> bool:

    with progress_bar() as progress:
        result = insights(library, account.id, progress, newest).score
    if result and as_json:
        print_json({"protocol": "replay", "account": account.name} | result._asdict())
    elif result:
        print_text(
            f"{account.name}: {counted(result.scored, 'filed message')}, suggested from earlier mail alone"
        )
        print_text(f"  First suggestion right  {result.top1:6.1%}")
        print_text(f"  Among the three         {result.top3:6.1%}")
        if result.unfiled:
            print_text(f"With the {result.unfiled:,} that you left, archived or deleted")
        print_text(f"  Shown as sure           {result.sure_share:6.1%}")
        if result.sure_right is not None:
            print_text(f"  Right when sure         {result.sure_right:6.1%}")
        print_text(f"  Calibration error       {result.calibration_error:6.3f}")
    return result is not None


def _paper(library: Library, account: Account, as_json: bool) -> bool:

    with progress_bar() as progress:
        results = paper_protocol(library, account.id, progress)
    lines: dict[tuple[str, int], dict[str, str]] = {}
    for result in results:
        if as_json:
            print_json({"protocol": "paper", "account": account.name} | result._asdict())
        else:
            table = lines.setdefault((result.set, result.messages), {})
            table[result.learner] = f"{table.get(result.learner, '')}{result.accuracy:10.3f}"
    for (name, messages), table in lines.items():
        print_text(f"{account.name}, {name}: accuracy on {messages:,} messages, five-fold")
        print_text(f"{'':22}{'SB':>10}{'SB+Emb':>10}{'SBFT':>10}{'SBFT+Emb':>10}")
        for learner, figures in table.items():
            print_text(f"  {learner:20}{figures:>40}")
    return bool(results)
