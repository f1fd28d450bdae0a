"""Fits a message's tables to the pane. Qt never shrinks a layout, and each level of nesting slows it."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from mailassist.gui.reading.elements import Element, number, parse, tag

_DEEPEST_TABLE = 5
_MOST_CELLS = 1500
_PAGE_WIDE = 450  # pixels; such a width gives way to the pane's

_BACKGROUND = re.compile(r"(?:^|;)\s*+background(?:-color)?\s*+:\s*+(rgba?\([^)]*+\)|#?\w++)", re.I)
_INK = re.compile(r"(?:^|;)\s*+color\s*+:\s*+(rgba?\([^)]*+\)|#?\w++)", re.I)
_WITHOUT_TABLES = {"table": "div", "tr": "div", "caption": "div"}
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
