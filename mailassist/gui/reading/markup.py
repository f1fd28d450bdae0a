"""Turns a message into what Qt's text engine shows well and lays out quickly."""

import re
from html import escape

from mailassist.gui.look.theme import colour
from mailassist.gui.reading.elements import breakable
from mailassist.gui.reading.reflow import reflowed
from mailassist.gui.text import tr

# Laying out more takes seconds. The source view has the rest.
MAX_CHARACTERS = 200_000
_MOST_LINES = 10_000

_LINK = re.compile(r"""\bhttps?://[^\s<>"]*[^\s<>"'.,;:!?)\]]""")
_OWN_COLOURS = re.compile(r'<[^<>]*?(?: (?:bg)?color="|[";]\s*(?:color|background(?:-color)?)\s*:)', re.I)
_QUOTE = re.compile(r"\s*>")


def has_own_colours(html: str) -> bool:
    """Then it was designed for a white page."""
    return _OWN_COLOURS.search(html) is not None


def plain_markup(text: str) -> str:
    quoted = f' style="color:{colour("muted").name()}"'
    lines = text[:MAX_CHARACTERS].strip("\n").rstrip().split("\n")
    blocks = (
        f"<div{quoted if _QUOTE.match(line) else ''}>{_with_links(line) or ' '}</div>"
        for line in lines[:_MOST_LINES]
    )
    is_cut = len(text) > MAX_CHARACTERS or len(lines) > _MOST_LINES
    return f'<div style="white-space:pre-wrap">{"".join(blocks)}</div>{_cut_notice(is_cut)}'


def html_markup(html: str, stacked: bool = False) -> str:
    shown = html[:MAX_CHARACTERS]
    if shown.rfind("<") > shown.rfind(">"):
        shown = shown[: shown.rfind("<")]
    return reflowed(shown, stacked) + _cut_notice(len(html) > MAX_CHARACTERS)


def _with_links(line: str) -> str:
    if "://" not in line:
        return _text(line)
    pieces, end = [], 0
    for link in _LINK.finditer(line):
        pieces += [_text(line[end : link.start()]), f'<a href="{escape(link[0])}">{_text(link[0])}</a>']
        end = link.end()
    return "".join(pieces) + _text(line[end:])


def _text(text: str) -> str:
    return breakable(escape(text))


def _cut_notice(is_cut: bool) -> str:
    notice = tr("This message is too long to show in full. View Source has the rest.")
    return f"<hr><p><i>{escape(notice)}</i></p>" if is_cut else ""
