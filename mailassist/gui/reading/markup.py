"""Turns a message into what Qt's text engine shows well and lays out quickly."""

import re
from html import escape

from mailassist.gui.look.theme import colour
from mailassist.gui.text import tr

# Laying out more takes seconds. The source view has the rest.
MAX_CHARACTERS = 200_000
# Each level of nesting multiplies the time that Qt takes over a table.
_DEEPEST_TABLE = 4
_MOST_CELLS = 1500

_LINK = re.compile(r"""\bhttps?://[^\s<>"]*[^\s<>"'.,;:!?)\]]""")
_TABLE_TAG = re.compile(r"<(/?)(table|thead|tbody|tfoot|tr|td|th|caption)\b[^>]*+>")
_OWN_COLOURS = re.compile(r'<[^<>]*?(?: (?:bg)?color="|[";]\s*(?:color|background(?:-color)?)\s*:)', re.I)
_QUOTE = re.compile(r"\s*>")


def has_own_colours(html: str) -> bool:
    """Then it was designed for a white page."""
    return _OWN_COLOURS.search(html) is not None


def plain_markup(text: str) -> str:
    quoted = f' style="color:{colour("muted").name()}"'
    lines = (
        f"<div{quoted if _QUOTE.match(line) else ''}>{_with_links(line) or ' '}</div>"
        for line in text[:MAX_CHARACTERS].strip("\n").rstrip().split("\n")
    )
    return f'<div style="white-space:pre-wrap">{"".join(lines)}</div>{_cut_notice(text)}'


def html_markup(html: str) -> str:
    """Tables nested too deeply, or too many cells, become plain blocks."""
    shown = html[:MAX_CHARACTERS]
    if shown.rfind("<") > shown.rfind(">"):
        shown = shown[: shown.rfind("<")]
    too_many = shown.count("<td") + shown.count("<th") > _MOST_CELLS
    flattened: list[bool] = []  # for each open table

    def limit(tag: re.Match[str]) -> str:
        closing, name = tag.groups()
        if name == "table" and not closing:
            flattened.append(len(flattened) >= _DEEPEST_TABLE or too_many)
        flat = flattened[-1] if flattened else False
        if name == "table" and closing and flattened:
            flattened.pop()
        return tag[0] if not flat else f"<{closing}div>" if name == "tr" else " "

    return _TABLE_TAG.sub(limit, shown) + _cut_notice(html)


def _with_links(line: str) -> str:
    pieces, end = [], 0
    for link in _LINK.finditer(line):
        pieces += [escape(line[end : link.start()]), f'<a href="{escape(link[0])}">{escape(link[0])}</a>']
        end = link.end()
    return "".join(pieces) + escape(line[end:])


def _cut_notice(whole: str) -> str:
    notice = tr("This message is too long to show in full. View Source has the rest.")
    return f"<hr><p><i>{escape(notice)}</i></p>" if len(whole) > MAX_CHARACTERS else ""
