"""Translation. Catalogues go in resources/locale; docs/daily-use.md says how to make one."""

import gettext
from importlib.resources import files

RESOURCES = files("mailassist_resources")

_catalogue = gettext.translation("mailassist", str(RESOURCES / "locale"), fallback=True)


def tr(text: str, /, **fields: object) -> str:
    return _catalogue.gettext(text).format(**fields)


def trn(singular: str, plural: str, count: int, /, **fields: object) -> str:
    """The count is the field `n`."""
    return _catalogue.ngettext(singular, plural, count).format(n=f"{count:,}", **fields)


def messages(count: int) -> str:
    return trn("{n} message", "{n} messages", count)


def percent(share: float) -> str:
    return tr("{number}%", number=round(share * 100))


def confidence(share: float) -> str:
    """Never rounds to a certainty or an impossibility."""
    return f"<{percent(0.01)}" if share < 0.01 else percent(min(share, 0.99) if share < 1 else 1)
