"""How often suggestions were right, over time."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from mailassist.gui.dates import day
from mailassist.gui.look.painting import CENTRE, RIGHT, draw_text, line_height
from mailassist.gui.look.theme import colour, font
from mailassist.gui.look.widgets import tip
from mailassist.gui.text import messages, percent, tr

if TYPE_CHECKING:
    from mailassist.services.insights import Period


class AccuracyPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.periods: list[Period] = []
        self._floor = 0.0
        self.setMinimumHeight(11 * line_height())
        self.setMouseTracking(True)
        self.setAccessibleName(tr("How often suggestions were right, over time"))

    def show_periods(self, periods: list["Period"]) -> None:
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


def _described(period: "Period") -> str:
    return tr(
        "{messages} up to {day}: first {first}, among the three {three}",
        messages=messages(period.messages),
        day=day(period.date),
        first=percent(period.top1),
        three=percent(period.top3),
    )
