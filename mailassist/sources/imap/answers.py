"""Reads FETCH answers that nest nothing. imapclient's parser goes a byte at a time, and would pace a sync."""

import re
from collections.abc import Iterable
from typing import Any

_ITEM = re.compile(
    rb"""[( ]([A-Za-z][\w.-]*+(?:\[[^]]*+\](?:<\d+>)?)?)\ (?:
        (\d++) | "((?:[^"\\]|\\.)*+)" | (\{\d++\})$ | \(((?:[^()"]|"(?:[^"\\]|\\.)*+")*+)\) | NIL)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\(.)")


def flat_items(lines: Iterable[bytes | tuple[bytes, bytes] | None]) -> dict[int, dict[bytes, Any]]:
    """Returns each message's numbers, strings and flags, by UID. imaplib pairs a line with its literal."""
    messages: dict[int, dict[bytes, Any]] = {}
    items: dict[bytes, Any] = {}
    for line in filter(None, lines):
        text, literal = line if isinstance(line, tuple) else (line, None)
        for name, number, quoted, announced, listed in _ITEM.findall(text):
            if number:
                items[name.upper()] = int(number)
            elif name.upper() == b"FLAGS":
                items[b"FLAGS"] = listed
            else:
                items[name.upper()] = literal if announced else _ESCAPE.sub(rb"\1", quoted)
        if literal is None:  # the message's answer ends here
            if b"UID" in items:
                messages.setdefault(items[b"UID"], {}).update(items)
            items = {}
    return messages
