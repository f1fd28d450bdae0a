"""Mail's HTML, reduced to what can neither load nor run anything."""

import re
from collections.abc import Collection
from urllib.parse import unquote

import nh3

_TAGS = """a b big blockquote br caption center cite code dd del div dl dt em font h1 h2 h3 h4 h5 h6 hr i img
    ins kbd li ol p pre s small span strike strong sub sup table tbody td tfoot th thead tr tt u ul"""
_UNSEEN = {"script", "style", "title", "svg", "math", "template", "iframe", "object", "select", "xml"}
_CELL = {"bgcolor", "colspan", "height", "rowspan", "valign", "width"}
_ATTRIBUTES = {
    "*": {"align", "dir", "style"},
    "a": {"href"},
    "font": {"color", "face", "size"},
    "img": {"alt", "height", "src", "width"},
    "ol": {"start", "type"},
    "table": {"bgcolor", "border", "cellpadding", "cellspacing", "width"},
    "tr": {"bgcolor", "valign"},
    "td": _CELL,
    "th": _CELL,
}
_STYLES = """background background-color border border-bottom border-collapse border-color border-left
    border-right border-style border-top border-width color font-family font-size font-style font-weight
    margin margin-bottom margin-left margin-right margin-top padding padding-bottom padding-left
    padding-right padding-top text-align text-decoration text-indent text-transform vertical-align
    white-space"""
# Words, numbers and colours only, so no spelling of url() gets through.
_PLAIN_DECLARATION = re.compile(r"\s*+([a-z-]++)\s*+:(?:rgba?\([\d\s,.%]*+\)|[\w\s#%.,'\"!-])++", re.I)
_LINK = re.compile(r"https?://|mailto:", re.I)
_ALLOWED_STYLES = frozenset(_STYLES.split())
_SOURCELESS_PICTURE = re.compile(r'<img(?![^<>]* src="cid:)([^<>]*+)>')
_ALT = re.compile(r' alt="([^"]*+)"')


def sanitise(html: str, content_ids: Collection[str]) -> tuple[str, set[str], int]:
    """The safe HTML, which of the message's own pictures it shows, and how many others it asked for."""
    shown = set()

    def keep(tag: str, attribute: str, value: str) -> str | None:
        value = value.strip()
        if attribute == "src":
            content_id = unquote(value[4:])
            if value[:4].lower() != "cid:" or content_id not in content_ids:
                return None
            shown.add(content_id)
            return f"cid:{content_id}"
        if attribute == "href":
            return value if _LINK.match(value) else None
        return _plain_style(value) if attribute == "style" else value

    html = nh3.clean(
        html,
        tags=set(_TAGS.split()),
        clean_content_tags=_UNSEEN,
        attributes=_ATTRIBUTES,
        attribute_filter=keep,
        url_schemes={"cid", "http", "https", "mailto"},
        link_rel=None,
    )
    html, blocked = _SOURCELESS_PICTURE.subn(lambda img: "".join(_ALT.findall(img[1])), html)
    return html, shown, blocked


def _plain_style(style: str) -> str | None:
    found = map(_PLAIN_DECLARATION.fullmatch, style.split(";"))
    return ";".join(each[0] for each in found if each and each[1].lower() in _ALLOWED_STYLES) or None
