"""Reduces a message's HTML to one column of paragraphs and plain tables.

Qt's text engine cannot draw a present-day layout, so only what carries meaning is kept: emphasis, relative
size, links, lists, quotes, the message's own pictures, and tables that hold data.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from mailassist.mail.html import Element, without_padding

_USUAL_PIXELS = 15.0
_SIZES = {"h1": 28.0, "h2": 22.0, "h3": 18.0, "small": 11.0, "big": 18.0}
_SIZES |= {"x-small": 10.0, "medium": 16.0, "large": 18.0, "x-large": 24.0, "xx-large": 32.0}
_FONT_SIZES = dict(zip("1234567", (10.0, 13.0, 16.0, 18.0, 24.0, 32.0, 48.0), strict=True))
_LENGTH = re.compile(r"(?<![\d./])(\d{1,4}(?:\.\d{1,9})?|\.\d{1,9})(px|pt|r?em|%)|^0$")
_BOLD = re.compile(r"\bbold|\b[6-9]00\b(?!px|%)")
_BLANKS = re.compile(r"[ \t\r\n\f]+")
_SPACES = ("margin", "margin-top", "margin-bottom", "padding", "padding-top", "padding-bottom")
_SPACING = re.compile(r"[1-9]")
_LONG_LINE = 100  # A line of more characters wraps, and needs a gap to show where it ends.
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_PARAGRAPHS = {"p", "blockquote", "pre", "ul", "ol", "dl", "table", "td", "th", "caption", *_HEADINGS}
_LINES = {"div", "center", "li", "dd", "dt", "tr", "section", "article", "header", "footer", "address"}
_INLINE = {"span", "font", "b", "strong", "i", "em", "u", "mark"}
_UNFILLED = ("", "none", "transparent", "white", "#fff", "#ffffff", "inherit", "initial", "rgb(255,255,255)")
# A row is a layout's columns, and not data, when more than one of its cells says this much.
_LONG_CELL = 80
_WIDEST_SPAN = 24
_DEEPEST_INDENT = 6


class Style(NamedTuple):
    pixels: float = _USUAL_PIXELS
    is_bold: bool = False
    is_italic: bool = False
    is_underlined: bool = False
    is_struck: bool = False
    is_fixed: bool = False
    keeps_spaces: bool = False
    is_quoted: bool = False
    is_caption: bool = False  # It stands for a picture that was not loaded.
    is_filled: bool = False  # Its cell or link has a background, as a button does.
    is_marked: bool = False  # The words themselves have one, as from a highlighter.
    shift: str = ""  # This is "sub", "sup" or empty.
    ink: str = ""  # The colour of the words themselves, which a writer may refer to.
    link: str = ""
    indent: int = 0


class Span(NamedTuple):
    text: str
    style: Style
    picture: Element | None = None


@dataclass
class Paragraph:
    runs: list[Span]
    is_apart: bool  # A gap comes before it, and not just a new line.
    has_bullet: bool = False

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


class Cell(NamedTuple):
    paragraphs: list[Paragraph]
    columns: int = 1
    rows: int = 1
    is_right: bool = False


@dataclass
class Grid:
    rows: list[list[Cell]]
    is_ruled: bool = False


class Rule:
    """A horizontal line."""


Block = Paragraph | Grid | Rule


def blocks_of(root: Element) -> list[Block]:
    return _Column().of(root, Style())


def number(text: str) -> int:
    """Gives 0 for anything but a whole number."""
    return int(text[:9]) if text.isascii() and text.isdigit() else 0


@dataclass
class _Column:
    blocks: list[Block] = field(default_factory=list)
    runs: list[Span] = field(default_factory=list)
    is_apart: bool = True
    bullet: str = ""  # It waits for the first words of its list item.

    def of(self, element: Element, style: Style) -> list[Block]:
        self._add_children(element, style)
        self._end_line()
        return self.blocks

    def _add_children(self, element: Element, style: Style) -> None:
        count = number(element.attributes.get("start", "1"))
        for child in element.children:
            if isinstance(child, str):
                self._add_text(child, style)
                continue
            if child.name == "li":
                self._end_line()
                self.bullet = f"{count}. " if element.name == "ol" else "• "
                count += 1
            if not child.is_hidden:
                self._add(child, _styled(child, style))
            self.bullet = "" if child.name == "li" else self.bullet

    def _add(self, element: Element, style: Style) -> None:
        name = element.name
        if name == "br":
            self.is_apart = not self._end_line()
        elif name == "img":
            self.runs.append(Span("\ufffc", style, element))
        elif name == "hr":
            self._end_line()
            self._extend([Rule()])
        elif name == "table":
            self._end_line()
            self._add_table(element, style)
        elif name in _PARAGRAPHS or name in _LINES or element.style.get("display") == "block":
            is_apart = name in _PARAGRAPHS and element.attributes.get("class") != "line"
            is_apart |= name != "li" and any(_SPACING.match(element.style.get(each, "")) for each in _SPACES)
            self._end_line()
            self.is_apart |= is_apart
            self._add_children(element, style)
            is_long = sum(len(run.text) for run in self.runs) > _LONG_LINE
            self._end_line()
            self.is_apart |= is_apart or (is_long and name != "li")
        else:
            is_spaced = style.is_caption or element.style.get("display") == "inline-block"
            self._add_text(" " * is_spaced, style._replace(link="", is_marked=False))
            self._add_children(element, style)
            self._add_text(" " * is_spaced, style._replace(link="", is_marked=False))

    def _add_text(self, text: str, style: Style) -> None:
        text = without_padding(text)
        if style.pixels < 2:  # Text too small to see was meant to be hidden.
            text = " "
        if style.keeps_spaces:
            *lines, text = text.split("\n")
            for line in lines:
                self.runs.append(Span(line, style))
                self.is_apart = not self._end_line()
        else:
            text = _BLANKS.sub(" ", text).replace("\xa0", " ")
            if not self.runs or self.runs[-1].text.endswith(" "):
                text = text.lstrip()
        if text:
            self.runs.append(Span(text, style))

    def _end_line(self) -> bool:
        """Says whether the line had anything on it."""
        runs, self.runs = self.runs, []
        while runs and not runs[-1].text.strip():
            runs.pop()
        if not runs:
            return False
        runs[-1] = runs[-1]._replace(text=runs[-1].text.rstrip())
        self._extend([Paragraph(runs, self.is_apart)])
        self.is_apart = False
        return True

    def _extend(self, blocks: list[Block]) -> None:
        for block in blocks:
            last = self.blocks[-1] if self.blocks else None
            if isinstance(block, Paragraph) and self.bullet:
                block.runs.insert(0, Span(self.bullet, Style(indent=block.runs[0].style.indent)))
                self.bullet, block.has_bullet = "", True
            if isinstance(block, Grid) and isinstance(last, Grid) and _continues(last, block):
                last.rows += block.rows
            elif not (isinstance(block, Rule) and isinstance(last, Rule)):
                self.blocks.append(block)
        self.is_apart = True

    def _add_table(self, table: Element, style: Style) -> None:
        rows = []
        for tr, row_style in _rows(table, style):
            cells = [each for each in tr.children if isinstance(each, Element) and not each.is_hidden]
            contents = [_Column().of(cell, _styled(cell, row_style)) for cell in cells]
            rows.append(list(zip(cells, contents, strict=True)))
        if _is_data(table, rows):
            filled_rows = (row for row in rows if any(blocks for _, blocks in row))
            self._extend([Grid([[_cell(*each) for each in row] for row in filled_rows], is_ruled=True)])
            return
        for row in rows:
            filled = [(cell, blocks) for cell, blocks in row if blocks]
            worded = [(cell, blocks) for cell, blocks in filled if not _is_only_captions(blocks)]
            if len(worded) > 1 and _belong_side_by_side([blocks for _, blocks in worded]):
                cells_in_row = [_cell(*each)._replace(columns=1, rows=1) for each in worded]
                self._extend([Grid([cells_in_row])])
            elif len(filled) > 1 and not worded:
                self._extend([*as_lines([_cell(*each) for each in filled])])
            else:
                # The name of a missing picture adds nothing to the words beside it, unless it is a link.
                kept = [
                    blocks for _, blocks in filled if not (worded and _is_only_captions(blocks, linked=False))
                ]
                self._extend([block for blocks in kept for block in blocks])


def as_lines(row: list[Cell]) -> list[Paragraph]:
    """Writes a row's cells on one line if each has only one, and otherwise below one another."""
    paragraphs = [paragraph for cell in row for paragraph in cell.paragraphs]
    if any(len(cell.paragraphs) > 1 for cell in row) or not paragraphs:
        return paragraphs
    gap = Span("\u2003", Style())
    return [Paragraph([run for each in paragraphs for run in (gap, *each.runs)][1:], is_apart=True)]


