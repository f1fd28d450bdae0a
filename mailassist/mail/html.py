"""Mail's HTML: its tags, its words, and a form of it that can neither load nor run anything."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from html import unescape
from urllib.parse import unquote

import nh3

from mailassist.mail.message import MAX_HTML_TAGS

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

_LINES = "address article aside br caption center dd div dt footer form header hr li section table tr"
_PARAGRAPHS = "blockquote h1 h2 h3 h4 h5 h6 ol p pre ul"
# Control characters stand for breaks until the source's own white space has been collapsed.
_BREAKS = dict.fromkeys(_LINES.split(), "\1") | dict.fromkeys(_PARAGRAPHS.split(), "\2")
_BREAKS |= {"td": " ", "th": " "}
_BREAKS |= {f"/{name}": mark for name, mark in _BREAKS.items()}
_PARAGRAPH_BREAK = re.compile("\2[\1\2 ]*")
_LINE_BREAK = re.compile("\1[\1 ]*")
# Newsletters pad their preview line with characters that draw nothing.
_UNSEEN_CHARACTERS = "\u00ad\u034f\u061c\u115f\u180e\u200b-\u200f\u2060-\u2064\u2800\u3164\ufeff\uffa0"
_PADDING = re.compile(f"[{_UNSEEN_CHARACTERS}](?:[^\\S\\n]*+[{_UNSEEN_CHARACTERS}])*+")
# Too long for any character, and for `int`.
_ENDLESS_NUMBER = re.compile(r"&#\d{100,}+")

_TAGS = """a address article b big blockquote br caption center cite code dd del div dl dt em font footer h1
    h2 h3 h4 h5 h6 header hr i img ins kbd li mark ol p pre s section small span strike strong sub sup table
    tbody td tfoot th thead tr tt u ul"""
_UNSEEN = {"script", "style", "title", "svg", "math", "template", "iframe", "object", "select", "xml"}
_CELL = {"align", "bgcolor", "colspan", "rowspan"}
_ALLOWED_ATTRIBUTES = {
    "*": {"class", "hidden", "style"},
    "a": {"href"},
    "font": {"color", "size"},
    "img": {"alt", "src", "width"},
    "ol": {"start"},
    "table": {"bgcolor", "border", "role"},
    "td": _CELL,
    "th": _CELL,
}
_STYLES = """background background-color border color display font font-size font-style font-weight max-height
    margin margin-bottom margin-top opacity overflow padding padding-bottom padding-top text-align
    text-decoration visibility white-space"""
_STYLE_SHEET = re.compile(r"<style[^>]{0,200}+>([^<]*+(?:<!--[^<]*+)?)", re.IGNORECASE)
_SHEET_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
_CLASS_SELECTOR = re.compile(r"(?:^|,|\*/|<!--)\s*+\w*+\.([\w-]++)\s*+(?=,|$)")
_DISPLAY = re.compile(r"display\s*+:\s*+(\w++)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r' ([a-z]++)="([^"]*+)"')
_ZERO = re.compile(r"0(?:px|pt|em)?")
_ICON_WIDTH = re.compile(r' width="[0-2]?\d(?:px)?"')
_DEEPEST = 120
# Words, numbers and colours only, so no spelling of url() gets through.
_PLAIN_DECLARATION = re.compile(r"\s*+([a-z-]++)\s*+:(?:rgba?\([\d\s,.%]*+\)|[\w\s#%.,/'\"!-])++", re.I)
_LINK = re.compile(r"https?://|mailto:", re.I)
_ALLOWED_STYLES = frozenset(_STYLES.split())
_SOURCELESS_PICTURE = re.compile(r'<img(?![^<>]* src="cid:)([^<>]*+)>')
_DESCRIPTION = re.compile(r"""\salt=(?:"([^"<>]{1,500}+)"|'([^'<>]{1,500}+)')""", re.IGNORECASE)
_ALT = re.compile(r' alt="([^"]*+)"')


@dataclass
class Element:
    name: str
    attributes: dict[str, str]
    children: list["Element | str"] = field(default_factory=list)

    @cached_property
    def style(self) -> dict[str, str]:
        rules = self.attributes.get("style", "").lower().replace("!important", "").split(";")
        return {name.strip(): value.strip() for name, _, value in (rule.partition(":") for rule in rules)}

    @property
    def is_hidden(self) -> bool:
        style = self.style
        return bool(
            "hidden" in self.attributes
            or self.attributes.get("class") == "hidden"
            or style.get("display") == "none"
            or style.get("visibility") == "hidden"
            or style.get("opacity") == "0"
            or (style.get("overflow") == "hidden" and _ZERO.fullmatch(style.get("max-height", "")))
        )


