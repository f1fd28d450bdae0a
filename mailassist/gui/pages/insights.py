"""How the suggestions would have done on the user's own past mail."""

from functools import partial

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QComboBox, QFrame, QToolTip, QWidget

from mailassist.gui.calls import measure
from mailassist.gui.context import Context
from mailassist.gui.look.lists import Entry, EntryList
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_text, line_height
from mailassist.gui.look.theme import colour, font
from mailassist.gui.look.widgets import Button, Line, column, label, panel, row, scrolling, tip
from mailassist.gui.pages.page import Page
from mailassist.gui.text import day, long_date, messages, percent, tr, trn
from mailassist.records import Insights, Period


class Figure(QFrame):
    def __init__(self, caption: str) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.number, self.detail = Line(scale=2, bold=True), Line(tone="muted", scale=0.9)
        self.setLayout(
            column(label(caption, "caption"), self.number, self.detail, spacing=2, margins=(16, 12, 12, 12))
        )

    def show_figure(self, share: float, detail: str) -> None:
        self.number.setText(percent(share))
        self.detail.setText(detail)


class InsightsPage(Page):
    def __init__(self, context: Context) -> None:
        self.first, self.three = Figure(tr("First suggestion right")), Figure(tr("Right among the three"))
        self.sure = Figure(tr("Shown as sure"))
        self.plot = AccuracyPlot()
        self.by_folder = EntryList(tr("By folder"), context.show_folder.emit)
        self.confusions = EntryList(tr("Most confused"), context.show_folder.emit)
        figures = row(self.first, self.three, self.sure, spacing=14)
        lists = row(
            _card(tr("By folder"), tr("How often the first suggestion was right"), self.by_folder),
            _card(tr("Most confused"), tr("Where you put it, and what was suggested"), self.confusions),
            spacing=14,
        )
        for layout in (figures, lists):
            for place in range(layout.count()):
                layout.setStretch(place, 1)
        over_time = _card(tr("Over time"), "", self.plot)
        content = scrolling(column(figures, over_time, lists, None, spacing=14, margins=(24, 16, 20, 20)))
        super().__init__(context, tr("Insights"), content)
        self.accounts = QComboBox()
        self.accounts.setAccessibleName(tr("Account"))
        self.accounts.activated.connect(self._show_account)
        self.tools.addWidget(self.accounts)
        self.tools.addWidget(Button(tr("Measure Again"), self._measure, icon_name="refresh"))
        self.tools.addWidget(Button(tr("Train Now"), context.upkeep.train_now))
        self._measured: dict[int, Insights] = {}
        self._measuring: int | None = None
        self.session.removing.connect(lambda _: self._measured.clear())
        self.session.trained.connect(self._describe)

    def enter(self) -> None:
        chosen = self.accounts.currentData()
        self.accounts.clear()
        for account in self.session.accounts.values():
            self.accounts.addItem(account.name, account.id)
        self.accounts.setCurrentIndex(max(self.accounts.findData(chosen), 0))
        self.accounts.setVisible(self.accounts.count() > 1)
        self._describe()
        self._show_account()

    def _describe(self) -> None:
        when = self.session.trained_at
        trained = tr("Last trained {when}.", when=long_date(int(when))) if when else tr("Not trained yet.")
        self.subtitle.setText(
            tr("Your mail, replayed in order, with every miss counted. {trained}", trained=trained)
        )

    def _show_account(self) -> None:
        account = self.accounts.currentData()
        if account in self._measured:
            self.stop_computing()  # or another account's figures would arrive under this one's name
            self._show(account, self._measured[account])
        elif not self.is_computing or account != self._measuring:
            self._measure()

    def _measure(self) -> None:
        account = self._measuring = self.accounts.currentData()
        self._measured.pop(account, None)
        text = tr("Each suggestion may use only the mail that came before.")
        self.compute(tr("Measuring"), text, measure, account, then=partial(self._show, account))

    def _show(self, account: int, insights: Insights) -> None:
        if (score := insights.score) is None:
            text = tr("File some more mail, then come back.")
            self.placeholder.show_notice("insights", tr("Too little filed mail to measure"), text)
            return
        self._measured[account] = insights
        of_all = tr("of {messages} filed", messages=messages(score.scored))
        self.first.show_figure(score.top1, of_all)
        self.three.show_figure(score.top3, of_all)
        right = score.sure_right
        self.sure.show_figure(
            score.sure_share,
            "" if right is None else tr("and {share} of those were right", share=percent(right)),
        )
        self.plot.show_periods(insights.over_time)
        self.by_folder.set_entries(
            Entry(
                each.folder.id,
                each.folder.path,
                tail=tr("{share} of {n:,}", share=percent(each.top1), n=each.messages),
                share=each.top1,
            )
            for each in insights.by_folder
        )
        self.confusions.set_entries(
            Entry(
                each.filed_in.id,
                each.filed_in.path,
                tail=trn("{n} time", "{n} times", each.messages),
                detail=tr("taken for {folder}", folder=each.suggested.path),
            )
            for each in insights.confusions
        )
        self.by_folder.fit_height()
        self.confusions.fit_height()
        self.placeholder.show_content()