def as_records(grid: Grid) -> list[Paragraph]:
    """Writes a table that is too wide as a group of "heading: value" lines for each row."""
    lines: list[Paragraph] = []
    headings: list[str] = []
    for row, following in zip(grid.rows, [*grid.rows[1:], []], strict=True):
        is_bold = all(each.runs[0].style.is_bold for cell in row for each in cell.paragraphs)
        if len(headings) != len(row) == len(following) > 2 and (
            is_bold or (grid.is_ruled and row is grid.rows[0])
        ):
            headings = [" ".join(each.text for each in cell.paragraphs).rstrip(":") for cell in row]
            continue
        if len(row) != len(headings):
            lines += as_lines(row)
            continue
        first = len(lines)
        for heading, cell in zip(headings, row, strict=True):
            for paragraph in cell.paragraphs:
                label = (
                    [Span(f"{heading}: ", Style(is_bold=True))]
                    if heading and paragraph is cell.paragraphs[0]
                    else []
                )
                lines.append(Paragraph(label + paragraph.runs, is_apart=len(lines) == first))
    return lines


def _rows(element: Element, style: Style) -> list[tuple[Element, Style]]:
    rows = []
    for child in element.children:
        if isinstance(child, Element) and not child.is_hidden:
            if child.name in ("thead", "tbody", "tfoot"):
                rows += _rows(child, _styled(child, style))
            else:
                rows.append(
                    (child if child.name == "tr" else Element("tr", {}, [child]), _styled(child, style))
                )
    return rows


