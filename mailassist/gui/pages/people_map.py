"""People on a plane, the similar ones close together. It can be zoomed, dragged and clicked."""

from collections import Counter

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from mailassist.gui.look.painting import draw_text, line_height
from mailassist.gui.look.theme import colour, font, strong
from mailassist.gui.look.widgets import column, icon_button, row, tip
from mailassist.gui.text import tr
from mailassist.services.people import Point

_MOST_ZOOM = 40
_REACH = 14  # pixels within which a click finds a person
_MOST_LABELS = 70

_SHAPES = (
    ("#6570e8", ()),
    ("#e08a1e", ((-4, -4), (4, -4), (4, 4), (-4, 4))),
    ("#22a06b", ((0, -6), (5.5, 4), (-5.5, 4))),
    ("#d9548c", ((0, -6), (6, 0), (0, 6), (-6, 0))),
    ("#2a9fd0", ((0, 6), (5.5, -4), (-5.5, -4))),
    ("#a06be0", ((0, -7), (2, -2), (7, 0), (2, 2), (0, 7), (-2, 2), (-7, 0), (-2, -2))),
)
_KINDS = len(_SHAPES)


class PeopleMap(QWidget):
    chosen = Signal(str)  # an address

    def __init__(self) -> None:
        super().__init__()
        self.points: list[Point] = []
        self.zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self._selected = ""
        self._folders: list[tuple[int, str]] = []  # those with a marker of their own
        self._dragged_from: QPointF | None = None
        self._moved = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("Map of people. The list beside it has the same people."))
        buttons = (
            icon_button("plus", tr("Zoom in"), lambda: self._zoom_by(1.5)),
            icon_button("minus", tr("Zoom out"), lambda: self._zoom_by(1 / 1.5)),
            icon_button("fit", tr("Show everyone"), lambda: self._zoom_by(0)),
        )
        self.setLayout(column(row(None, *buttons, spacing=0), None, margins=6))

    def show_points(self, points: list[Point]) -> None:
        self.points = points
        usual = Counter((point.folder.id, point.folder.name) for point in points if point.folder)
        self._folders = [folder for folder, _ in usual.most_common(_KINDS)]
        self._zoom_by(0)

    def select(self, address: str) -> None:
        self._selected = address
        for point in self.points:
            if point.person.address == address and not self.rect().contains(self.place_of(point).toPoint()):
                self._centre = QPointF(point.x, point.y)
        self.update()

    def place_of(self, point: Point) -> QPointF:
        across, down = self._scale()
        return self._middle() + QPointF(
            (point.x - self._centre.x()) * across, (point.y - self._centre.y()) * down
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        kinds = {folder: kind for kind, (folder, _) in enumerate(self._folders)}
        seen = [(point, self.place_of(point)) for point in self.points]
        seen = [(point, place) for point, place in seen if self.rect().contains(place.toPoint())]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for point, place in reversed(seen):
                _draw_marker(painter, place, kinds.get(point.folder.id if point.folder else 0))
            self._draw_names(painter, sorted(seen, key=lambda each: each[0].person.address != self._selected))
            _draw_legend(painter, self.rect(), [name for _, name in self._folders])

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if factor := {"+": 1.5, "=": 1.5, "-": 1 / 1.5}.get(event.text()):
            self._zoom_by(factor)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from, self._moved = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from is None:
            point = self._near(event.position())
            self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.OpenHandCursor)
            QToolTip.showText(event.globalPosition().toPoint(), tip(_described(point)) if point else "", self)
        elif self._moved or (self._dragged_from - event.position()).manhattanLength() > 4:
            self._shift(self._dragged_from - event.position())
            self._dragged_from, self._moved = event.position(), True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = None
        if not self._moved and (point := self._near(event.position())):
            self.chosen.emit(point.person.address)

    def _middle(self) -> QPointF:
        return QPointF(self.width() / 2, self.height() / 2 - line_height())

    def _scale(self) -> tuple[float, float]:
        return max(self.width() - 70, 1) * self.zoom, max(self.height() - 8 * line_height(), 1) * self.zoom

    def _near(self, place: QPointF) -> Point | None:
        nearest = min(
            self.points, key=lambda point: (self.place_of(point) - place).manhattanLength(), default=None
        )
        return nearest if nearest and (self.place_of(nearest) - place).manhattanLength() <= _REACH else None

    def _shift(self, pixels: QPointF) -> None:
        across, down = self._scale()
        x, y = self._centre.x() + pixels.x() / across, self._centre.y() + pixels.y() / down
        self._centre = QPointF(min(max(x, 0), 1), min(max(y, 0), 1))
        self.update()

    def _zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        before, self.zoom = self.zoom, min(max(self.zoom * factor, 1), _MOST_ZOOM)
        self._shift(((around or self._middle()) - self._middle()) * (self.zoom / before - 1))
        if self.zoom == 1:
            self._centre = QPointF(0.5, 0.5)

    def _draw_names(self, painter: QPainter, seen: list[tuple[Point, QPointF]]) -> None:
        """As many as fit without overlapping, the most frequent people first."""
        taken: list[QRect] = []
        markers = [
            QRect(place.toPoint().x() - 4, place.toPoint().y() - 4, 8, 8) for _, place in seen[:_MOST_LABELS]
        ]
        for point, place in seen[:_MOST_LABELS]:
            selected = point.person.address == self._selected
            face = strong(0.9) if selected else font(0.85)
            name = (point.person.name or point.person.address.partition("@")[0])[:24]
            width, gap = QFontMetrics(face).horizontalAdvance(name) + 3, 13 if selected else 8
            left = (
                int(place.x()) + gap
                if place.x() + gap + width < self.width()
                else int(place.x()) - gap - width
            )
            area = QRect(left, int(place.y()) - line_height() // 2, width, line_height())
            if selected:
                painter.setPen(QPen(colour("text"), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawEllipse(place, 9, 9)
                painter.fillRect(area, colour("base"))
            if selected or not any(map(area.intersects, taken + markers)):
                taken.append(area)
                draw_text(painter, area, name, "text" if selected else "muted", face)


def _described(point: Point) -> str:
    folder = tr("Mostly filed in {folder}", folder=point.folder.path) if point.folder else ""
    return "\n".join(filter(None, (point.person.name, point.person.address, folder)))


def _draw_marker(painter: QPainter, place: QPointF, kind: int | None) -> None:
    ink, corners = (colour("faint").name(), ()) if kind is None else _SHAPES[kind]
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(ink))
    if corners:
        painter.drawPolygon([place + QPointF(*corner) for corner in corners])
    else:
        radius = 3 if kind is None else 4.8
        painter.drawEllipse(place, radius, radius)


def _draw_legend(painter: QPainter, within: QRect, names: list[str]) -> None:
    """Draws the legend on two lines at the foot."""
    if not names:
        return
    height = line_height() + 2
    band = QRect(within.left(), within.bottom() - 2 * height - 12, within.width(), 2 * height + 13)
    painter.fillRect(band, colour("base"))
    slot = QRect(14, band.top() + 5, within.width() - 28, height)
    slot.adjust(draw_text(painter, slot, tr("Mostly filed in"), "muted", font(0.85)) + 14, 0, 0, 0)
    for kind, name in enumerate(names):
        if QFontMetrics(font(0.85)).horizontalAdvance(name) + 16 > slot.width():
            slot = QRect(14, slot.top() + height, within.width() - 28, height)
        _draw_marker(painter, QPointF(slot.left() + 5, slot.center().y() + 1), kind)
        slot.adjust(draw_text(painter, slot.adjusted(16, 0, 0, 0), name, "text", font(0.85)) + 30, 0, 0, 0)
