"""The words of an HTML message, as plain text."""

import re

from selectolax.lexbor import LexborHTMLParser

_UNSEEN = ["head", "script", "style", "template", "title", "xml"]
_LINES = "address article aside br caption center dd div dt footer form header hr li section table tr"
_PARAGRAPHS = "blockquote h1 h2 h3 h4 h5 h6 ol p pre ul"
# Control characters stand for breaks until the source's own white space has been collapsed.
_BREAKS = dict.fromkeys(_LINES.split(), "\1") | dict.fromkeys(_PARAGRAPHS.split(), "\2")
_BREAKS |= {"td": " ", "th": " "}
_BREAK_SELECTOR = ",".join(_BREAKS)
_PARAGRAPH_BREAK = re.compile("\2[\1\2 ]*")
_LINE_BREAK = re.compile("\1[\1 ]*")
# Newsletters pad their preview line with these.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\ufeff]|\u200c(?!\\w)")


def html_to_text(html: str) -> str:
    tree = LexborHTMLParser(html)
    tree.strip_tags(_UNSEEN)
    for node in tree.css("pre:not(pre pre)"):
        for child in list(node.traverse(include_text=True)):  # replacing a node frees it under the walk
            if "\n" in (text := child.text_content or ""):
                child.replace_with(text.replace("\n", "\1"))
    for node in tree.css(_BREAK_SELECTOR):
        mark = _BREAKS[node.tag or ""]
        node.insert_before(mark)
        node.insert_after(mark)
    text = " ".join(_INVISIBLE.sub("", tree.text()).split())
    text = _LINE_BREAK.sub("\n", _PARAGRAPH_BREAK.sub("\n\n", text))
    return text.replace(" \n", "\n").replace("\n\n\n", "\n\n").strip()
