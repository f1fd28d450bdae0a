"""Words, numbers and dates as the user's locale writes them. Catalogues go in resources/locale."""

import gettext
from importlib.resources import files

from PySide6.QtCore import QDate, QDateTime, QLocale

from mailassist.records import Action, Suggestion

RESOURCES = files("mailassist_resources")

_catalogue = gettext.translation("mailassist", str(RESOURCES / "locale"), fallback=True)


def tr(text: str, /, **fields: object) -> str:
    return _catalogue.gettext(text).format(**fields)


def trn(singular: str, plural: str, count: int, /, **fields: object) -> str:
    """The count is the field `n`."""
    return _catalogue.ngettext(singular, plural, count).format(n=f"{count:,}", **fields)


def messages(count: int) -> str:
    return trn("{n} message", "{n} messages", count)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def percent(share: float) -> str:
    return tr("{number}%", number=round(share * 100))


def confidence(share: float) -> str:
    """Rounds down, so that nothing looks surer than it is."""
    return f"<{percent(0.01)}" if share < 0.01 else percent(int(share * 100 + 1e-6) / 100)


def sureness(choice: Suggestion) -> str:
    """Gives a suggestion's confidence, but no figure that would contradict "Not sure"."""
    return confidence(choice.confidence) if choice.sure or choice.confidence < 0.9 else tr("Likely")


def action_name(action: Action) -> str:
    return {
        Action.FILE: tr("File"),
        Action.ARCHIVE: tr("Archive"),
        Action.TRASH: tr("Trash"),
        Action.KEEP: tr("Keep"),
    }[action]


def short_date(seconds: int | None) -> str:
    if seconds is None:
        return ""
    moment, today = QDateTime.fromSecsSinceEpoch(int(seconds)), QDate.currentDate()
    if moment.date() == today:
        return _time(moment)
    if moment.date() == today.addDays(-1):
        return tr("Yesterday")
    return _day(moment, with_year=not 0 < moment.date().daysTo(today) < 300)


def long_date(seconds: int | None) -> str:
    if seconds is None:
        return tr("No date")
    moment = QDateTime.fromSecsSinceEpoch(int(seconds))
    return tr("{day}, {time}", day=_day(moment, with_year=True), time=_time(moment))


def day(seconds: int) -> str:
    return _day(QDateTime.fromSecsSinceEpoch(int(seconds)), with_year=True)


def _day(moment: QDateTime, with_year: bool) -> str:
    month_first = QLocale().dateFormat(QLocale.FormatType.ShortFormat).startswith("M")
    pattern, year = ("MMM d", ", yyyy") if month_first else ("d MMM", " yyyy")
    return QLocale().toString(moment, pattern + year * with_year)


def _time(moment: QDateTime) -> str:
    twelve_hours = "a" in QLocale().timeFormat(QLocale.FormatType.ShortFormat).lower()
    return QLocale().toString(moment, "h:mm AP" if twelve_hours else "HH:mm")
