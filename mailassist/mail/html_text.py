"""The words of an HTML message, as plain text."""

import re
from html import unescape

from mailassist.mail.markup import split_markup

_LINES = "address article aside br caption center dd div dt footer form header hr li section table tr"
_PARAGRAPHS = "blockquote h1 h2 h3 h4 h5 h6 ol p pre ul"
# Control characters stand for breaks until the source's own white space has been collapsed.
_BREAKS = dict.fromkeys(_LINES.split(), "\1") | dict.fromkeys(_PARAGRAPHS.split(), "\2")
_BREAKS |= {"td": " ", "th": " "}
_BREAKS |= {f"/{name}": mark for name, mark in _BREAKS.items()}
_PARAGRAPH_BREAK = re.compile("\2[\1\2 ]*")
_LINE_BREAK = re.compile("\1[\1 ]*")
# Newsletters pad their preview line with these.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\ufeff]|\u200c(?!\\w)")
# Too long for any character, and for `int`.
_ENDLESS_NUMBER = re.compile(r"&#\d{100,}+")


def html_to_text(html: str) -> str:
    texts, tags = split_markup(_ENDLESS_NUMBER.sub("\ufffd", html))
    pieces, is_preformatted = [unescape(texts[0])], False
    for tag, text in zip(tags, texts[1:], strict=True):
        if tag and (mark := _BREAKS.get(tag := tag.lower())):
            pieces.append(mark)
            is_preformatted = tag == "pre" or (is_preformatted and tag != "/pre")
        if text:
            pieces.append(unescape(text.replace("\n", "\1") if is_preformatted else text))
    text = " ".join(_INVISIBLE.sub("", "".join(pieces)).split())
    text = _LINE_BREAK.sub("\n", _PARAGRAPH_BREAK.sub("\n\n", text))
    return text.replace(" \n", "\n").replace("\n\n\n", "\n\n").strip()