def element_tree(safe_html: str) -> Element:
    """Builds the tree of sanitised HTML. Elements past the deepest level give only their text."""
    stack, left_out, done = [Element("div", {})], 0, 0
    for tag in _MARKUP.finditer(safe_html):
        if tag.start() > done:
            stack[-1].children.append(unescape(safe_html[done : tag.start()]))
        name, done = tag[2] or "br", tag.end()
        is_closing, is_void = name[0] == "/", name in ("br", "hr", "img")
        if not is_void and (left_out if is_closing else len(stack) > _DEEPEST):
            left_out += -1 if is_closing else 1
            stack[-1].children.append(" ")
        elif not is_closing:
            element = Element(name, {key: unescape(value) for key, value in _ATTRIBUTE.findall(tag[0])})
            stack[-1].children.append(element)
            stack += [] if is_void else [element]
        elif len(stack) > 1:
            stack.pop()
    stack[-1].children.append(unescape(safe_html[done:]))
    return stack[0]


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


def without_padding(text: str) -> str:
    """Drops invisible characters, except a lone joiner within a Persian or Indic word or an emoji."""

    def replacement(run: re.Match[str]) -> str:
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        if run[0] in "\u200c\u200d" and all(
            side > "\u05ff" and not side.isspace() for side in (before, after)
        ):
            return run[0]
        return " " if len(run[0].split()) > 1 else ""

    return text if text.isascii() else _PADDING.sub(replacement, text)


def html_to_text(html: str) -> str:
    html = _ENDLESS_NUMBER.sub("\ufffd", html)
    texts, tags = split_markup(html)
    pieces, is_preformatted = [unescape(texts[0])], False
    for tag, text in zip(tags, texts[1:], strict=True):
        if tag and (mark := _BREAKS.get(tag := tag.lower())):
            pieces.append(mark)
            is_preformatted = tag == "pre" or (is_preformatted and tag != "/pre")
        if text:
            pieces.append(unescape(text.replace("\n", "\1") if is_preformatted else text))
    text = " ".join(without_padding("".join(pieces)).split())
    text = _LINE_BREAK.sub("\n", _PARAGRAPH_BREAK.sub("\n\n", text))
    text = text.replace(" \n", "\n").replace("\n\n\n", "\n\n").strip()
    # A message that is all pictures says only what their descriptions do.
    return text or " ".join(unescape(" ".join(map("".join, _DESCRIPTION.findall(html)))).split())


def sanitise(html: str, content_ids: Collection[str]) -> tuple[str, set[str], int]:
    """The safe HTML, which of the message's own pictures it shows, and how many others it asked for."""
    shown, hidden = set(), _hidden_classes(html)

    def keep(tag: str, attribute: str, value: str) -> str | None:
        value = value.strip()
        if attribute == "src":
            content_id = unquote(value[4:])
            if value[:4].lower() != "cid:" or content_id not in content_ids:
                return None
            shown.add(content_id)
            return f"cid:{content_id}"
        if attribute == "class":  # Outlook writes each line as a paragraph without margins.
            return "hidden" if hidden.intersection(value.split()) else "line" if "Mso" in value else None
        if attribute == "href":
            return value if _LINK.match(value) else None
        return _plain_style(value) if attribute == "style" else value

    html = nh3.clean(
        html,
        tags=set(_TAGS.split()),
        clean_content_tags=_UNSEEN,
        attributes=_ALLOWED_ATTRIBUTES,
        attribute_filter=keep,
        url_schemes={"cid", "http", "https", "mailto"},
        link_rel=None,
    )
    html, blocked = _SOURCELESS_PICTURE.subn(_caption, html)
    return html, shown, blocked


def _caption(picture: re.Match[str]) -> str:
    alt = _ALT.search(picture[1])
    is_worth_saying = (
        alt and alt[1].strip() and not _ICON_WIDTH.search(picture[1]) and "hidden" not in picture[1]
    )
    return f'<span class="alt">{alt[1]}</span>' if alt and is_worth_saying else ""


def _hidden_classes(html: str) -> set[str]:
    """Finds the classes that the style sheets hide on a wide screen."""
    hidden: set[str] = set()
    for sheet in _STYLE_SHEET.findall(html):
        opened: list[str] = []
        for text, brace in _SHEET_PIECE.findall(sheet):
            if brace == "{":
                opened.append(text)
            elif brace and opened:
                selectors, display = opened.pop(), _DISPLAY.search(text)
                if display and (not opened or ("min-width" in opened[-1] and "max-" not in opened[-1])):
                    change = hidden.update if display[1].lower() == "none" else hidden.difference_update
                    change(_CLASS_SELECTOR.findall(selectors))
    return hidden


def _plain_style(style: str) -> str | None:
    found = map(_PLAIN_DECLARATION.fullmatch, style.split(";"))
    return ";".join(each[0] for each in found if each and each[1].lower() in _ALLOWED_STYLES) or None
