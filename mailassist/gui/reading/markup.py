"""Writes a message as the simple HTML that Qt's text engine shows well, in the theme's colours."""

import re
from collections import Counter
from datetime import date, datetime, timedelta
from html import escape

from PySide6.QtCore import QDate, QLocale, QTime
from PySide6.QtGui import QColor

from mailassist.gui.look.theme import colour, is_dark
from mailassist.gui.reading.column import (
    Block,
    Cell,
    Grid,
    Paragraph,
    Rule,
    Span,
    as_records,
    blocks_of,
    number,
)
from mailassist.gui.text import tr
from mailassist.mail.display import Display
from mailassist.mail.formats import Appointment
from mailassist.mail.html import element_tree

# Laying out more takes seconds. The source view has the rest.
MAX_CHARACTERS = 200_000
ANY_WIDTH = 100
_LONGEST_HEADING = 70
_MAX_MARKUP = 500_000
_MOST_LINES = 10_000
_MOST_CELLS = 1500
_LONGEST_WORD = 400
_LONGEST_BUTTON = 50
_PAGE_WIDE = 450  # A picture of so many pixels gives way to the pane's width.
_GAP, _INDENT, _BULLET = 10, 20, 12
_LONGEST_ADDRESS = 70  # The rest of a link shows when the pointer is on it.

_ENDLESS_WORD = re.compile(rf"(?<!\S)\S{{{_LONGEST_WORD},}}+")
_LINK = re.compile(r"""\bhttps?://[^\s<>"]*[^\s<>"'.,;:!?)\]]""")
_BLANK_LINES = re.compile(
    r"((?:\n[ \t\xa0>]*+(?=\n)){2})(?:\n[ \t\xa0>]*+(?=\n))++"
)  # Two in a row are enough.
_QUOTE = re.compile(r"\s*>")
_RGB = re.compile(r"rgba?\((\d{1,3})\D+(\d{1,3})\D+(\d{1,3})")


def markup_of(display: Display, most_columns: int = ANY_WIDTH) -> str:
    """A table with more than `most_columns` is written as lines, which fit any width."""
    body = html_markup(display.html, most_columns) if display.html else ""
    text = display.text or "\n\n".join(event.description for event in display.events)
    return "".join(map(_invitation, display.events)) + (body or plain_markup(text))


def plain_markup(text: str) -> str:
    quoted = f' style="color:{colour("muted").name()}"'
    lines = _BLANK_LINES.sub(r"\1", text[:MAX_CHARACTERS]).strip("\n").rstrip().split("\n")
    blocks = (
        f"<div{quoted if _QUOTE.match(line) else ''}>{_with_links(line) or ' '}</div>"
        for line in lines[:_MOST_LINES]
    )
    is_cut = len(text) > MAX_CHARACTERS or len(lines) > _MOST_LINES
    return f'<div style="white-space:pre-wrap">{"".join(blocks)}</div>{_cut_notice(is_cut)}'


def html_markup(html: str, most_columns: int = ANY_WIDTH) -> str:
    """Takes sanitised HTML. The result is empty if that shows nothing."""
    shown = html[:_MAX_MARKUP]
    most_columns *= shown.count("<td") + shown.count("<th") <= _MOST_CELLS
    blocks: list[Block] = []
    for block in blocks_of(element_tree(shown)):
        if isinstance(block, Grid) and (len(block.rows) == 1 or max(map(len, block.rows)) > most_columns):
            blocks += as_records(block)
        else:
            blocks.append(block)
    writer, written, room = _Writer(blocks), [], MAX_CHARACTERS
    for block in blocks[:_MOST_LINES]:
        if room < 0:
            break
        if isinstance(block, Paragraph) and len(block.text) > room:
            block, room = Paragraph([block.runs[0]._replace(text=block.text[:room])], block.is_apart), 0
        room -= sum(len(each.text) for each in _paragraphs(block))
        written.append(writer.block(block))
    return "".join(written) + _cut_notice(len(shown) < len(html) or len(written) < len(blocks) or room < 0)