def _is_data(table: Element, rows: list[list[tuple[Element, list[Block]]]]) -> bool:
    """Tells whether the sender drew it as a table, with rules or headings, and it holds only text."""
    cells = [each for row in rows for each in row]
    is_drawn = number(table.attributes.get("border", "")) or any(
        cell.name == "th" or "solid" in cell.style.get("border", "") for cell, _ in cells
    )
    is_headed = len(rows) > 1 and len(rows[0]) == len(rows[1]) > 4 and all(blocks for _, blocks in rows[0])
    return bool(
        (is_drawn or is_headed)
        and table.attributes.get("role") != "presentation"
        and sum(sum(bool(blocks) for _, blocks in row) > 1 for row in rows) > 1
        and all(isinstance(block, Paragraph) for _, blocks in cells for block in blocks)
    )


def _belong_side_by_side(cells: list[list[Block]]) -> bool:
    """Tells a label and its value, or an item and its price, from the columns of a page."""
    long = 0
    for blocks in cells:
        paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
        if len(paragraphs) < len(blocks) or any(run.picture for each in paragraphs for run in each.runs):
            return False
        long += len(paragraphs) > 2 or sum(len(each.text) for each in paragraphs) > _LONG_CELL
    return long <= 1


def _is_only_captions(blocks: list[Block], linked: bool = True) -> bool:
    return all(
        isinstance(block, Paragraph)
        and all(
            run.text.isspace() or (run.style.is_caption and (linked or not run.style.link))
            for run in block.runs
        )
        for block in blocks
    )


def _continues(grid: Grid, other: Grid) -> bool:
    return not (grid.is_ruled or other.is_ruled) and len(grid.rows[0]) == len(other.rows[0])


def _cell(cell: Element, blocks: list[Block]) -> Cell:
    spans = (
        min(max(number(cell.attributes.get(name, "")), 1), _WIDEST_SPAN) for name in ("colspan", "rowspan")
    )
    alignment = cell.style.get("text-align") or cell.attributes.get("align", "").lower()
    paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
    return Cell(paragraphs, next(spans), next(spans), alignment == "right")


def _styled(element: Element, style: Style) -> Style:
    name, css, attributes = element.name, element.style, element.attributes
    font, decoration = css.get("font", ""), css.get("text-decoration", "")
    weight = css.get("font-weight") or font
    background = css.get("background-color") or css.get("background") or attributes.get("bgcolor", "")
    has_background = background.lower().replace(" ", "") not in _UNFILLED
    is_inline = name in _INLINE
    return Style(
        pixels=_pixels(element, style.pixels),
        is_bold=bool(_BOLD.search(weight))
        if weight
        else style.is_bold or name in {"b", "strong", "th", *_HEADINGS},
        is_italic=style.is_italic or name in ("i", "em", "cite") or "italic" in css.get("font-style", font),
        is_underlined=style.is_underlined or name in ("u", "ins"),
        is_struck=style.is_struck or name in ("s", "strike", "del") or "line-through" in decoration,
        is_fixed=style.is_fixed or name in ("pre", "code", "tt", "kbd"),
        keeps_spaces=style.keeps_spaces or name == "pre" or css.get("white-space", "").startswith("pre"),
        is_quoted=style.is_quoted or name == "blockquote",
        is_caption=style.is_caption or attributes.get("class") == "alt",
        is_filled=has_background or (style.is_filled and name != "table"),
        is_marked=is_inline and (style.is_marked or has_background or name == "mark"),
        shift=name if name in ("sub", "sup") else style.shift,
        ink=(css.get("color") or attributes.get("color") or style.ink) if is_inline else "",
        link=attributes.get("href") or style.link,
        indent=min(style.indent + (name in ("blockquote", "ul", "ol", "dd")), _DEEPEST_INDENT),
    )


def _pixels(element: Element, inherited: float) -> float:
    given = element.style.get("font-size") or element.style.get("font", "")
    if length := _LENGTH.search(given):
        scale = {"px": 1, "pt": 4 / 3, "em": inherited, "rem": 16, "%": inherited / 100, None: 0}[length[2]]
        return min(float(length[1] or 0) * scale, 100)
    named = _SIZES.get(given if given != "small" else "") or _SIZES.get(element.name)
    # A layout sets a size of 0 to close its gaps, and a style sheet, which is not read, sets it again.
    is_reset = inherited < 2 and (element.name in _PARAGRAPHS or element.name in ("div", "a"))
    return (
        named
        or _FONT_SIZES.get(element.attributes.get("size", ""))
        or (_USUAL_PIXELS if is_reset else inherited)
    )
