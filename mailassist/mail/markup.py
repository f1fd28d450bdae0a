"""HTML as a flat run of tags and text. Building its tree can take quadratic time; this cannot."""

import re
from collections import Counter

from mailassist.mail.limits import MAX_HTML_TAGS

_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+"""
_MARKUP = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))"
    rf"|(script|style|template|title|xml)(?=[\s>]){_ATTRIBUTES}(?<!/)>.*?(?:</\1\s*+>|(?=<body)|\Z)"
    rf"|(/?[a-z][^\s/>]*+){_ATTRIBUTES}>?"
    r"|[!?/][^>]*+>?)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_VOID_OR_SELF_ENDING = "area base br col hr img input li link meta option p tbody td tfoot th thead tr wbr"
_NEVER_NESTED = frozenset(_VOID_OR_SELF_ENDING.split())
# Of a tree builder, which may visit every open element for each tag, and every attribute for each other.
_MAX_STEPS = 2_000_000
_QUOTED_VALUE = re.compile(r"""=\s*+(?:"[^"]*+"|'[^']*+')""")


def split_markup(html: str) -> tuple[list[str], list[str | None]]:
    """The pieces of text, and between each two a tag's name ("/p" if it closes), or None if unseen."""
    pieces = _MARKUP.split(html)
    return pieces[::3], pieces[2::3]


def is_too_intricate(html: str) -> bool:
    """Whether laying it out would take far longer than any real message does."""
    if html.count("<") > MAX_HTML_TAGS:
        return True
    still_open: Counter[str] = Counter()
    depth = steps = 0
    for tag in _MARKUP.finditer(html):
        name = (tag[2] or "br").lower()
        if name[0] == "/" and still_open[name[1:]]:
            still_open[name[1:]] -= 1
            depth -= 1
        elif name[0] != "/" and name not in _NEVER_NESTED:
            still_open[name] += 1
            depth += 1
        steps += depth
        if tag[2] and len(tag[0]) > 1000:
            steps += len(_QUOTED_VALUE.sub(" ", tag[0]).replace("/", " ").split()) ** 2
    return steps > _MAX_STEPS
