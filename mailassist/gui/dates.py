"""Dates as the user's locale writes them."""

from PySide6.QtCore import QDate, QDateTime, QLocale

from mailassist.gui.text import tr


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
