"""Sanitised HTML as a tree, within bounds that keep Qt's text engine quick."""

import re
from dataclasses import dataclass, field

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
