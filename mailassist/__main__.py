"""The `mailassist` command."""

import gc
import multiprocessing


def main() -> None:
    multiprocessing.freeze_support()
    gc.set_threshold(50_000)  # Importing modules and reading mail make many objects and hardly any cycles.
    from mailassist.cli.main import cli  # after it, so that a frozen worker never parses arguments

    cli(prog_name="mailassist")


if __name__ == "__main__":
    main()