def _card(title: str, explanation: str, content: QWidget) -> QFrame:
    heading = row(label(title, "strong"), Line(explanation, "muted", 0.9), None, margins=(10, 0, 0, 0))
    return panel(column(heading, content, None, spacing=6, margins=(6, 12, 8, 10)), "card")


class AccuracyPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.periods: list[Period] = []
        self._floor = 0.0
        self.setMinimumHeight(11 * line_height())
        self.setMouseTracking(True)
        self.setAccessibleName(tr("How often suggestions were right, over time"))

    def show_periods(self, periods: list[Period]) -> None:
        self.periods = periods
        self._floor = 0.5 if all(period.top1 >= 0.5 for period in periods) else 0.0
        self.setAccessibleDescription("\n".join(map(_described, periods)))
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.periods:
            nearest = min(
                range(len(self.periods)), key=lambda n: abs(self._point(n, 1).x() - event.position().x())
            )
            QToolTip.showText(event.globalPosition().toPoint(), tip(_described(self.periods[nearest])), self)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.periods:
            return
        lines = (
            (tr("Among the three"), "good", Qt.PenStyle.DashLine, [period.top3 for period in self.periods]),
            (
                tr("First suggestion"),
                "accent",
                Qt.PenStyle.SolidLine,
                [period.top1 for period in self.periods],
            ),
        )
        with QPainter(self) as painter:
            self._draw_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            legend = QRect(0, 0, self.width() - 8, line_height())
            for name, tone, style, shares in lines:
                legend.adjust(0, 0, -draw_text(painter, legend, name, "muted", font(0.9), RIGHT) - 6, 0)
                points = [self._point(number, share) for number, share in enumerate(shares)]
                painter.setPen(QPen(colour(tone), 2, style))
                painter.drawLine(
                    legend.right() - 22, legend.center().y() + 1, legend.right(), legend.center().y() + 1
                )
                legend.adjust(0, 0, -40, 0)
                painter.drawPolyline(points)
                painter.setPen(QPen(colour("raised"), 1.5))
                painter.setBrush(colour(tone))
                for point in points:
                    painter.drawEllipse(point, 4, 4)

    def _area(self) -> QRect:
        return self.rect().adjusted(3 * line_height(), 2 * line_height(), -8, -line_height() - 10)

    def _point(self, number: int, share: float) -> QPointF:
        area = self._area().adjusted(3 * line_height(), 0, -3 * line_height(), 0)
        across = number / (len(self.periods) - 1) if len(self.periods) > 1 else 0.5
        return QPointF(
            area.left() + across * area.width(), area.top() + (1 - share) / (1 - self._floor) * area.height()
        )

    def _draw_axes(self, painter: QPainter) -> None:
        area, unit = self._area(), line_height()
        for share in (1 - (1 - self._floor) * step / 5 for step in range(6)):
            height = round(self._point(0, share).y())
            painter.setPen(colour("line"))
            painter.drawLine(area.left(), height, area.right(), height)
            draw_text(
                painter,
                QRect(0, height - unit, area.left() - 8, 2 * unit),
                percent(share),
                "muted",
                font(0.85),
                RIGHT,
            )
        free_from = 0.0
        for number, period in enumerate(self.periods):
            if (middle := self._point(number, 0).x()) >= free_from:
                slot = QRect(round(middle) - 3 * unit, area.bottom() + 8, 6 * unit, unit)
                draw_text(painter, slot, day(period.date), "muted", font(0.85), CENTRE)
                free_from = middle + 7 * unit


def _described(period: Period) -> str:
    return tr(
        "{messages} up to {day}: first {first}, among the three {three}",
        messages=messages(period.messages),
        day=day(period.date),
        first=percent(period.top1),
        three=percent(period.top3),
    )
