"""Bytes to text."""

from w3lib.encoding import html_to_unicode


def decode(data: bytes, label: str) -> str:
    """As a browser would, since mail's labels have the web's faults: gb2312 holds GBK, and so on."""
    return html_to_unicode(f"text/plain; charset={label}", data)[1]