class _Writer:
    def __init__(self, blocks: list[Block]) -> None:
        sizes: Counter[float] = Counter()
        for run in (run for block in blocks for each in _paragraphs(block) for run in each.runs):
            sizes[run.style.pixels] += len(run.text)
        # Sizes count relative to that of most of the text, which is shown at the user's own size.
        self._usual = max(sizes, key=sizes.__getitem__, default=0)

    def block(self, block: Block) -> str:
        if isinstance(block, Rule):
            return f'<hr style="background-color:{colour("line").name()}">'
        if isinstance(block, Paragraph):
            return self._paragraph(block, _GAP * block.is_apart)
        rows = "".join(f"<tr>{''.join(self._cell(cell, block) for cell in row)}</tr>" for row in block.rows)
        return f'<table cellspacing="0" style="border-collapse:collapse;margin-top:{_GAP}px">{rows}</table>'

    def _cell(self, cell: Cell, grid: Grid) -> str:
        rule = f"border:1px solid {colour('edge').name()};padding:4px 8px"
        style = rule if grid.is_ruled else "padding:2px 18px 2px 0"
        inner = "".join(self._paragraph(each, 0, cell.is_right) for each in cell.paragraphs)
        return f'<td colspan="{cell.columns}" rowspan="{cell.rows}" style="{style}">{inner}</td>'

    def _paragraph(self, paragraph: Paragraph, gap: int, is_right: bool = False) -> str:
        first = paragraph.runs[0].style
        may_be_heading = len(paragraph.text) <= _LONGEST_HEADING
        inner = "".join(self._run(run, may_be_heading) for run in paragraph.runs)
        is_one_link = first.link and all(run.style.link == first.link for run in paragraph.runs)
        is_words = not any(run.picture or run.style.is_caption for run in paragraph.runs)
        if is_one_link and is_words and first.is_filled and len(paragraph.text) <= _LONGEST_BUTTON:
            fill = f"background-color:{colour('soft').name()};font-weight:600"
            inner = f'<a href="{escape(first.link)}" style="{fill}">\u2002{_text(paragraph.text)}\u2002</a>'
        gap += 6 * bool(gap and self._size(first.pixels) == "x-large")
        style = f"margin:{gap}px 0 0 {_INDENT * first.indent}px;white-space:pre-wrap"
        style += ";line-height:100%" * any(run.picture for run in paragraph.runs)
        style += f";text-indent:-{_BULLET}px" * (paragraph.has_bullet and first.indent > 0)
        return f'<p style="{style}"{" align=right" * is_right}>{inner}</p>'

    def _size(self, pixels: float) -> str:
        ratio = pixels / min(max(self._usual, 14), 18)
        is_small = ratio < 0.86 and pixels < self._usual
        return "x-large" if ratio >= 1.4 else "large" if ratio >= 1.18 else "small" if is_small else ""

    def _run(self, run: Span, may_be_heading: bool) -> str:
        style = run.style
        if run.picture:
            width = number(run.picture.attributes.get("width", "").removesuffix("px"))
            sized = f' width="{width}"' if 0 < width < _PAGE_WIDE else ""
            inner = f'<img src="{escape(run.picture.attributes.get("src", ""))}"{sized}>'
        else:
            inner = _text(run.text) if style.link else _with_links(run.text)
        size = "small" if style.is_caption else self._size(style.pixels)
        size = "large" if size == "x-large" and not may_be_heading else size
        is_muted = size == "small" or style.is_quoted
        rules = {
            "font-size": "" if size == "small" else size,
            "font-weight": "600" * ((style.is_bold or size == "x-large") and not style.is_caption),
            "font-style": "italic" * (style.is_italic or style.is_caption),
            "font-family": "monospace" * style.is_fixed,
            "text-decoration": "line-through" * style.is_struck or "underline" * style.is_underlined,
            "vertical-align": {"sub": "sub", "sup": "super"}.get(style.shift),
            "background-color": style.is_marked and not style.link and colour("warn_soft").name(),
            "color": not style.link and (_ink(style.ink) or (is_muted and colour("muted").name())),
        }
        if css := ";".join(f"{name}:{value}" for name, value in rules.items() if value):
            inner = f'<span style="{css}">{inner}</span>'
        return f'<a href="{escape(style.link)}">{inner}</a>' if style.link else inner


