"""Turns a message into what Qt's text engine shows well and lays out quickly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from typing import NamedTuple

from mailassist.gui.look.theme import colour
from mailassist.gui.text import tr

_DEEPEST = 80
_WIDEST_SPAN = 24
_LARGEST_FONT = 96
_LONGEST_WORD = 400

_PIECE = re.compile(r'<(/?)([a-z0-9]++)((?:[^>"]++|"[^"]*+")*+)>|([^<]++)')
_ATTRIBUTE = re.compile(r' ([a-z]++)="([^"]*+)"')
_FONT_SIZE = re.compile(r"(font-size\s*+:\s*+)(\d++)(?=(?:\.\d++)?p[xt])", re.I)
_BARE_COLOUR = re.compile(r"[0-9a-f]{6}", re.I)
_ENDLESS_WORD = re.compile(rf"(?<![^\s;])[^\s;]{{{_LONGEST_WORD},}}+")
_VOID = {"br", "hr", "img"}

_DEEPEST_TABLE = 5
_MOST_CELLS = 1500
_PAGE_WIDE = 450  # pixels; such a width gives way to the pane's

_BACKGROUND = re.compile(r"(?:^|;)\s*+background(?:-color)?\s*+:\s*+(rgba?\([^)]*+\)|#?\w++)", re.I)
_INK = re.compile(r"(?:^|;)\s*+color\s*+:\s*+(rgba?\([^)]*+\)|#?\w++)", re.I)
_WITHOUT_TABLES = {"table": "div", "tr": "div", "caption": "div"}

# Laying out more takes seconds. The source view has the rest.
MAX_CHARACTERS = 200_000
_MOST_LINES = 10_000

_LINK = re.compile(r"""\bhttps?://[^\s<>"]*[^\s<>"'.,;:!?)\]]""")
_OWN_COLOURS = re.compile(r'<[^<>]*?(?: (?:bg)?color="|[";]\s*(?:color|background(?:-color)?)\s*:)', re.I)
_QUOTE = re.compile(r"\s*>")


@dataclass
class Element:
    name: str
    attributes: dict[str, str]  # values and text stay escaped throughout
    children: list["Element | str"] = field(default_factory=list)
    tables: int = 0  # how deeply they nest in it, itself included
    is_blank: bool = True


def parse(html: str) -> Element:
    """Elements past the deepest level are left out, and their text is kept."""
    stack, left_out = [Element("div", {})], 0
    for piece in _PIECE.finditer(html):
        closing, name, attributes, text = piece.groups()
        if text:
            stack[-1].children.append(breakable(text))
            stack[-1].is_blank &= text.replace("&nbsp;", " ").isspace()
        elif name not in _VOID and (left_out if closing else len(stack) > _DEEPEST):
            left_out += -1 if closing else 1
            stack[-1].children.append(" ")
        else:
            if not closing:
                stack.append(Element(name, _bounded(attributes), is_blank=name not in ("img", "hr")))
            if (closing or name in _VOID) and len(stack) > 1:
                _close(stack)
    while len(stack) > 1:
        _close(stack)
    return stack[0]


def tag(name: str, attributes: dict[str, str], inner: str) -> str:
    listed = "".join(f' {key}="{value}"' for key, value in attributes.items() if value)
    return f"<{name}{listed}>" + ("" if name in _VOID else f"{inner}</{name}>")


def number(text: str) -> int:
    """0 for anything else."""
    return int(text[:9]) if text.isascii() and text.isdigit() else 0


def breakable(escaped: str) -> str:
    """Qt takes quadratic time to wrap one long word."""

    def with_breaks(word: re.Match[str]) -> str:
        # The end is left whole, since it may be the start of an entity.
        return "\u200b".join(re.findall(r".{100}(?=.{10})|.+", word[0]))

    return escaped if len(escaped) < _LONGEST_WORD else _ENDLESS_WORD.sub(with_breaks, escaped)


def _close(stack: list[Element]) -> None:
    element = stack.pop()
    element.tables += element.name == "table"
    stack[-1].children.append(element)
    stack[-1].tables = max(stack[-1].tables, element.tables)
    stack[-1].is_blank &= element.is_blank


