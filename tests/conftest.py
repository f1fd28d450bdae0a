import json
import os

import pytest
from click.testing import CliRunner

from mailassist.cli.main import cli
from mailassist.store.library import Library

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def no_lookups(monkeypatch):
    """No test asks a real resolver."""
    monkeypatch.setattr(
        "mailassist.sources.imap.discovery.system_resolver", lambda: pytest.fail("It looked a name up.")
    )


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library") as opened:
        yield opened


@pytest.fixture
def command(library):
    """Runs the command line on `library`. With --json it returns the records, else click's result."""

    def run(*arguments, fails=False):
        arguments = ["--library", str(library.folder), *map(str, arguments)]
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return (
            [json.loads(line) for line in result.stdout_bytes.splitlines()]
            if "--json" in arguments
            else result
        )

    return run


@pytest.fixture
def repeatable_training(monkeypatch):
    """Several threads give slightly different vectors each time."""
    monkeypatch.setattr("mailassist.embeddings.cbow.default_threads", lambda: 1)
