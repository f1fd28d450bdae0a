"""Bytes to text."""

import webencodings


def decode(data: bytes, label: str) -> str:
    return str(webencodings.decode(data, webencodings.lookup(label) or webencodings.UTF8)[0])
