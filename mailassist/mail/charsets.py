"""Bytes to text."""

from w3lib.encoding import html_to_unicode

# Stating MIME's default says no more than leaving the label out (RFC 2045, 5.2).
DEFAULT_LABELS = ("", "us-ascii", "ascii", "ansi_x3.4-1968")


def decode(data: bytes, label: str) -> str:
    """As a browser would, since mail's labels have the web's faults: gb2312 holds GBK, and so on."""
    return html_to_unicode(f"text/plain; charset={label}", data)[1]
