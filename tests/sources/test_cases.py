"""Inputs that other mail tools misread, each beside its right result."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from mailassist.errors import UserError
from mailassist.mail.display import render
from mailassist.mail.parsing import parse_message
from mailassist.services.importing import find_mail, import_mail
from mailassist.services.search import Searcher
from mailassist.sources.readers import maildir_flags
from mailassist.store.folders import all_folders
from mailassist.store.mail import all_ids, original, summaries

CASES = sorted((Path(__file__).parent.parent / "cases").iterdir())


def squeezed(text):
    return " ".join(text.split())


def matches(expected, library, message):
    raw = original(library, message.id)
    body = parse_message(raw).body
    folders = [folder.path for folder in all_folders(library) if folder.id in message.folders]
    files = {each.name: len(each.data) for each in render(raw).attachments}
    flags = (message.unread, message.flagged, message.answered)
    return (
        (expected["says"] in (message.problem or "") if "says" in expected else message.problem is None)
        and message.subject == squeezed(expected["subject"])
        and expected.get("folder") in (None, *folders)
        and expected.get("from") in (None, message.sender)
        and ("date" not in expected or datetime.fromisoformat(expected["date"]).timestamp() == message.date)
        and all(squeezed(text) in squeezed(body) for text in expected.get("body_contains", []))
        and not any(text in body for text in expected.get("body_lacks", []))
        and expected.get("attachments") in (None, files)
        and ("maildir_flags" not in expected or maildir_flags(f":2,{expected['maildir_flags']}") == flags)
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, library):
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    if expected.get("refused"):
        with pytest.raises(UserError, match=f"(?i){case.name.split('-')[1]}.*\\. "):
            find_mail([case / "input"])
        return
    import_mail(library, find_mail([case / "input"]))
    found = summaries(library, all_ids(library))
    assert len(found) == len(expected["messages"])
    for wanted in expected["messages"]:
        assert any(matches(wanted, library, message) for message in found), (wanted, found)
    for search in expected.get("searches", []):
        hits = summaries(library, Searcher(library).search(search["query"]))
        assert sorted(hit.subject for hit in hits) == sorted(search["subjects"]), search["query"]
