"""Inputs that other mail tools misread, each beside its right result."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from mailassist.errors import UserError
from mailassist.mail.parsing import parse_message
from mailassist.sources.find import find_sources

CASES = sorted((Path(__file__).parent.parent / "cases").iterdir())


def squeezed(text):
    return " ".join(text.split())


def matches(expected, message, folders):
    return (
        message.problem is None
        and message.subject == squeezed(expected["subject"])
        and expected.get("folder") in (None, *folders)
        and expected.get("from") in (None, message.sender.address)
        and ("date" not in expected or datetime.fromisoformat(expected["date"]).timestamp() == message.date)
        and all(squeezed(text) in squeezed(message.body) for text in expected.get("body_contains", []))
        and not any(text in message.body for text in expected.get("body_lacks", []))
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    if expected.get("refused"):
        with pytest.raises(UserError, match=f"(?i){case.name.split('-')[1]}.*\\. "):
            find_sources(case / "input")
        return
    stored = [item for source in find_sources(case / "input") for item in source.read()]
    found = [(parse_message(item.raw, item.date), item.folders) for item in stored]
    assert len({message.fingerprint for message, _ in found}) == len(found) == len(expected["messages"])
    for wanted in expected["messages"]:
        assert any(matches(wanted, *item) for item in found), (wanted, found)