def _paragraphs(block: Block) -> list[Paragraph]:
    if isinstance(block, Grid):
        return [paragraph for row in block.rows for cell in row for paragraph in cell.paragraphs]
    return [block] if isinstance(block, Paragraph) else []


def _ink(given: str) -> str:
    """Keeps the hue of a strong colour, as in "my answers are in red", at a lightness that can be read."""
    rgb = _RGB.match(given)
    ink = QColor(*(min(int(each), 255) for each in rgb.groups())) if rgb else QColor(given.strip())
    channels = ink.red(), ink.green(), ink.blue()
    if not ink.isValid() or max(channels) - min(channels) < 70:
        return ""
    is_bright_hue = 25 < ink.hslHue() < 200  # Yellow, green and cyan look lighter than they are.
    return QColor.fromHslF(ink.hslHueF(), 0.75, 0.74 if is_dark() else 0.26 if is_bright_hue else 0.42).name()


def _invitation(event: Appointment) -> str:
    title = event.title or tr("Event")
    lines = [f"<b>{_text(tr('Cancelled: {title}', title=title) if event.is_cancelled else title)}</b>"]
    if event.start:
        when = _when(event.start, event.end)
        lines.append(_text(tr("{when} (repeats)", when=when) if event.repeats else when))
    if event.place:
        lines.append(_with_links(event.place[:500]))
    cell = f'<td style="background-color:{colour("soft").name()};padding:10px">{"<br>".join(lines)}</td>'
    return f'<table width="100%" cellspacing="0" style="margin-bottom:{_GAP}px"><tr>{cell}</tr></table>'


def _when(start: date, end: date | None) -> str:
    """Writes the times in the reader's own zone."""
    locale = QLocale()

    def day(moment: date) -> str:
        return locale.toString(QDate(moment.year, moment.month, moment.day), QLocale.FormatType.LongFormat)

    def clock(moment: datetime) -> str:
        return locale.toString(QTime(moment.hour, moment.minute), QLocale.FormatType.ShortFormat)

    if not isinstance(start, datetime):
        # The calendar names the day after the last.
        has_more_days = end and end.toordinal() > start.toordinal() + 1
        return f"{day(start)} – {day(end - timedelta(1))}" if end and has_more_days else day(start)
    start = _local(start)
    if not isinstance(end, datetime) or (end := _local(end)) == start:
        return f"{day(start)}, {clock(start)}"
    return (
        f"{day(start)}, {clock(start)} – {'' if end.date() == start.date() else f'{day(end)}, '}{clock(end)}"
    )


def _local(moment: datetime) -> datetime:
    return moment.astimezone() if moment.tzinfo and 1970 < moment.year < 3000 else moment


def _with_links(line: str) -> str:
    if "://" not in line:
        return _text(line)
    pieces, end = [], 0
    for link in _LINK.finditer(line):
        # The host is always whole, since its end says whose it is.
        length = max(_LONGEST_ADDRESS, f"{link[0]}/".index("/", 8) + 1)
        shown = link[0] if len(link[0]) <= length + 20 else f"{link[0][:length]}…"
        pieces += [_text(line[end : link.start()]), f'<a href="{escape(link[0])}">{_text(shown)}</a>']
        end = link.end()
    return "".join(pieces) + _text(line[end:])


def _text(text: str) -> str:
    """Escapes it, with places to break a word that Qt would take quadratic time to wrap."""
    if len(text) >= _LONGEST_WORD:
        text = _ENDLESS_WORD.sub(lambda word: "\u200b".join(re.findall(".{1,100}", word[0])), text)
    return escape(text)


def _cut_notice(is_cut: bool) -> str:
    notice = tr("This message is too long to show in full. View Source has the rest.")
    return f"<hr><p><i>{escape(notice)}</i></p>" if is_cut else ""