def _bounded(listed: str) -> dict[str, str]:
    attributes = dict(_ATTRIBUTE.findall(listed))
    for key, value in attributes.items():
        if key in ("colspan", "rowspan"):
            attributes[key] = str(min(max(number(value), 1), _WIDEST_SPAN))
        elif key in ("color", "bgcolor") and _BARE_COLOUR.fullmatch(value):
            attributes[key] = f"#{value}"
        elif key == "style":
            attributes[key] = _FONT_SIZE.sub(
                lambda size: f"{size[1]}{min(number(size[2]), _LARGEST_FONT)}", value
            )
    return attributes


_WITHOUT_TABLES |= dict.fromkeys(("thead", "tbody", "tfoot", "td", "th"), "span")


class _Colours(NamedTuple):
    background: str = ""
    ink: str = ""

    def within(self, element: Element) -> "_Colours":
        own, style = element.attributes, element.attributes.get("style", "")
        background = [*_BACKGROUND.findall(style), own.get("bgcolor"), self.background]
        ink = [*_INK.findall(style), own.get("color"), self.ink]
        return _Colours(next(filter(None, background), ""), next(filter(None, ink), ""))

    @property
    def style(self) -> str:
        return ";".join(
            f"{key}:{value}" for key, value in zip(("background-color", "color"), self, strict=True) if value
        )


def reflowed(html: str, stacked: bool = False) -> str:
    """`stacked` puts a layout's columns below one another, as on a phone. Deep nesting forces that."""
    root = parse(html)
    if html.count("<td") + html.count("<th") > _MOST_CELLS:
        return _without_tables(root, _Colours())
    if not stacked and root.tables <= _DEEPEST_TABLE:
        return "".join(_written(child, keep_widths=True) for child in root.children)
    rows = (
        tag("tr", {}, tag("td", {"style": colours.style}, "".join(content for _, content in bands)))
        for colours, bands in groupby(_bands(root, _Colours()), key=lambda band: band[0])
    )
    return tag("table", {"width": "100%", "cellspacing": "0", "cellpadding": "8"}, "".join(rows))


def _written(node: Element | str, keep_widths: bool) -> str:
    if isinstance(node, str):
        return node
    if node.is_blank and node.name in ("table", "tr", "p", "div") and not keep_widths:
        return ""
    attributes = dict(node.attributes)
    width = number(attributes.get("width", "").removesuffix("px"))
    if node.name == "table" and width >= _PAGE_WIDE:
        attributes["width"] = "100%"
    elif node.name in ("td", "th") and node.is_blank and "colspan" not in attributes:
        # Its spacer picture is gone, and without a width Qt would give it a full share.
        attributes["width"] = attributes.get("width", "1") if keep_widths else "1"
    elif (node.name == "img" and width >= _PAGE_WIDE) or (node.name != "img" and width and not keep_widths):
        attributes |= {"width": "", "height": ""}
    return tag(node.name, attributes, "".join(_written(child, keep_widths) for child in node.children))


def _bands(element: Element, colours: _Colours) -> Iterator[tuple[_Colours, str]]:
    """What a layout holds, in reading order. A table with none inside it is kept: it may be data."""

    def is_layout(node: Element | str) -> bool:
        if isinstance(node, str):
            return False
        return node.name in _WITHOUT_TABLES.keys() - {"table"} or node.tables > 1

    for layout, nodes in groupby(element.children, key=is_layout):
        if layout:
            for node in nodes:
                if isinstance(node, Element) and not node.is_blank:
                    yield from _bands(node, colours.within(node))
        elif content := "".join(_written(node, keep_widths=False) for node in nodes).strip():
            yield colours, tag("div", {"align": element.attributes.get("align", "")}, content)


def _without_tables(node: Element | str, colours: _Colours) -> str:
    if isinstance(node, str):
        return node
    colours = colours.within(node)
    inner = "".join(_without_tables(child, colours) for child in node.children)
    if node.name in _WITHOUT_TABLES:
        return tag(_WITHOUT_TABLES[node.name], {"style": colours.style}, f"{inner} ")
    return tag(node.name, node.attributes, inner)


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
