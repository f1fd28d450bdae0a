"""The `mailassist` command."""

import multiprocessing

from mailassist.parallel import collect_seldom


def main() -> None:
    multiprocessing.freeze_support()
    collect_seldom()
    from mailassist.cli.main import cli  # after it, so that a frozen worker never parses arguments

    cli(prog_name="mailassist")


if __name__ == "__main__":
    main()
